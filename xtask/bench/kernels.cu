// Tiled, unrolled kernels in many sizes and types: the kind of IR that a GPU library gives a code generator.

#define KERNEL __attribute__((global))
#define SHARED __attribute__((shared))
#ifdef __AMDGCN__
#define THREAD int(__builtin_amdgcn_workitem_id_x())
#define BLOCK int(__builtin_amdgcn_workgroup_id_x())
#define __syncthreads()                                                                                                \
  (__builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup"), __builtin_amdgcn_s_barrier(),                                \
   __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup"))
#else
#define THREAD __nvvm_read_ptx_sreg_tid_x()
#define BLOCK __nvvm_read_ptx_sreg_ctaid_x()
#endif


template <class T, int N> KERNEL void multiply(const T *__restrict a, const T *__restrict b, T *c, int depth) {
  SHARED T left[4][16 * N], right[4][16 * N];
  T sums[N][N] = {};
  for (int step = 0; step < depth; step += 4) {
#pragma unroll
    for (int k = 0; k < 4; k++)
      if (THREAD < 16 * N) {
        left[k][THREAD] = a[(BLOCK * 16 * N + THREAD) * depth + step + k];
        right[k][THREAD] = b[(step + k) * 16 * N + THREAD];
      }
    __syncthreads();
#pragma unroll
    for (int at = 0; at < 4 * N * N; at++) {
      int k = at / (N * N), i = at / N % N, j = at % N;
      sums[i][j] += left[k][THREAD / 16 * N + i] * right[k][THREAD % 16 * N + j];
    }
    __syncthreads();
  }
#pragma unroll
  for (int at = 0; at < N * N; at++) c[(BLOCK * 256 + THREAD) * N * N + at] = sums[at / N][at % N];
}

template <class T, int N> KERNEL void sort(T *values) {
  T own[2 * N];
#pragma unroll
  for (int i = 0; i < 2 * N; i++) own[i] = values[(BLOCK * 2 * N + i) * 256 + THREAD];
#pragma unroll
  for (int round = 0; round < 2 * N; round++)
#pragma unroll
    for (int i = round % 2; i + 1 < 2 * N; i += 2) {
      T first = own[i], second = own[i + 1];
      own[i] = first < second ? first : second;
      own[i + 1] = first < second ? second : first;
    }
#pragma unroll
  for (int i = 0; i < 2 * N; i++) values[(BLOCK * 2 * N + i) * 256 + THREAD] = own[i];
}

template <class T, int N> KERNEL void smooth(const T *__restrict in, T *out, int width) {
  int x = BLOCK * 256 + THREAD;
  T sum = 0;
#pragma unroll
  for (int offset = -2 * N; offset <= 2 * N; offset++)
    if (x + offset >= 0 && x + offset < width) sum += in[x + offset] * T(2 * N + 1 - (offset < 0 ? -offset : offset));
  out[x] = sum / T(width);
}

#define SIZED(T, N)                                                                                                    \
  template KERNEL void multiply<T, N>(const T *, const T *, T *, int);                                                 \
  template KERNEL void sort<T, N>(T *);                                                                                \
  template KERNEL void smooth<T, N>(const T *, T *, int);
#define TYPED(T) SIZED(T, 1) SIZED(T, 2) SIZED(T, 3) SIZED(T, 4) SIZED(T, 5) SIZED(T, 6) SIZED(T, 7) SIZED(T, 8)
TYPED(float) TYPED(double) TYPED(_Float16) TYPED(int) TYPED(short) TYPED(unsigned long)
