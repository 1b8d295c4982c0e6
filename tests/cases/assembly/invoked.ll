; A statement that is not marked `unwind` never reaches its landing pad, which other calls may share.
; TARGETS: aarch64
; CALL: alone(20) = 41
; CALL: shared(3) = 11
declare i32 @__gcc_personality_v0(...)

define i64 @alone(i64 %x) personality ptr @__gcc_personality_v0 {
entry:
  %both = invoke {i64, i64} asm sideeffect "add x16, $2, $2; mov x18, 0", "={x16},={x18},r"(i64 %x)
    to label %done unwind label %pad
done:
  %one = phi i64 [1, %entry]
  %twice = extractvalue {i64, i64} %both, 0
  %sum = add i64 %twice, %one
  ret i64 %sum
pad:
  %exception = landingpad {ptr, i32} cleanup
  resume {ptr, i32} %exception
}

define i64 @shared(i64 %x) personality ptr @__gcc_personality_v0 {
entry:
  %more = invoke i64 asm "add $0, $1, 2", "=r,r"(i64 %x) to label %next unwind label %pad
next:
  %result = invoke i64 @alone(i64 %more) to label %done unwind label %pad
done:
  ret i64 %result
pad:
  %stage = phi i64 [-1, %entry], [%more, %next]
  %exception = landingpad {ptr, i32} cleanup
  ret i64 %stage
}
