; Ties, early clobbers, named registers, clobbers of callee-saved registers, and a branch too long for its field.
; TARGETS: amdgpu
; CALL: tied(6, 3) = 5
; CALL: named(0x100000002) = 3
; CALL: across(1) = 11
; CALL: far(0) = 0
; CALL: far(2) = 2
define i32 @tied(i32 %a, i32 %b) {
  %made = call {i32, i32} asm "v_mov_b32 $1, $4\0Av_xor_b32 $0, $3, $0", "=v,=&v,0,v,i"(i32 %a, i32 %b, i32 0)
  %first = extractvalue {i32, i32} %made, 0
  %second = extractvalue {i32, i32} %made, 1
  %sum = add i32 %first, %second
  ret i32 %sum
}

define i32 @named(i64 %pair) {
  %both = call i32 asm "v_or_b32 $0, v10, v11\0Av_mov_b32 v40, 0\0As_mov_b32 s35, 0", "=v,{v[10:11]},~{v40},~{s35}"(i64 %pair)
  ret i32 %both
}

define i32 @across(i32 %kept) {
  %ten = call i32 @named(i64 10)
  %sum = add i32 %ten, %kept
  ret i32 %sum
}

define i32 @far(i32 %turns) {
entry:
  %is.none = icmp eq i32 %turns, 0
  br i1 %is.none, label %done, label %loop
loop:
  %turn = phi i32 [ 0, %entry ], [ %next, %loop ]
  call void asm sideeffect ".rept 33000\0As_nop 0\0A.endr", ""()
  %next = add i32 %turn, 1
  %again = icmp ult i32 %next, %turns
  br i1 %again, label %loop, label %done
done:
  %result = phi i32 [ 0, %entry ], [ %next, %loop ]
  ret i32 %result
}
