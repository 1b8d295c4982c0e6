; An instruction that the processor lacks is refused by name.
; TARGETS: nvptx
; ERROR: in @f: llvm.nvvm.redux.sync.add needs sm_80, but -mcpu is sm_52

define i32 @f(i32 %a) {
  %r = call i32 @llvm.nvvm.redux.sync.add(i32 %a, i32 -1)
  ret i32 %r
}
