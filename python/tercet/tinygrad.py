"""Has tinygrad use tercet in place of LLVM's code generators, for AMD GPUs and for AArch64."""

import ctypes
from contextlib import ExitStack
from dataclasses import replace
from functools import cache
from typing import Any

from tinygrad.device import Compiled, CompileError, Compiler
from tinygrad.helpers import Target
from tinygrad.renderer import Renderer
from tinygrad.renderer.llvmir import AMDLLVMRenderer, CPULLVMRenderer
from tinygrad.runtime.autogen import llvm
from tinygrad.runtime.support.compiler_llvm import cerr, expect

import tercet

from ._compiler import Value, cache_key
from ._patch import patch

__all__ = ["disable", "enable"]

_Options = tuple[tuple[str, Value], ...]

_patches = ExitStack()


def enable(**options: Value) -> None:
    """From now on, tercet makes the code for tinygrad's AMD device, and for its CPU device on AArch64.

    Their LLVM renderers become the first choice. The options are those of `tercet.compile`.
    """
    disable()
    frozen = tuple(options.items())

    def renderers(device: Compiled) -> list[type[Renderer]]:
        own: list[Any] = vars(device)["renderers"]
        replaced = [base for base in own if base is AMDLLVMRenderer or base is CPULLVMRenderer]
        if not device.device.startswith(("AMD", "CPU")):
            return [_renderer_class(base, frozen) if base in replaced else base for base in own]
        if device.device.startswith("CPU") and not str(device.arch).startswith("arm64"):
            return own
        return [_renderer_class(base, frozen) for base in replaced] + [base for base in own if base not in replaced]

    def keep(device: Compiled, own: list[type[Renderer]]) -> None:
        vars(device)["renderers"] = own

    # A property reaches the devices that are open already.
    patch(_patches, Compiled, "renderers", property(renderers, keep))


def disable() -> None:
    """From now on, tinygrad chooses as it did before."""
    _patches.close()


@cache
def _renderer_class(base: Any, options: _Options) -> type[Renderer]:
    """tinygrad keeps programs in memory by their renderer's class, and chooses a renderer by its name."""

    def initialize(self: Renderer, target: Target) -> None:
        if base is CPULLVMRenderer and not target.arch.startswith("arm64,"):
            base.__init__(self, target)
            return
        base.__init__(self, _without_scalable_vectors(target) if base is CPULLVMRenderer else target)
        self.target = target
        self.compiler = _Compiler(self.compiler, dict(options))
        # The stored results of BEAM go by this.
        self.suffix += cache_key(dict(options))

    def reduce(self: Renderer) -> tuple[Any, ...]:
        """tinygrad's worker processes get their renderer by pickle, and have not called `enable`."""
        return _renderer, (base, options, self.target)

    return type(base.__name__, (base,), {"__init__": initialize, "__reduce__": reduce})


def _renderer(base: type, options: _Options, target: Target) -> Renderer:
    return _renderer_class(base, options)(target)


def _without_scalable_vectors(target: Target) -> Target:
    """LLVM's vectorizers must not use what tercet refuses. The last word on a feature counts."""
    architecture, processor, *features = target.arch.split(",")
    if processor == "native":
        processor = _take_text(llvm.LLVMGetHostCPUName())
        features += [name.removeprefix("+") for name in _take_text(llvm.LLVMGetHostCPUFeatures()).split(",") if name]
    return replace(target, arch=",".join([architecture, processor, *features, "-sve", "-sme"]))


def _take_text(message: Any) -> str:
    text = ctypes.string_at(message).decode()
    llvm.LLVMDisposeMessage(message)
    return text


class _Compiler(Compiler):
    """Optimizes IR with the passes and the target of tinygrad's own compiler, and hands the result to tercet."""

    def __init__(self, own: Any, options: dict[str, Value]) -> None:
        self.own = own
        self.flags: dict[str, Any] = {
            "mtriple": _take_text(llvm.LLVMGetTargetMachineTriple(own.target_machine)),
            "mcpu": _take_text(llvm.LLVMGetTargetMachineCPU(own.target_machine)),
            "mattr": _take_text(llvm.LLVMGetTargetMachineFeatureString(own.target_machine)),
            "relocation_model": "pic",
            "filetype": "obj",
            **options,
        }
        super().__init__(own.cachekey and f"{own.cachekey}_{cache_key(options)}")

    def compile(self, src: str) -> bytes:
        try:
            return tercet.compile(self.optimize(src.encode()), **self.flags).code
        except (tercet.Error, RuntimeError) as error:
            raise CompileError(str(error)) from error

    def disassemble(self, lib: bytes) -> None:
        self.own.disassemble(lib)

    def optimize(self, source: bytes) -> bytes:
        own = self.own
        text = llvm.LLVMCreateMemoryBufferWithMemoryRangeCopy(ctypes.create_string_buffer(source), len(source), b"src")
        module, message = llvm.LLVMModuleRef(), cerr()
        expect(llvm.LLVMParseIRInContext(own.context, text, ctypes.pointer(module), message), message)
        with ExitStack() as resources:
            resources.callback(llvm.LLVMDisposeModule, module)
            expect(llvm.LLVMVerifyModule(module, llvm.LLVMReturnStatusAction, message), message)
            expect(llvm.LLVMRunPasses(module, own.passes, own.target_machine, own.pbo), "LLVM's passes failed")
            bitcode = llvm.LLVMWriteBitcodeToMemoryBuffer(module)
            resources.callback(llvm.LLVMDisposeMemoryBuffer, bitcode)
            return ctypes.string_at(llvm.LLVMGetBufferStart(bitcode), llvm.LLVMGetBufferSize(bitcode))
