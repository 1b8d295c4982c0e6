"""tinygrad devices whose kernels run on a simulated GPU, or on an emulated AArch64 processor."""

from contextlib import contextmanager
from itertools import count
from pathlib import Path
from unittest.mock import patch

import numpy as np
from gpu import link, run
from tinygrad import Device
from tinygrad.codegen import to_program_cache
from tinygrad.device import Compiler
from tinygrad.renderer.cstyle import CUDARenderer
from tinygrad.renderer.llvmir import AMDLLVMRenderer, CPULLVMRenderer
from tinygrad.runtime.support.elf import elf_loader, jit_loader

import tercet.tinygrad

NUMBERS = count(1)
HERE = Path(__file__).parent
R_AMDGPU_REL64 = 5


@contextmanager
def open_device(renderer, architecture, load, **options):
    """The name of a new device, which has a real one's renderer. `load` makes a function of a program."""
    # The PYTHON device already keeps its buffers in this process.
    device = Device[f"PYTHON:{next(NUMBERS)}"]
    device.renderers, device.arch, device.runtime_t = [renderer], architecture, lambda _, program: load(program)
    # Each test compiles for itself.
    to_program_cache.clear()
    tercet.tinygrad.enable(**options)
    try:
        yield device.device
    finally:
        tercet.tinygrad.disable()


class ClangForCuda(Compiler):
    """tinygrad has no LLVM IR for NVIDIA, so clang makes some of its CUDA source."""

    def __init__(self, gpu):
        super().__init__()
        self.gpu = gpu

    def compile(self, src):
        target = ["-xcuda", f"--offload-arch={self.gpu.processor}", "--offload-device-only", "--cuda-feature=+ptx87"]
        no_toolkit = ["-nogpuinc", "-nogpulib", "-I", HERE / "include", "-include", "cuda_runtime.h"]
        ir = run("clang-22", *target, *no_toolkit, "-O2", "-w", "-S", "-emit-llvm", "-", "-o-", stdin=src.encode())
        return tercet.compile(ir, mcpu=self.gpu.processor, mattr="+ptx87", **self.gpu.options).code


@contextmanager
def on_simulator(gpu):
    """The GPU's folder gets each kernel's source and code."""

    def compile_and_keep(compiler, source):
        path = gpu.new_file(".source", source.encode())
        path.with_suffix(".code").write_bytes(code := compiler.compile(source))
        return code

    def load(program):
        code = program.lib
        if gpu.is_amd:
            # What the AMD device's own loader counts on.
            _, sections, relocations = elf_loader(code)
            assert [len(section.content) for section in sections if section.name == ".rodata"] == [64]
            assert [kind for _, _, kind, _ in relocations] == [R_AMDGPU_REL64]
            code = link(code)

        def call(*buffers, global_size, local_size, vals=(), **_):
            arguments = [np.frombuffer(buffer, np.uint8) for buffer in buffers] + [np.int32(value) for value in vals]
            gpu.launch(code, program.name, global_size, local_size, arguments)

        return call

    # tinygrad does not know gfx90a, which has gfx942's product of halves.
    renderer, known = AMDLLVMRenderer if gpu.is_amd else CUDARenderer, gpu.processor.replace("gfx90a", "gfx942")
    with (
        patch("tinygrad.runtime.support.compiler_cuda.NVRTCCompiler", lambda *_, **__: ClangForCuda(gpu)),
        patch.object(Compiler, "compile_cached", compile_and_keep),
        open_device(renderer, known, load, mcpu=gpu.processor, **gpu.options) as device,
    ):
        yield device


def on_aarch64(processor, folder):
    run("aarch64-linux-gnu-gcc", "-static", HERE / "call_image.c", "-o", folder / "call")

    def load(program):
        def call(*buffers, **_):
            files = [folder / "image", *(folder / f"{index}.buffer" for index in range(len(buffers)))]
            for file, contents in zip(files, [jit_loader(program.lib), *buffers]):
                file.write_bytes(contents)
            run("qemu-aarch64", "-cpu", "max", folder / "call", *files)
            for file, buffer in zip(files[1:], buffers):
                buffer[:] = file.read_bytes()

        return call

    return open_device(CPULLVMRenderer, f"arm64,{processor}", load, verify_machineinstrs=True)
