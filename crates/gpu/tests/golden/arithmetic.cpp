struct __attribute__((aligned(8))) Arguments {
  u64 a0;
  u64 a1;
  u64 a2;
  u16 a3;
  i8 a4;
  u8 unused27[5];
  u64 a5;
  u64 a6;
  u64 a7;
};

static __device__ const u32 m3[] = {2147483648u, 2143289344u};

extern "C" __global__ void __launch_bounds__(256)
granum_kernel(const Arguments arguments) {
  u32 m0 = {};
  u64 m1 = {};
  u64 m2 = {};
  const u64 v0 = arguments.a0;
  const u64 v1 = arguments.a1;
  const u64 v2 = arguments.a2;
  const u16 v3 = arguments.a3;
  const i8 v4 = arguments.a4;
  const u64 v5 = arguments.a5;
  m0 = 0u;
  m1 = 0ull;
  m2 = 0ull;
  const u64 v8 = u64(blockIdx.y) * gridDim.x + blockIdx.x;
  const u32 v9 = threadIdx.x;
  const u64 v10 = u64(v9);
  const u64 v11 = v8 * 256ull;
  const u64 v12 = v11 + v10;
  {
    const bool v13 = v12 < v1;
    if (v13) {
    } else {
      goto end0;
    }
    const u32 v14 = load_read_only<u32>(v0);
    const bool v15 = v14 != 0u;
    const bool v16 = !v15;
    if (v16) {
    } else {
      goto end0;
    }
    const u64 v17 = v12 % 2ull;
    const bool v18 = v17 < 2ull;
    if (v18) {
    } else {
      m0 = 1u;
      m1 = v17;
      m2 = 2ull;
      goto end0;
    }
    const u32 v19 = u32(v17);
    const f32 v20 = from_bits(u32(m3[v19]));
    const f32 v21 = half_to_float(v3);
    const f32 v22 = ::fmaf(v20, v21, from_bits(0x3dcccccdu /* 0.1 */));
    const f32 v23 = v22 * from_bits(0x40000000u /* 2.0 */);
    const f32 v24 = v23 + from_bits(0x3f800000u /* 1.0 */);
    const i8 v25 = i8(clamp(truncate<i32>(v24), -128, 127));
    const i8 v26 = i8(u32(v4) * u32(v25));
    const u16 v27 = u16(v26);
    const u16 v28 = u16(v12);
    const u16 v29 = u16(u32(v27) * u32(v28));
    const f32 v30 = ::sqrtf(v24);
    const i64 v31 = truncate<i64>(v30);
    const i64 v32 = i64(u64(i64(0x8000000000000000ull)) - u64(v31));
    const i64 v33 = i64(v29);
    const i64 v34 = i64(u64(v32) + u64(v33));
    const u64 v35 = v12 * 8ull;
    const u64 v36 = v5 + v35;
    global<Cell<i64>>(v36)->value = v34;
  } end0:;
  const u32 v37 = m0;
  const bool v38 = v37 != 0u;
  if (v38) {
    u32 v39; ATOMIC_MODIFY(v39, EXCHANGE, u32, relaxed, global, v0, 1u);
    const bool v40 = v39 == 0u;
    if (v40) {
      const u64 v41 = v0 + 8ull;
      const u64 v42 = load_read_only<u64>(v41);
      const u32 v43 = m0;
      const u32 v44 = v43 - 1u;
      const u64 v45 = m1;
      const u64 v46 = m2;
      const u64 v47 = v42 + 4ull;
      global<Cell<u32>>(v47)->value = v44;
      const u64 v48 = v42 + 8ull;
      global<Cell<u64>>(v48)->value = v2;
      const u64 v49 = v42 + 16ull;
      global<Cell<u64>>(v49)->value = v45;
      const u64 v50 = v42 + 24ull;
      global<Cell<u64>>(v50)->value = v46;
      ATOMIC_STORE(u32, host, global, v42, 1u);
    }
  }
}

} // namespace granum
