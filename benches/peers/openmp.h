// Timing for the OpenMP peers.
#pragma once

#include <omp.h>
#include <sched.h>

#include "host.h"

// Pins each thread to a core of its own, or frees them all.
inline void pin_threads(bool pinned) {
    static const cpu_set_t allowed = [] {
        cpu_set_t cores;
        if (sched_getaffinity(0, sizeof cores, &cores)) fail("cannot list the cores");
        return cores;
    }();
#pragma omp parallel
    {
        cpu_set_t cores = allowed;
        int own = omp_get_thread_num() % CPU_COUNT(&allowed);
        for (int core = 0, rank = 0; pinned && core < CPU_SETSIZE; core++)
            if (CPU_ISSET(core, &allowed) && rank++ != own) CPU_CLR(core, &cores);
        sched_setaffinity(0, sizeof cores, &cores);
    }
}

// Threads that share a core spin through each other's time slices, for milliseconds a barrier.
inline bool threads_have_cores() {
    constexpr int TRIALS = 21, SLOW_MICROSECONDS = 500;
    int slow = 0;
    for (int trial = 0; trial < TRIALS; trial++)
        slow += SLOW_MICROSECONDS < wall_time([] {
#pragma omp parallel
            asm volatile("");
        });
    return 2 * slow < TRIALS;
}

// The better time of pinned threads and free ones.
template <class Work> double host_time(Work work) {
    std::vector<double> times;
    for (bool pinned : {true, false}) {
        pin_threads(pinned);
        if (threads_have_cores()) times.push_back(median([&] { return wall_time(work); }));
    }
    if (times.empty()) fail("the cores are busy, so OpenMP's time would mean nothing");
    return *std::min_element(times.begin(), times.end());
}
