// The OpenMP twins of reductions.cu.
#include <cmath>
#include <numeric>

#include "openmp.h"

constexpr u64 BLOCK = 4096;

Array<double> summands(u64 len) {
    return {len, [](u64 i) { return summand(0, i); }};
}

// GCC vectorises a reduction well only if it may reassociate it.
__attribute__((optimize("fast-math"))) double sum(const double *x, u64 len) {
    double total = 0;
    for (u64 i = 0; i < len; i++) total += x[i];
    return total;
}

__attribute__((optimize("fast-math"))) double least_of(const double *x, u64 len) {
    double least = x[0];
    for (u64 i = 0; i < len; i++) least = x[i] < least ? x[i] : least;
    return least;
}

Reply least(u64 len) {
    Array<double> x = summands(len);
    double result;
    double time = host_time([&result, len, x = x.data] {
        double least = INFINITY;
#pragma omp parallel for schedule(static) reduction(min : least)
        for (u64 i = 0; i < len; i += BLOCK) least = std::min(least, least_of(x + i, std::min(BLOCK, len - i)));
        result = least;
    });
    return {time, digest_term(0, result)};
}

using Located = std::pair<double, u64>;
#pragma omp declare reduction(first_least : Located : omp_out = std::min(omp_out, omp_in)) \
    initializer(omp_priv = Located(INFINITY, 0))

Reply argmin(u64 len) {
    Array<double> x = summands(len);
    Located result;
    double time = host_time([&result, len, x = x.data] {
        Located least(INFINITY, 0);
#pragma omp parallel for schedule(static) reduction(first_least : least)
        for (u64 i = 0; i < len; i++)
            if (x[i] < least.first) least = {x[i], i};
        result = least;
    });
    return {time, digest_pair(digest_term(0, result.second), digest_term(0, result.first))};
}

Reply segmented_sum(u64 len) {
    u64 shortest = argument(), longest = argument();
    std::vector<u32> offsets = segment_offsets(len, shortest, longest);
    Array<double> x = summands(len), sums(offsets.size() - 1);
    double time = host_time([count = sums.len, offsets = offsets.data(), x = x.data, sums = sums.data] {
#pragma omp parallel for schedule(guided)
        for (u64 segment = 0; segment < count; segment++) {
            sums[segment] = sum(x + offsets[segment], offsets[segment + 1] - offsets[segment]);
        }
    });
    return {time, sums.digest()};
}

// Each thread counts its share, and then copies it without branches up to its last odd item.
Reply copy_if(u64 len) {
    Array<u32> x(len, [=](u64 i) { return key<u32>(UNIFORM, 0, i, len); }), odd(len);
    std::vector<u64> counts(omp_get_max_threads());
    double time = host_time([&counts, len, x = x.data, odd = odd.data] {
#pragma omp parallel
        {
            u64 thread = omp_get_thread_num(), threads = omp_get_num_threads();
            u64 begin = len * thread / threads, end = len * (thread + 1) / threads, own = 0, at = 0;
            for (u64 i = begin; i < end; i++) own += x[i] & 1;
            counts[thread] = own;
#pragma omp barrier
            for (u64 before = 0; before < thread; before++) at += counts[before];
            for (u64 i = begin, last = at + own; at < last; i++) at += (odd[at] = x[i]) & 1;
        }
    });
    return {time, odd.digest() + std::accumulate(counts.begin(), counts.end(), u64(0))};
}

template <class T, int BITS> Reply histogram(u64 len) {
    Array<T> keys(len, [=, kind = argument()](u64 i) { return key<u32>(kind, 0, i, len) >> (32 - BITS); });
    Array<u32> counts(256);
    double time = host_time([len, keys = keys.data, counts = counts.data] {
        std::fill_n(counts, 256, 0);
#pragma omp parallel for schedule(static) reduction(+ : counts[:256])
        for (u64 i = 0; i < len; i++) counts[keys[i] >> (BITS - 8)]++;
    });
    return {time, counts.digest()};
}

int main() {
    return serve({
        {"min_f64", least},
        {"argmin_f64", argmin},
        {"segmented_sum", segmented_sum},
        {"copy_if_u32", copy_if},
        {"histogram_u8", histogram<uint8_t, 8>},
        {"histogram_u32", histogram<u32, 20>},
    });
}
