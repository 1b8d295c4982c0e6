; The source of typed-pointers.bc: `llvm-as-14 < typed-pointers.ll > typed-pointers.bc`.
source_filename = "typed-pointers.c"

%node = type { i32, %node*, void (%node*)*, i8 addrspace(1)* }
%list = type { %node }

@head = global %list zeroinitializer
@bytes = global [1 x i8*] [i8* bitcast (%list* @head to i8*)]
@next = global %node** getelementptr inbounds (%list, %list* @head, i64 0, i32 0, i32 1)

declare void @llvm.dbg.value(metadata, metadata, metadata)
declare void @take(%list* sret(%list), %node* byval(%node), ...)

define i32 @walk(%node* %n, i32* %counter) readnone "no-frame-pointer-elim"="true" !dbg !3 {
  call void @llvm.dbg.value(metadata %node* %n, metadata !4, metadata !DIExpression()), !dbg !5
  %field = getelementptr %node, %node* %n, i64 0, i32 1
  %other = load %node*, %node** %field, !invariant.load !{}
  %old = atomicrmw add i32* %counter, i32 1 seq_cst
  call void asm "", "=*m"(i32* elementtype(i32) %counter)
  call void bitcast (void (%list*, %node*, ...)* @take to void (i32)*)(i32 %old)
  call void @llvm.dbg.value(metadata i32 %old, metadata !4, metadata !DIExpression()), !dbg !5
  %same = icmp eq %node* %other, null
  br i1 %same, label %done, label %done, !prof !{!"branch_weights", i32 3, i32 4}
done:
  ret i32 %old
}

!llvm.module.flags = !{!0}
!llvm.dbg.cu = !{!1}
!0 = !{i32 2, !"Debug Info Version", i32 3}
!1 = distinct !DICompileUnit(language: DW_LANG_C11, file: !2, emissionKind: FullDebug)
!2 = !DIFile(filename: "typed-pointers.c", directory: "")
!3 = distinct !DISubprogram(name: "walk", unit: !1, spFlags: DISPFlagDefinition)
!4 = !DILocalVariable(name: "n", scope: !3)
!5 = !DILocation(line: 1, scope: !3)
