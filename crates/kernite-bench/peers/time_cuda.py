#!/usr/bin/env python3
"""Compiles workloads.cl as CUDA C and prints each kernel's median time, by device events.

The sizes and the ranges of the data are those of the benchmark's `gpu` section. Needs CuPy.
"""
import statistics
from pathlib import Path

import cupy as cp

RUNS = 11
PRELUDE = """
#define kernel extern "C" __global__
#define barrier(fence) __syncthreads()
#define get_local_id(dim) (dim ? threadIdx.y : threadIdx.x)
#define get_global_id(dim) (get_local_id(dim) + (dim ? blockIdx.y * blockDim.y : blockIdx.x * blockDim.x))
"""


def source():
    text = Path(__file__).with_name("workloads.cl").read_text()
    # CUDA has no arithmetic on float4.
    text = text[:text.index("kernel void triad4")]
    text = text.replace("global ", "").replace("local ", "__shared__ ")
    return PRELUDE + text.replace("\nfloat ", "\n__device__ float ")


def floats(count, low=0.0, high=1.0):
    return cp.random.uniform(low, high, count, dtype=cp.float32)


def workloads():
    """Yields each name, range, group and arguments."""
    n, side = 1 << 28, 8192
    yield "triad", (n,), (256,), (floats(n), floats(n), floats(n), cp.float32(1.5))
    yield "tree_sum", (n,), (256,), (floats(n // 256), floats(n))
    yield "mandelbrot", (side, side), (16, 16), (floats(side**2), cp.int32(side))
    yield "convolve", (side, side), (32, 8), (floats(side**2), floats(side**2), floats(25), cp.int32(side))
    n = 1 << 17
    yield "nbody", (n,), (256,), (floats(3 * n), floats(4 * n), cp.int32(n))
    n = 1 << 26
    yield "black_scholes", (n,), (256,), (floats(n), floats(n, 5, 30), floats(n, 1, 100), floats(n, 0.25, 10))
    n = 4096
    yield "matmul", (n, n), (16, 16), (floats(n * n), floats(n * n), floats(n * n), cp.int32(n))


def milliseconds(kernel, size, group, arguments):
    grid, start, end = tuple(s // g for s, g in zip(size, group)), cp.cuda.Event(), cp.cuda.Event()
    # The first launch keeps the GPU busy, so that the host's part of the second is not timed.
    kernel(grid, group, arguments)
    start.record()
    kernel(grid, group, arguments)
    end.record()
    end.synchronize()
    return cp.cuda.get_elapsed_time(start, end)


modules = [cp.RawModule(code=source(), options=(flag,)) for flag in ("--fmad=false", "--use_fast_math")]
print(f"{'kernel ms':16}{'strict':>11}{'fast':>11}")
for name, *launch in workloads():
    kernels = [module.get_function(name) for module in modules]
    times = [statistics.median(milliseconds(kernel, *launch) for _ in range(RUNS)) for kernel in kernels]
    print(f"{name:16}" + "".join(f"{time:11.3f}" for time in times))
