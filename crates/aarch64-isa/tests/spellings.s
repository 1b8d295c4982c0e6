// What the printer never writes: aliases, expressions, directives and names.
ADD X0, X1, 5; add x0, x1, #-5; subs w0, w1, -4096; cmp x0, #-1; cmn w0, #-7, lsl #12; add x0, sp, #0x5000
add x0, sp, x1; sub sp, sp, x2, lsl #3; add wsp, w0, w1; cmp sp, x1; add x0, x1, w2, uxtw
mov x0, sp; mov sp, fp; mov lr, x16; mov w0, #-1; mov x0, #0xffff0000; mov w0, 0xffff0000; mov x0, #0x5555555555555555
mov x0, #-0x10001; mov x0, 0; mov sp, #0xff; movz x0, #1, lsl #0; movk x0, 7, lsl 48; mov w3, 'a'
bic x0, x1, #15; bics w0, w1, #1; and w0, w1, #~3; tst w0, #0x80000000; mvn x0, x1, lsl 2; neg w0, w1, asr #3
lsl x0, x1, #0; lsl w0, w1, 31; lsr x0, x1, 63; asr w0, w1, 0; ror x0, x1, 7; lslv x0, x1, x2; rorv w0, w1, w2
bfi x0, x1, 8, 56; bfc w0, 3, 4; bfxil w0, w1, 0, 32; ubfiz x0, x1, 0, 1; sbfiz w0, w1, 4, 8; sxtb x0, w1; uxtw x0, w1
rev64 x0, x1; cset w0, cs; csetm x0, cc; cinc x0, x1, lo; csel x0, x1, x2, CS; umull x0, w1, w2
ldr x0, [x1, #3]; ldrb w0, [x1, -1]; str q0, [sp, #-16]; ldrsw x0, [x1, #2]; prfm pstl2strm, [x0, #1]; prfm 5, [x0]
ldr x0, [x1, x2, lsl #0]; ldr w0, [x1, w2, sxtw]; ldrb w0, [x1, x2, lsl 0]; ldr x0, [x1], 8; stp x0, x1, [sp, -16]!
stadd x0, [x1]; stclrlb w0, [x1]; stumaxh w0, [x1]; ldxr x0, [sp]; ldaxr w0, [x1, #0]; stlr x0, [x1, 0]
ld1 {v0.16b-v3.16b}, [x0], 64; st2 {v31.4s-v0.4s}, [x0]; ld1 {v1.s}[1 + 1], [x0], x2; tbl v0.8b, {v1.16b}, v2.8b
ins v0.s[1], w1; ins v0.b[3], v1.b[2]; umov w0, v1.s[2]; dup d0, v1.d[1]; not v0.8b, v1.8b; mvn v0.16b, v1.16b
uxtl v0.8h, v1.8b; sxtl2 v0.2d, v1.4s; cmle v0.4s, v1.4s, v2.4s; cmlo d0, d1, d2; fcmlt v0.2d, v1.2d, v2.2d
cmeq v0.4s, v1.4s, 0; fcmp s0, #0.0; fcmeq v0.4s, v1.4s, #0; fmov s0, #0.0; fmov d0, -1.5e1; fmov d0, 2; movi v0.2d, 0
movi v0.4s, 0x12, lsl 8; movi v0.16b, #0xff; ret; isb sy; isb; dmb ishld; dsb sy; dmb 3; ssbb; pssbb; clrex; svc 0
msr daifset, #2; msr daifclr, 15; msr spsel, 1; msr pan, 1; msr uao, 0; msr dit, 1; msr ssbs, 1; msr tco, 1
irg x0, sp; cmpp x0, sp; gcspushm x1; gcspopm x2; gcspopm; gcsss1 x3; gcsss2 x4; gcsb dsync; clrbhb; chkfeat x16
prfm pldslckeep, [x0]; prfm pstslcstrm, [x0]; ldiapp x0, x1, [x2], 16; stilp w0, w1, [sp, -8]!; ldapur w0, [x1]
dc gva, x3; dc gzva, x3; dc cgvac, x3; dc cgdvac, x3; dc cgvap, x3; dc cgdvap, x3; dc cgvadp, x3; dc cgdvadp, x3
dc cigvac, x3; dc cigdvac, x3; cfp rctx, x3; dvp rctx, x3; cosp rctx, x3; cpp rctx, x3; bc.ne 1f; 1:
mrs x0, fpmr; mrs x0, gcspr_el0; mrs x0, por_el0; mrs x0, pmceid0_el0; mrs x0, pmceid1_el0; mrs x0, gmid_el1
mrs x0, id_aa64pfr2_el1; mrs x0, id_aa64fpfr0_el1; mrs x0, id_aa64isar3_el1; mrs x0, id_aa64mmfr3_el1
mrs x0, id_aa64mmfr4_el1; mrs x0, id_aa64afr0_el1; mrs x0, id_aa64afr1_el1; mrs x0, id_isar5_el1
mrs x0, id_isar6_el1; mrs x0, mvfr0_el1; mrs x0, mvfr1_el1; mrs x0, mvfr2_el1; mrs x0, pmevcntr0_el0
mrs x0, PMEVCNTR30_EL0; mrs x0, pmevtyper13_el0
mrs x0, S3_3_C4_C2_0; msr TPIDR_EL0, x1; sys #3, c7, c4, #1

back: 1: beq 1b; b.cs 1f; cbz x0, back; tbnz w1, 3, 2f; 1: adr x0, . + 6; 2: ldr x1, 1b /* a comment */ ; b ahead
3: cbz x0, 3 f; b 3 b; 3: .cfi_startproc simple; .cfi_endproc
.set count, 0
.rept 3
  .set count, count + 1
  add x0, x0, count * 8 + (ahead - back) / 4
.endr
.macro pair first, second=x9
  .ifc \first, x1
    mov \second, \first
  .elseif count > 2 && count != 4
    b .Lskip\@
.Lskip\@:
  .else
    .error "not taken"
  .endif
.endm
pair x1; pair x1, x2; pair second=x3, first=x1; pair x4 x5
total .req x5; sums .req v3; Other .req total
add total, total, 1; fadd sums.4s, sums.4s, v1.4s; ldr x0, [other, #8]; ld1 {sums.s}[1], [total]
.unreq total; total .req w6; add total, total, 1
.irp number, 1, 2
  mov v\number\().16b, v0.16b
.endr
ahead: .word ahead - back, 1 | 2 << 3, 1 + 2 & 4, 010, 0b11, -7 / 2, 7 % 4, 3 < 4
.byte 1, -1; .hword 0xffff; .ascii "a;\"\n\x41\101//"; .asciz "b"; .uleb128 300; .sleb128 -300; .fill 2, 2, 7
.skip 3, 9; .balign 4, 0; .float 1.5; .double -2; .xword 1 << 63; .inst 0xd503201f; .p2align 6

nop; yield; wfe; wfi; sev; sevl; dgh; xpaclri; pacia1716; pacib1716; autia1716; autib1716; esb; psb csync
tsb csync; csdb; paciaz; paciasp; pacibz; pacibsp; autiaz; autiasp; autibz; autibsp; bti; bti c; bti j
bti jc
ic ialluis; ic iallu; ic ivau, x3; dc ivac, x3; dc isw, x3; dc csw, x3; dc cisw, x3; dc zva, x3
dc cvac, x3; dc cvau, x3; dc cvap, x3; dc cvadp, x3; dc civac, x3; at s1e1r, x3; at s1e1w, x3
at s1e0r, x3; at s1e0w, x3; tlbi vmalle1is; tlbi vae1is, x3; tlbi aside1is, x3; tlbi vaae1is, x3
tlbi vale1is, x3; tlbi vaale1is, x3; tlbi vmalle1; tlbi vae1, x3; tlbi aside1, x3; tlbi vaae1, x3
tlbi vale1, x3; tlbi vaale1, x3; tlbi alle2is; tlbi alle1is; tlbi alle2; tlbi alle1
mrs x0, nzcv; mrs x0, daif; mrs x0, svcr; mrs x0, dit; mrs x0, ssbs; mrs x0, tco; mrs x0, fpcr
mrs x0, fpsr; mrs x0, rndr; mrs x0, rndrrs; mrs x0, ctr_el0; mrs x0, dczid_el0; mrs x0, tpidr_el0
mrs x0, tpidrro_el0; mrs x0, tpidr2_el0; mrs x0, cntfrq_el0; mrs x0, cntpct_el0; mrs x0, cntvct_el0
mrs x0, cntpctss_el0; mrs x0, cntvctss_el0; mrs x0, cntp_tval_el0; mrs x0, cntp_ctl_el0
mrs x0, cntp_cval_el0; mrs x0, cntv_tval_el0; mrs x0, cntv_ctl_el0; mrs x0, cntv_cval_el0
mrs x0, pmcr_el0; mrs x0, pmcntenset_el0; mrs x0, pmcntenclr_el0; mrs x0, pmovsclr_el0
mrs x0, pmselr_el0; mrs x0, pmccntr_el0; mrs x0, pmxevtyper_el0; mrs x0, pmxevcntr_el0
mrs x0, pmuserenr_el0; mrs x0, pmccfiltr_el0; mrs x0, midr_el1; mrs x0, mpidr_el1; mrs x0, revidr_el1
mrs x0, id_aa64pfr0_el1; mrs x0, id_aa64pfr1_el1; mrs x0, id_aa64zfr0_el1; mrs x0, id_aa64smfr0_el1
mrs x0, id_aa64dfr0_el1; mrs x0, id_aa64dfr1_el1; mrs x0, id_aa64isar0_el1; mrs x0, id_aa64isar1_el1
mrs x0, id_aa64isar2_el1; mrs x0, id_aa64mmfr0_el1; mrs x0, id_aa64mmfr1_el1; mrs x0, id_aa64mmfr2_el1
mrs x0, ccsidr_el1; mrs x0, clidr_el1; mrs x0, csselr_el1; mrs x0, sctlr_el1; mrs x0, actlr_el1
mrs x0, cpacr_el1; mrs x0, ttbr0_el1; mrs x0, ttbr1_el1; mrs x0, tcr_el1; mrs x0, spsr_el1
mrs x0, elr_el1; mrs x0, sp_el0; mrs x0, spsel; mrs x0, currentel; mrs x0, pan; mrs x0, uao
mrs x0, esr_el1; mrs x0, far_el1; mrs x0, par_el1; mrs x0, mair_el1; mrs x0, vbar_el1; mrs x0, isr_el1
mrs x0, contextidr_el1; mrs x0, tpidr_el1; mrs x0, cntkctl_el1; mrs x0, mdscr_el1; mrs x0, sctlr_el2
mrs x0, hcr_el2; mrs x0, cptr_el2; mrs x0, ttbr0_el2; mrs x0, tcr_el2; mrs x0, vttbr_el2
mrs x0, vtcr_el2; mrs x0, spsr_el2; mrs x0, elr_el2; mrs x0, sp_el1; mrs x0, esr_el2; mrs x0, far_el2
mrs x0, mair_el2; mrs x0, vbar_el2; mrs x0, tpidr_el2; mrs x0, cntvoff_el2; mrs x0, cnthctl_el2
mrs x0, sctlr_el3; mrs x0, scr_el3; mrs x0, spsr_el3; mrs x0, elr_el3; mrs x0, vbar_el3
