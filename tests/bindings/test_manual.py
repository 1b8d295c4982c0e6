"""Runs the shell and Python blocks of the manual's pages on the libraries. A `text` block after one is its output."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
BUILD = Path(os.environ["TERCET_BUILD"])
BLOCK = re.compile(r"^```(sh|python)\n(.*?)^```\n(?:\n```text\n(.*?)^```\n)?", re.MULTILINE | re.DOTALL)
# These make release builds, and `cargo xtask dist` checks them.
INSTALLS = ("cargo xtask dist", "pip install")


def blocks():
    for page in ["library.md", "python.md"]:
        for number, (language, code, output) in enumerate(BLOCK.findall((ROOT / "docs" / page).read_text())):
            if not code.startswith(INSTALLS):
                yield pytest.param(language, code, output, id=f"{page}-{number}")


@pytest.mark.parametrize(("language", "code", "output"), list(blocks()))
def test_block(language, code, output, tmp_path):
    (tmp_path / "target/dist").mkdir(parents=True)
    stand_ins = {
        "examples": ROOT / "examples",
        "target/dist/include": ROOT / "crates/c/include",
        "target/dist/lib": BUILD,
    }
    for name, folder in stand_ins.items():
        (tmp_path / name).symlink_to(folder)
    (tmp_path / "block").write_text(code.replace("cargo run --example ", f"{BUILD}/examples/"))
    settings = {"TRITON_CACHE_DIR": str(tmp_path), "CACHELEVEL": "0", "PARALLEL": "0"}
    command = ["sh", "-e", "block"] if language == "sh" else [sys.executable, "block"]
    environment = {**os.environ, **settings}
    ran = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True, check=False)
    assert ran.returncode == 0, ran.stderr
    assert not output or ran.stdout == output
