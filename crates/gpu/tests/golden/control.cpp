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
  u64 m3 = {};
  u32 m4 = {};
  u32 m5 = {};
  u64 m6 = {};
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
    m3 = 0ull;
    const u64 v19 = m3;
    const u64 v20 = v19 + v13;
    m3 = v20;
    const u64 v21 = m3;
    const u64 v22 = v21 * 4ull;
    const u64 v23 = v3 + v22;
    const u32 v24 = load_read_only<u32>(v23);
    m4 = 0u;
    for (;;) {
      const u32 v28 = m4;
      const bool v29 = v28 < v24;
      if (v29) {
      } else {
        goto end32;
      }
      m5 = 0u;
      for (;;) {
        const u32 v33 = m5;
        const bool v34 = v33 < v28;
        if (v34) {
        } else {
          goto end34;
        }
        const bool v35 = 0ull < v7;
        if (v35) {
        } else {
          m0 = 2u;
          m1 = 0ull;
          m2 = v7;
          goto end0;
        }
        m6 = 0ull;
        const u64 v36 = m6;
        m6 = v36;
        const u64 v37 = m6;
        const u64 v38 = v37 * 4ull;
        const u64 v39 = v6 + v38;
        u32 v40; ATOMIC_MODIFY(v40, ADD, u32, relaxed, global, v39, v33);
        const bool v41 = v40 == 7u;
        if (v41) {
          goto end32;
        }
        const u32 v42 = v33 + 1u;
        m5 = v42;
      } end34:;
      const u32 v43 = v28 + 1u;
      m4 = v43;
    } end32:;
  } end0:;
  const u32 v44 = m0;
  const bool v45 = v44 != 0u;
  if (v45) {
    u32 v46; ATOMIC_MODIFY(v46, EXCHANGE, u32, relaxed, global, v0, 1u);
    const bool v47 = v46 == 0u;
    if (v47) {
      const u64 v48 = v0 + 8ull;
      const u64 v49 = load_read_only<u64>(v48);
      const u32 v50 = m0;
      const u32 v51 = v50 - 1u;
      const u64 v52 = m1;
      const u64 v53 = m2;
      const u64 v54 = v49 + 4ull;
      global<Cell<u32>>(v54)->value = v51;
      const u64 v55 = v49 + 8ull;
      global<Cell<u64>>(v55)->value = v2;
      const u64 v56 = v49 + 16ull;
      global<Cell<u64>>(v56)->value = v52;
      const u64 v57 = v49 + 24ull;
      global<Cell<u64>>(v57)->value = v53;
      ATOMIC_STORE(u32, host, global, v49, 1u);
    }
  }
}

} // namespace granum
