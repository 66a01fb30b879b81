// Device arrays and timers for the CUDA peers.
#pragma once

#include <cuda_runtime.h>

#include "common.h"

inline void check(cudaError_t status) {
    if (status != cudaSuccess) fail(cudaGetErrorString(status));
}

template <class Body> __global__ void each_index(u64 len, Body body) {
    u64 index = blockIdx.x * u64(blockDim.x) + threadIdx.x;
    if (index < len) body(index);
}

template <class Body> void for_each(u64 len, Body body) {
    each_index<<<(len + 255) / 256, 256>>>(len, body);
}

template <class T> __global__ void add_digest(const T *items, u64 len, unsigned long long *total) {
    u64 sum = 0;
    for (u64 i = blockIdx.x * blockDim.x + threadIdx.x; i < len; i += gridDim.x * blockDim.x)
        sum += digest_term(i, items[i]);
    atomicAdd(total, sum);
}

template <class T> struct Array {
    T *data;
    u64 len;

    explicit Array(u64 len) : len(len) {
        check(cudaMalloc(&data, std::max<u64>(bytes(), 1)));
        check(cudaMemset(data, 0, bytes()));
    }
    template <class Item> Array(u64 len, Item item) : Array(len) { fill(data, len, item); }
    Array(const Array &) = delete;
    ~Array() { cudaFree(data); }

    template <class Item> static void fill(T *data, u64 len, Item item) {
        for_each(len, [=] __device__(u64 i) { data[i] = item(i); });
    }

    u64 bytes() const { return len * sizeof(T); }

    T front() const {
        T item;
        check(cudaMemcpy(&item, data, sizeof item, cudaMemcpyDeviceToHost));
        return item;
    }

    u64 digest() const {
        Array<unsigned long long> total(1);
        add_digest<<<1024, 256>>>(data, len, total.data);
        return total.front();
    }
};

struct Summands {
    u64 stream;
    __device__ double operator()(u64 i) const { return summand(stream, i); }
};

template <class T> struct Keys {
    u64 distribution, stream, len;
    __device__ T operator()(u64 i) const { return key<T>(distribution, stream, i, len); }
};

struct Indices {
    __device__ u32 operator()(u64 i) const { return i; }
};

struct Less {
    template <class T> __device__ bool operator()(T a, T b) const { return a < b; }
};

template <class Work> double device_time(Work work, cudaStream_t stream = nullptr) {
    cudaEvent_t start, stop;
    check(cudaEventCreate(&start));
    check(cudaEventCreate(&stop));
    double time = median([&] {
        float milliseconds;
        check(cudaEventRecord(start, stream));
        work();
        check(cudaEventRecord(stop, stream));
        check(cudaEventSynchronize(stop));
        check(cudaGetLastError());
        check(cudaEventElapsedTime(&milliseconds, start, stop));
        return 1e3 * milliseconds;
    });
    check(cudaEventDestroy(start));
    check(cudaEventDestroy(stop));
    return time;
}

// A CUB call, which takes (void *workspace, size_t &bytes), with the workspace that it asks for.
template <class Call> struct Prepared {
    Call call;
    size_t bytes = 0;
    Array<char> workspace;

    explicit Prepared(Call call) : call(call), workspace((check(call(nullptr, bytes)), bytes)) {}
    void operator()() { check(call(workspace.data, bytes)); }
};

template <class Call> double cub_time(Call call) {
    Prepared prepared(call);
    return device_time([&] { prepared(); });
}

#define CUB(function, ...) \
    [&](void *workspace, size_t &bytes) { return cub::function(workspace, bytes, __VA_ARGS__); }
