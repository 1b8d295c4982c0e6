"""Launches a Triton kernel on a simulated GPU. Triton stops at LLVM IR."""

import numpy as np
import triton
from triton.backends.compiler import GPUTarget
from triton.compiler import ASTSource

TYPES = {"float16": "fp16", "float32": "fp32", "float64": "fp64", "int8": "i8", "int32": "i32"}


def leave_out_the_back_end(_backend=None, stages=None, *_):
    """Triton's hook for changing its stages. With no arguments it gives a part of the cache's key."""

    def no_assembly(_ir, metadata):
        metadata["name"] = "unused"
        return ""

    if stages is not None:
        assembly, binary = list(stages)[-2:]
        stages[assembly], stages[binary] = no_assembly, lambda *_: b""
    return "up to llir", "1"


triton.knobs.runtime.add_stages_inspection_hook = leave_out_the_back_end


def launch(gpu, kernel, grid, arguments, constants, types=None, options=None, uses=None):
    """`types` names the elements of arrays that NumPy has no type for. The IR must hold the text `uses`."""
    signature, attributes = dict.fromkeys(kernel.arg_names, "constexpr"), {}
    for index, (name, value) in enumerate(zip(kernel.arg_names, arguments)):
        is_buffer = isinstance(value, np.ndarray)
        signature[name] = "*" * is_buffer + ((types or {}).get(name) or TYPES[value.dtype.name])
        # What Triton's own launcher would find out about the arguments.
        if is_buffer or (value.dtype == np.int32 and value % 16 == 0):
            attributes[index,] = [["tt.divisibility", 16]] + [["tt.pointer_range", 32]] * (is_buffer and gpu.is_amd)
    backend, architecture = ("hip", gpu.processor) if gpu.is_amd else ("cuda", int(gpu.processor[3:]))
    source = ASTSource(kernel, signature, constants, attributes)
    compiled = triton.compile(source, GPUTarget(backend, architecture, gpu.lanes), options)
    ir = compiled.asm["llir"]
    assert uses is None or uses in ir, f"Triton's IR has no {uses}"
    code = gpu.compile(gpu.new_file(".ll", ir.encode()))
    block = [compiled.metadata.num_warps * gpu.lanes]
    no_scratch_buffers = [np.int64(0)] * 2
    gpu.launch(code, kernel.__name__, grid, block, [*arguments, *no_scratch_buffers], compiled.metadata.shared)
