; TARGETS: aarch64
; ERROR: unknown AArch64 processor "cortex-a27"; did you mean "cortex-a57"?
define void @f() "target-cpu"="cortex-a27" {
  ret void
}
