"""Builds the wheel with maturin, and adds the commands as native programs, which start without Python."""

import json
import shutil
import subprocess
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import maturin

SCRIPTS = Path("target/wheel-data/scripts")


def build_wheel(
    wheel_directory: str, config_settings: Mapping[str, Any] | None = None, metadata_directory: str | None = None
) -> str:
    build = ["cargo", "build", "--release", "--locked", "--bins", "--message-format=json-render-diagnostics"]
    messages = subprocess.run(build, stdout=subprocess.PIPE, check=True).stdout.splitlines()
    shutil.rmtree(SCRIPTS, ignore_errors=True)
    SCRIPTS.mkdir(parents=True)
    for message in messages:
        if program := json.loads(message).get("executable"):
            shutil.copy(program, SCRIPTS)
    return str(maturin.build_wheel(wheel_directory, config_settings, metadata_directory))
