; A switch of stacks in Rust makes an output of every register but x19.
; TARGETS: aarch64
; CALL: survives(5, 0.25) = 16.25
; CALL: reads_reserved(5) = 12
; CALL: mentions_reserved(7) = 14
; CALL: beside_last_vector(9) = 20
%all = type {i64, i64, i64, i64, i64, i64, i64, i64, i64, i64, i64, i64, i64, i64, i64, i64, i64, i64, i64, i64, i64, i64, i64, i64, i64, i64, i64, i64,
  double, double, double, double, double, double, double, double, double, double, double, double, double, double, double, double,
  double, double, double, double, double, double, double, double, double, double, double, double, double, double, double, double}

define double @survives(i64 %x, double %y) {
  %all = call %all asm sideeffect "add x0, x0, $61; mov x16, 0; mov x18, 0; mov x20, 0; movi d8, 0; movi d31, 0",
    "={x0},={x1},={x2},={x3},={x4},={x5},={x6},={x7},={x8},={x9},={x10},={x11},={x12},={x13},={x14},={x15},={x16},={x17},={x18},={x20},={x21},={x22},={x23},={x24},={x25},={x26},={x27},={x28},={v0},={v1},={v2},={v3},={v4},={v5},={v6},={v7},={v8},={v9},={v10},={v11},={v12},={v13},={v14},={v15},={v16},={v17},={v18},={v19},={v20},={v21},={v22},={v23},={v24},={v25},={v26},={v27},={v28},={v29},={v30},={v31},0,r,~{lr}"(i64 %x, i64 %x)
  %twice = extractvalue %all %all, 0
  %thrice = add i64 %twice, %x
  %next = add i64 %thrice, 1
  %float = sitofp i64 %next to double
  %sum = fadd double %float, %y
  ret double %sum
}

define i64 @reads_reserved(i64 %x) {
  %all = call {i64, i64, double} asm sideeffect "add x18, $3, 7; mov x16, 0", "=&{x16},=&{x18},=&{v31},r"(i64 %x)
  br label %later
later:
  %read = extractvalue {i64, i64, double} %all, 1
  ret i64 %read
}

define i64 @mentions_reserved(i64 %x) {
  %all = call {i64, i64, i64} asm sideeffect "mov $1, x16; add $2, $1, x16", "={x16},={x18},=r,0"(i64 %x)
  %read = extractvalue {i64, i64, i64} %all, 2
  ret i64 %read
}

; The other output must not take the register with the address through which v31 travels.
define i64 @beside_last_vector(i64 %x) {
  %all = call {i64, double} asm "fmov ${1:d}, $2; mov $0, 11", "=r,={v31},r"(i64 %x)
  %first = extractvalue {i64, double} %all, 0
  %second = extractvalue {i64, double} %all, 1
  %bits = bitcast double %second to i64
  %sum = add i64 %first, %bits
  ret i64 %sum
}
