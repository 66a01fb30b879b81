// HIP's second bound counts wavefronts a SIMD. A compute unit has four SIMDs of at least eight.
#define WAVES_PER_SIMD(threads, teams) (((threads + SUBGROUP_SIZE - 1) / SUBGROUP_SIZE * teams + 3) / 4)
#define LAUNCH_BOUNDS(threads, teams) \
  __launch_bounds__(threads, (WAVES_PER_SIMD(threads, teams) < 8 ? WAVES_PER_SIMD(threads, teams) : 8))

// Address space 1 makes global accesses of flat ones, and 4 allows scalar loads as well.
template <class T> DEVICE T* global(u64 address) {
  return (T*)(void*)(__attribute__((address_space(1))) void*)address;
}
template <class T> DEVICE T* scratch(u32 offset) { return (T*)(scratch_base + offset); }
template <class T> DEVICE T load_read_only(u64 address) {
  return ((const Cell<T>*)(const void*)(const __attribute__((address_space(4))) void*)address)->value;
}

template <class T, class F> DEVICE T truncate(F x) {
  constexpr T high = T(~0ull >> (64 - 8 * sizeof(T) + (T(-1) < T(0)))), low = T(~high);
  // `high` either converts exactly or rounds up to the first number out of range.
  return x != x ? T(0) : x >= F(high) ? high : x <= F(low) ? low : T(x);
}

DEVICE u32 opaque(u32 x) { return x; }

DEVICE f32 half_to_float(u16 x) { return f32(__builtin_bit_cast(_Float16, x)); }
DEVICE u16 float_to_half(f32 x) { return __builtin_bit_cast(u16, _Float16(x)); }

// A wavefront runs in lockstep, so only the compiler has to be stopped from reordering.
template <u32 WIDTH> DEVICE void lanes_barrier() {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "wavefront");
  __builtin_amdgcn_wave_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "wavefront");
}
template <u32 WIDTH> DEVICE u64 ballot(bool vote) {
  return u64(__ballot(vote)) >> first_lane<WIDTH>() & ~0ull >> (64 - WIDTH);
}
#define SHUFFLE(name, intrinsic) \
  template <u32 WIDTH> DEVICE u32 name(u32 value, u32 lane) { return intrinsic(value, lane, WIDTH); }
SHUFFLE(shuffle_index, __shfl)
SHUFFLE(shuffle_xor, __shfl_xor)
SHUFFLE(shuffle_up, __shfl_up)
SHUFFLE(shuffle_down, __shfl_down)

#define OP_ADD __hip_atomic_fetch_add
#define OP_MIN __hip_atomic_fetch_min
#define OP_MAX __hip_atomic_fetch_max
#define OP_AND __hip_atomic_fetch_and
#define OP_OR __hip_atomic_fetch_or
#define OP_XOR __hip_atomic_fetch_xor
#define OP_EXCHANGE __hip_atomic_exchange
#define ORDER_relaxed(strong) __ATOMIC_RELAXED
#define ORDER_ordered(strong) strong
#define ORDER_host(strong) strong
#define SCOPE_relaxed_global __HIP_MEMORY_SCOPE_AGENT
#define SCOPE_ordered_global __HIP_MEMORY_SCOPE_AGENT
#define SCOPE_host_global __HIP_MEMORY_SCOPE_SYSTEM
#define SCOPE_relaxed_scratch __HIP_MEMORY_SCOPE_WORKGROUP
#define SCOPE_ordered_scratch __HIP_MEMORY_SCOPE_WORKGROUP
#define GUARANTEE(strong, order, space) ORDER_##order(strong), SCOPE_##order##_##space

#define ATOMIC_LOAD(old, T, order, space, address) \
  old = __hip_atomic_load(space<T>(address), GUARANTEE(__ATOMIC_ACQUIRE, order, space))
#define ATOMIC_STORE(T, order, space, address, x) \
  __hip_atomic_store(space<T>(address), x, GUARANTEE(__ATOMIC_RELEASE, order, space))
#define ATOMIC_MODIFY(old, op, T, order, space, address, x) \
  old = OP_##op(space<T>(address), x, GUARANTEE(__ATOMIC_ACQ_REL, order, space))
#define ATOMIC_CAS(old, T, order, space, address, expected, x) \
  old = expected; \
  __hip_atomic_compare_exchange_strong(space<T>(address), &old, x, ORDER_##order(__ATOMIC_ACQ_REL), \
                                       GUARANTEE(__ATOMIC_ACQUIRE, order, space))
#define ATOMIC_REDUCE(op, T, order, space, address, x) \
  OP_##op(space<T>(address), x, GUARANTEE(__ATOMIC_RELEASE, order, space))
