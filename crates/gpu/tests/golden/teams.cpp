struct __attribute__((aligned(8))) Arguments {
  u64 a0;
  u64 a1;
  u64 a2;
  u64 a3;
  u64 a4;
  u64 a5;
};

extern "C" __global__ void LAUNCH_BOUNDS(64, 4)
granum_kernel(const Arguments arguments) {
  u32 m0 = {};
  u64 m1 = {};
  u64 m2 = {};
  u64 m3 = {};
  u64 m4 = {};
  u32 m5[1] = {};
  const u64 v0 = arguments.a0;
  const u64 v1 = arguments.a1;
  const u64 v2 = arguments.a2;
  const u64 v3 = arguments.a3;
  m0 = 0u;
  m1 = 0ull;
  m2 = 0ull;
  const u64 v6 = u64(blockIdx.y) * gridDim.x + blockIdx.x;
  {
    const bool v7 = v6 < v1;
    if (v7) {
    } else {
      goto end0;
    }
    const u32 v8 = load_read_only<u32>(v0);
    const bool v9 = v8 != 0u;
    const bool v10 = __syncthreads_or(v9) != 0;
    const bool v11 = !v10;
    if (v11) {
    } else {
      goto end0;
    }
    m3 = 1ull;
    const u64 v13 = m3;
    const u64 v14 = v13 * 64ull;
    m3 = v14;
    const u64 v15 = m3;
    const u64 v16 = v15 < 0ull ? 0ull : v15;
    const u64 v17 = v16 < 0ull ? 0ull : v16;
    const u64 v18 = v16 < 0ull ? v16 : 0ull;
    const u64 v19 = v17 - v18;
    const u32 v20 = threadIdx.x;
    const u64 v22 = u64(v20);
    m4 = v22;
    for (;;) {
      const u64 v24 = m4;
      const bool v25 = v24 < v19;
      if (v25) {
        const u64 v26 = m4;
        const u32 v27 = u32(v26);
        const u32 v28 = v27 * 4u;
        scratch<Cell<u32>>(v28)->value = 0u;
        const u64 v29 = m4;
        const u64 v30 = v29 + 64ull;
        m4 = v30;
      } else {
        goto end21;
      }
    } end21:;
    __syncthreads();
    {
      const u32 v31 = threadIdx.x;
      const u32 v32 = v31 >> 3u;
      const u64 v34 = u64(v32);
      {
        const u32 v38 = threadIdx.x;
        const u64 v40 = u64(v38);
        const bool v41 = v40 < 64ull;
        if (v41) {
        } else {
          m0 = 1u;
          m1 = v40;
          m2 = 64ull;
          goto end29;
        }
        const u32 v42 = u32(v40);
        const u32 v43 = v42 * 4u;
        const u32 v44 = scratch<Cell<u32>>(v43)->value;
        m5[0u] = v44;
      } end29:;
      const u32 v45 = m5[0u];
      const u32 v46 = m0;
      const bool v47 = v46 != 0u;
      lanes_barrier<8>();
      const bool v48 = ballot<8>(v47) != 0;
      if (v48) {
        goto end26;
      }
      m0 = 0u;
      m1 = 0ull;
      m2 = 0ull;
      const u32 v49 = shuffle_xor<8>(v45, 1u);
      const bool v55 = 0u < v49;
      const u32 v56 = ballot<8>(v55);
      const u64 v57 = u64(v56);
      const u32 v58 = threadIdx.x;
      const u32 v59 = v58 & 7u;
      const bool v60 = v59 == 0u;
      if (v60) {
        const u64 v61 = v34 * 8ull;
        const u64 v62 = v3 + v61;
        global<Cell<u64>>(v62)->value = v57;
      }
      lanes_barrier<8>();
    } end26:;
    const u32 v63 = m0;
    const bool v64 = v63 != 0u;
    const bool v65 = __syncthreads_or(v64) != 0;
    if (v65) {
      goto end0;
    }
    m0 = 0u;
    m1 = 0ull;
    m2 = 0ull;
  } end0:;
  const u32 v66 = m0;
  const bool v67 = v66 != 0u;
  if (v67) {
    u32 v68; ATOMIC_MODIFY(v68, EXCHANGE, u32, relaxed, global, v0, 1u);
    const bool v69 = v68 == 0u;
    if (v69) {
      const u64 v70 = v0 + 8ull;
      const u64 v71 = load_read_only<u64>(v70);
      const u32 v72 = m0;
      const u32 v73 = v72 - 1u;
      const u64 v74 = m1;
      const u64 v75 = m2;
      const u64 v76 = v71 + 4ull;
      global<Cell<u32>>(v76)->value = v73;
      const u64 v77 = v71 + 8ull;
      global<Cell<u64>>(v77)->value = v2;
      const u64 v78 = v71 + 16ull;
      global<Cell<u64>>(v78)->value = v74;
      const u64 v79 = v71 + 24ull;
      global<Cell<u64>>(v79)->value = v75;
      ATOMIC_STORE(u32, host, global, v71, 1u);
    }
  }
}

} // namespace granum
