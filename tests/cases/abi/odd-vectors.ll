; Vectors of odd lengths, and long masks, travel lane by lane as llc's do.
; TARGETS: aarch64
; CALL: bytes(<1, 2, 255>, <10, 20, 2>) = <11, 22, 1>
; CALL: words(7, <1, 2, 0x100000000>) = <8, 9, 0x100000007>
; CALL: doubles(<1.5, 2.5, -3.0>) = <3.0, 5.0, -6.0>
; CALL: spilled(<1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12>) = <2, 4, 6, 8, 10, 12, 14, 16, 18, 20, 22, 24>
; CALL: paired(1, <5, 6, -1>) = 10
; CALL: mask(<0, 1, 1>, <0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 0>) = {6, 0x40000200}
; CALL: relayed(<1, 2, 3>) = {<2, 4, 6>, <1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12>}
define <3 x i8> @bytes(<3 x i8> %a, <3 x i8> %b) {
  %r = add <3 x i8> %a, %b
  ret <3 x i8> %r
}

define <3 x i64> @words(i64 %n, <3 x i64> %v) {
  %one = insertelement <3 x i64> poison, i64 %n, i32 0
  %all = shufflevector <3 x i64> %one, <3 x i64> poison, <3 x i32> zeroinitializer
  %r = add <3 x i64> %v, %all
  ret <3 x i64> %r
}

define <3 x double> @doubles(<3 x double> %v) {
  %r = fadd <3 x double> %v, %v
  ret <3 x double> %r
}

define <12 x i32> @spilled(<12 x i32> %v) {
  %r = add <12 x i32> %v, %v
  ret <12 x i32> %r
}

define i33 @paired(i32 %unused, <3 x i33> %v) {
  %r = call i33 @llvm.vector.reduce.add.v3i33(<3 x i33> %v)
  ret i33 %r
}

define { i3, i32 } @mask(<3 x i1> %short, <32 x i1> %long) {
  %a = bitcast <3 x i1> %short to i3
  %b = bitcast <32 x i1> %long to i32
  %first = insertvalue { i3, i32 } poison, i3 %a, 0
  %r = insertvalue { i3, i32 } %first, i32 %b, 1
  ret { i3, i32 } %r
}

define { <3 x i8>, <12 x i32> } @relayed(<3 x i8> %v) {
  %a = call <3 x i8> @bytes(<3 x i8> %v, <3 x i8> %v)
  %twice = call <12 x i32> @spilled(<12 x i32> <i32 1, i32 2, i32 3, i32 4, i32 5, i32 6, i32 7, i32 8, i32 9, i32 10, i32 11, i32 12>)
  %b = lshr <12 x i32> %twice, splat (i32 1)
  %first = insertvalue { <3 x i8>, <12 x i32> } poison, <3 x i8> %a, 0
  %r = insertvalue { <3 x i8>, <12 x i32> } %first, <12 x i32> %b, 1
  ret { <3 x i8>, <12 x i32> } %r
}
