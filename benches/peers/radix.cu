// CUB's radix sorts.
#include <cub/device/device_radix_sort.cuh>

#include "device.cuh"

template <class T> Reply sort_keys(u64 len) {
    Array<T> keys(len, Keys<T>{argument(), 0, len}), sorted(len);
    double time = cub_time(CUB(DeviceRadixSort::SortKeys, keys.data, sorted.data, int(len)));
    return {time, sorted.digest()};
}

template <class T> Reply sort_pairs(u64 len) {
    Array<T> keys(len, Keys<T>{argument(), 0, len}), sorted(len);
    Array<u32> values(len, Indices{}), moved(len);
    double time = cub_time(
        CUB(DeviceRadixSort::SortPairs, keys.data, sorted.data, values.data, moved.data, int(len)));
    return {time, digest_pair(sorted.digest(), moved.digest())};
}

int main() {
    return serve({
        {"sort_u32", sort_keys<u32>},
        {"sort_u64", sort_keys<u64>},
        {"sort_f64", sort_keys<double>},
        {"sort_pairs_u32", sort_pairs<u32>},
        {"sort_pairs_u64", sort_pairs<u64>},
    });
}
