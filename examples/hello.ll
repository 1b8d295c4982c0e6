; A whole program: link its object with a C compiler for AArch64 Linux.
; OUTPUT: Hello from tercet: 6 * 7 = 42
target triple = "aarch64-unknown-linux-gnu"

@greeting = private unnamed_addr constant [33 x i8] c"Hello from tercet: %d * %d = %d\0A\00"

declare i32 @printf(ptr, ...)

define i32 @main() {
  %product = mul i32 6, 7
  call i32 (ptr, ...) @printf(ptr @greeting, i32 6, i32 7, i32 %product)
  ret i32 0
}
