; In gfx11's waves of 64, a pair that has been a lane mask needs a wait after its next write, even by `s_getpc_b64`.
; TARGETS: gfx1100
; CALL: lookup(1, 2) = 20
; CALL: lookup(3, 2) = 30
; CHECK: s_getpc_b64
; CHECK-NEXT: s_waitcnt_depctr
; CHECK-NEXT: s_add_u32
@table = internal addrspace(4) constant [4 x i32] [i32 10, i32 20, i32 30, i32 40]

define i32 @lookup(i32 %a, i32 %b) {
  %below = icmp ult i32 %a, %b
  %index = select i1 %below, i32 1, i32 2
  %address = getelementptr i32, ptr addrspace(4) @table, i32 %index
  %value = load i32, ptr addrspace(4) %address
  ret i32 %value
}
