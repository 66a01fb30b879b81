struct __attribute__((aligned(8))) Arguments {
  u64 a0;
  u64 a1;
  u64 a2;
  u64 a3;
  u64 a4;
  u64 a5;
  u64 a6;
  u64 a7;
  u64 a8;
};

extern "C" __global__ void __launch_bounds__(256)
granum_kernel(const Arguments arguments) {
  u32 m0 = {};
  u64 m1 = {};
  u64 m2 = {};
  u32 m3 = {};
  u32 m4 = {};
  const u64 v0 = arguments.a0;
  const u64 v1 = arguments.a1;
  const u64 v2 = arguments.a2;
  const u64 v3 = arguments.a3;
  const u64 v4 = arguments.a4;
  const u64 v6 = arguments.a6;
  const u64 v7 = arguments.a7;
  m0 = 0u;
  m1 = 0ull;
  m2 = 0ull;
  const u64 v9 = u64(blockIdx.y) * gridDim.x + blockIdx.x;
  const u32 v10 = threadIdx.x;
  const u64 v11 = u64(v10);
  const u64 v12 = v9 * 256ull;
  const u64 v13 = v12 + v11;
  {
    const bool v14 = v13 < v1;
    if (v14) {
    } else {
      goto end0;
    }
    const u32 v15 = load_read_only<u32>(v0);
    const bool v16 = v15 != 0u;
    const bool v17 = !v16;
    if (v17) {
    } else {
      goto end0;
    }
    const bool v18 = v13 < v4;
    if (v18) {
    } else {
      m0 = 1u;
      m1 = v13;
      m2 = v4;
      goto end0;
    }
    const u64 v19 = v13 * 4ull;
    const u64 v20 = v3 + v19;
    const u32 v21 = load_read_only<u32>(v20);
    m3 = 0u;
    for (;;) {
      const u32 v25 = m3;
      const bool v26 = v25 < v21;
      if (v26) {
      } else {
        goto end12;
      }
      m4 = 0u;
      for (;;) {
        const u32 v30 = m4;
        const bool v31 = v30 < v25;
        if (v31) {
        } else {
          goto end14;
        }
        const bool v32 = 0ull < v7;
        if (v32) {
        } else {
          m0 = 2u;
          m1 = 0ull;
          m2 = v7;
          goto end0;
        }
        u32 v33; ATOMIC_MODIFY(v33, ADD, u32, relaxed, global, v6, v30);
        const bool v34 = v33 == 7u;
        if (v34) {
          goto end12;
        }
        const u32 v35 = v30 + 1u;
        m4 = v35;
      } end14:;
      const u32 v36 = v25 + 1u;
      m3 = v36;
    } end12:;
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
