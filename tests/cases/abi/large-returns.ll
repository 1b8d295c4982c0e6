; First-class aggregates come back in up to eight registers of each kind, and beyond that through memory.
; CALL: mixed(5, 2.5) = {5, 2.5, true, <5, 1>, -1.0}
; CALL: eight(9) = [1, 2, 3, 4, 5, 6, 7, 9]
; CALL: nine(10) = [1, 2, 3, 4, 5, 6, 7, 8, 10]
; CALL: nine_floats(0.25) = [1, 2, 3, 4, 5, 6, 7, 8, 0.25]
; CALL: last_of_nine(11) = 12
; CALL: negate_256(1) = -1
; CALL: negate_1024(2) = -2
; CALL: swap({1, 2.5}) = {2.5, 1}
; CALL: double_lanes(<1, 2, 3, 4, 5, 6, 7, 8>) = <2, 4, 6, 8, 10, 12, 14, 16>
; CALL: extended(-3, 200) = 197
define { i8, double, i1, <2 x i32>, float } @mixed(i32 %a, double %b) {
  %byte = trunc i32 %a to i8
  %lanes = insertelement <2 x i32> <i32 0, i32 1>, i32 %a, i32 0
  %1 = insertvalue { i8, double, i1, <2 x i32>, float } { i8 0, double 0.0, i1 true, <2 x i32> poison, float -1.0 }, i8 %byte, 0
  %2 = insertvalue { i8, double, i1, <2 x i32>, float } %1, double %b, 1
  %3 = insertvalue { i8, double, i1, <2 x i32>, float } %2, <2 x i32> %lanes, 3
  ret { i8, double, i1, <2 x i32>, float } %3
}

define [8 x i64] @eight(i64 %x) {
  %r = insertvalue [8 x i64] [i64 1, i64 2, i64 3, i64 4, i64 5, i64 6, i64 7, i64 0], i64 %x, 7
  ret [8 x i64] %r
}

define [9 x i64] @nine(i64 %x) noinline {
  %r = insertvalue [9 x i64] [i64 1, i64 2, i64 3, i64 4, i64 5, i64 6, i64 7, i64 8, i64 0], i64 %x, 8
  ret [9 x i64] %r
}

define [9 x float] @nine_floats(float %x) {
  %r = insertvalue [9 x float] [float 1.0, float 2.0, float 3.0, float 4.0, float 5.0, float 6.0, float 7.0, float 8.0, float 0.0], float %x, 8
  ret [9 x float] %r
}

define i64 @last_of_nine(i64 %x) {
  %all = tail call [9 x i64] @nine(i64 %x)
  %first = extractvalue [9 x i64] %all, 0
  %last = extractvalue [9 x i64] %all, 8
  %r = add i64 %first, %last
  ret i64 %r
}

define i256 @negate_256(i256 %x) {
  %r = sub i256 0, %x
  ret i256 %r
}

define i1024 @negate_1024(i1024 %x) {
  %r = sub i1024 0, %x
  ret i1024 %r
}

define { float, i16 } @swap({ i16, float } %x) {
  %a = extractvalue { i16, float } %x, 0
  %b = extractvalue { i16, float } %x, 1
  %1 = insertvalue { float, i16 } poison, float %b, 0
  %2 = insertvalue { float, i16 } %1, i16 %a, 1
  ret { float, i16 } %2
}

define <8 x i32> @double_lanes(<8 x i32> %x) {
  %r = add <8 x i32> %x, %x
  ret <8 x i32> %r
}

define signext i16 @extended(i8 signext %a, i8 zeroext %b) {
  %x = sext i8 %a to i16
  %y = zext i8 %b to i16
  %r = add i16 %x, %y
  ret i16 %r
}
