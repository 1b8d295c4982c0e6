; Results that are read, and masks that are overwritten, by the very next instruction.
; TARGETS: amdgpu
; CALL: packed(<2.0, 3.0>, <4.0, 0.5>) = <10.0, 4.5>
; CALL: masks(1, 2, 3) = 2
; CALL: masks(5, 2, 3) = 8
; CALL: carries(0xffffffff, 1) = 0x200000001
define <2 x half> @packed(<2 x half> %a, <2 x half> %b) {
  %product = fmul <2 x half> %a, %b
  %sum = fadd <2 x half> %product, %a
  ret <2 x half> %sum
}

define i32 @masks(i32 %a, i32 %b, i32 %c) {
  %is.less = icmp ult i32 %a, %b
  %first = select i1 %is.less, i32 %c, i32 8
  %is.same = icmp eq i32 %first, %c
  %second = select i1 %is.same, i32 %b, i32 %first
  ret i32 %second
}

define i64 @carries(i64 %a, i64 %b) {
  %once = add i64 %a, %b
  %mixed = xor i64 %once, %b
  %twice = add i64 %mixed, %once
  ret i64 %twice
}
