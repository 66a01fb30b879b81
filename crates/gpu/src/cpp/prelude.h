#define DEVICE static __device__ inline __attribute__((always_inline))

// The vendors' implicit headers claim short names in the global namespace.
namespace granum {

typedef signed char i8;
typedef short i16;
typedef int i32;
typedef long long i64;
typedef unsigned char u8;
typedef unsigned short u16;
typedef unsigned int u32;
typedef unsigned long long u64;
typedef float f32;
typedef double f64;

// Programs access the same bytes at different types, so ordinary accesses go through this.
template <class T> struct __attribute__((may_alias)) Cell { T value; };
struct __attribute__((aligned(8))) u32x2 { u32 x, y; };
struct __attribute__((aligned(16))) u32x4 { u32 x, y, z, w; };

extern __shared__ __attribute__((aligned(16))) u8 scratch_base[];

DEVICE f32 from_bits(u32 bits) { return __uint_as_float(bits); }
DEVICE f64 from_bits(u64 bits) { return __longlong_as_double(i64(bits)); }
DEVICE u32 to_bits(f32 x) { return __float_as_uint(x); }
DEVICE u64 to_bits(f64 x) { return u64(__double_as_longlong(x)); }

DEVICE i32 clamp(i32 x, i32 low, i32 high) { return x < low ? low : x > high ? high : x; }

// The subgroup lane at which this thread's run of WIDTH lanes starts.
template <u32 WIDTH> DEVICE u32 first_lane() { return threadIdx.x & (SUBGROUP_SIZE - WIDTH); }
