// As much of CUDA as tinygrad's kernels use, so that clang needs no toolkit.
#define __global__ __attribute__((global))
#define __device__ __attribute__((device))
#define __shared__ __attribute__((shared))
#define __forceinline__ inline __attribute__((always_inline))
#define __align__(bytes) __attribute__((aligned(bytes)))
#define __launch_bounds__(threads) __attribute__((launch_bounds(threads)))
#include <__clang_cuda_builtin_vars.h>

struct __align__(8) float2 { float x, y; };
struct __align__(16) float4 { float x, y, z, w; };
__device__ inline float2 make_float2(float x, float y) { return {x, y}; }
__device__ inline float4 make_float4(float x, float y, float z, float w) { return {x, y, z, w}; }

__device__ inline float __int_as_float(int bits) { return __builtin_bit_cast(float, bits); }
__device__ inline float sqrt(float x) { return __builtin_sqrtf(x); }
__device__ inline float exp2(float x) { return __nvvm_ex2_approx_f(x); }
__device__ inline float log2(float x) { return __nvvm_lg2_approx_f(x); }
