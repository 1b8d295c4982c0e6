; Accesses are not joined across one that may touch the same memory.
; TARGETS: nvptx64 nvptx
; CALL: reload(1) = 8
; CALL: reload(2) = 3

@cells = addrspace(1) global [4 x i32] zeroinitializer, align 16

define i32 @reload(i32 %index) {
  %second = getelementptr i32, ptr addrspace(1) @cells, i32 1
  %some = getelementptr i32, ptr addrspace(1) @cells, i32 %index
  store i32 1, ptr addrspace(1) @cells, align 16
  store i32 2, ptr addrspace(1) %second
  %a = load i32, ptr addrspace(1) @cells, align 16
  store i32 7, ptr addrspace(1) %some
  %b = load i32, ptr addrspace(1) %second
  %sum = add i32 %a, %b
  ret i32 %sum
}
