"""Where `tercet.tinygrad.enable` applies, and that tinygrad's caches keep the two compilers apart."""

import ctypes
import os
import subprocess
import sys

import pytest
from tinygrad.device import Compiled, CompileError
from tinygrad.renderer import Renderer
from tinygrad.renderer.llvmir import AMDLLVMRenderer, CPULLVMRenderer
from tinygrad.runtime.autogen import llvm

import tercet.tinygrad


@pytest.fixture(autouse=True)
def fresh_start():
    yield
    tercet.tinygrad.disable()


@pytest.mark.parametrize(
    ("name", "renderer", "architecture", "is_ours"),
    [
        ("AMD", AMDLLVMRenderer, "gfx1100", True),
        ("CPU", CPULLVMRenderer, "arm64,cortex-a72", True),
        ("CPU", CPULLVMRenderer, "x86_64,znver2", False),
    ],
)
def test_an_open_device_prefers_tercet_where_it_can(name, renderer, architecture, is_ours):
    device = Compiled(name, None, [Renderer, renderer], None, arch=architecture)
    before = device.renderer
    tercet.tinygrad.enable()
    assert (type(device.compiler).__module__ == "tercet.tinygrad") == is_ours
    tercet.tinygrad.disable()
    assert device.renderer is before


def test_the_hosts_own_features_count_but_for_sve(monkeypatch):
    def answer(text):
        return lambda: llvm.LLVMCreateMessage(ctypes.create_string_buffer(text))

    monkeypatch.setattr(llvm, "LLVMGetHostCPUName", answer(b"neoverse-v2"))
    monkeypatch.setattr(llvm, "LLVMGetHostCPUFeatures", answer(b"+fp-armv8,+lse,+neon,+crc,+sha2,-aes,+sve,+sve2"))
    tercet.tinygrad.enable(filetype="asm")
    compiler = Compiled("CPU", None, [CPULLVMRenderer], None, arch="arm64,native").compiler
    loop = """define void @clear(ptr %bytes, i64 %count) { entry: br label %loop
        loop: %index = phi i64 [0, %entry], [%next, %loop]
        %at = getelementptr i8, ptr %bytes, i64 %index  %old = load i8, ptr %at  %new = xor i8 %old, 3
        store i8 %new, ptr %at  %next = add i64 %index, 1  %more = icmp ult i64 %next, %count
        br i1 %more, label %loop, label %done
        done: atomicrmw add ptr %bytes, i8 1 seq_cst  ret void }"""
    text = compiler.compile(loop)
    assert b".16b" in text and b"ldaddalb" in text
    with pytest.raises(CompileError, match="va_arg"):
        compiler.compile("define i32 @next(ptr %list) { %next = va_arg ptr %list, i32  ret i32 %next }")


PROGRAM = """
import tercet.tinygrad
from tinygrad import Tensor
from tinygrad.engine.realize import lower_and_compile
from tinygrad.uop.ops import Ops

def binaries():
    two_kernels = (Tensor.empty(256) * 3).contiguous().sum().schedule_linear()
    return {node.arg for node in lower_and_compile(two_kernels).toposort() if node.op is Ops.BINARY}

theirs = binaries()
tercet.tinygrad.enable()
ours = binaries()
tercet.tinygrad.disable()
assert len(ours) == len(theirs) == 2 and not ours & theirs and binaries() == theirs
print(sorted(ours), sorted(theirs))
"""


def test_caches_and_worker_processes_keep_each_compilers_code(tmp_path):
    def run(**settings):
        cache = {"CACHEDB": str(tmp_path / "cache.db"), "CACHELEVEL": "2", "CCACHE": "1"}
        environment = {**os.environ, "DEV": "NULL:AMDLLVM:gfx1100", **cache, **settings}
        return subprocess.run([sys.executable, "-c", PROGRAM], env=environment, stdout=subprocess.PIPE, check=True)

    assert run(PARALLEL="1").stdout == run(ASSERT_COMPILE="1").stdout
