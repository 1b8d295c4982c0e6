; Every kind of variable. The tests compare what is made of it with what llc makes.
source_filename = "data.c"
$c = comdat any
$n = comdat nodeduplicate
$other = comdat any
%pair = type { i8, i64 }

@0 = global i32 1
@1 = private global i32 2
@"\01verbatim" = private global i32 3
@"\01y" = global i32 4
@y = external global i32
@x0 = global i8 5
@"a b,é" = protected global i16 6
@c = linkonce_odr unnamed_addr constant [3 x i8] c"ab\00", comdat
@d = hidden global i32 0, comdat($other)
@n = global i32 0, comdat
@.s = private unnamed_addr constant [3 x i8] c"ab\00"
@s1 = private unnamed_addr constant [6 x i8] c"\22\5C\0A\FF7\00", align 1
@s2 = internal unnamed_addr constant [3 x i16] [i16 256, i16 1, i16 0], align 2
@empty = private unnamed_addr constant [1 x i8] zeroinitializer, align 1
@holed = private unnamed_addr constant [5 x i8] c"a\00bc\00", align 1
@k8 = unnamed_addr constant double 3.5
@k16 = private unnamed_addr constant <4 x i32> splat (i32 7)
@kz = constant i64 0
@lz = internal global i64 0
@big = global [20 x i8] zeroinitializer
@huge = global [1099511627776 x i8] zeroinitializer, section ".bss.huge"
@nothing = global {} zeroinitializer
@cm = common global [3 x i32] zeroinitializer
@und = weak global i32 undef, align 1
@u = global i32 5
@sparse = global { i8, [5000 x i8], ptr, [70 x i8], i16, ptr, i8, [99 x i8] }
  { i8 1, [5000 x i8] zeroinitializer, ptr @u, [70 x i8] undef, i16 2, ptr @u, i8 3, [99 x i8] zeroinitializer }
@pairs = global [2 x %pair] [%pair { i8 -1, i64 2 }, %pair zeroinitializer], align 64
@numbers = global <{ i1, i24, i128, half, fp128, i200 }>
  <{ i1 true, i24 -2, i128 -3, half 1.0, fp128 0xL00000000000000013FFF000000000000, i200 -5 }>
@bits = global <10 x i1> <i1 1, i1 0, i1 1, i1 1, i1 0, i1 0, i1 0, i1 0, i1 0, i1 1>
@odd = global <3 x i24> <i24 1, i24 -2, i24 3>
@pointers = global <2 x ptr> <ptr @u, ptr null>
@sec = global i32 0, section "foo"
@sec2 = constant i32 0, section "foo"
@sec4 = internal global i32 4, section "foo"
@sec3 = global i32 1, section "a section", align 1
@note = constant i32 0, section ".note.x"
@tdata = thread_local global i32 1
@tbss = internal thread_local global i64 0
@h = external hidden global i32
@w = extern_weak global i32
@unused = external global i32
@elsewhere = available_externally global i32 9
@refs = constant [12 x ptr] [ptr @lz, ptr @1, ptr @h, ptr @w, ptr @y, ptr @elsewhere, ptr @a, ptr @f, ptr @x0,
  ptr getelementptr (i8, ptr @.s, i64 1), ptr getelementptr ([2 x %pair], ptr @pairs, i32 -1, i32 1, i32 1), ptr @"a b,é"]
@kept = global [5 x ptr] [ptr @s1, ptr @s2, ptr @empty, ptr @holed, ptr @k16]
@size = global i64 ptrtoint (ptr getelementptr (%pair, ptr null, i32 3) to i64)
@fixed = global ptr inttoptr (i32 -1 to ptr)
@sum = global i64 add (i64 ptrtoint (ptr @u to i64), i64 -8)
@table = internal constant [3 x i32] [
  i32 trunc (i64 sub (i64 ptrtoint (ptr @s1 to i64), i64 ptrtoint (ptr @table to i64)) to i32),
  i32 trunc (i64 sub (i64 ptrtoint (ptr @h to i64), i64 ptrtoint (ptr @table to i64)) to i32),
  i32 trunc (i64 sub (i64 ptrtoint (ptr @lz to i64), i64 ptrtoint (ptr @table to i64)) to i32)]
@apart = global i64 sub (i64 ptrtoint (ptr @sec4 to i64), i64 ptrtoint (ptr @sec to i64))
@note.only = private constant [2 x i8] c"x\00", section "llvm.metadata"
@llvm.used = appending global [1 x ptr] [ptr @u], section "llvm.metadata"
@llvm.compiler.used = appending global [1 x ptr] [ptr @kz], section "llvm.metadata"
@llvm.global_ctors = appending global [4 x { i32, ptr, ptr }] [
  { i32, ptr, ptr } { i32 65535, ptr @f, ptr null }, { i32, ptr, ptr } { i32 5, ptr @f, ptr null },
  { i32, ptr, ptr } { i32 65535, ptr @g, ptr @c }, { i32, ptr, ptr } { i32 65535, ptr @g, ptr null }]
@llvm.global_dtors = appending global [1 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 101, ptr @g, ptr null }]

@a = alias i8, getelementptr (i8, ptr @big, i64 2)
@a2 = weak alias i16, ptr @holed
@a3 = internal alias i8, getelementptr (i8, ptr @a, i64 1)

declare void @f()
declare void @g()
