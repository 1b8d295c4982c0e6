; Names and strings stay data in assembly text, even those that look like registers, directives or comments.
; LINK: pie assembly fixed
; FLAGS: -function-sections -data-sections
; CALL: sum() = 255
; CALL: text(4) = 10
@"with space" = global i32 1
@"semi;colon//slash" = global i32 2
@"caf\C3\A9" = internal global i32 4
@"1st" = global i32 8
@0 = private global i32 16
@.text.like = global i32 32
@string = constant [16 x i8] c"\22\5C;\00\0A.byte 1 /*\FF"

define i32 @"a+b"() noinline {
  ret i32 64
}

define internal i32 @"$dollar.#1"() noinline {
  ret i32 128
}

define i32 @sum() {
  %a = load volatile i32, ptr @"with space"
  %b = load volatile i32, ptr @"semi;colon//slash"
  %c = load volatile i32, ptr @"caf\C3\A9"
  %d = load volatile i32, ptr @"1st"
  %e = load volatile i32, ptr @0
  %f = load volatile i32, ptr @.text.like
  %g = call i32 @"a+b"()
  %h = call i32 @"$dollar.#1"()
  br label %"label\0Awith a line break"
"label\0Awith a line break":
  %ab = or i32 %a, %b
  %cd = or i32 %c, %d
  %ef = or i32 %e, %f
  %gh = or i32 %g, %h
  %low = or i32 %ab, %cd
  %high = or i32 %ef, %gh
  %r = or i32 %low, %high
  ret i32 %r
}

define i8 @text(i64 %i) {
  %at = getelementptr i8, ptr @string, i64 %i
  %r = load i8, ptr %at
  ret i8 %r
}
