; Each atomicrmw gives the old value and leaves the new one, as an instruction or as a loop.
; TARGETS: nvptx64 nvptx
; CALL: sub_i32(5, 7) = {5, -2}
; CALL: nand_i32(12, 10) = {12, -9}
; CALL: min_i64(5, -7) = {5, -7}
; CALL: udec_wrap_i32(0, 9) = {0, 9}
; CALL: udec_wrap_i8(0, 9) = {0, 9}
; CALL: uinc_wrap_i16(9, 9) = {9, 0}
; CALL: max_i8(-3, 2) = {-3, 2}
; CALL: umax_i8(-3, 2) = {-3, -3}
; CALL: usub_sat_i32(3, 4) = {3, 0}
; CALL: usub_cond_i16(3, 4) = {3, 3}
; CALL: fmax_float(1.5, 2.5) = {1.5, 2.5}
; CALL: xchg_float(1.5, 2.5) = {1.5, 2.5}
; CALL: fadd_double(1.5, 2.25) = {1.5, 3.75}
; CALL: fadd_half(1.5, 2.25) = {1.5, 3.75}
; CALL: fsub_bfloat(1.5, 2.25) = {1.5, -0.75}
; CALL: swap_byte(51) = 0x44EE2211
; CALL: swap_byte(50) = 0x44332211
; CALL: in_the_frame(4) = 11

@word = addrspace(1) global i64 0

define {i32, i32} @sub_i32(i32 %old, i32 %value) {
  store i32 %old, ptr addrspace(1) @word
  %seen = atomicrmw sub ptr addrspace(1) @word, i32 %value seq_cst
  %new = load i32, ptr addrspace(1) @word
  %first = insertvalue {i32, i32} poison, i32 %seen, 0
  %both = insertvalue {i32, i32} %first, i32 %new, 1
  ret {i32, i32} %both
}

define {i32, i32} @nand_i32(i32 %old, i32 %value) {
  store i32 %old, ptr addrspace(1) @word
  %seen = atomicrmw nand ptr addrspace(1) @word, i32 %value seq_cst
  %new = load i32, ptr addrspace(1) @word
  %first = insertvalue {i32, i32} poison, i32 %seen, 0
  %both = insertvalue {i32, i32} %first, i32 %new, 1
  ret {i32, i32} %both
}

define {i64, i64} @min_i64(i64 %old, i64 %value) {
  store i64 %old, ptr addrspace(1) @word
  %seen = atomicrmw min ptr addrspace(1) @word, i64 %value seq_cst
  %new = load i64, ptr addrspace(1) @word
  %first = insertvalue {i64, i64} poison, i64 %seen, 0
  %both = insertvalue {i64, i64} %first, i64 %new, 1
  ret {i64, i64} %both
}

define {i32, i32} @udec_wrap_i32(i32 %old, i32 %value) {
  store i32 %old, ptr addrspace(1) @word
  %seen = atomicrmw udec_wrap ptr addrspace(1) @word, i32 %value seq_cst
  %new = load i32, ptr addrspace(1) @word
  %first = insertvalue {i32, i32} poison, i32 %seen, 0
  %both = insertvalue {i32, i32} %first, i32 %new, 1
  ret {i32, i32} %both
}

define {i8, i8} @udec_wrap_i8(i8 %old, i8 %value) {
  store i8 %old, ptr addrspace(1) @word
  %seen = atomicrmw udec_wrap ptr addrspace(1) @word, i8 %value seq_cst
  %new = load i8, ptr addrspace(1) @word
  %first = insertvalue {i8, i8} poison, i8 %seen, 0
  %both = insertvalue {i8, i8} %first, i8 %new, 1
  ret {i8, i8} %both
}

define {i16, i16} @uinc_wrap_i16(i16 %old, i16 %value) {
  store i16 %old, ptr addrspace(1) @word
  %seen = atomicrmw uinc_wrap ptr addrspace(1) @word, i16 %value seq_cst
  %new = load i16, ptr addrspace(1) @word
  %first = insertvalue {i16, i16} poison, i16 %seen, 0
  %both = insertvalue {i16, i16} %first, i16 %new, 1
  ret {i16, i16} %both
}

define {i8, i8} @max_i8(i8 %old, i8 %value) {
  store i8 %old, ptr addrspace(1) @word
  %seen = atomicrmw max ptr addrspace(1) @word, i8 %value seq_cst
  %new = load i8, ptr addrspace(1) @word
  %first = insertvalue {i8, i8} poison, i8 %seen, 0
  %both = insertvalue {i8, i8} %first, i8 %new, 1
  ret {i8, i8} %both
}

