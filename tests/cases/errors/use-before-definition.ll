; ERROR: in @f:
; ERROR: dominate
define i32 @f(i1 %c, i32 %x) {
  br i1 %c, label %then, label %done
then:
  %y = add i32 %x, 1
  br label %done
done:
  ret i32 %y
}
