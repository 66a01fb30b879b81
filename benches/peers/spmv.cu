// The sparse product that a CUDA programmer would write: a part of a warp for each row.
#include "device.cuh"
#include "spmv.h"

template <int WIDTH>
__global__ void multiply(u32 rows, const u32 *__restrict__ starts, const u32 *__restrict__ columns,
                         const double *__restrict__ values, const double *__restrict__ x,
                         double *__restrict__ y) {
    u32 thread = blockIdx.x * blockDim.x + threadIdx.x, row = thread / WIDTH, lane = thread % WIDTH;
    double sum = 0;
    if (row < rows)
        for (u32 k = starts[row] + lane, end = starts[row + 1]; k < end; k += WIDTH)
            sum += values[k] * x[columns[k]];
    for (int step = WIDTH / 2; step > 0; step /= 2) sum += __shfl_down_sync(~0u, sum, step, WIDTH);
    if (row < rows && lane == 0) y[row] = sum;
}

template <class T> struct Uploaded : Array<T> {
    explicit Uploaded(const std::vector<T> &items) : Array<T>(items.size()) {
        check(cudaMemcpy(this->data, items.data(), this->bytes(), cudaMemcpyHostToDevice));
    }
};

// The best time of all widths.
Reply spmv(u64 n) {
    Csr a(n);
    Uploaded<u32> starts(a.starts), columns(a.columns);
    Uploaded<double> values(a.values);
    Array<double> x(a.rows(), Summands{0}), y(a.rows());
    double best = 1e18;
    u64 width = 1;
    for (auto kernel : {multiply<1>, multiply<2>, multiply<4>, multiply<8>, multiply<16>, multiply<32>}) {
        best = std::min(best, device_time([&] {
            kernel<<<(y.len * width + 255) / 256, 256>>>(y.len, starts.data, columns.data, values.data,
                                                         x.data, y.data);
        }));
        width *= 2;
    }
    return {best, y.digest()};
}

int main() { return serve({{"spmv", spmv}}); }
