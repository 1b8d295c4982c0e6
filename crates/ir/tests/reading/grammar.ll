; A little of everything that LLVM 22 reads.
source_filename = "gram\6Dar.c"
target datalayout = "e-p3:32:32-i64:64-i128:128"
target triple = "aarch64-unknown-linux-gnu"
module asm "nop"
module asm "ret"

%outer = type { i8, %inner, [2 x %0] }
%inner = type <{ i8, i64 }>
%0 = type { <2 x half> }
%hidden = type opaque
$shared = comdat any
$"other one" = comdat nodeduplicate

@second = weak_odr hidden alias i8, getelementptr inbounds (i8, ptr @table, i64 1)
@table = internal unnamed_addr constant [3 x i16] [i16 1, i16 -1, i16 258], section "tab", align 16, !note !3
@shared = linkonce_odr thread_local(initialexec) global %outer zeroinitializer, comdat
@"a b" = addrspace(3) externally_initialized global %inner <{ i8 1, i64 ptrtoint (ptr @0 to i64) }>, comdat($"other one")
@0 = private constant [4 x i8] c"a\\\0A}", no_sanitize_address #1
@labels = constant [2 x ptr] [ptr blockaddress(@jumps, %right), ptr blockaddress(@jumps, %2)]
@outside = extern_weak global %hidden, code_model "large"
@ones = global <4 x i32> splat (i32 1), partition "p"
@distance = global i32 trunc (i64 sub (i64 ptrtoint (ptr dso_local_equivalent @jumps to i64), i64 ptrtoaddr (ptr @0 to i64)) to i32)
@slot = global ptr getelementptr nuw inrange(0, 8) ([2 x ptr], ptr @labels, i32 0, i32 1)
@signed = global ptr ptrauth (ptr @0, i32 2)
@picked = ifunc void (), ptr @resolve

declare !note !3 extern_weak preserve_mostcc signext i8 @callee(ptr byval(%outer) align 8, i16 zeroext "k"="v", ...) #0
declare i32 @personality(...)
declare target("some.type", i8, 1) @exotic(<vscale x 2 x i64>)

define ptr @resolve() cold "inline"="yes" #0 section "s" align 32 gc "shadow-stack" prefix { i32 } { i32 7 } !note !3 {
  ret ptr no_cfi @resolve
}

define i32 @jumps(i32) {
1:
  br label %2
2:
  %3 = phi i32 [ %0, %1 ], [ %9, %right ], [ %9, %right ]
  ; A comment with a } and a " and blockaddress(@jumps, %nowhere).
  switch i32 %3, label %"left side" [ i32 1, label %right
                                      i32 -1, label %ret ], !prof !2
right:
  %9 = add nuw nsw i32 %3, 1 /* } */
  indirectbr ptr blockaddress(@jumps, %ret), [label %2, label %2, label %ret]
"left side":
  br i1 true, label %ret, label %"\72ight", !prof !{!"branch_weights", !"expected", i32 2000, i32 1}
ret:
  ret i32 %3
dead:
  %self = add i32 %self, 1
  unreachable
  uselistorder i32 %3, { 2, 1, 0 }
}

define void @values(i32 %a, <2 x float> %v, ptr %p) {
  %div = sdiv exact i32 %a, 3
  %or = or disjoint i32 %div, u0x10
  %less = icmp samesign ult i32 %or, %a
  %sum = fadd fast <2 x float> %v, <float 1.0, float poison>
  %neg = fneg nnan nsz <2 x float> %sum
  %odd = fcmp ninf uno <2 x float> %neg, zeroinitializer
  %pick = select <2 x i1> %odd, <2 x float> %v, <2 x float> undef
  %wide = shufflevector <2 x float> %pick, <2 x float> poison, <3 x i32> <i32 3, i32 poison, i32 0>
  %lane = extractelement <3 x float> %wide, i64 1
  %back = insertelement <2 x float> %v, float %lane, i32 %a
  %bits = bitcast <2 x float> %back to i64
  %long = zext nneg i64 %bits to i128
  %cold = freeze i128 %long
  %built = insertvalue %outer poison, i64 %bits, 1, 1
  %taken = extractvalue %outer %built, 2, 1, 0, !note !3
  %many = getelementptr %outer, ptr %p, <2 x i64> <i64 0, i64 1>, <2 x i32> <i32 1, i32 1>
  ret void
}

