; The rounding mode is set, read, obeyed and put back.
; TARGETS: aarch64
; CALL: round_as(0, -1.5) = {0, -1.0}
; CALL: round_as(2, 1.25) = {2, 2.0}
; CALL: round_as(3, -1.25) = {3, -2.0}
; CALL: round_as(1, 1.25) = {1, 1.0}
; CALL: saved_and_reset() = <1, 3, 8388608>
define { i32, double } @round_as(i32 %mode, double %x) strictfp {
  call void @llvm.set.rounding(i32 %mode)
  %seen = call i32 @llvm.get.rounding()
  %whole = call double @llvm.experimental.constrained.rint.f64(double %x, metadata !"round.dynamic", metadata !"fpexcept.strict")
  call void @llvm.set.rounding(i32 1)
  %first = insertvalue { i32, double } poison, i32 %seen, 0
  %r = insertvalue { i32, double } %first, double %whole, 1
  ret { i32, double } %r
}

define <3 x i32> @saved_and_reset() strictfp {
  call void @llvm.set.rounding(i32 3)
  %saved = call i64 @llvm.get.fpmode.i64()
  call void @llvm.reset.fpmode()
  %usual = call i32 @llvm.get.rounding()
  call void @llvm.set.fpmode.i64(i64 %saved)
  %again = call i32 @llvm.get.rounding()
  %control = call i64 @llvm.read_volatile_register.i64(metadata !0)
  call void @llvm.reset.fpmode()
  %bits = trunc i64 %control to i32
  %a = insertelement <3 x i32> poison, i32 %usual, i32 0
  %b = insertelement <3 x i32> %a, i32 %again, i32 1
  %r = insertelement <3 x i32> %b, i32 %bits, i32 2
  ret <3 x i32> %r
}

!0 = !{!"3:3:4:4:0"}
