// What the C++ peers share: inputs, digests, the timing method and the request loop. Each has a
// twin in ../compare, and a difference between the twins shows as a failed check.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <iostream>
#include <map>
#include <string>
#include <type_traits>
#include <vector>

#ifdef __CUDACC__
#define ANYWHERE __host__ __device__ inline
#else
#define ANYWHERE inline
#endif

using u32 = uint32_t;
using u64 = uint64_t;

constexpr u64 GOLDEN = 0x9e3779b97f4a7c15;

ANYWHERE u64 hash(u64 x) {
    x = (x + 1) * GOLDEN;
    x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9;
    x = (x ^ x >> 27) * 0x94d049bb133111eb;
    return x ^ x >> 31;
}

ANYWHERE u64 draw(u64 stream, u64 index) { return hash(stream << 48 | index); }

ANYWHERE double summand(u64 stream, u64 index) {
    return double(int64_t((draw(stream, index) >> 32) * 2048000 >> 32) - 1024000) / 1024;
}

enum Distribution { UNIFORM, LOW16, SORTED, REVERSED, EQUAL, FEW, NORMAL, ZIPF };

template <class T> ANYWHERE T key(int distribution, u64 stream, u64 index, u64 len) {
    constexpr int unused = 64 - 8 * sizeof(T);
    u64 word = draw(stream, index), octave = u64(1) << (word >> 32) % 20;
    switch (distribution) {
    case LOW16: word = (word & 0xffff) << unused; break;
    case SORTED: word = index * (~u64(0) / len); break;
    case REVERSED: word = (len - 1 - index) * (~u64(0) / len); break;
    case EQUAL: word = GOLDEN; break;
    case FEW: word = hash(word % 16); break;
    case NORMAL: word = word / 4 + hash(word) / 4 + hash(word + 1) / 4 + hash(word + 2) / 4; break;
    case ZIPF: word = hash(octave | (word & (octave - 1))); break;
    }
    int64_t centred = word ^ u64(1) << 63;
    if constexpr (std::is_floating_point_v<T>) return T(double(centred) * (1000 / 0x1p63));
    else return std::is_signed_v<T> ? T(centred >> unused) : T(word >> unused);
}

ANYWHERE u32 ascending_key(u64 index, u64 len) { return (index << 32 | draw(0, index) >> 32) / len; }

// Lengths are uniform in shortest..=longest, or Pareto's where `longest` is 0.
inline std::vector<u32> segment_offsets(u64 len, u64 shortest, u64 longest) {
    std::vector<u32> offsets{0};
    while (offsets.back() < len) {
        u64 word = draw(2, offsets.size()) >> 32;
        u64 length = longest ? shortest + (word * (longest - shortest + 1) >> 32)
                             : std::min((u64(1) << 32) / (word + 1), len / 8);
        offsets.push_back(std::min(offsets.back() + length, len));
    }
    return offsets;
}

// A digest is the sum of these.
template <class T> ANYWHERE u64 digest_term(u64 index, T item) {
    u64 bits = 0;
    memcpy(&bits, &item, sizeof item);
    return hash(bits + index * GOLDEN);
}

inline u64 digest_pair(u64 first, u64 second) { return first + 3 * second; }

template <class Work> double wall_time(Work work) {
    auto start = std::chrono::steady_clock::now();
    work();
    return std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start).count();
}

// The median of what `sample` returns after warm-up, or its first result if that is over `cutoff`.
template <class Sample> double median(Sample sample, double cutoff = 1e18) {
    std::vector<double> times;
    double first, spent = wall_time([&] { first = sample(); });
    if (first > cutoff) return first;
    while (spent < 20e3) spent += wall_time(sample);
    for (spent = 0; times.size() < 3 || (spent < 100e3 && times.size() < 1001);)
        spent += wall_time([&] { times.push_back(sample()); });
    std::sort(times.begin(), times.end());
    return times[times.size() / 2];
}

[[noreturn]] inline void fail(const std::string &why) {
    std::cerr << why << std::endl;
    std::exit(1);
}

// The request's next number.
inline u64 argument() {
    u64 value;
    if (!(std::cin >> value)) fail("a request lacks an argument");
    return value;
}

struct Reply {
    double microseconds;
    u64 digest;
};

// Answers each line "name length arguments.." with a line "microseconds digest".
inline int serve(const std::map<std::string, Reply (*)(u64)> &workloads) {
    for (std::string name; std::cin >> name;) {
        if (!workloads.count(name)) fail("no workload is named " + name);
        Reply reply = workloads.at(name)(argument());
        std::cout << std::fixed << reply.microseconds << ' ' << reply.digest << std::endl;
    }
    return 0;
}
