; TARGETS: aarch64
; ERROR: in @buffered:
; ERROR: protector
declare void @fill(ptr)

define void @buffered() sspstrong {
  %buffer = alloca [64 x i8]
  call void @fill(ptr %buffer)
  ret void
}
