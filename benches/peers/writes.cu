// Peers of the rows that gather through lists or accumulate anywhere: plain kernels.
#include "device.cuh"
#include "melt.h"

template <class T> void upload(Array<T> &to, const std::vector<T> &from) {
    check(cudaMemcpy(to.data, from.data(), to.bytes(), cudaMemcpyHostToDevice));
}

// A thread for each atom. Item k of list i is at k * atoms + i.
template <int UNROLL>
__global__ void forces(int atoms, double side, double inverse_side, const Vector *__restrict__ x,
                       const int *__restrict__ lengths, const u32 *__restrict__ lists,
                       Vector *__restrict__ f) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= atoms) return;
    Vector own = x[i], sum{};
    int length = lengths[i];
#pragma unroll UNROLL
    for (int k = 0; k < length; k++) {
        Vector other = x[lists[k * atoms + i]];
        add_force(sum.x, sum.y, sum.z, own.x - other.x, own.y - other.y, own.z - other.z, side,
                  inverse_side);
    }
    f[i] = sum;
}

// The best of several unrollings and block sizes.
Reply lj_force(u64 cubes) {
    Melt melt(cubes);
    std::vector<int> host_lengths;
    std::vector<u32> host_lists(melt.longest * melt.atoms);
    for (u64 i = 0; i < melt.atoms; i++) {
        host_lengths.push_back(melt.lists[i].size());
        for (u64 k = 0; k < melt.lists[i].size(); k++) host_lists[k * melt.atoms + i] = melt.lists[i][k];
    }
    Array<Vector> x(melt.atoms), f(melt.atoms);
    Array<int> lengths(melt.atoms);
    Array<u32> lists(host_lists.size());
    upload(x, melt.x), upload(lengths, host_lengths), upload(lists, host_lists);
    double best = 1e18;
    for (auto kernel : {forces<1>, forces<4>})
        for (int block : {128, 256})
            best = std::min(best, device_time([&] {
                kernel<<<(melt.atoms + block - 1) / block, block>>>(
                    melt.atoms, melt.side, 1 / melt.side, x.data, lengths.data, lists.data, f.data);
            }));
    std::vector<Vector> result(melt.atoms);
    check(cudaMemcpy(result.data(), f.data, f.bytes(), cudaMemcpyDeviceToHost));
    return {best, force_digest(result.data(), melt.atoms)};
}

Reply scatter(u64 len) {
    u64 bins = argument();
    Array<u32> places(len, [=] __device__(u64 i) { return u32(key<u32>(UNIFORM, 1, i, len) % bins); });
    Array<double> x(len, Summands{0}), sums(bins);
    auto body = [places = places.data, x = x.data, sums = sums.data] __device__(u64 i) {
        atomicAdd(sums + places[i], x[i]);
    };
    double time = device_time([&] {
        check(cudaMemsetAsync(sums.data, 0, sums.bytes()));
        for_each(len, body);
    });
    return {time, sums.digest()};
}

int main() { return serve({{"lj_force", lj_force}, {"scatter", scatter}}); }
