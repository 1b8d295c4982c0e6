; Shared memory starts with no contents.
; TARGETS: nvptx64 nvptx
; ERROR: in @s: an initializer for shared memory

@s = addrspace(3) global i32 1
