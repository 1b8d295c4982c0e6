; Typed pointers, old attributes and debug intrinsics.
%node = type { i32, %node*, void (%node)*, [2 x %list] addrspace(1)*, %node (i8)** }
%list = type { %node }

@head = global %list zeroinitializer
@bytes = global i8* bitcast (%list* @head to i8*)
@same = global i1 icmp eq (i8** @bytes, i8** null)

declare void @llvm.dbg.value(metadata, metadata, metadata)

define void (i32)* @take(%node* byval nocapture %n, %list* sret %out, i8 addrspace(1)* %far) readnone #0 {
  call void @llvm.dbg.value(metadata %node* %n, metadata !{}, metadata !DIExpression()) #0, !dbg !{}
  %1 = bitcast %node* %n to void (i32)**
  %2 = load void (i32)*, void (i32)** %1
  ret void (i32)* %2
}

attributes #0 = { "no-frame-pointer-elim"="false" "no-frame-pointer-elim-non-leaf" }
