"""A tinygrad device whose kernels run on a simulated GPU."""

from itertools import count
from pathlib import Path
from unittest.mock import patch

import numpy as np
from gpu import run
from tinygrad import Device
from tinygrad.device import Compiler
from tinygrad.helpers import Target
from tinygrad.renderer.cstyle import CUDARenderer
from tinygrad.renderer.llvmir import AMDLLVMRenderer

NUMBERS = count(1)
HEADERS = Path(__file__).parent / "include"


def keep_source(*_, **__):
    return Compiler()


def renderer(gpu):
    if not gpu.is_amd:
        with patch("tinygrad.runtime.support.compiler_cuda.NVRTCCompiler", keep_source):
            return CUDARenderer(Target("CUDA", "CUDA", gpu.processor))
    # tinygrad does not know gfx90a, which has gfx942's product of halves.
    with patch("tinygrad.runtime.support.compiler_llvm.AMDLLVMCompiler", keep_source):
        return AMDLLVMRenderer(Target("AMD", "LLVM", gpu.processor.replace("gfx90a", "gfx942")))


def build(gpu, text):
    """Optimizes what tinygrad wrote, as its own compilers do, and compiles that."""
    source = gpu.new_file(".source", text)
    ir = source.with_suffix(".ll")
    if gpu.is_amd:
        target = [f"-mtriple={gpu.triple}", f"-mcpu={gpu.processor}", "-mattr=+cumode"]
        # tinygrad puts its allocas in the flat space, which the verifier refuses. None outlives the passes.
        run("opt-22", *target, "-disable-verify", "-passes=default<O2>", "-S", source, "-o", ir)
    else:
        target = ["-xcuda", f"--offload-arch={gpu.processor}", "--offload-device-only", "--cuda-feature=+ptx87"]
        no_toolkit = ["-nogpuinc", "-nogpulib", "-I", HEADERS, "-include", "cuda_runtime.h"]
        run("clang-22", *target, *no_toolkit, "-O2", "-w", "-S", "-emit-llvm", source, "-o", ir)
    return gpu.compile(ir)


def open_device(gpu):
    """The name of a new device, and a list that gathers its kernels' sources."""
    # The PYTHON device already keeps its buffers in this process.
    device, sources = Device[f"PYTHON:{next(NUMBERS)}"], []
    chosen = renderer(gpu)

    def load(_device, program):
        sources.append(program.lib.decode())
        code = build(gpu, program.lib)

        def call(*buffers, global_size, local_size, vals=(), **_):
            arguments = [np.frombuffer(buffer, np.uint8) for buffer in buffers] + [np.int32(value) for value in vals]
            gpu.launch(code, program.name, global_size, local_size, arguments)

        return call

    device._select_renderer, device.runtime_t = lambda: chosen, load
    return device.device, sources
