// Kernels on cuRAND's Philox generator. Granum's side checks its own results.
#include <curand_kernel.h>

#include "device.cuh"

using State = curandStatePhilox4_32_10_t;

// Each thread starts one stream and draws many vectors from it, which is cuRAND's fastest use.
template <class T, class Draw> __global__ void draw_vectors(T *vectors, u64 len, Draw draw) {
    State state;
    u64 thread = blockIdx.x * blockDim.x + threadIdx.x;
    curand_init(1931, thread, 0, &state);
    for (u64 i = thread; i < len; i += gridDim.x * blockDim.x) vectors[i] = draw(&state);
}

template <class T, class Draw> Reply fill(u64 len, Draw draw) {
    Array<T> vectors(len);
    return {device_time([&] { draw_vectors<<<16384, 256>>>(vectors.data, len, draw); }), 0};
}

Reply words(u64 len) {
    return fill<uint4>(len / 4, [] __device__(State *state) { return curand4(state); });
}

// It rejects no word, and so has a bias that Granum's has not.
Reply integers(u64 len) {
    return fill<uint4>(len / 4, [end = u32(argument())] __device__(State *state) {
        auto [x, y, z, w] = curand4(state);
        return uint4{__umulhi(x, end), __umulhi(y, end), __umulhi(z, end), __umulhi(w, end)};
    });
}

Reply normal_f32(u64 len) {
    return fill<float4>(len / 4, [] __device__(State *state) { return curand_normal4(state); });
}

Reply normal_f64(u64 len) {
    return fill<double2>(len / 2, [] __device__(State *state) { return curand_normal2_double(state); });
}

// A stream for each index, as in a kernel that moves particles.
Reply kicks(u64 len) {
    Array<double> x(len);
    auto body = [x = x.data] __device__(u64 i) {
        State state;
        curand_init(1931, i, 0, &state);
        x[i] = curand_normal_double(&state);
    };
    return {device_time([&] { for_each(len, body); }), 0};
}

int main() {
    return serve({
        {"words", words},
        {"integers", integers},
        {"normal_f32", normal_f32},
        {"normal_f64", normal_f64},
        {"kicks", kicks},
    });
}
