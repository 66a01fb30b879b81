// Peers of merges, of sorts of pairs and into bins, and of what applies their results.
#include <cub/device/device_merge.cuh>
#include <cub/device/device_merge_sort.cuh>
#include <cub/device/device_radix_sort.cuh>
#include <thrust/binary_search.h>
#include <thrust/execution_policy.h>

#include "device.cuh"

void sort_random(Array<u32> &sorted, u64 stream) {
    Array<u32> keys(sorted.len, Keys<u32>{UNIFORM, stream, sorted.len});
    Prepared(CUB(DeviceRadixSort::SortKeys, keys.data, sorted.data, int(keys.len)))();
}

Reply merge(u64 len) {
    Array<u32> a(len / 2), b(len / 2), both(len);
    sort_random(a, 0), sort_random(b, 1);
    auto call = CUB(DeviceMerge::MergeKeys, a.data, int(a.len), b.data, int(b.len), both.data, Less{});
    return {cub_time(call), both.digest()};
}

Reply merge_sort_pairs(u64 len) {
    Array<u32> keys(len, Keys<u32>{UNIFORM, 0, len}), sorted(len), values(len, Indices{}), moved(len);
    double time = cub_time(CUB(DeviceMergeSort::SortPairsCopy, keys.data, values.data, sorted.data,
                               moved.data, int(len), Less{}));
    return {time, digest_pair(sorted.digest(), moved.digest())};
}

struct Greater {
    __device__ bool operator()(u32 a, u32 b) const { return a > b; }
};

Reply upper_bound_by(u64 len) {
    u64 count = argument();
    Array<u32> keys(len, [len] __device__(u64 i) { return ~ascending_key(i, len); });
    Array<u32> needles(count, Keys<u32>{UNIFORM, 1, count}), ranks(count);
    auto work = [&] {
        thrust::upper_bound(thrust::cuda::par_nosync, keys.data, keys.data + len, needles.data,
                            needles.data + count, ranks.data, Greater{});
    };
    return {device_time(work), ranks.digest()};
}

// In place, so it gathers both arrays in one kernel and copies them back.
Reply permute(u64 len) {
    Array<u32> keys(len, Keys<u32>{UNIFORM, 0, len}), ids(len, Indices{}), order(len), spare_ids(len);
    Prepared(CUB(DeviceRadixSort::SortPairs, keys.data, spare_ids.data, ids.data, order.data, int(len)))();
    Array<double> x(len, Summands{0}), spare_x(len);
    auto gather = [order = order.data, x = x.data, ids = ids.data, to_x = spare_x.data,
                   to_ids = spare_ids.data] __device__(u64 i) {
        u32 origin = order[i], id = ids[origin];
        to_x[i] = x[origin], to_ids[i] = id;
    };
    auto work = [&] {
        for_each(len, gather);
        check(cudaMemcpyAsync(x.data, spare_x.data, x.bytes(), cudaMemcpyDeviceToDevice));
        check(cudaMemcpyAsync(ids.data, spare_ids.data, ids.bytes(), cudaMemcpyDeviceToDevice));
    };
    work();
    u64 digest = digest_pair(x.digest(), ids.digest());
    return {device_time(work), digest};
}

// A key's bin is its top bits, which CUB sorts by directly.
Reply bin_sort(u64 len) {
    int bits = argument();
    Array<u32> keys(len, Keys<u32>{UNIFORM, 0, len}), sorted(len), ids(len, Indices{}), order(len);
    Array<u32> offsets((1 << bits) + 1);
    Prepared sort(CUB(DeviceRadixSort::SortPairs, keys.data, sorted.data, ids.data, order.data,
                      int(len), 32 - bits, 32));
    auto mark = [=, sorted = sorted.data, offsets = offsets.data] __device__(u64 i) {
        u32 first = i ? (sorted[i - 1] >> (32 - bits)) + 1 : 0;
        u32 last = i < len ? sorted[i] >> (32 - bits) : 1 << bits;
        for (u32 bin = first; bin <= last; bin++) offsets[bin] = i;
    };
    double time = device_time([&] { sort(), for_each(len + 1, mark); });
    return {time, digest_pair(offsets.digest(), order.digest())};
}

int main() {
    return serve({
        {"merge", merge},
        {"merge_sort_pairs", merge_sort_pairs},
        {"upper_bound_by", upper_bound_by},
        {"permute", permute},
        {"bin_sort", bin_sort},
    });
}
