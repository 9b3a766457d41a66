#!/usr/bin/env python3
"""Prints the median times of PyTorch's and CuPy's primitives, on the data of `primitives-gpu`."""
import statistics
import time

import cupy
import torch


def milliseconds(work):
    times = []
    for _ in range(13):
        torch.cuda.synchronize()
        start = time.perf_counter()
        work()
        torch.cuda.synchronize()
        times.append(1e3 * (time.perf_counter() - start))
    return statistics.median(times[2:])


keys = torch.randint(-(2**31), 2**31 - 1, (1 << 28,), dtype=torch.int32, device="cuda")
floats, keep, few = torch.rand(1 << 28, device="cuda"), keys & 64 == 0, keys[: 1 << 26]
for name, work in {
    "sum": lambda: floats.sum().item(),
    "prefix_sum of u32": lambda: keys.cumsum(0, dtype=torch.int32),
    "prefix_sum of f32": lambda: floats.cumsum(0),
    "select": lambda: keys[keep],
    "sort": lambda: cupy.sort(cupy.asarray(few)),
    "sort_by_key": lambda: few.sort(stable=True),
}.items():
    print(f"{name:20}{milliseconds(work):8.2f}")
