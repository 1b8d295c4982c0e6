; ERROR: in @guarded:
; ERROR: invoke
declare void @may_throw()
declare i32 @__gxx_personality_v0(...)

define void @guarded() personality ptr @__gxx_personality_v0 {
  invoke void @may_throw() to label %done unwind label %clean
done:
  ret void
clean:
  %exception = landingpad { ptr, i32 } cleanup
  resume { ptr, i32 } %exception
}
