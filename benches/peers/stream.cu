// Peers of the rows that memory bandwidth or launch cost bounds.
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>

#include "device.cuh"

Reply triad(u64 len) {
    Array<double> a(len), b(len, Summands{0}), c(len, Summands{1});
    auto body = [a = a.data, b = b.data, c = c.data] __device__(u64 i) { a[i] = b[i] + 3 * c[i]; };
    return {device_time([&] { for_each(len, body); }), a.digest()};
}

Reply sum(u64 len) {
    Array<double> x(len, Summands{0}), total(1);
    return {cub_time(CUB(DeviceReduce::Sum, x.data, total.data, int(len))), total.digest()};
}

Reply sum_to_host(u64 len) {
    Array<double> x(len, Summands{0}), total(1);
    Prepared sum(CUB(DeviceReduce::Sum, x.data, total.data, int(len)));
    double *pinned;
    check(cudaMallocHost(&pinned, sizeof *pinned));
    auto work = [&] {
        sum();
        check(cudaMemcpyAsync(pinned, total.data, sizeof *pinned, cudaMemcpyDeviceToHost));
        check(cudaStreamSynchronize(nullptr));
    };
    Reply reply{median([&] { return wall_time(work); }), digest_term(0, *pinned)};
    check(cudaFreeHost(pinned));
    return reply;
}

Reply argmin(u64 len) {
    Array<double> x(len, Summands{0}), least(1);
    Array<int64_t> index(1);
    double time = cub_time(CUB(DeviceReduce::ArgMin, x.data, least.data, index.data, len));
    return {time, digest_pair(index.digest(), least.digest())};
}

template <class T, class Item> Reply scan(u64 len, Item item) {
    Array<T> x(len, item), y(len);
    return {cub_time(CUB(DeviceScan::InclusiveSum, x.data, y.data, int(len))), y.digest()};
}

// The time of a copy of `len` summands, with the digest of what `expected` makes of them.
template <class Expected> Reply copy(u64 len, Expected expected) {
    Array<double> x(len, Summands{0}), y(len);
    double time = device_time(
        [&] { check(cudaMemcpyAsync(y.data, x.data, x.bytes(), cudaMemcpyDeviceToDevice)); });
    for_each(len, [=, x = x.data, y = y.data] __device__(u64 i) { y[i] = expected(x, i); });
    return {time, y.digest()};
}

Reply plain_copy(u64 len) {
    return copy(len, [] __device__(const double *x, u64 i) { return x[i]; });
}

Reply stencil7(u64 n) {
    return copy(n * n * n, [n] __device__(const double *x, u64 at) {
        u64 i = at / n / n, j = at / n % n, k = at % n;
        if (i - 1 >= n - 2 || j - 1 >= n - 2 || k - 1 >= n - 2) return 0.0;
        return x[at - n * n] + x[at + n * n] + x[at - n] + x[at + n] + x[at - 1] + x[at + 1] -
               6 * x[at];
    });
}

Reply relayout(u64 n) {
    return copy(n * n, [n] __device__(const double *x, u64 at) { return x[at % n * n + at / n]; });
}

// The host's time for each launch of a batch, which is short enough for the driver's queue.
Reply launch(u64 len) {
    u64 batch = argument();
    Array<u32> y(len);
    auto body = [y = y.data] __device__(u64 i) { y[i] = i; };
    auto sample = [&] {
        check(cudaStreamSynchronize(nullptr));
        return wall_time([&] { for (u64 i = 0; i < batch; i++) for_each(len, body); }) / batch;
    };
    return {median(sample), y.digest()};
}

Reply allocate(u64 bytes) {
    cudaMemPool_t pool;
    u64 keep_all = ~u64(0);
    check(cudaDeviceGetDefaultMemPool(&pool, 0));
    check(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &keep_all));
    auto work = [&] {
        void *memory;
        check(cudaMallocAsync(&memory, bytes, nullptr));
        check(cudaMemsetAsync(memory, 0, bytes));
        check(cudaFreeAsync(memory, nullptr));
    };
    auto sample = [&] { return check(cudaStreamSynchronize(nullptr)), wall_time(work); };
    return {median(sample), Array<double>(bytes / sizeof(double)).digest()};
}

int main() {
    return serve({
        {"triad", triad},
        {"sum", sum},
        {"sum_to_host", sum_to_host},
        {"argmin", argmin},
        {"scan_f64", [](u64 len) { return scan<double>(len, Summands{0}); }},
        {"scan_u32", [](u64 len) { return scan<u32>(len, Keys<u32>{UNIFORM, 0, len}); }},
        {"copy", plain_copy},
        {"stencil7", stencil7},
        {"relayout", relayout},
        {"launch", launch},
        {"allocate", allocate},
    });
}
