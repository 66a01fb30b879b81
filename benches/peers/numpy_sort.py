"""NumPy's sort. Answers each line "dtype cutoff path" with a line "microseconds -"."""

import statistics
import sys
import time

import numpy as np


def sample(keys, items):
    np.copyto(items, keys)
    start = time.perf_counter()
    items.sort()
    return (time.perf_counter() - start) * 1e6


for request in sys.stdin:
    dtype, cutoff, path = request.rstrip("\n").split(" ", 2)
    keys = np.memmap(path, dtype, "r")
    items = np.empty(keys.shape, dtype)
    times = [sample(keys, items)]
    if times[0] <= float(cutoff):
        times, end = [], time.perf_counter() + 0.1
        while len(times) < 3 or time.perf_counter() < end:
            times.append(sample(keys, items))
    assert (items[:-1] <= items[1:]).all()
    print(statistics.median(times), "-", flush=True)
