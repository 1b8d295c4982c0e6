"""A simulated GPU: the compiler under test makes its code, and tercet-sim runs it."""

import json
import subprocess
from collections import Counter
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path

import numpy as np

NVIDIA = ["sm_80"]
CDNA = ["gfx90a", "gfx942", "gfx950"]
RDNA = ["gfx1100", "gfx1201"]
PROCESSORS = NVIDIA + CDNA + RDNA


def run(*command):
    words = [str(word) for word in command]
    ran = subprocess.run(words, capture_output=True, text=True, check=False)
    assert ran.returncode == 0, f"{' '.join(words)}\n{ran.stderr}"


@dataclass
class Gpu:
    processor: str
    level: str
    compiler: str
    simulator: str
    folder: Path
    stats: Counter = field(default_factory=Counter)
    numbers: count = field(default_factory=count)

    @property
    def is_amd(self):
        return self.processor.startswith("gfx")

    @property
    def triple(self):
        return "amdgcn-amd-amdhsa" if self.is_amd else "nvptx64-nvidia-cuda"

    @property
    def lanes(self):
        return 64 if self.processor in CDNA else 32

    def new_file(self, suffix, contents):
        path = self.folder / f"{next(self.numbers)}{suffix}"
        path.write_bytes(contents)
        return path

    def compile(self, source):
        """The file of code that the simulator loads."""
        command = [self.compiler, self.level, source]
        # Triton's newer triples name the processor, and its modules for NVIDIA have none.
        if 'target triple = "amdgpu' not in source.read_text():
            command += [f"-mtriple={self.triple}", f"-mcpu={self.processor}"]
        if not self.is_amd:
            code = source.with_suffix(".ptx")
            run(*command, "-mattr=+ptx87", "-o", code)
            return code
        code = source.with_suffix(".hsaco")
        if Path(self.compiler).name.startswith("llc"):
            run(*command, "-filetype=obj", "-o", source.with_suffix(".o"))
            run("ld.lld-22", "-shared", source.with_suffix(".o"), "-o", code)
        else:
            run(*command, "-verify-machineinstrs", "-filetype=hsaco", "-o", code)
        return code

    def launch(self, code, kernel, grid, block, arguments, shared=0):
        """An array is a buffer, and holds the kernel's results afterwards; a NumPy scalar is passed by value."""
        stats = self.folder / "stats.json"
        command = [self.simulator, code, "--kernel", kernel, "--shared", shared, "--stats", stats]
        command += ["--grid", ",".join(map(str, grid)), "--block", ",".join(map(str, block)), "--max-steps=20000000"]
        buffers = []
        for argument in arguments:
            if isinstance(argument, np.ndarray):
                before = self.new_file(".in", argument.tobytes())
                buffers.append((argument, before.with_suffix(".out")))
                command += ["--arg", f"buf:{before}:{before.with_suffix('.out')}"]
            else:
                command += ["--arg", f"bytes:{argument.tobytes().hex()}"]
        run(*command)
        for array, after in buffers:
            result = np.fromfile(after, array.dtype).reshape(array.shape)
            if result.tobytes() != array.tobytes():
                array[...] = result
        self.stats.update(json.loads(stats.read_text()))
