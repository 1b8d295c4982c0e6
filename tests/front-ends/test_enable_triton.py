"""What `tercet.triton.enable` must keep of Triton's own behaviour, and that its caches keep the two compilers apart."""

from types import SimpleNamespace

import numpy as np
import pytest
import triton
import triton.language as tl
from gpu import Gpu
from triton.backends.compiler import GPUTarget
from triton.compiler.compiler import make_backend
from triton_launch import build

import tercet.triton

for_both_vendors = pytest.mark.parametrize("processor", ["sm_80", "gfx942"])


@triton.jit
def square_less_one(numbers):
    number = tl.load(numbers)
    tl.store(numbers + 1, number * number - 1)


@pytest.fixture(autouse=True)
def fresh_start(tmp_path, monkeypatch):
    monkeypatch.setenv("TRITON_CACHE_DIR", str(tmp_path))
    yield
    tercet.triton.disable()


def compile_for(processor, **options):
    return build(Gpu(processor, "", None), square_less_one, [np.zeros(2, np.float32)], {}, options=options)


def text(kernel):
    return kernel.asm.get("ptx") or kernel.asm["amdgcn"]


def result(kernel):
    """A fused operation gives 2^-11 + 2^-24, and two give 2^-11."""
    numbers, threads = np.float32([1 + 2**-12, 0]), kernel.metadata.num_warps * kernel.metadata.target.warp_size
    code = kernel.asm.get("ptx") or kernel.asm["hsaco"]
    tercet.simulate(code, kernel.name, [numbers, np.int64(0), np.int64(0)], block=threads)
    return float(numbers[1])


@pytest.mark.parametrize("processor", ["sm_80", "sm_90", "gfx942"])
def test_the_cache_on_disk_keeps_each_compilers_code(processor, monkeypatch):
    def three_ways():
        tercet.triton.disable()
        yield text(compile_for(processor))
        for level in [2, 0]:
            tercet.triton.enable(O=level)
            yield text(compile_for(processor))

    first = list(three_ways())
    assert len(set(first)) == 3
    monkeypatch.setattr(tercet, "compile", lambda *_, **__: pytest.fail("the cache was missed"))
    assert list(three_ways()) == first


def test_the_caches_of_a_launch_and_of_the_autotuner_do_too(monkeypatch):
    target = GPUTarget("hip", "gfx942", 64)
    driver = SimpleNamespace(
        get_current_device=lambda: 0, get_current_stream=lambda _: 0, get_current_target=lambda: target
    )
    monkeypatch.setattr(triton.runtime.driver, "_active", driver)

    def state():
        return text(square_less_one.warmup(triton.MockTensor(tl.float32), grid=(1,))), make_backend(target).hash()

    before = state()
    tercet.triton.enable()
    assert all(ours != theirs for ours, theirs in zip(state(), before))
    tercet.triton.disable()
    assert state() == before


@for_both_vendors
def test_fusion_goes_by_tritons_option(processor):
    tercet.triton.enable()
    assert result(compile_for(processor, enable_fp_fusion=True)) == 2**-11 + 2**-24
    assert result(compile_for(processor, enable_fp_fusion=False)) == 2**-11


def test_an_earlier_hook_still_runs_and_its_assembly_text_counts(monkeypatch):
    def hook(_backend=None, stages=None, *_):
        if stages:
            make = stages["amdgcn"]
            stages["amdgcn"] = lambda ir, metadata: make(ir, metadata).replace("-1.0", "1.0")
        return "plus", "one"

    monkeypatch.setattr(triton.knobs.runtime, "add_stages_inspection_hook", hook)
    tercet.triton.enable()
    assert result(compile_for("gfx942")) == 2 + 2**-11
    tercet.triton.disable()
    assert triton.knobs.runtime.add_stages_inspection_hook is hook


def test_what_tercet_refuses_is_an_error():
    tercet.triton.enable()
    with pytest.raises(tercet.Error, match="gfx1250"):
        compile_for("gfx1250")


@triton.jit
def narrowed(numbers):
    places = numbers + tl.arange(0, 256)
    tl.store(places, tl.load(places).to(tl.float8e4nv).to(tl.bfloat16))


@pytest.mark.parametrize("processor", ["sm_100", "sm_107", "sm_120"])
def test_ptxas_takes_the_newest_inline_assembly(processor):
    def header():
        kernel = build(Gpu(processor, "", None), narrowed, [np.zeros(256)], {}, types={"numbers": "bf16"})
        assert "e4m3x2.bf16x2" in text(kernel)
        return [line for line in text(kernel).splitlines() if line.startswith((".version", ".target"))]

    with_llvm = header()
    tercet.triton.enable()
    assert header() == with_llvm
