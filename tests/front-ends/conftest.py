"""Gives each test its GPU, and with --beside prints the estimated cycles beside another compiler's."""

import os
import sys
from functools import partial
from statistics import geometric_mean

import pytest
from gpu import Gpu, compile_with

import tercet

if "TERCET_TRITON" in os.environ:
    sys.path.insert(0, os.environ["TERCET_TRITON"])
os.environ.setdefault("TRITON_DEFAULT_FP_FUSION", "1")
# tinygrad reads these on import: no cache in the home folder, no worker processes, and kernels for one thread.
os.environ.update(DEV="PYTHON", CACHELEVEL="0", CCACHE="0", PARALLEL="0", THREADS="0")


def pytest_addoption(parser):
    parser.addoption("--beside", metavar="COMPILER", help="compare the estimated cycles on AMDGPU with this one's")


@pytest.fixture
def on_gpu(request, tmp_path, record_property, monkeypatch):
    """Calls a function with a GPU for the test's `processor` and `level`."""
    parameters = request.node.callspec.params

    def with_compiler(check, compiler, name):
        (tmp_path / name).mkdir()
        monkeypatch.setenv("TRITON_CACHE_DIR", str(tmp_path / name))
        if compiler:
            monkeypatch.setattr(tercet, "compile", partial(compile_with, compiler))
        gpu = Gpu(parameters["processor"], parameters.get("level", "-O2"), tmp_path / name)
        check(gpu)
        assert gpu.stats["instructions"] > 0, "no kernel ran in the simulator"
        if gpu.is_amd:
            record_property(name, dict(gpu.stats))

    def call(check):
        with_compiler(check, os.environ.get("TERCET_UNDER_TEST"), "ours")
        if other := request.config.getoption("--beside"):
            with_compiler(check, other, "theirs")

    return call


def pytest_terminal_summary(terminalreporter, config):
    reports = terminalreporter.stats.get("passed", [])
    rows = sorted((report.head_line, dict(report.user_properties)) for report in reports)
    rows = [(name, both["ours"], both["theirs"]) for name, both in rows if "theirs" in both]
    if not rows:
        return
    keys = ["instructions", "stall_cycles", "cycles"]
    terminalreporter.section(f"under test, beside {config.getoption('--beside')}")
    terminalreporter.line(f"{'':44}" + "".join(f"{key:>20}" for key in keys) + "  ratio")
    for name, ours, theirs in rows:
        counts = "".join(f"{ours[key]:11}{theirs[key]:9}" for key in keys)
        terminalreporter.line(f"{name:44}{counts}{ours['cycles'] / theirs['cycles']:7.2f}")
    mean = geometric_mean(ours["cycles"] / theirs["cycles"] for _, ours, theirs in rows)
    terminalreporter.line(f"geometric mean of the ratios of cycles: {mean:.3f}")
