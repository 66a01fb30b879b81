// CUB's radix sort of keys that lie apart, and of keys with structs.
#include <cub/device/device_radix_sort.cuh>

#include "device.cuh"

// CUB takes only contiguous keys, so they are gathered and scattered.
Reply sort_strided(u64 len) {
    u64 stride = argument();
    Array<u32> input(len * stride, Keys<u32>{UNIFORM, 0, len * stride});
    Array<u32> output(len * stride, Keys<u32>{UNIFORM, 0, len * stride}), keys(len), sorted(len);
    Prepared sort(CUB(DeviceRadixSort::SortKeys, keys.data, sorted.data, int(len)));
    u32 *from = input.data, *gathered = keys.data, *result = sorted.data, *to = output.data;
    auto gather = [=] __device__(u64 i) { gathered[i] = from[i * stride]; };
    auto scatter = [=] __device__(u64 i) { to[i * stride] = result[i]; };
    double time = device_time([&] {
        for_each(len, gather);
        sort();
        for_each(len, scatter);
    });
    return {time, output.digest()};
}

template <int WORDS> struct Record {
    u64 words[WORDS];
};

template <int WORDS> Reply sort_structs(u64 len) {
    Array<u32> keys(len, Keys<u32>{UNIFORM, 0, len}), sorted(len);
    auto record = [] __device__(u64 i) {
        Record<WORDS> record;
        for (int word = 0; word < WORDS; word++) record.words[word] = i + word;
        return record;
    };
    Array<Record<WORDS>> values(len, record), moved(len);
    double time = cub_time(
        CUB(DeviceRadixSort::SortPairs, keys.data, sorted.data, values.data, moved.data, int(len)));
    Array<u64> ends(len, [all = moved.data] __device__(u64 i) {
        return all[i].words[0] + all[i].words[WORDS - 1];
    });
    return {time, digest_pair(sorted.digest(), ends.digest())};
}

int main() {
    return serve({
        {"sort_strided", sort_strided},
        {"sort_structs_16", sort_structs<2>},
        {"sort_structs_48", sort_structs<6>},
    });
}
