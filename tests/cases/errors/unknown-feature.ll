; TARGETS: aarch64
; FLAGS: -mattr=+dotprd
; ERROR: unknown AArch64 feature "dotprd"; did you mean "dotprod"?
define void @f() {
  ret void
}
