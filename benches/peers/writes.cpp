// Peers of the rows that gather through lists or accumulate anywhere: OpenMP loops.

// Without this GCC cannot vectorise the rounding or the test of the cutoff.
#pragma GCC optimize("no-trapping-math")

#include "melt.h"
#include "openmp.h"

template <bool SIMD>
void forces(u64 atoms, u64 pitch, double side, const Vector *__restrict x,
                         const int *__restrict lengths, const int *__restrict lists,
                         Vector *__restrict f) {
    const double inverse_side = 1 / side, *numbers = &x->x;
#pragma omp parallel for schedule(static)
    for (u64 i = 0; i < atoms; i++) {
        double px = x[i].x, py = x[i].y, pz = x[i].z, fx = 0, fy = 0, fz = 0;
        const int *list = lists + i * pitch, length = lengths[i];
#pragma omp simd if (SIMD) reduction(+ : fx, fy, fz)
        for (int k = 0; k < length; k++) {
            int j = 4 * list[k];
            add_force(fx, fy, fz, px - numbers[j], py - numbers[j + 1], pz - numbers[j + 2], side,
                      inverse_side);
        }
        f[i] = {fx, fy, fz};
    }
}

// The better of a scalar loop over each list and a vector one.
Reply lj_force(u64 cubes) {
    Melt melt(cubes);
    u64 atoms = melt.atoms, pitch = melt.longest;
    Array<Vector> x(atoms, [&](u64 i) { return melt.x[i]; }), f(atoms);
    Array<int> lengths(atoms, [&](u64 i) { return melt.lists[i].size(); });
    Array<int> lists(atoms * pitch, [&](u64 at) {
        auto &list = melt.lists[at / pitch];
        return at % pitch < list.size() ? list[at % pitch] : 0;
    });
    double best = 1e18;
    for (auto loop : {forces<false>, forces<true>})
        best = std::min(best, host_time([&] {
            loop(atoms, pitch, melt.side, x.data, lengths.data, lists.data, f.data);
        }));
    return {best, force_digest(f.data, atoms)};
}

// The better of an array reduction and atomics. The reduction's copies are on the threads' stacks.
Reply scatter(u64 len) {
    constexpr u64 LARGEST_ON_STACK = 1 << 19;
    u64 bins = argument();
    Array<u32> places(len, [=](u64 i) { return key<u32>(UNIFORM, 1, i, len) % bins; });
    Array<double> x(len, [](u64 i) { return summand(0, i); }), sums(bins);
    auto clear = [&] { sums.fill([](u64) { return 0.0; }); };
    auto atomics = [&, places = places.data, x = x.data, sums = sums.data] {
        clear();
#pragma omp parallel for schedule(static)
        for (u64 i = 0; i < len; i++)
#pragma omp atomic
            sums[places[i]] += x[i];
    };
    auto reduction = [&, places = places.data, x = x.data] {
        clear();
        double *totals = sums.data;
#pragma omp parallel for schedule(static) reduction(+ : totals[:bins])
        for (u64 i = 0; i < len; i++) totals[places[i]] += x[i];
    };
    double best = bins <= LARGEST_ON_STACK ? host_time(reduction) : 1e18;
    if (wall_time(atomics) < 2 * best) best = std::min(best, host_time(atomics));
    return {best, sums.digest()};
}

int main() { return serve({{"lj_force", lj_force}, {"scatter", scatter}}); }