define void @memory(ptr %p, i64 %n) {
  %one = alloca %outer
  %some = alloca i16, i64 %n, align 64, addrspace(3), !note !3
  %x = load volatile i64, ptr %p, !invariant.load !3, !nontemporal !{i32 1}
  store atomic i64 %x, ptr %p syncscope("agent-one-as") release, align 16
  %pair = cmpxchg weak volatile ptr %p, i32 0, i32 1 acq_rel acquire
  %old = atomicrmw fmax ptr %p, float 1.0 monotonic, align 8
  fence syncscope("singlethread") seq_cst
  %next = va_arg ptr %p, double
  %flat = addrspacecast ptr addrspace(3) %some to ptr
  ret void
}

define void @calls(ptr %p) personality ptr @personality {
  %r = tail call preserve_mostcc signext i8 (ptr, i16, ...) @callee(ptr noundef byval(%outer) align 8 %p, i16 zeroext 2, double 1.0) #0
  call void asm sideeffect "\22}", "~{memory}"() noinline memory(none) [ "deopt"(i32 1) ]
  call void @llvm.assume(i1 true) [ "align"(ptr %p, i64 8) ]
  %sp = call i64 @llvm.read_register.i64(metadata !4)
  %n = call i32 @llvm.ctpop(i32 1)
  %m = call i64 @llvm.ctpop(i64 %sp)
  %got = invoke i32 %p() to label %fine unwind label %cleanup
fine:
  %seen = phi i32 [ %got, %0 ]
  callbr void asm "", "r,!i"(i32 %got) to label %done [label %catch]
cleanup:
  %pad = landingpad { ptr, i32 } cleanup catch ptr null filter [1 x ptr] [ptr @0]
  resume { ptr, i32 } %pad
catch:
  br label %done
done:
  ret void
}

define void @funclets() personality ptr @personality {
  invoke void @funclets() to label %out unwind label %choose
choose:
  %switch = catchswitch within none [label %handle] unwind label %clean
handle:
  %pad = catchpad within %switch [ptr null, i32 64]
  catchret from %pad to label %out
clean:
  %last = cleanuppad within none []
  cleanupret from %last unwind to caller
out:
  ret void
}

define void @debugged(i32 %a) !dbg !7 {
    #dbg_value(i32 %a, !8, !DIExpression(DW_OP_plus_uconst, 1), !9)
  ret void, !dbg !9
}

attributes #0 = { nounwind uwtable(sync) alignstack=16 memory(argmem: read) vscale_range(1, 2) "frame-pointer"="all" "bare" }
attributes #1 = { "bss-section"="b" }

!llvm.module.flags = !{!0, !1, !10}
!llvm.dbg.cu = !{!5}
!0 = !{i32 8, !"PIC Level", i32 2}
!1 = !{i32 1, !"text", !"not a number"}
!2 = !{!"branch_weights", i32 5, i32 -1, i32 7}
!3 = !{} !4 = !{!"sp"}
!5 = distinct !DICompileUnit(language: DW_LANG_C11, file: !6, producer: "a ) b", emissionKind: FullDebug)
!6 = !DIFile(filename: "grammar.c", directory: "")
!7 = distinct !DISubprogram(name: "debugged", unit: !5, spFlags: DISPFlagDefinition | DISPFlagOptimized)
!8 = !DILocalVariable(name: "a", scope: !7)
!9 = !DILocation(line: 1, scope: !7)
!10 = !{i32 2, !"Debug Info Version", i32 3}
^0 = module: (path: "grammar.o", hash: (0, 0, 0, 0, 0))
^1 = blockcount: 0
