"""Prints the CPU time that Triton and tinygrad take for a kernel, with tercet and without. It is not a test."""

import os
import resource
import tempfile
from collections import Counter
from functools import partial
from unittest.mock import patch

import conftest  # noqa: F401 - sets the front ends' environment
import numpy as np
import test_tinygrad
import test_triton
import triton
from gpu import Gpu
from tinygrad import Context, Tensor
from tinygrad.codegen import to_program_cache
from tinygrad.engine.realize import lower_and_compile
from tinygrad.runtime.autogen import llvm
from triton_launch import build

import tercet.tinygrad
import tercet.triton

ROUNDS = 3
TIMES = Counter()

HALVES, FLOATS, SIZE = np.zeros(1, np.float16), np.zeros(1, np.float32), np.int32(1024)
KERNELS = {
    "softmax": (test_triton.row_softmax, [FLOATS, FLOATS, SIZE], {"WIDE": 1024}),
    "matmul": (test_triton.product, [HALVES, HALVES, FLOATS, *[SIZE] * 3], {"TALL": 128, "WIDE": 128, "DEEP": 32}),
    "attention": (
        test_triton.causal_attention,
        [*[HALVES] * 4, SIZE, np.float32(1)],
        {"TILE": 128, "STEP": 64, "HEAD": 64},
    ),
}


def cpu_time():
    """With that of child processes, such as ptxas."""
    return sum(sum(resource.getrusage(who)[:2]) for who in [resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN])


def timed(name, work):
    def call(*arguments, **named):
        start = cpu_time()
        result = work(*arguments, **named)
        TIMES[name] += 1000 * (cpu_time() - start)
        return result

    return call


def time_stages(_backend=None, stages=None, *_):
    for stage in {"ptx", "amdgcn", "hsaco"} & set(stages or []):
        stages[stage] = timed("code", stages[stage])
    return "", ""


def compile_classifier(device):
    with Context(DEV=device):
        inputs = {name: Tensor.empty(*shape) for name, shape in test_tinygrad.SHAPES.items()}
        to_program_cache.clear()
        lower_and_compile(test_tinygrad.classify(**inputs).schedule_linear())


def report(name, front_end, work):
    """The two take turns, and each one's quickest round counts."""
    rounds = {front_end.enable: [], front_end.disable: []}
    for _ in range(ROUNDS):
        for choose, times in rounds.items():
            choose()
            TIMES.clear()
            timed("whole", work)()
            times.append((TIMES["whole"], TIMES["code"]))
    (whole, code), (their_whole, their_code) = map(min, rounds.values())
    cells = [f"{whole:.0f} / {their_whole:.0f} ({whole / their_whole:.2f})", f"{code:.1f} / {their_code:.1f}"]
    print(f"| {name} | {' | '.join(cells)} | {1 - code / whole:.0%} |", flush=True)


def main():
    print("| kernel | whole, ms | code generation, ms | other stages, with tercet |\n| --- | ---: | ---: | ---: |")
    triton.knobs.runtime.add_stages_inspection_hook = time_stages
    for processor in ["sm_80", "gfx942"]:
        for name, kernel in KERNELS.items():
            report(f"Triton's {name}, {processor}", tercet.triton, partial(build, Gpu(processor, "", None), *kernel))
    emit = "LLVMTargetMachineEmitToMemoryBuffer"
    with (
        patch.object(llvm, emit, timed("code", getattr(llvm, emit))),
        patch.object(tercet, "compile", timed("code", tercet.compile)),
    ):
        for device in ["NULL:AMDLLVM:gfx1100", "NULL:CPULLVM:arm64,neoverse-n1"]:
            name = f"tinygrad's classifier, {device.split(':')[-1].split(',')[-1]}"
            report(name, tercet.tinygrad, partial(compile_classifier, device))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as cache:
        os.environ.update(TRITON_CACHE_DIR=cache, TRITON_ALWAYS_COMPILE="1")
        main()
