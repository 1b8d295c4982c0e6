"""Has Triton use tercet in place of LLVM's code generators, for NVIDIA and for AMD."""

import re
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any

from triton import knobs
from triton.backends import backends

import tercet

from ._compiler import Value, cache_key
from ._patch import patch

__all__ = ["disable", "enable"]

_Metadata = dict[str, Any]
_Stages = dict[str, Callable[[str, _Metadata], str | bytes]]

_ARITHMETIC = re.compile(r"^( +%[\w.]+ = f(?:add|sub|mul)) ", re.MULTILINE)
_patches = ExitStack()


def enable(**options: Value) -> None:
    """From now on, tercet makes the code of Triton's kernels. The options are those of `tercet.compile`."""
    disable()
    key, earlier_hook = cache_key(options), knobs.runtime.add_stages_inspection_hook

    def hook(*arguments: Any) -> tuple[str, str] | None:
        """With no arguments, Triton asks for additions to the keys of its caches on disk and in memory."""
        if not arguments:
            on_disk, in_memory = earlier_hook() if earlier_hook else ("", "")
            return f"{on_disk}{key}", f"{in_memory}{key}"
        backend, stages, settings, *_ = arguments
        if backend.target.backend == "cuda":
            stages.update(_nvidia_stages(backend.target.arch, settings, options))
        elif backend.target.backend == "hip":
            stages.update(_amd_stages(stages["hsaco"], settings, options))
        if earlier_hook:
            earlier_hook(*arguments)
        return None

    patch(_patches, knobs.runtime, "add_stages_inspection_hook", hook)
    # The autotuner's stored timings go by the back end's hash, and not by the hook.
    for backend in backends.values():
        patch(_patches, backend.compiler, "hash", lambda self, own=backend.compiler.hash: own(self) + key)


def disable() -> None:
    """From now on, Triton uses LLVM again."""
    _patches.close()


def _with_fusion(ir: str, settings: Any) -> str:
    """Triton allows fusion by an option to LLVM, and tercet goes by each instruction's flags."""
    return _ARITHMETIC.sub(r"\1 contract ", ir) if settings.enable_fp_fusion else ir


def _only_kernel(pattern: str, text: str) -> str:
    names: list[str] = re.findall(pattern, text, re.MULTILINE)
    if len(names) != 1:
        raise tercet.Error(f"a module of Triton's must have one kernel, not {len(names)}")
    return names[0]


def _nvidia_stages(capability: int, settings: Any, options: dict[str, Value]) -> _Stages:
    from triton.backends.nvidia.compiler import get_features, get_ptx_version_from_options, sm_arch_from_capability

    # As for LLVM, a processor that is too new gets the code of the first of its family.
    known = 100 if capability == 107 else capability

    def ptx(ir: str, metadata: _Metadata) -> str:
        target = {"mcpu": sm_arch_from_capability(known), "mattr": get_features(settings, known)}
        flags: dict[str, Any] = {"mtriple": "nvptx64-nvidia-cuda", **target, **options}
        text = tercet.compile(_with_fusion(ir, settings), **flags).code.decode()
        # Triton's inline assembly may need all that ptxas has, which can be more than the code generator is told of.
        major, minor = divmod(get_ptx_version_from_options(settings, capability), 10)
        text = re.sub(r"(?m)^\.version .*", f".version {major}.{minor}", text, count=1)
        text = text.replace(f"\n.target sm_{known}", f"\n.target sm_{capability}", 1)
        metadata["name"] = _only_kernel(r"^\.visible \.entry ([\w$]+)", text)
        if knobs.nvidia.dump_nvptx:
            print(text)
        return text

    return {"ptx": ptx}


def _amd_stages(assemble: Callable[[str, _Metadata], str | bytes], settings: Any, options: dict[str, Value]) -> _Stages:
    flags: dict[str, Any] = {"mcpu": settings.arch, **options}
    sources: dict[str, str] = {}

    def amdgcn(ir: str, metadata: _Metadata) -> str:
        metadata["name"] = _only_kernel(r"^define amdgpu_kernel void @(\w+)", ir)
        ir = _with_fusion(ir, settings)
        text = tercet.compile(ir, **flags).code.decode()
        sources[text] = ir
        if knobs.amd.dump_amdgcn:
            print(text)
        return text

    def hsaco(text: str, metadata: _Metadata) -> str | bytes:
        """Text that a user has put in the place of tercet's goes to Triton's assembler."""
        if text not in sources:
            return assemble(text, metadata)
        return tercet.compile(sources[text], **flags, filetype="hsaco").code

    return {"amdgcn": amdgcn, "hsaco": hsaco}
