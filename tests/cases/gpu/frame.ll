; The frame's generic address is made exactly when something uses it.
; TARGETS: nvptx64 nvptx

; CHECK-LABEL: stays_local(
; CHECK: %SPL, __local_depot
; CHECK-NOT: {{cvta|\[%SPL}}

; CHECK: ret;
define i32 @stays_local(i32 %at) {
  %cells = alloca [8 x i32]
  %cell = getelementptr i32, ptr %cells, i32 %at
  store i32 1, ptr %cell
  %first = load i32, ptr %cells
  ret i32 %first
}

; CHECK-LABEL: escapes_twice(
; CHECK: cvta.local.u{{32|64}} %SP, %SPL;
; CHECK-NOT: cvta
; CHECK: ret;
define void @escapes_twice(ptr %out) {
  %one = alloca i32
  %two = alloca i32
  store volatile ptr %one, ptr %out
  store volatile ptr %two, ptr %out
  ret void
}
