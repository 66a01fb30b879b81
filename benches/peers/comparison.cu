// CUB's merge sorts and Thrust's searches.
#include <cub/device/device_merge_sort.cuh>
#include <cub/warp/warp_load.cuh>
#include <cub/warp/warp_merge_sort.cuh>
#include <cub/warp/warp_store.cuh>
#include <thrust/binary_search.h>
#include <thrust/execution_policy.h>

#include "device.cuh"

Reply merge_sort(u64 len) {
    Array<int> keys(len, Keys<int>{argument(), 0, len}), sorted(len);
    auto call = CUB(DeviceMergeSort::StableSortKeysCopy, keys.data, sorted.data, int(len), Less{});
    return {cub_time(call), sorted.digest()};
}

constexpr int TEAM = 256, WARP = 32;

template <int ITEMS> __global__ __launch_bounds__(TEAM) void sort_warps(u32 *keys, u32 *sorted) {
    using Load = cub::WarpLoad<u32, ITEMS, cub::WARP_LOAD_VECTORIZE, WARP>;
    using Sort = cub::WarpMergeSort<u32, ITEMS, WARP>;
    using Store = cub::WarpStore<u32, ITEMS, cub::WARP_STORE_VECTORIZE, WARP>;
    __shared__ typename Load::TempStorage load;
    __shared__ typename Sort::TempStorage sort[TEAM / WARP];
    __shared__ typename Store::TempStorage store;
    u32 items[ITEMS], start = (blockIdx.x * TEAM + threadIdx.x) / WARP * WARP * ITEMS;
    Load(load).Load(keys + start, items);
    Sort(sort[threadIdx.x / WARP]).StableSort(items, Less{});
    Store(store).Store(sorted + start, items);
}

template <int ITEMS> Reply warp_sort(u64 len) {
    Array<u32> keys(len, Keys<u32>{UNIFORM, 0, len}), sorted(len);
    auto work = [&] { sort_warps<ITEMS><<<len / TEAM / ITEMS, TEAM>>>(keys.data, sorted.data); };
    return {device_time(work), sorted.digest()};
}

Reply lower_bound(u64 len) {
    u64 count = argument();
    Array<u32> keys(len, [len] __device__(u64 i) { return ascending_key(i, len); });
    Array<u32> needles(count, Keys<u32>{UNIFORM, 1, count}), ranks(count);
    auto work = [&] {
        thrust::lower_bound(thrust::cuda::par_nosync, keys.data, keys.data + len, needles.data,
                            needles.data + count, ranks.data);
    };
    return {device_time(work), ranks.digest()};
}

Reply graph_sort_search(u64 len) {
    u64 count = argument();
    Array<int> keys(len, Keys<int>{UNIFORM, 0, len}), sorted(len);
    Array<int> needles(count, [len] __device__(u64 i) { return key<int>(UNIFORM, i % 2, i, len); });
    Array<u32> found(count);
    cudaStream_t stream;
    cudaGraph_t graph;
    cudaGraphExec_t replay;
    check(cudaStreamCreate(&stream));
    Prepared sort(
        CUB(DeviceMergeSort::StableSortKeysCopy, keys.data, sorted.data, int(len), Less{}, stream));
    check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    sort();
    thrust::binary_search(thrust::cuda::par_nosync.on(stream), sorted.data, sorted.data + len,
                          needles.data, needles.data + count, found.data, Less{});
    check(cudaStreamEndCapture(stream, &graph));
    check(cudaGraphInstantiate(&replay, graph));
    double time = device_time([&] { check(cudaGraphLaunch(replay, stream)); }, stream);
    return {time, digest_pair(sorted.digest(), found.digest())};
}

int main() {
    return serve({
        {"merge_sort", merge_sort},
        {"warp_sort_32x1", warp_sort<1>},
        {"warp_sort_32x4", warp_sort<4>},
        {"warp_sort_32x8", warp_sort<8>},
        {"lower_bound", lower_bound},
        {"graph_sort_search", graph_sort_search},
    });
}
