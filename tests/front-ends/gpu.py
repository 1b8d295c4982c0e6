"""A simulated GPU, and the options with which tercet compiles for it."""

import subprocess
from collections import Counter
from dataclasses import asdict, dataclass, field
from itertools import count
from pathlib import Path

import tercet

NVIDIA = ["sm_80"]
CDNA = ["gfx90a", "gfx942", "gfx950"]
RDNA = ["gfx1100", "gfx1201"]
PROCESSORS = NVIDIA + CDNA + RDNA


def run(*command, stdin=b""):
    words = [str(word) for word in command]
    ran = subprocess.run(words, input=stdin, capture_output=True, check=False)
    assert ran.returncode == 0, f"{' '.join(words)}\n{ran.stderr.decode()}"
    return ran.stdout


def link(object_file):
    """The code object that the simulator loads."""
    return run("ld.lld-22", "-shared", "/dev/stdin", "-o", "-", stdin=object_file)


def compile_with(command, source, filetype="asm", **options):
    """Stands in for `tercet.compile`, with a program that takes llc's flags."""
    del options["verify_machineinstrs"]
    flags = [f"-{name.replace('_', '-')}={value}" for name, value in options.items()]
    source = source.encode() if isinstance(source, str) else source
    code = run(command, *flags, f"-filetype={filetype.replace('hsaco', 'obj')}", stdin=source)
    return tercet.Output(code=link(code) if filetype == "hsaco" else code, log="", kernels=None)


@dataclass
class Gpu:
    processor: str
    level: str
    folder: Path
    stats: Counter = field(default_factory=Counter)
    numbers: count = field(default_factory=count)

    @property
    def is_amd(self):
        return self.processor.startswith("gfx")

    @property
    def lanes(self):
        return 64 if self.processor in CDNA else 32

    @property
    def options(self):
        return {"O": self.level.removeprefix("-O"), "verify_machineinstrs": True}

    def new_file(self, suffix, contents):
        path = self.folder / f"{next(self.numbers)}{suffix}"
        path.write_bytes(contents)
        return path

    def launch(self, code, kernel, grid, block, arguments, shared=0):
        stats = tercet.simulate(code, kernel, arguments, grid=grid, block=block, shared=shared, max_steps=20_000_000)
        self.stats.update(asdict(stats))
