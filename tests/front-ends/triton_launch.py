"""Compiles a Triton kernel with tercet behind Triton, and launches it on a simulated GPU."""

import numpy as np
import triton
from triton.backends.compiler import GPUTarget
from triton.compiler import ASTSource

import tercet.triton

TYPES = {"float16": "fp16", "float32": "fp32", "float64": "fp64", "int8": "i8", "int32": "i32", "int64": "i64"}


def build(gpu, kernel, arguments, constants, types=None, options=None):
    """`types` names the elements of arrays that NumPy has no type for."""
    signature, attributes = dict.fromkeys(kernel.arg_names, "constexpr"), {}
    for index, (name, value) in enumerate(zip(kernel.arg_names, arguments)):
        is_buffer = isinstance(value, np.ndarray)
        signature[name] = "*" * is_buffer + ((types or {}).get(name) or TYPES[value.dtype.name])
        # What Triton's own launcher would find out about the arguments.
        if is_buffer or (value.dtype == np.int32 and value % 16 == 0):
            attributes[index,] = [["tt.divisibility", 16]] + [["tt.pointer_range", 32]] * (is_buffer and gpu.is_amd)
    backend, architecture = ("hip", gpu.processor) if gpu.is_amd else ("cuda", int(gpu.processor[3:]))
    source = ASTSource(kernel, signature, constants, attributes)
    return triton.compile(source, GPUTarget(backend, architecture, gpu.lanes), options)


def launch(gpu, kernel, grid, arguments, constants, types=None, options=None, uses=None):
    """The IR must hold the text `uses`."""
    tercet.triton.enable(**gpu.options)
    try:
        compiled = build(gpu, kernel, arguments, constants, types, options)
    finally:
        tercet.triton.disable()
    assert uses is None or uses in compiled.asm["llir"], f"Triton's IR has no {uses}"
    code, block = compiled.asm["hsaco" if gpu.is_amd else "ptx"], compiled.metadata.num_warps * gpu.lanes
    no_scratch_buffers = [np.int64(0)] * 2
    gpu.launch(code, compiled.name, grid, block, [*arguments, *no_scratch_buffers], compiled.metadata.shared)
