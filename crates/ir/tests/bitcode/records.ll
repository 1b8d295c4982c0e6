; What bitcode stores in a way of its own: packed flags, forward references, wide numbers, local metadata.
source_filename = "records.c"
target datalayout = "e-p5:32:32-i64:64-A5"

@wide = global { i128, i65, i200, i128 } { i128 -1, i65 -9223372036854775808, i200 18446744073709551616, i128 0 }
@narrow = protected global { i1, i7, i64 } { i1 true, i7 -3, i64 -9223372036854775808 }, align 4294967296
@floats = dso_local global { half, bfloat, float, double, x86_fp80, fp128, ppc_fp128 } {
  half 1.5, bfloat -2.0, float 0.25, double -0.0, x86_fp80 0xK4000C90FDAA22168C235,
  fp128 0xL00000000000000014000921FB54442D1, ppc_fp128 0xM400921FB54442D183CA1A62633145C07 }
@strings = local_unnamed_addr constant { [4 x i8], [3 x i8], [2 x i8] } { [4 x i8] c"a_9\00", [3 x i8] c"a b", [2 x i8] c"\FF\00" }
@data = common thread_local(localexec) global [2 x <2 x double>] zeroinitializer
@list = appending global [2 x <2 x double>] [<2 x double> <double 1.0, double 2.0>, <2 x double> splat (double 3.0)]
@copy = available_externally constant ptr getelementptr nusw (i8, ptr @wide, i64 3)
@label = global ptr blockaddress(@labelled, %second)
@local = internal thread_local unnamed_addr alias i8, ptr @data

declare range(i128 1, 99999999999999999999999) i128 @ranged(ptr initializes((0, 4), (8, 12)) noalias readonly, i8 range(i8 0, 2) inreg)
declare void @indirect(ptr sret({ i64, i8 }) alignstack(16), ptr byref(i32))
declare ptr @places(ptr nest, ptr returned, ptr swiftself, ptr swiftasync)
declare void @first() alwaysinline cold convergent minsize nobuiltin noimplicitfloat nonlazybind noreturn optsize ssp
declare void @second() naked noinline optnone returns_twice safestack sanitize_memtag shadowcallstack sspreq
declare fastcc void @third() speculative_load_hardening sspstrong strictfp uwtable memory(none)

define i32 @defined_late(ptr %p, i32 %a) {
  br label %definitions
uses:
  %sum = add i32 %x, %y
  %pick = select i1 %c, i32 %x, i32 %y
  store i32 %x, ptr %q, align 2
  %field = getelementptr nuw i32, ptr %q, i32 %y
  %pair = cmpxchg ptr %q, i32 %x, i32 %y syncscope("workgroup") seq_cst monotonic, align 8
  %got = call i32 (i32, ...) %q(i32 %x, i32 zeroext %y)
  br i1 %c, label %uses, label %done, !prof !0
definitions:
  %x = load atomic i32, ptr %p unordered, align 4
  %y = atomicrmw volatile usub_sat ptr %p, i32 %a syncscope("wavefront") acquire
  %q = load ptr, ptr %p, !nontemporal !{i32 1}
  %c = trunc nuw i32 %a to i1
  br i1 %c, label %uses, label %done, !prof !{!"branch_weights", i32 11, i32 22}
done:
  ret i32 %x
}

define float @flags(i64 %a, float %x, <2 x ptr> %ps) {
entry:
  %slot = alloca i8, align 4294967296, addrspace(5)
  %shl = shl nsw i64 %a, 1
  %shr = lshr exact i64 %a, 1
  %cut = trunc nsw i64 %a to i8
  %real = uitofp nneg i64 %a to float
  %long = fpext arcp contract float %x to double
  %rem = frem afn float %x, %x
  %null = icmp eq <2 x ptr> %ps, zeroinitializer
  %square = fmul reassoc float %x, %x
  %less = fcmp nsz olt float %x, %square
  %root = notail call nnan float @llvm.sqrt.f32(float %x)
  %name = call i64 @llvm.read_register.i64(metadata !{!"x18"})
  br i1 poison, label %next, label %next, !prof !0
next:
  %joined = phi ninf float [ %x, %entry ], [ %x, %entry ]
  %last = musttail call float @flags(i64 %a, float %x, <2 x ptr> %ps)
  ret float %last
}

define ptr @labelled(ptr %p) {
  indirectbr ptr %p, [label %first, label %second, label %third]
first:
  ret ptr blockaddress(@labelled, %third)
second:
  ret ptr blockaddress(@labelled, %second)
third:
  ret ptr null
}

define ptr @takes_a_label_elsewhere() {
  ret ptr blockaddress(@labelled, %first)
}

!0 = !{!"branch_weights", i32 1, i32 1000}

; With this many nodes, the writer adds an index of them.
!many = !{!2}
!2 = !{!{!{!{!{!{!{!{!{!{!{!{!{!{!{!{!{!{!{!{!{!{!{!{!{!{!{!{!{!{}}}}}}}}}}}}}}}}}}}}}}}}}}}}}}
!llvm.module.flags = !{!1}
!1 = !{i32 1, !"wchar_size", i32 4}
