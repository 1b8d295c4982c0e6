#define SEVEN 7
  .globl seven
  .type seven, %function
seven:
  mov w0, SEVEN
  ret
  .section .note.GNU-stack, "", %progbits
