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
  u32 m6[1] = {};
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
        const u32 v22 = u32(v21);
        const u32 v23 = v22 * 4u;
        const u32 v24 = v12 + v23;
        scratch<Cell<u32>>(v24)->value = 0u;
        const u64 v25 = m5;
        const u64 v26 = v25 + 64ull;
        m5 = v26;
      } else {
        goto end15;
      }
    } end15:;
    __syncthreads();
    const u32 v27 = m3;
    const u64 v28 = m4[0u];
    {
      const u32 v30 = threadIdx.x;
      const u32 v31 = v30 >> 3u;
      const u64 v33 = u64(v31);
      {
        const u32 v37 = threadIdx.x;
        const u64 v39 = u64(v37);
        const bool v40 = v39 < v28;
        if (v40) {
        } else {
          m0 = 1u;
          m1 = v39;
          m2 = v28;
          goto end36;
        }
        const u32 v41 = u32(v39);
        const u32 v42 = v41 * 4u;
        const u32 v43 = v27 + v42;
        const u32 v44 = scratch<Cell<u32>>(v43)->value;
        m6[0u] = v44;
      } end36:;
      const u32 v45 = m6[0u];
      const u32 v46 = m0;
      const bool v47 = v46 != 0u;
      lanes_barrier<8>();
      const bool v48 = ballot<8>(v47) != 0;
      if (v48) {
        goto end33;
      }
      const u32 v49 = shuffle_xor<8>(v45, 1u);
      const bool v55 = 0u < v49;
      const u32 v56 = ballot<8>(v55);
      const u64 v57 = u64(v56);
      const u32 v58 = threadIdx.x;
      const u32 v59 = v58 & 7u;
      const bool v60 = v59 == 0u;
      if (v60) {
        const u64 v61 = v33 * 8ull;
        const u64 v62 = v3 + v61;
        global<Cell<u64>>(v62)->value = v57;
      }
      lanes_barrier<8>();
    } end33:;
    const u32 v63 = m0;
    const bool v64 = v63 != 0u;
    const bool v65 = __syncthreads_or(v64) != 0;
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
