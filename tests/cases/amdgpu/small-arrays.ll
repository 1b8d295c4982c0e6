; Small arrays stay in registers, whatever the index and the width of an access.
; TARGETS: amdgpu
; CALL: histogram(27, 5) = 70
; CALL: histogram(0, 0) = 0
; CALL: bytes(5, 171) = 0xab050403
; CALL: bytes(2, 9) = 0x04090409
; CALL: doubles(0, 1) = 3.5
; CALL: doubles(2, 2) = 0.25
; CHECK-LABEL: histogram:
; CHECK-NOT: {{scratch_|buffer_}}
; CHECK: .size{{.*}}doubles,

; Counts the two-bit digits of a number, and weighs the counts with 1, 4, 16 and 48.
define i32 @histogram(i32 %number, i32 %digits) {
entry:
  %counts = alloca [4 x i32], align 4, addrspace(5)
  call void @llvm.lifetime.start.p5(ptr addrspace(5) %counts)
  store <4 x i32> zeroinitializer, ptr addrspace(5) %counts, align 4
  br label %test
test:
  %rest = phi i32 [ %number, %entry ], [ %shifted, %count ]
  %done = phi i32 [ 0, %entry ], [ %next, %count ]
  %more = icmp ult i32 %done, %digits
  br i1 %more, label %count, label %weigh
count:
  %digit = and i32 %rest, 3
  %at = getelementptr i32, ptr addrspace(5) %counts, i32 %digit
  %old = load i32, ptr addrspace(5) %at
  %new = add i32 %old, 1
  store i32 %new, ptr addrspace(5) %at
  %shifted = lshr i32 %rest, 2
  %next = add i32 %done, 1
  br label %test
weigh:
  %all = load <4 x i32>, ptr addrspace(5) %counts, align 4
  call void @llvm.lifetime.end.p5(ptr addrspace(5) %counts)
  %weighed = mul <4 x i32> %all, <i32 1, i32 4, i32 16, i32 48>
  %sum = call i32 @llvm.vector.reduce.add.v4i32(<4 x i32> %weighed)
  ret i32 %sum
}

; Sets one of eight bytes, and gives the short that holds it above the second short.
define i32 @bytes(i32 %index, i32 %value) {
  %array = alloca [8 x i8], align 4, addrspace(5)
  store i64 u0x0807060504030201, ptr addrspace(5) %array, align 4
  %at = getelementptr i8, ptr addrspace(5) %array, i32 %index
  %byte = trunc i32 %value to i8
  store i8 %byte, ptr addrspace(5) %at
  %pair = lshr i32 %index, 1
  %short.at = getelementptr i16, ptr addrspace(5) %array, i32 %pair
  %short = load i16, ptr addrspace(5) %short.at
  %second.at = getelementptr i16, ptr addrspace(5) %array, i32 1
  %second = load i16, ptr addrspace(5) %second.at
  %high = zext i16 %short to i32
  %low = zext i16 %second to i32
  %raised = shl i32 %high, 16
  %both = or i32 %raised, %low
  ret i32 %both
}

define double @doubles(i32 %read, i32 %written) {
  %array = alloca [3 x double], align 8, addrspace(5)
  store <3 x double> <double 3.5, double 4.5, double 5.5>, ptr addrspace(5) %array, align 8
  %to = getelementptr double, ptr addrspace(5) %array, i32 %written
  store double 0.25, ptr addrspace(5) %to
  %from = getelementptr double, ptr addrspace(5) %array, i32 %read
  %value = load double, ptr addrspace(5) %from
  ret double %value
}
