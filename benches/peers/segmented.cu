// The faster of CUB's two stable segmented sorts.
#include <cub/device/device_segmented_radix_sort.cuh>
#include <cub/device/device_segmented_sort.cuh>

#include "device.cuh"

Reply segmented(u64 len) {
    u64 shortest = argument(), longest = argument();
    Array<u32> keys(len, Keys<u32>{argument(), 0, len}), sorted(len);
    Array<u32> values(len, Indices{}), moved(len);
    std::vector<u32> host_offsets = segment_offsets(len, shortest, longest);
    Array<u32> offsets(host_offsets.size());
    check(cudaMemcpy(offsets.data, host_offsets.data(), offsets.bytes(), cudaMemcpyHostToDevice));
    auto reply = [&](auto call) {
        return Reply{cub_time(call), digest_pair(sorted.digest(), moved.digest())};
    };
#define ARRAYS \
    keys.data, sorted.data, values.data, moved.data, int(len), int(offsets.len - 1), offsets.data, \
        offsets.data + 1
    Reply binned = reply(CUB(DeviceSegmentedSort::StableSortPairs, ARRAYS));
    Reply radix = reply(CUB(DeviceSegmentedRadixSort::SortPairs, ARRAYS));
    if (binned.digest != radix.digest) fail("CUB's two segmented sorts disagree");
    return binned.microseconds < radix.microseconds ? binned : radix;
}

int main() { return serve({{"segmented", segmented}}); }
