; NEON intrinsics, several of which need their registers side by side.
; TARGETS: aarch64
; CALL: load_two(1) = {<1, 3, 5, 7, 9, 11, 13, 15>, <2, 4, 6, 8, 10, 12, 14, 16>}
; CALL: load_three(0) = {<0x0504, 0x0B0A, 0x1110, 0x1716>, <0x0100, 0x0706, 0x0D0C, 0x1312>}
; CALL: load_four(0) = <0x2F2E2D2C, 0x3F3E3D3C, 0x03020100, 0x13121110>
; CALL: look_up_one(<15, 0, 16, 255, 1, 2, 3, 4>) = <15, 0, 0, 0, 1, 2, 3, 4>
; CALL: look_up_two(<0, 15, 16, 31, 32, 1, 17, 200>) = <16, 31, 0, 15, 0, 17, 1, 0>
; CALL: look_up_same(<0, 15, 16, 31, 32, 1, 17, 200>) = <0, 15, 0, 15, 0, 1, 1, 0>
; CALL: insert_left(<0xFFFF, 0x1234, 0, 7>, <1, 0xABCD, 0xFFFF, 0>) = {<0x1F, 0xBCD4, 0xFFF0, 7>, <0xFFFF, 0x1234, 0, 7>}
; CALL: insert_right(<0x12345678, 0xFFFFFFFF>, <0xABCDEF01, 0>) = <0x12ABCDEF, 0xFF000000>
; CALL: maximum(<1, -1, 5, 0>, <2, 1, 5, -7>) = <2, -1, 5, -7>
@bytes = constant [4 x <16 x i8>] [
  <16 x i8> <i8 0, i8 1, i8 2, i8 3, i8 4, i8 5, i8 6, i8 7, i8 8, i8 9, i8 10, i8 11, i8 12, i8 13, i8 14, i8 15>,
  <16 x i8> <i8 16, i8 17, i8 18, i8 19, i8 20, i8 21, i8 22, i8 23, i8 24, i8 25, i8 26, i8 27, i8 28, i8 29, i8 30, i8 31>,
  <16 x i8> <i8 32, i8 33, i8 34, i8 35, i8 36, i8 37, i8 38, i8 39, i8 40, i8 41, i8 42, i8 43, i8 44, i8 45, i8 46, i8 47>,
  <16 x i8> <i8 48, i8 49, i8 50, i8 51, i8 52, i8 53, i8 54, i8 55, i8 56, i8 57, i8 58, i8 59, i8 60, i8 61, i8 62, i8 63>]

define { <8 x i8>, <8 x i8> } @load_two(i64 %offset) {
  %at = getelementptr i8, ptr @bytes, i64 %offset
  %r = call { <8 x i8>, <8 x i8> } @llvm.aarch64.neon.ld2.v8i8.p0(ptr %at)
  ret { <8 x i8>, <8 x i8> } %r
}

define { <4 x i16>, <4 x i16> } @load_three(i64 %offset) {
  %at = getelementptr i8, ptr @bytes, i64 %offset
  %all = call { <4 x i16>, <4 x i16>, <4 x i16> } @llvm.aarch64.neon.ld3.v4i16.p0(ptr %at)
  %first = extractvalue { <4 x i16>, <4 x i16>, <4 x i16> } %all, 0
  %third = extractvalue { <4 x i16>, <4 x i16>, <4 x i16> } %all, 2
  %half = insertvalue { <4 x i16>, <4 x i16> } poison, <4 x i16> %third, 0
  %r = insertvalue { <4 x i16>, <4 x i16> } %half, <4 x i16> %first, 1
  ret { <4 x i16>, <4 x i16> } %r
}

define <4 x i32> @load_four(i64 %offset) {
  %at = getelementptr i8, ptr @bytes, i64 %offset
  %all = call { <4 x i32>, <4 x i32>, <4 x i32>, <4 x i32> } @llvm.aarch64.neon.ld4.v4i32.p0(ptr %at)
  %first = extractvalue { <4 x i32>, <4 x i32>, <4 x i32>, <4 x i32> } %all, 0
  %fourth = extractvalue { <4 x i32>, <4 x i32>, <4 x i32>, <4 x i32> } %all, 3
  %r = shufflevector <4 x i32> %fourth, <4 x i32> %first, <4 x i32> <i32 2, i32 3, i32 4, i32 5>
  ret <4 x i32> %r
}

define <8 x i8> @look_up_one(<8 x i8> %indices) {
  %table = load <16 x i8>, ptr @bytes
  %r = call <8 x i8> @llvm.aarch64.neon.tbl1.v8i8(<16 x i8> %table, <8 x i8> %indices)
  ret <8 x i8> %r
}

define <8 x i8> @look_up_two(<8 x i8> %indices) {
  %low = load volatile <16 x i8>, ptr @bytes
  %high = load volatile <16 x i8>, ptr getelementptr (i8, ptr @bytes, i64 16)
  %r = call <8 x i8> @llvm.aarch64.neon.tbl2.v8i8(<16 x i8> %high, <16 x i8> %low, <8 x i8> %indices)
  ret <8 x i8> %r
}

define <8 x i8> @look_up_same(<8 x i8> %indices) {
  %table = load volatile <16 x i8>, ptr @bytes
  %r = call <8 x i8> @llvm.aarch64.neon.tbl2.v8i8(<16 x i8> %table, <16 x i8> %table, <8 x i8> %indices)
  ret <8 x i8> %r
}

; The instruction overwrites its first operand, which is still needed.
define { <4 x i16>, <4 x i16> } @insert_left(<4 x i16> %a, <4 x i16> %b) {
  %merged = call <4 x i16> @llvm.aarch64.neon.vsli.v4i16(<4 x i16> %a, <4 x i16> %b, i32 4)
  %half = insertvalue { <4 x i16>, <4 x i16> } poison, <4 x i16> %merged, 0
  %r = insertvalue { <4 x i16>, <4 x i16> } %half, <4 x i16> %a, 1
  ret { <4 x i16>, <4 x i16> } %r
}

define <2 x i32> @insert_right(<2 x i32> %a, <2 x i32> %b) {
  %r = call <2 x i32> @llvm.aarch64.neon.vsri.v2i32(<2 x i32> %a, <2 x i32> %b, i32 8)
  ret <2 x i32> %r
}

define <4 x i32> @maximum(<4 x i32> %a, <4 x i32> %b) {
  %r = call <4 x i32> @llvm.aarch64.neon.umax.v4i32(<4 x i32> %a, <4 x i32> %b)
  ret <4 x i32> %r
}
