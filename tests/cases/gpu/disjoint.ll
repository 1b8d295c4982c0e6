; Rows that are numbered with `or disjoint` share one address, and their numbers stay right, negative ones too.
; TARGETS: nvptx64 nvptx
; CALL: rows(-32, 64) = {-16, 48, 6152}
; CALL: rows(3, 0x100000000) = {19, 0x100000013, 0x8000000988}
; CHECK-LABEL: rows(
; CHECK: add.s64 {{.*}}, 2056;

define { i64, i64, i64 } @rows(i32 %thread, i64 %start) {
  %own = or disjoint i32 %thread, 16
  %wide = sext i32 %own to i64
  %row = add nsw i64 %start, %wide
  %bytes = shl i64 %row, 7
  %place = or disjoint i64 %bytes, 8
  %r0 = insertvalue { i64, i64, i64 } poison, i64 %wide, 0
  %r1 = insertvalue { i64, i64, i64 } %r0, i64 %row, 1
  %r2 = insertvalue { i64, i64, i64 } %r1, i64 %place, 2
  ret { i64, i64, i64 } %r2
}
