// Arrays for the CPU peers.
#pragma once

#include "common.h"

// Each page is first touched by the thread that a static schedule gives it to.
template <class T> struct Array {
    T *data;
    u64 len;

    template <class Item> Array(u64 len, Item item) : len(len) {
        data = static_cast<T *>(std::aligned_alloc(64, (len * sizeof(T) + 63) / 64 * 64));
        if (!data) fail("out of memory");
        fill(item);
    }
    explicit Array(u64 len) : Array(len, [](u64) { return T{}; }) {}
    Array(const Array &) = delete;
    ~Array() { std::free(data); }

    template <class Item> void fill(Item item) {
#pragma omp parallel for schedule(static)
        for (u64 i = 0; i < len; i++) data[i] = item(i);
    }

    u64 digest() const {
        u64 sum = 0;
#pragma omp parallel for reduction(+ : sum)
        for (u64 i = 0; i < len; i++) sum += digest_term(i, data[i]);
        return sum;
    }
};
