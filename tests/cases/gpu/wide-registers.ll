; Values of 128 bits in inline assembly and in atomics.
; TARGETS: nvptx64
; CALL: swap_halves(0x10000000000000002) = 0x20000000000000001
; CALL: add_to_tied(0x1ffffffffffffffff, 0x30000000000000000) = 0x4ffffffffffffffff
; CALL: update(0xffffffffffffffff, 1) = {0xffffffffffffffff, 0x10000000000000000, 1, 0xffffffffffffffff}
; CHECK: fence.sc.sys; atom.acq_rel.sys.global.cas.b128

@cell = addrspace(1) global i128 0, align 16

define i128 @swap_halves(i128 %a) {
  %r = call i128 asm "{ .reg .b64 l, h; mov.b128 {l, h}, $1; mov.b128 $0, {h, l}; }", "=q,q"(i128 %a)
  ret i128 %r
}

define i128 @add_to_tied(i128 %a, i128 %b) {
  %r = call i128 asm "{ .reg .b64 l, h, x; mov.b128 {l, x}, $1; mov.b128 {l, h}, $0; add.u64 h, h, x; mov.b128 $0, {l, h}; } // end", "=q,q,0"(i128 %b, i128 %a)
  ret i128 %r
}

define { i128, i128, i128, i128 } @update(i128 %a, i128 %b) {
  store atomic i128 %a, ptr addrspace(1) @cell release, align 16
  %first = atomicrmw add ptr addrspace(1) @cell, i128 %b monotonic, align 16
  %second = atomicrmw xchg ptr addrspace(1) @cell, i128 %b syncscope("block") acquire, align 16
  %pair = cmpxchg ptr addrspace(1) @cell, i128 %b, i128 %a seq_cst seq_cst, align 16
  %third = extractvalue { i128, i1 } %pair, 0
  %last = load atomic i128, ptr addrspace(1) @cell acquire, align 16
  %r0 = insertvalue { i128, i128, i128, i128 } poison, i128 %first, 0
  %r1 = insertvalue { i128, i128, i128, i128 } %r0, i128 %second, 1
  %r2 = insertvalue { i128, i128, i128, i128 } %r1, i128 %third, 2
  %r3 = insertvalue { i128, i128, i128, i128 } %r2, i128 %last, 3
  ret { i128, i128, i128, i128 } %r3
}