define {i8, i8} @umax_i8(i8 %old, i8 %value) {
  store i8 %old, ptr addrspace(1) @word
  %seen = atomicrmw umax ptr addrspace(1) @word, i8 %value seq_cst
  %new = load i8, ptr addrspace(1) @word
  %first = insertvalue {i8, i8} poison, i8 %seen, 0
  %both = insertvalue {i8, i8} %first, i8 %new, 1
  ret {i8, i8} %both
}

define {i32, i32} @usub_sat_i32(i32 %old, i32 %value) {
  store i32 %old, ptr addrspace(1) @word
  %seen = atomicrmw usub_sat ptr addrspace(1) @word, i32 %value seq_cst
  %new = load i32, ptr addrspace(1) @word
  %first = insertvalue {i32, i32} poison, i32 %seen, 0
  %both = insertvalue {i32, i32} %first, i32 %new, 1
  ret {i32, i32} %both
}

define {i16, i16} @usub_cond_i16(i16 %old, i16 %value) {
  store i16 %old, ptr addrspace(1) @word
  %seen = atomicrmw usub_cond ptr addrspace(1) @word, i16 %value seq_cst
  %new = load i16, ptr addrspace(1) @word
  %first = insertvalue {i16, i16} poison, i16 %seen, 0
  %both = insertvalue {i16, i16} %first, i16 %new, 1
  ret {i16, i16} %both
}

define {float, float} @fmax_float(float %old, float %value) {
  store float %old, ptr addrspace(1) @word
  %seen = atomicrmw fmax ptr addrspace(1) @word, float %value seq_cst
  %new = load float, ptr addrspace(1) @word
  %first = insertvalue {float, float} poison, float %seen, 0
  %both = insertvalue {float, float} %first, float %new, 1
  ret {float, float} %both
}

define {float, float} @xchg_float(float %old, float %value) {
  store float %old, ptr addrspace(1) @word
  %seen = atomicrmw xchg ptr addrspace(1) @word, float %value seq_cst
  %new = load float, ptr addrspace(1) @word
  %first = insertvalue {float, float} poison, float %seen, 0
  %both = insertvalue {float, float} %first, float %new, 1
  ret {float, float} %both
}

define {double, double} @fadd_double(double %old, double %value) {
  store double %old, ptr addrspace(1) @word
  %seen = atomicrmw fadd ptr addrspace(1) @word, double %value seq_cst
  %new = load double, ptr addrspace(1) @word
  %first = insertvalue {double, double} poison, double %seen, 0
  %both = insertvalue {double, double} %first, double %new, 1
  ret {double, double} %both
}

define {half, half} @fadd_half(half %old, half %value) {
  store half %old, ptr addrspace(1) @word
  %seen = atomicrmw fadd ptr addrspace(1) @word, half %value seq_cst
  %new = load half, ptr addrspace(1) @word
  %first = insertvalue {half, half} poison, half %seen, 0
  %both = insertvalue {half, half} %first, half %new, 1
  ret {half, half} %both
}

define {bfloat, bfloat} @fsub_bfloat(bfloat %old, bfloat %value) {
  store bfloat %old, ptr addrspace(1) @word
  %seen = atomicrmw fsub ptr addrspace(1) @word, bfloat %value seq_cst
  %new = load bfloat, ptr addrspace(1) @word
  %first = insertvalue {bfloat, bfloat} poison, bfloat %seen, 0
  %both = insertvalue {bfloat, bfloat} %first, bfloat %new, 1
  ret {bfloat, bfloat} %both
}

define i32 @swap_byte(i8 %expected) {
  store i32 u0x44332211, ptr addrspace(1) @word
  cmpxchg ptr addrspace(1) getelementptr (i8, ptr addrspace(1) @word, i32 2), i8 %expected, i8 -18 acq_rel monotonic
  %all = load i32, ptr addrspace(1) @word
  ret i32 %all
}

define i32 @in_the_frame(i32 %value) {
  %slot = alloca i32, addrspace(5)
  store i32 7, ptr addrspace(5) %slot
  atomicrmw add ptr addrspace(5) %slot, i32 %value monotonic
  %sum = load i32, ptr addrspace(5) %slot
  ret i32 %sum
}
