// CUB's reductions other than the plain sum, its histogram and its selections.
#include <cub/device/device_histogram.cuh>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_segmented_reduce.cuh>
#include <cub/device/device_select.cuh>
#include <thrust/iterator/counting_iterator.h>

#include "device.cuh"

Reply widening_sum(u64 len) {
    Array<u32> x(len, Keys<u32>{UNIFORM, 0, len});
    Array<u64> total(1);
    return {cub_time(CUB(DeviceReduce::Sum, x.data, total.data, int(len))), total.digest()};
}

Reply least(u64 len) {
    Array<double> x(len, Summands{0}), least(1);
    return {cub_time(CUB(DeviceReduce::Min, x.data, least.data, int(len))), least.digest()};
}

struct Span {
    double least, greatest;
};

struct Spans {
    __device__ Span operator()(double x) const { return {x, x}; }
    __device__ Span operator()(Span a, Span b) const {
        return {b.least < a.least ? b.least : a.least, b.greatest > a.greatest ? b.greatest : a.greatest};
    }
};

Reply minmax(u64 len) {
    Array<double> x(len, Summands{0});
    Array<Span> result(1);
    Span none{INFINITY, -INFINITY};
    double time = cub_time(
        CUB(DeviceReduce::TransformReduce, x.data, result.data, int(len), Spans{}, Spans{}, none));
    Span span = result.front();
    return {time, digest_pair(digest_term(0, span.least), digest_term(0, span.greatest))};
}

struct Extremes {
    double least, greatest;
    int least_at, greatest_at;
};

struct Locate {
    const double *x;
    __device__ Extremes operator()(int i) const { return {x[i], x[i], i, i}; }
    __device__ Extremes operator()(Extremes a, Extremes b) const {
        if (b.least < a.least || (b.least == a.least && b.least_at < a.least_at))
            a.least = b.least, a.least_at = b.least_at;
        if (b.greatest > a.greatest || (b.greatest == a.greatest && b.greatest_at < a.greatest_at))
            a.greatest = b.greatest, a.greatest_at = b.greatest_at;
        return a;
    }
};

Reply argminmax(u64 len) {
    Array<double> x(len, Summands{0});
    Array<Extremes> result(1);
    Extremes none{INFINITY, -INFINITY, INT_MAX, INT_MAX};
    thrust::counting_iterator<int> indices(0);
    Locate locate{x.data};
    double time = cub_time(
        CUB(DeviceReduce::TransformReduce, indices, result.data, int(len), locate, locate, none));
    Extremes found = result.front();
    return {time, digest_pair(digest_term(0, found.least_at), digest_term(0, found.greatest_at))};
}

Reply segmented_sum(u64 len) {
    u64 shortest = argument(), longest = argument();
    std::vector<u32> host_offsets = segment_offsets(len, shortest, longest);
    Array<u32> offsets(host_offsets.size());
    check(cudaMemcpy(offsets.data, host_offsets.data(), offsets.bytes(), cudaMemcpyHostToDevice));
    Array<double> x(len, Summands{0}), sums(offsets.len - 1);
    double time = cub_time(
        CUB(DeviceSegmentedReduce::Sum, x.data, sums.data, int(sums.len), offsets.data, offsets.data + 1));
    return {time, sums.digest()};
}

// Keys in runs whose average length is `run`.
__device__ u32 run_key(u64 index, u64 run) {
    return index / run + (index % run >= draw(2, index / run) % run);
}

Reply sum_by_key(u64 len) {
    Array<u32> keys(len, [run = argument()] __device__(u64 i) { return run_key(i, run); }), names(len);
    Array<double> x(len, Summands{0}), sums(len);
    Array<int> count(1);
    double time = cub_time(CUB(DeviceReduce::ReduceByKey, keys.data, names.data, x.data, sums.data,
                               count.data, cuda::std::plus<>{}, int(len)));
    return {time, digest_pair(names.digest(), sums.digest()) + count.front()};
}

struct IsOdd {
    __device__ bool operator()(u32 x) const { return x & 1; }
};

Reply copy_if(u64 len) {
    Array<u32> x(len, Keys<u32>{UNIFORM, 0, len}), odd(len);
    Array<int> count(1);
    double time = cub_time(CUB(DeviceSelect::If, x.data, odd.data, count.data, int(len), IsOdd{}));
    return {time, odd.digest() + count.front()};
}

template <class T, class Level> Reply histogram(const Array<T> &keys, Level low, Level end) {
    Array<u32> counts(256);
    double time =
        cub_time(CUB(DeviceHistogram::HistogramEven, keys.data, counts.data, 257, low, end, int(keys.len)));
    return {time, counts.digest()};
}

// The keys are the top `BITS` bits of words.
template <class T, int BITS> Reply histogram_of_integers(u64 len) {
    Keys<u32> words{argument(), 0, len};
    return histogram(Array<T>(len, [words] __device__(u64 i) { return words(i) >> (32 - BITS); }), 0, 1 << BITS);
}

int main() {
    return serve({
        {"sum_u32_into_u64", widening_sum},
        {"min_f64", least},
        {"minmax_f64", minmax},
        {"argminmax_f64", argminmax},
        {"segmented_sum", segmented_sum},
        {"sum_by_key", sum_by_key},
        {"copy_if_u32", copy_if},
        {"histogram_u8", histogram_of_integers<uint8_t, 8>},
        {"histogram_u32", histogram_of_integers<u32, 20>},
        {"histogram_f64", [](u64 len) { return histogram(Array<double>(len, Summands{0}), -1024.0, 1024.0); }},
    });
}
