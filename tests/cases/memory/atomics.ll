; Atomic loads, stores and fences move the right bytes with the right instructions.
; TARGETS: aarch64
; CALL: ordered(-2) = 65788
; CALL: relaxed(1.5) = 1.5
; CALL: fenced(7) = 7
@cell = global [2 x i64] zeroinitializer

; CHECK-LABEL: ordered:
; CHECK: stlr x
; CHECK: stlrb
; CHECK: ldarb
; CHECK: {{ldar|ldapr}}h
define i64 @ordered(i64 %x) {
  %byte = trunc i64 %x to i8
  %second = getelementptr i64, ptr @cell, i64 1
  store atomic i64 %x, ptr @cell seq_cst, align 8
  store atomic i8 %byte, ptr %second release, align 1
  %a = load atomic i8, ptr %second seq_cst, align 1
  %b = load atomic i16, ptr @cell acquire, align 2
  %wide.a = zext i8 %a to i64
  %wide.b = zext i16 %b to i64
  %r = add i64 %wide.a, %wide.b
  ret i64 %r
}

; CHECK-LABEL: relaxed:
; CHECK-NOT: {{dmb|ldar|stlr}}
; CHECK: ret
define float @relaxed(float %x) {
  store atomic float %x, ptr @cell monotonic, align 4
  fence syncscope("singlethread") seq_cst
  %r = load atomic float, ptr @cell unordered, align 4
  ret float %r
}

; CHECK-LABEL: fenced:
; CHECK: str w
; CHECK: dmb ish{{$}}
; CHECK: ldr w
; CHECK: dmb ishld
define i32 @fenced(i32 %x) {
  store atomic i32 %x, ptr @cell monotonic, align 4
  fence seq_cst
  %r = load atomic i32, ptr @cell monotonic, align 4
  fence acquire
  ret i32 %r
}
