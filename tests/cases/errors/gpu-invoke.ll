; A GPU has no exceptions.
; TARGETS: nvptx64 nvptx
; ERROR: in @f: invoke is not supported

declare void @g()
declare i32 @__gxx_personality_v0(...)

define i32 @f() personality ptr @__gxx_personality_v0 {
  invoke void @g() to label %fine unwind label %caught
fine:
  ret i32 0
caught:
  %thrown = landingpad { ptr, i32 } cleanup
  ret i32 1
}
