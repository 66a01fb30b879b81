// CUB's block-level algorithms, each between a load and a store.
#include <cub/block/block_load.cuh>
#include <cub/block/block_merge_sort.cuh>
#include <cub/block/block_radix_rank.cuh>
#include <cub/block/block_reduce.cuh>
#include <cub/block/block_scan.cuh>
#include <cub/block/block_store.cuh>

#include "device.cuh"

constexpr int TEAM = 256;

template <int ITEMS> __global__ __launch_bounds__(TEAM) void sort(u32 *keys, u32 *output) {
    using Sort = cub::BlockMergeSort<u32, TEAM, ITEMS>;
    __shared__ typename Sort::TempStorage scratch;
    u32 items[ITEMS], start = blockIdx.x * TEAM * ITEMS;
    cub::LoadDirectBlockedVectorized(threadIdx.x, keys + start, items);
    Sort(scratch).StableSort(items, Less{});
    cub::StoreDirectBlockedVectorized(threadIdx.x, output + start, items);
}

template <int ITEMS> __global__ __launch_bounds__(TEAM) void sum(u32 *keys, u32 *output) {
    using Reduce = cub::BlockReduce<u32, TEAM>;
    __shared__ typename Reduce::TempStorage scratch;
    u32 items[ITEMS];
    cub::LoadDirectBlockedVectorized(threadIdx.x, keys + blockIdx.x * TEAM * ITEMS, items);
    u32 total = Reduce(scratch).Sum(items);
    if (threadIdx.x == 0) output[blockIdx.x] = total;
}

template <int ITEMS> __global__ __launch_bounds__(TEAM) void scan(u32 *keys, u32 *output) {
    using Scan = cub::BlockScan<u32, TEAM, cub::BLOCK_SCAN_WARP_SCANS>;
    __shared__ typename Scan::TempStorage scratch;
    u32 items[ITEMS], start = blockIdx.x * TEAM * ITEMS;
    cub::LoadDirectBlockedVectorized(threadIdx.x, keys + start, items);
    Scan(scratch).InclusiveSum(items, items);
    cub::StoreDirectBlockedVectorized(threadIdx.x, output + start, items);
}

template <int ITEMS> __global__ __launch_bounds__(TEAM) void rank(u32 *keys, u32 *output) {
    using Rank = cub::BlockRadixRankMatchEarlyCounts<TEAM, 8, false>;
    __shared__ typename Rank::TempStorage scratch;
    u32 items[ITEMS], start = blockIdx.x * TEAM * ITEMS;
    int ranks[ITEMS];
    cub::LoadDirectWarpStriped(threadIdx.x, keys + start, items);
    Rank(scratch).RankKeys(items, ranks, cub::BFEDigitExtractor<u32>(0, 8));
    cub::StoreDirectWarpStriped(threadIdx.x, reinterpret_cast<int *>(output) + start, ranks);
}

// `KEYS_PER_OUTPUT` keys give an output.
template <int ITEMS, void (*KERNEL)(u32 *, u32 *), int KEYS_PER_OUTPUT = 1> Reply in_tiles(u64 len) {
    Array<u32> keys(len, Keys<u32>{UNIFORM, 0, len}), output(len / KEYS_PER_OUTPUT);
    auto work = [&] { KERNEL<<<len / TEAM / ITEMS, TEAM>>>(keys.data, output.data); };
    return {device_time(work), output.digest()};
}

int main() {
    return serve({
        {"team_sort_256x4", in_tiles<4, sort<4>>},
        {"team_sort_256x8", in_tiles<8, sort<8>>},
        {"team_sum_256x8", in_tiles<8, sum<8>, TEAM * 8>},
        {"team_scan_256x4", in_tiles<4, scan<4>>},
        {"team_rank_256x8", in_tiles<8, rank<8>>},
    });
}
