#define LAUNCH_BOUNDS __launch_bounds__

// A pointer known to be global makes LDG and STG of what would be generic accesses.
template <class T> DEVICE T* global(u64 address) { return (T*)__cvta_global_to_generic(address); }

// Adding in 32 bits lets a constant offset become an immediate, and not take a register.
DEVICE u32 scratch_address(u32 offset) { return u32(__cvta_generic_to_shared(scratch_base)) + offset; }
template <class T> DEVICE T* scratch(u32 offset) {
  return (T*)__cvta_shared_to_generic(scratch_address(offset));
}

template <class T> DEVICE T load_read_only(u64 address) { return __ldg(global<T>(address)); }
template <> __device__ inline u32x2 load_read_only<u32x2>(u64 address) {
  const uint2 v = __ldg(global<uint2>(address));
  return u32x2{v.x, v.y};
}
template <> __device__ inline u32x4 load_read_only<u32x4>(u64 address) {
  const uint4 v = __ldg(global<uint4>(address));
  return u32x4{v.x, v.y, v.z, v.w};
}

// The instruction saturates, whereas the optimiser may treat the intrinsics like C's casts. It
// turns NaN into zero only from 32 bits to 32 bits.
#define CONVERT(To, to, out, From, from, in) \
  DEVICE void convert(To& y, From x) { asm("cvt.rzi." to "." from " %0, %1;" : "=" out(y) : in(x)); }
#define CONVERT_FLOATS(To, to, out) \
  CONVERT(To, to, out, f32, "f32", "f") CONVERT(To, to, out, f64, "f64", "d")
CONVERT_FLOATS(i32, "s32", "r")
CONVERT_FLOATS(u32, "u32", "r")
CONVERT_FLOATS(i64, "s64", "l")
CONVERT_FLOATS(u64, "u64", "l")
template <class T, class F> DEVICE T truncate(F x) {
  T y;
  convert(y, x);
  return (sizeof(T) == 4 && sizeof(F) == 4) || x == x ? y : T(0);
}

DEVICE u32 opaque(u32 x) {
#ifndef TRANSPARENT
  asm("" : "+r"(x));
#endif
  return x;
}

DEVICE f32 half_to_float(u16 x) { f32 y; asm("cvt.f32.f16 %0, %1;" : "=f"(y) : "h"(x)); return y; }
DEVICE u16 float_to_half(f32 x) { u16 y; asm("cvt.rn.f16.f32 %0, %1;" : "=h"(y) : "f"(x)); return y; }

// With a literal full mask the assembler needs no test of which lanes take part.
template <u32 WIDTH> DEVICE u32 members() {
  return WIDTH == 32 ? 0xffffffffu : (0xffffffffu >> (32 - WIDTH)) << first_lane<WIDTH>();
}
template <u32 WIDTH> DEVICE void lanes_barrier() { __syncwarp(members<WIDTH>()); }
template <u32 WIDTH> DEVICE u32 ballot(bool vote) {
  // Groups with different masks would vote one after another, so those that are whole vote together.
  const u32 present = WIDTH == 32 ? members<WIDTH>() : __activemask();
  u32 votes = __ballot_sync(present, vote);
  if (members<WIDTH>() & ~present) votes = __ballot_sync(members<WIDTH>(), vote);
  return (votes & members<WIDTH>()) >> first_lane<WIDTH>();
}
#define SHUFFLE(name, intrinsic) \
  template <u32 WIDTH> DEVICE u32 name(u32 value, u32 lane) { \
    return intrinsic(members<WIDTH>(), value, lane, WIDTH); \
  }
SHUFFLE(shuffle_index, __shfl_sync)
SHUFFLE(shuffle_xor, __shfl_xor_sync)
SHUFFLE(shuffle_up, __shfl_up_sync)
SHUFFLE(shuffle_down, __shfl_down_sync)

// The atomic intrinsics have no orderings, so atomics are PTX, pasted together from these tables.
#define TYPE_i32(column) column("r", "b32", "u32", "s32")
#define TYPE_u32(column) column("r", "b32", "u32", "u32")
#define TYPE_f32(column) column("f", "b32", "f32", "f32")
#define TYPE_i64(column) column("l", "b64", "u64", "s64")
#define TYPE_u64(column) column("l", "b64", "u64", "u64")
#define TYPE_f64(column) column("d", "b64", "f64", "f64")
#define REGISTER(constraint, bits, sum, number) constraint
#define BITS(constraint, bits, sum, number) bits
#define OP_ADD(constraint, bits, sum, number) "add." sum
#define OP_MIN(constraint, bits, sum, number) "min." number
#define OP_MAX(constraint, bits, sum, number) "max." number
#define OP_AND(constraint, bits, sum, number) "and." bits
#define OP_OR(constraint, bits, sum, number) "or." bits
#define OP_XOR(constraint, bits, sum, number) "xor." bits
#define OP_EXCHANGE(constraint, bits, sum, number) "exch." bits
#define ORDER_relaxed_global(strong) "relaxed.gpu.global."
#define ORDER_relaxed_scratch(strong) "relaxed.cta.shared."
#define ORDER_ordered_global(strong) strong ".gpu.global."
#define ORDER_ordered_scratch(strong) strong ".cta.shared."
#define ORDER_host_global(strong) strong ".sys.global."
#define ADDRESS_global(address) "l"(address)
#define ADDRESS_scratch(offset) "r"(scratch_address(offset))
#define IN(T, x) TYPE_##T(REGISTER)(x)
#define OUT(T, x) "=" TYPE_##T(REGISTER)(x)

#define ATOMIC_LOAD(old, T, order, space, address) \
  asm volatile("ld." ORDER_##order##_##space("acquire") TYPE_##T(BITS) " %0, [%1];" \
               : OUT(T, old) : ADDRESS_##space(address) : "memory")
#define ATOMIC_STORE(T, order, space, address, x) \
  asm volatile("st." ORDER_##order##_##space("release") TYPE_##T(BITS) " [%0], %1;" \
               : : ADDRESS_##space(address), IN(T, x) : "memory")
#define ATOMIC_MODIFY(old, op, T, order, space, address, x) \
  asm volatile("atom." ORDER_##order##_##space("acq_rel") TYPE_##T(OP_##op) " %0, [%1], %2;" \
               : OUT(T, old) : ADDRESS_##space(address), IN(T, x) : "memory")
#define ATOMIC_CAS(old, T, order, space, address, expected, x) \
  asm volatile("atom." ORDER_##order##_##space("acq_rel") "cas." TYPE_##T(BITS) " %0, [%1], %2, %3;" \
               : OUT(T, old) : ADDRESS_##space(address), IN(T, expected), IN(T, x) : "memory")
#define ATOMIC_REDUCE(op, T, order, space, address, x) \
  asm volatile("red." ORDER_##order##_##space("release") TYPE_##T(OP_##op) " [%0], %1;" \
               : : ADDRESS_##space(address), IN(T, x) : "memory")
