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
  u32 m3 = {};
  u64 m4[1] = {};
  u64 m5 = {};
  u64 m6 = {};
  u64 m7 = {};
  u32 m8[1] = {};
  u64 m9 = {};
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
    m3 = 0u;
    m4[0u] = 64ull;
    const u32 v12 = m3;
    const u32 v15 = threadIdx.x;
    const u64 v17 = u64(v15);
    m5 = v17;
    for (;;) {
      const u64 v19 = m5;
      const bool v20 = v19 < 64ull;
      if (v20) {
        const u64 v21 = m5;
        m6 = 0ull;
        const u64 v22 = m6;
        const u64 v23 = v22 + v21;
        m6 = v23;
        const u64 v24 = m6;
        const u32 v25 = u32(v24);
        const u32 v26 = v25 * 4u;
        const u32 v27 = v12 + v26;
        scratch<Cell<u32>>(v27)->value = 0u;
        const u64 v28 = m5;
        const u64 v29 = v28 + 64ull;
        m5 = v29;
      } else {
        goto end15;
      }
    } end15:;
    __syncthreads();
    const u32 v30 = m3;
    const u64 v31 = m4[0u];
    {
      const u32 v33 = threadIdx.x;
      const u32 v34 = v33 >> 3u;
      const u64 v36 = u64(v34);
      {
        const u32 v40 = threadIdx.x;
        const u64 v42 = u64(v40);
        const bool v43 = v42 < v31;
        if (v43) {
        } else {
          m0 = 1u;
          m1 = v42;
          m2 = v31;
          goto end49;
        }
        m7 = 0ull;
        const u64 v44 = m7;
        const u64 v45 = v44 + v42;
        m7 = v45;
        const u64 v46 = m7;
        const u32 v47 = u32(v46);
        const u32 v48 = v47 * 4u;
        const u32 v49 = v30 + v48;
        const u32 v50 = scratch<Cell<u32>>(v49)->value;
        m8[0u] = v50;
      } end49:;
      const u32 v51 = m8[0u];
      const u32 v52 = m0;
      const bool v53 = v52 != 0u;
      lanes_barrier<8>();
      const bool v54 = ballot<8>(v53) != 0;
      if (v54) {
        goto end46;
      }
      const u32 v55 = shuffle_xor<8>(v51, 1u);
      const bool v61 = 0u < v55;
      const u32 v62 = ballot<8>(v61);
      const u64 v63 = u64(v62);
      const u32 v64 = threadIdx.x;
      const u32 v65 = v64 & 7u;
      const bool v66 = v65 == 0u;
      if (v66) {
        m9 = 0ull;
        const u64 v67 = m9;
        const u64 v68 = v67 + v36;
        m9 = v68;
        const u64 v69 = m9;
        const u64 v70 = v69 * 8ull;
        const u64 v71 = v3 + v70;
        global<Cell<u64>>(v71)->value = v63;
      }
      lanes_barrier<8>();
    } end46:;
    const u32 v72 = m0;
    const bool v73 = v72 != 0u;
    const bool v74 = __syncthreads_or(v73) != 0;
  } end0:;
  const u32 v75 = m0;
  const bool v76 = v75 != 0u;
  if (v76) {
    u32 v77; ATOMIC_MODIFY(v77, EXCHANGE, u32, relaxed, global, v0, 1u);
    const bool v78 = v77 == 0u;
    if (v78) {
      const u64 v79 = v0 + 8ull;
      const u64 v80 = load_read_only<u64>(v79);
      const u32 v81 = m0;
      const u32 v82 = v81 - 1u;
      const u64 v83 = m1;
      const u64 v84 = m2;
      const u64 v85 = v80 + 4ull;
      global<Cell<u32>>(v85)->value = v82;
      const u64 v86 = v80 + 8ull;
      global<Cell<u64>>(v86)->value = v2;
      const u64 v87 = v80 + 16ull;
      global<Cell<u64>>(v87)->value = v83;
      const u64 v88 = v80 + 24ull;
      global<Cell<u64>>(v88)->value = v84;
      ATOMIC_STORE(u32, host, global, v80, 1u);
    }
  }
}

} // namespace granum
