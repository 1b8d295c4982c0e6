typedef _Float16 half;
struct __align__(4) half2 { half x, y; };
__device__ inline half2 make_half2(half x, half y) { return {x, y}; }
