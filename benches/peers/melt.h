// The atoms and neighbour lists of the rows `lj_force`, in the order that examples/lj_md has them.
#pragma once

#include <cmath>
#include <numeric>

#include "common.h"

constexpr double CUTOFF = 2.5, REACH = CUTOFF + 0.3;

struct alignas(32) Vector {
    double x, y, z;
};

// Adds the force across the distance (dx, dy, dz), in a periodic box.
ANYWHERE void add_force(double &fx, double &fy, double &fz, double dx, double dy, double dz,
                        double side, double inverse_side) {
    dx -= side * rint(dx * inverse_side);
    dy -= side * rint(dy * inverse_side);
    dz -= side * rint(dz * inverse_side);
    double r2 = dx * dx + dy * dy + dz * dz;
    if (r2 < CUTOFF * CUTOFF) {
        double s2 = 1 / r2, s6 = s2 * s2 * s2, strength = (48 * s6 - 24) * s6 * s2;
        fx += dx * strength, fy += dy * strength, fz += dz * strength;
    }
}

// Sums differ in their last bits with the order of their terms, so forces are compared rounded.
inline u64 force_digest(const Vector *f, u64 atoms) {
    u64 sum = 0;
    for (u64 i = 0; i < atoms; i++) {
        double axes[] = {f[i].x, f[i].y, f[i].z};
        for (u64 axis = 0; axis < 3; axis++)
            sum += digest_term(3 * i + axis, int32_t(floor(axes[axis] * 256)));
    }
    return sum;
}

struct Melt {
    double side;
    u64 atoms, longest = 0;
    std::vector<Vector> x;
    std::vector<std::vector<u32>> lists;

    // A shaken lattice of cubes^3 cubes, sorted by cell.
    explicit Melt(u64 cubes) : side(cubes * cbrt(4 / 0.8442)), atoms(4 * cubes * cubes * cubes) {
        const double basis[4][3] = {{0, 0, 0}, {.5, .5, 0}, {.5, 0, .5}, {0, .5, .5}};
        for (u64 i = 0; i < atoms; i++) {
            u64 corner[] = {i / 4 % cubes, i / 4 / cubes % cubes, i / 4 / cubes / cubes};
            auto at = [&](u64 axis) {
                double shaken = (corner[axis] + basis[i % 4][axis]) * (side / cubes) +
                                (summand(axis, i) + 0x1p-11) * 1.5e-4;
                return shaken - side * floor(shaken / side);
            };
            x.push_back({at(0), at(1), at(2)});
        }
        u64 cells = side / REACH;
        auto near = [&](double at, u64 step) {
            return (std::min<u64>(at / side * cells, cells - 1) + cells - 1 + step % 3) % cells;
        };
        auto cell = [&](Vector p, u64 step) {
            return (near(p.z, step / 9) * cells + near(p.y, step / 3)) * cells + near(p.x, step);
        };
        constexpr u64 OWN = 13;
        std::vector<u32> starts(cells * cells * cells + 1);
        for (Vector p : x) starts[cell(p, OWN) + 1]++;
        std::partial_sum(starts.begin(), starts.end(), starts.begin());
        std::vector<u32> next = starts;
        for (Vector p : std::vector(x)) x[next[cell(p, OWN)]++] = p;

        auto square = [&](double d) { return d -= side * rint(d * (1 / side)), d * d; };
        lists.resize(atoms);
        for (u64 i = 0; i < atoms; i++) {
            for (u64 step = 0; step < 27; step++)
                for (u64 c = cell(x[i], step), j = starts[c]; j < starts[c + 1]; j++) {
                    double r2 = square(x[i].x - x[j].x) + square(x[i].y - x[j].y) + square(x[i].z - x[j].z);
                    if (r2 < REACH * REACH && j != i) lists[i].push_back(j);
                }
            longest = std::max<u64>(longest, lists[i].size());
        }
    }
};
