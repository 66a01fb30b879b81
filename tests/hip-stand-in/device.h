// What hipRTC's implicit headers and clang's built-ins give a kernel. No system header is included,
// since parsing one would take longer than compiling most kernels.
#include "lanes.h"

#define INLINE static inline __attribute__((always_inline))
#define __device__
#define __global__ __attribute__((visibility("hidden")))
#define __launch_bounds__(...)
#define threadIdx (stand_in::position.thread)
#define blockIdx (stand_in::position.team)
#define gridDim (stand_in::position.grid)

// Turns the declaration of the dynamic shared array into that of a pointer which the runtime sets.
#define __shared__ STAND_IN_LOCAL
#define scratch_base (*scratch_pointer)

#define LIBM(name, ...) \
  extern "C" float name##f(float __VA_OPT__(, float)); \
  extern "C" double name(double __VA_OPT__(, double));
LIBM(fabs) LIBM(sqrt) LIBM(floor) LIBM(ceil) LIBM(trunc) LIBM(rint) LIBM(cbrt)
LIBM(exp) LIBM(exp2) LIBM(expm1) LIBM(log) LIBM(log2) LIBM(log10) LIBM(log1p)
LIBM(sin) LIBM(cos) LIBM(tan) LIBM(asin) LIBM(acos) LIBM(atan)
LIBM(sinh) LIBM(cosh) LIBM(tanh) LIBM(asinh) LIBM(acosh) LIBM(atanh)
LIBM(pow, 2) LIBM(atan2, 2) LIBM(hypot, 2) LIBM(fmod, 2)
extern "C" float fmaf(float, float, float);
extern "C" double fma(double, double, double);

#define __uint_as_float(x) __builtin_bit_cast(float, x)
#define __float_as_uint(x) __builtin_bit_cast(unsigned, x)
#define __longlong_as_double(x) __builtin_bit_cast(double, x)
#define __double_as_longlong(x) __builtin_bit_cast(long long, x)
#define __popc __builtin_popcount
#define __popcll __builtin_popcountll
#define __umulhi(a, b) unsigned((unsigned long long)(a) * (b) >> 32)
#define __umul64hi(a, b) (unsigned long long)((unsigned __int128)(a) * (b) >> 64)
INLINE int __clz(int x) { return x ? __builtin_clz(x) : 32; }
INLINE int __clzll(long long x) { return x ? __builtin_clzll(x) : 64; }
static inline unsigned long long __brevll(unsigned long long x) {
  x = (x & 0x5555555555555555) << 1 | (x >> 1 & 0x5555555555555555);
  x = (x & 0x3333333333333333) << 2 | (x >> 2 & 0x3333333333333333);
  return __builtin_bswap64((x & 0x0f0f0f0f0f0f0f0f) << 4 | (x >> 4 & 0x0f0f0f0f0f0f0f0f));
}
INLINE unsigned __brev(unsigned x) { return __brevll(x) >> 32; }

// Hardware knows which lanes are active. Fibres must be told whom to wait for, so these two borrow
// the template parameter WIDTH of the dialect's functions that use them.
#define __ballot(vote) stand_in::ballot(__LINE__, WIDTH, vote)
#define __builtin_amdgcn_wave_barrier() stand_in::ballot(__LINE__, WIDTH, false)
#define __builtin_amdgcn_fence(order, scope)
#define __syncthreads_or(vote) stand_in::team_any(__LINE__, vote)
#define __syncthreads() __syncthreads_or(false)

#define STAND_IN_SHUFFLE(name, source) \
  INLINE unsigned name(unsigned value, unsigned lane, unsigned width, int site = __builtin_LINE()) { \
    const unsigned self = threadIdx.x & (width - 1); \
    return stand_in::shuffle(site, width, value, source); \
  }
STAND_IN_SHUFFLE(__shfl, lane & (width - 1))
STAND_IN_SHUFFLE(__shfl_xor, (self ^ lane) < width ? self ^ lane : self)
STAND_IN_SHUFFLE(__shfl_up, self >= lane ? self - lane : self)
STAND_IN_SHUFFLE(__shfl_down, self + lane < width ? self + lane : self)

enum { __HIP_MEMORY_SCOPE_WORKGROUP, __HIP_MEMORY_SCOPE_AGENT, __HIP_MEMORY_SCOPE_SYSTEM };

// One thread runs a whole launch, but the host and other streams may share its global memory.
template <class T> static T __hip_atomic_load(T* p, int order, int) {
  stand_in::pause();
  return __atomic_load_n(p, order);
}
template <class T> static void __hip_atomic_store(T* p, T x, int order, int) {
  stand_in::pause();
  __atomic_store_n(p, x, order);
}
template <class T>
static bool __hip_atomic_compare_exchange_strong(T* p, T* expected, T x, int order, int failure, int) {
  stand_in::pause();
  return __atomic_compare_exchange_n(p, expected, x, false, order, failure);
}
#define STAND_IN_ATOMIC(name, result) \
  template <class T> static T __hip_atomic_##name(T* p, T x, int order, int scope) { \
    stand_in::pause(); \
    T old = *p, next; \
    if (scope == __HIP_MEMORY_SCOPE_WORKGROUP) return *p = result, old; \
    do next = result; \
    while (!__atomic_compare_exchange(p, &old, &next, true, order, __ATOMIC_RELAXED)); \
    return old; \
  }
template <class T> INLINE T wrapping_sum(T a, T b) {
  if constexpr (T(0.5) > 0) return a + b;
  else return T((unsigned long long)a + b);
}
STAND_IN_ATOMIC(fetch_add, wrapping_sum(old, x))
STAND_IN_ATOMIC(fetch_min, x < old ? x : old)
STAND_IN_ATOMIC(fetch_max, x > old ? x : old)
STAND_IN_ATOMIC(fetch_and, old & x)
STAND_IN_ATOMIC(fetch_or, old | x)
STAND_IN_ATOMIC(fetch_xor, old ^ x)
STAND_IN_ATOMIC(exchange, x)

// Follows the kernel's source.
#define STAND_IN_EXPORT(wave) \
  static_assert(SUBGROUP_SIZE == wave, "the kernel was lowered for another wave size"); \
  static void stand_in_run(const void* block) { \
    granum::granum_kernel(*(const granum::Arguments*)block); \
  } \
  extern "C" const stand_in::Kernel stand_in_kernel = {stand_in_run, sizeof(granum::Arguments), wave};
