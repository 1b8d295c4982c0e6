; Debug information as older front ends write it. See shapes.c for the comments that drive the debugger.
; intrinsics.bc is this file through `llvm-as` of LLVM 14; later versions would turn the calls into records.
; GDB: break stop
; GDB: continue
; GDB: up
; SEE: in main (count=1) at old.c:4
; GDB: printf "%d %d %d\n", stored, doubled, constant
; SEE: 1 2 -7
@sink = global i32 0

define void @stop() noinline {
  store volatile i32 0, i32* @sink
  ret void
}

define i32 @main(i32 %count) !dbg !3 {
  %slot = alloca i32
  call void @llvm.dbg.declare(metadata i32* %slot, metadata !7, metadata !DIExpression()), !dbg !11
  call void @llvm.dbg.value(metadata i32 %count, metadata !8, metadata !DIExpression()), !dbg !11
  call void @llvm.dbg.value(metadata i32 %count, metadata !9, metadata !DIExpression(DW_OP_constu, 2, DW_OP_mul, DW_OP_stack_value)), !dbg !11
  call void @llvm.dbg.value(metadata i32 -7, metadata !10, metadata !DIExpression()), !dbg !11
  store volatile i32 %count, i32* %slot, !dbg !11
  call void @stop(), !dbg !DILocation(line: 4, scope: !3)
  %status = sub i32 %count, 1, !dbg !DILocation(line: 5, scope: !3)
  ret i32 %status, !dbg !DILocation(line: 5, scope: !3)
}

declare void @llvm.dbg.declare(metadata, metadata, metadata)
declare void @llvm.dbg.value(metadata, metadata, metadata)

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C99, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "old.c", directory: "")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "main", scope: !1, file: !1, line: 2, type: !4, isLocal: false, isDefinition: true, unit: !0)
!4 = !DISubroutineType(types: !{!5, !5})
!5 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)
!7 = !DILocalVariable(name: "stored", scope: !3, file: !1, line: 3, type: !5)
!8 = !DILocalVariable(name: "count", arg: 1, scope: !3, file: !1, line: 2, type: !5)
!9 = !DILocalVariable(name: "doubled", scope: !3, file: !1, line: 3, type: !5)
!10 = !DILocalVariable(name: "constant", scope: !3, file: !1, line: 3, type: !5)
!11 = !DILocation(line: 3, scope: !3)
