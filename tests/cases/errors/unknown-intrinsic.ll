; ERROR: in @lane:
; ERROR: llvm.nvvm.read.ptx.sreg.laneid
; TARGETS: aarch64
declare i32 @llvm.nvvm.read.ptx.sreg.laneid()

define i32 @lane() {
  %r = call i32 @llvm.nvvm.read.ptx.sreg.laneid()
  ret i32 %r
}
