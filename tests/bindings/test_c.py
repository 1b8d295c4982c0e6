"""The C interface, from C and from C++."""

import os
import re
from pathlib import Path
from subprocess import check_call, check_output

import pytest

import tercet

HERE = Path(__file__).parent
HEADER = HERE.parents[1] / "crates/c/include/tercet.h"
BUILD = Path(os.environ["TERCET_BUILD"])


@pytest.mark.parametrize("language", [["-std=c99"], ["-xc++", "-std=c++11"]], ids=["c", "c++"])
def test_every_function(language, tmp_path):
    strict = ["-Wall", "-Wextra", "-pedantic", "-Werror", "-I", HEADER.parent]
    library = ["-pthread", "-L", BUILD, "-ltercet", f"-Wl,-rpath,{BUILD}"]
    check_call(["clang-22", *language, *strict, HERE / "interface.c", *library, "-o", tmp_path / "test"])
    assert check_output([tmp_path / "test"], text=True) == f"{tercet.__version__}\n"


def test_the_library_exports_what_the_header_declares():
    exported = check_output(["llvm-nm-22", "--dynamic", "--defined-only", "-j", BUILD / "libtercet.so"], text=True)
    declared = set(re.findall(r"(tercet_\w+)\(", HEADER.read_text()))
    assert set(exported.split()) == declared
    assert declared <= set(re.findall(r"\w+", (HERE / "interface.c").read_text()))
