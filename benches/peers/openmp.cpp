// The loops that an OpenMP programmer would write.
#include "openmp.h"

Array<double> summands(u64 stream, u64 len) {
    return {len, [=](u64 i) { return summand(stream, i); }};
}

Reply triad(u64 len) {
    Array<double> a(len), b = summands(0, len), c = summands(1, len);
    double time = host_time([len, a = a.data, b = b.data, c = c.data] {
#pragma omp parallel for simd schedule(static)
        for (u64 i = 0; i < len; i++) a[i] = b[i] + 3 * c[i];
    });
    return {time, a.digest()};
}

Reply sum(u64 len) {
    Array<double> x = summands(0, len);
    double result;
    double time = host_time([&result, len, x = x.data] {
        double total = 0;
#pragma omp parallel for simd schedule(static) reduction(+ : total)
        for (u64 i = 0; i < len; i++) total += x[i];
        result = total;
    });
    return {time, digest_term(0, result)};
}

Reply scan(u64 len) {
    Array<double> x = summands(0, len), y(len);
    std::vector<double> totals(omp_get_max_threads());
    double time = host_time([&totals, len, x = x.data, y = y.data] {
#pragma omp parallel
        {
            u64 thread = omp_get_thread_num(), threads = omp_get_num_threads();
            u64 begin = len * thread / threads, end = len * (thread + 1) / threads;
            double total = 0, prefix = 0;
#pragma omp simd reduction(+ : total)
            for (u64 i = begin; i < end; i++) total += x[i];
            totals[thread] = total;
#pragma omp barrier
            for (u64 before = 0; before < thread; before++) prefix += totals[before];
            for (u64 i = begin; i < end; i++) y[i] = prefix += x[i];
        }
    });
    return {time, y.digest()};
}

// Sets each inner cell of a cube to `cell` of its own value and the sum of its six neighbours.
template <class Cell> Reply stencil(u64 n, Cell cell) {
    Array<double> x = summands(0, n * n * n), y(x.len);
    double time = host_time([n, cell, x = x.data, y = y.data] {
#pragma omp parallel for collapse(2) schedule(static)
        for (u64 i = 1; i < n - 1; i++)
            for (u64 j = 1; j < n - 1; j++) {
                u64 row = (i * n + j) * n;
#pragma omp simd
                for (u64 at = row + 1; at < row + n - 1; at++)
                    y[at] = cell(x[at], x[at - n * n] + x[at + n * n] + x[at - n] + x[at + n] +
                                            x[at - 1] + x[at + 1]);
            }
    });
    return {time, y.digest()};
}

Reply stencil7(u64 n) {
    return stencil(n, [](double own, double around) { return around - 6 * own; });
}

Reply heat3d(u64 n) {
    return stencil(n + 2, [](double own, double around) { return 0.25 * own + 0.125 * around; });
}

int main() {
    return serve({
        {"triad", triad},
        {"sum", sum},
        {"scan_f64", scan},
        {"stencil7", stencil7},
        {"heat3d", heat3d},
    });
}
