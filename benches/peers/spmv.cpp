// The sparse product that an OpenMP programmer would write.
#include "openmp.h"
#include "spmv.h"

template <class T> Array<T> spread(const std::vector<T> &items) {
    return {items.size(), [&](u64 i) { return items[i]; }};
}

template <bool SIMD>
void multiply(u64 rows, const u32 *starts, const u32 *columns, const double *values, const double *x,
              double *y) {
#pragma omp parallel for schedule(runtime)
    for (u64 row = 0; row < rows; row++) {
        double sum = 0;
        if constexpr (SIMD) {
#pragma omp simd reduction(+ : sum)
            for (u64 k = starts[row]; k < starts[row + 1]; k++) sum += values[k] * x[columns[k]];
        } else {
            for (u64 k = starts[row]; k < starts[row + 1]; k++) sum += values[k] * x[columns[k]];
        }
        y[row] = sum;
    }
}

// The best time of static and dynamic schedules, with and without vectors.
Reply spmv(u64 n) {
    Csr a(n);
    Array<u32> starts = spread(a.starts), columns = spread(a.columns);
    Array<double> values = spread(a.values), y(a.rows());
    Array<double> x(a.rows(), [](u64 i) { return summand(0, i); });
    double best = 1e18;
    for (auto loop : {multiply<false>, multiply<true>})
        for (int chunk : {0, 512}) {
            omp_set_schedule(chunk ? omp_sched_dynamic : omp_sched_static, chunk);
            best = std::min(best, host_time([&] {
                loop(y.len, starts.data, columns.data, values.data, x.data, y.data);
            }));
        }
    return {best, y.digest()};
}

int main() { return serve({{"spmv", spmv}}); }
