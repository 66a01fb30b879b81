// The peer of the heat3d example's step: a plain kernel with a thread for each cell.
#include "device.cuh"

// The fields have `side` cells along each axis, two of them ghosts.
__global__ void diffuse(int side, const double *__restrict__ u, double *__restrict__ next) {
    int k = 1 + blockIdx.x * blockDim.x + threadIdx.x;
    int j = 1 + blockIdx.y * blockDim.y + threadIdx.y;
    int i = 1 + blockIdx.z * blockDim.z + threadIdx.z;
    if (i >= side - 1 || j >= side - 1 || k >= side - 1) return;
    int plane = side * side, at = i * plane + j * side + k;
    double around =
        u[at - plane] + u[at + plane] + u[at - side] + u[at + side] + u[at - 1] + u[at + 1];
    next[at] = 0.25 * u[at] + 0.125 * around;
}

// The best of the usual block shapes.
Reply heat3d(u64 n) {
    u64 side = n + 2;
    Array<double> u(side * side * side, Summands{0}), next(u.len);
    std::vector<double> times;
    for (dim3 block : {dim3(128, 1, 1), dim3(64, 4, 1), dim3(32, 4, 2), dim3(64, 2, 4)}) {
        auto cover = [n](unsigned extent) { return unsigned(n + extent - 1) / extent; };
        dim3 grid(cover(block.x), cover(block.y), cover(block.z));
        times.push_back(device_time([&] { diffuse<<<grid, block>>>(side, u.data, next.data); }));
    }
    return {*std::min_element(times.begin(), times.end()), next.digest()};
}

int main() { return serve({{"heat3d", heat3d}}); }
