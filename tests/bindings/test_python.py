"""The Python package, as its user sees it."""

import json
import os
import pickle
import subprocess
import threading
import time
from pathlib import Path

import numpy as np
import pytest

import tercet

EXAMPLES = Path(__file__).parents[2] / "examples"
COMMAND = Path(os.environ["TERCET_BUILD"]) / "tercet"
KERNELS = {
    "nvptx": {"mcpu": "sm_80"},
    "amdgpu": {"mcpu": "gfx942", "filetype": "hsaco"},
}


def saxpy(vendor="nvptx"):
    return tercet.compile((EXAMPLES / f"saxpy-{vendor}.ll").read_text(), **KERNELS[vendor]).code


def test_gives_what_the_command_gives(tmp_path):
    source, code = EXAMPLES / "saxpy-amdgpu.ll", tmp_path / "code"
    flags = ["-mcpu=gfx942", "-O0", "-filetype=obj", "-function-sections", "--resources=json"]
    bitcode = subprocess.check_output(["llvm-as-22", source, "-o", "-"])
    for module, same in [(source.read_text(), source.read_bytes()), (bitcode, bitcode)]:
        report = json.loads(subprocess.check_output([COMMAND, "-o", code, *flags], input=same))
        output = tercet.compile(module, mcpu="gfx942", O=0, filetype="obj", function_sections=True, mattr=None)
        assert (output.code, output.kernels, output.log) == (code.read_bytes(), report["kernels"], "")
    assert subprocess.check_output([COMMAND, "--version"], text=True).split()[1] == tercet.__version__


def test_a_library_gives_what_a_module_lacks():
    module = """declare i32 @seven()
        define ptx_kernel void @fill(ptr %out) { %word = call i32 @seven() store i32 %word, ptr %out ret void }"""
    code = tercet.compile(module, mtriple="nvptx64", link_bitcode=["define i32 @seven() { ret i32 7 }"]).code
    tercet.simulate(code, "fill", [out := np.zeros((), np.int32)])
    assert out == 7
    with pytest.raises(tercet.Error, match="^in library 2: "):
        tercet.compile(module, mtriple="nvptx64", link_bitcode=[b"", b"nonsense"])


def test_a_log_comes_back():
    output = tercet.compile((EXAMPLES / "collatz.ll").read_text(), time_passes=True)
    assert "regalloc" in output.log and output.kernels is None


def test_an_error_has_its_place_in_any_process():
    with pytest.raises(tercet.Error) as raised:
        tercet.compile("\ndefine i8 @f() { ret i8 %x }", mtriple="aarch64")
    error = pickle.loads(pickle.dumps(raised.value))
    assert (error.line, error.column, str(error)) == (2, 25, "2:25: in @f: %x is not defined")


def test_a_bad_option_is_an_error():
    with pytest.raises(tercet.Error, match='^unknown option "cpu"; did you mean mcpu'):
        tercet.compile("", cpu="sm_80")
    with pytest.raises(tercet.Error, match="^-O takes one of 0, 1, 2, 3"):
        tercet.compile("", O=4)


@pytest.mark.parametrize("vendor", KERNELS)
@pytest.mark.parametrize("order", "CF")
def test_a_kernel_changes_its_arrays(vendor, order):
    x, y = np.float32(np.arange(100).reshape(4, 25)).copy(order), np.ones((4, 25), np.float32, order)
    x.flags.writeable = False
    stats = tercet.simulate(saxpy(vendor), "saxpy", [x, y, np.float32(2), b"\x64\0\0\0"], grid=(2, 1), block=64)
    np.testing.assert_array_equal(y, 2 * x + 1)
    assert 0 < stats.instructions < stats.lane_instructions and (stats.cycles > 0) == (vendor == "amdgpu")


def test_a_failed_run_changes_nothing():
    x, y, frozen = np.ones(64, np.float32), np.ones(64, np.float32), np.frombuffer(bytes(256), np.float32)
    for arguments, kind, message in [
        ([x, y, np.float32(2), np.int32(65)], tercet.Error, r"^\d+: .*out of bounds"),
        ([x, y, 2.0, np.int32(64)], TypeError, "argument 2 has no size"),
        ([x[::2], y, np.float32(2), np.int32(32)], ValueError, "argument 0 must be a contiguous"),
        ([y[1:], y, np.float32(2), np.int32(32)], tercet.Error, "argument 1, which overlaps"),
        ([x, frozen, np.float32(2), np.int32(64)], tercet.Error, "argument 1, which is read-only"),
    ]:
        with pytest.raises(kind, match=message):
            tercet.simulate(saxpy(), "saxpy", arguments, grid=2, block=64)
        assert (y == 1).all()


def test_what_a_kernel_prints_goes_to_pythons_output(capsys):
    module = """@text = constant [4 x i8] c"hi\\0A\\00"
        declare i32 @vprintf(ptr, ptr)
        define ptx_kernel void @greet() { call i32 @vprintf(ptr @text, ptr null) ret void }"""
    tercet.simulate(tercet.compile(module, mtriple="nvptx64").code.decode(), "greet", [], block=2)
    assert capsys.readouterr().out == "hi\nhi\n"


def compile_for_long():
    functions = (f"define i64 @f{number}(i64 %x) {{ %y = udiv i64 7, %x ret i64 %y }}\n" for number in range(300))
    module = "".join(functions)
    return lambda: tercet.compile(module, mtriple="amdgcn-amd-amdhsa", mcpu="gfx942", j=1)


def simulate_for_long():
    code, arguments = saxpy(), [np.float32([0]), np.float32([0]), np.float32(0), np.int32(0)]
    return lambda: tercet.simulate(code, "saxpy", arguments, grid=20_000, block=64)


@pytest.mark.parametrize("prepare", [compile_for_long, simulate_for_long])
def test_other_threads_run_meanwhile(prepare):
    """This thread must see the worker's CPU clock in the middle half of the work."""
    work, ends, seen, leave = prepare(), [], [], threading.Event()

    def timed():
        try:
            work()
        finally:
            ends.append(time.thread_time())
            leave.wait()

    worker = threading.Thread(target=timed)
    worker.start()
    while not ends:
        seen.append(time.clock_gettime(time.pthread_getcpuclockid(worker.ident)))
        time.sleep(0.001)
    leave.set()
    worker.join()
    assert any(ends[0] / 4 < moment < ends[0] * 3 / 4 for moment in seen)
