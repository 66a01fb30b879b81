// The matrices of the sparse products. ../compare/rows/spmv.rs has their twins.
#pragma once

#include "common.h"

enum Family { POISSON, RAGGED, SKEWED };

struct Csr {
    std::vector<u32> starts{0}, columns;
    std::vector<double> values;

    // The request's arguments are a size, a family and, for a ragged matrix, the mean row length.
    explicit Csr(u64 n) {
        u64 family = argument(), mean = argument();
        for (u64 row = 0; row < (family == POISSON ? n * n * n : n); row++) {
            if (family == POISSON) add_neighbours(row, n);
            else if (family == RAGGED) add_band(row, n, 1 + draw(3, row) % (2 * mean - 1));
            else add_band(row, n, 2 + 4 * n / (row + 1024));
            starts.push_back(columns.size());
        }
    }

    u64 rows() const { return starts.size() - 1; }

    void add_neighbours(u64 row, u64 n) {
        auto first = [](u64 i) { return i - (i > 0); };
        auto end = [n](u64 i) { return std::min(n, i + 2); };
        for (u64 i = first(row / n / n); i < end(row / n / n); i++)
            for (u64 j = first(row / n % n); j < end(row / n % n); j++)
                for (u64 k = first(row % n); k < end(row % n); k++) {
                    columns.push_back((i * n + j) * n + k);
                    values.push_back(columns.back() == row ? 26 : -1);
                }
    }

    void add_band(u64 row, u64 n, u64 len) {
        for (u64 k = 0; k < len; k++) {
            u64 word = draw(4, row << 16 | k);
            columns.push_back((row + 4 * k + word % 4) % n);
            values.push_back(double(word >> 61) - 3);
        }
    }
};
