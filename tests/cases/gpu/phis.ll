; Phis that exchange their values, and one whose old value outlives its loop.
; TARGETS: nvptx64 nvptx
; CALL: exchange(3) = 122
; CALL: exchange(4) = 213

define i32 @exchange(i32 %turns) {
entry:
  br label %loop
loop:
  %a = phi i32 [ 100, %entry ], [ %b, %loop ]
  %b = phi i32 [ 200, %entry ], [ %a, %loop ]
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %turns
  br i1 %more, label %loop, label %exit
exit:
  %tens = udiv i32 %b, 10
  %partial = add i32 %a, %tens
  %sum = add i32 %partial, %i
  ret i32 %sum
}
