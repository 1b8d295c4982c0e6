; The edges of an indirectbr cannot be split, yet each carries its own values into the phis.
; TARGETS: aarch64
; CALL: one(0, 5) = 5
; CALL: one(1, 5) = 1005
; CALL: several(0, 0, 3, 4) = 304
; CALL: several(0, 1, 3, 4) = -1
; CALL: several(1, 0, 3, 4) = 403
; CALL: several(1, 1, 3, 4) = 5
; CALL: several(2, 0, 3, 4) = 707
@one.targets = constant [2 x ptr] [ptr blockaddress(@one, %join), ptr blockaddress(@one, %detour)]

define i64 @one(i64 %which, i64 %x) {
entry:
  %at = getelementptr ptr, ptr @one.targets, i64 %which
  %target = load ptr, ptr %at
  indirectbr ptr %target, [label %join, label %detour, label %join]
detour:
  %more = add i64 %x, 1000
  br label %join
join:
  %r = phi i64 [ %x, %entry ], [ %x, %entry ], [ %more, %detour ]
  ret i64 %r
}

define i64 @several(i32 %from, i1 %to, i64 %a, i64 %b) {
entry:
  %target = select i1 %to, ptr blockaddress(@several, %subtract), ptr blockaddress(@several, %digits)
  switch i32 %from, label %digits [ i32 0, label %left  i32 1, label %right ]
left:
  indirectbr ptr %target, [label %digits, label %subtract]
right:
  indirectbr ptr %target, [label %digits, label %subtract]
digits:
  %high = phi i64 [ %a, %left ], [ %b, %right ], [ 7, %entry ]
  %low = phi i64 [ %b, %left ], [ %a, %right ], [ 7, %entry ]
  %scaled = mul i64 %high, 100
  %number = add i64 %scaled, %low
  ret i64 %number
subtract:
  %x = phi i64 [ %a, %left ], [ 9, %right ]
  %difference = sub i64 %x, %b
  ret i64 %difference
}
