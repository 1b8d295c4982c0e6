"""From IR to code."""

import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from . import _native

Value = str | int | bool | None


@dataclass(frozen=True, kw_only=True)
class Output:
    """What comes of one module."""

    code: bytes
    """Assembly text, PTX, an object file or a code object."""
    log: str
    """What options such as `time_passes` have printed."""
    kernels: list[dict[str, Any]] | None
    """For AMDGPU code, what each kernel needs, under the keys of `--resources=json`."""


def compile(source: str | bytes, /, *, link_bitcode: Sequence[str | bytes] = (), **options: Value) -> Output:
    """Compiles LLVM IR, as text or bitcode, or machine IR. Other threads run meanwhile.

    The options are the command's flags, with `_` for `-`: `mcpu="gfx942", O=2, verify_machineinstrs=True`.
    One that is `None` is left out. `link_bitcode` holds the contents of libraries, and not their paths.
    Bad input and bad options raise `tercet.Error`.
    """
    if isinstance(link_bitcode, str | bytes):
        raise TypeError("link_bitcode takes a list of modules")
    code, log, kernels = _native.compile(as_bytes(source), [*map(as_bytes, link_bitcode)], flags(options))
    return Output(code=code, log=log, kernels=kernels)


def as_bytes(text: str | bytes) -> bytes:
    return text.encode() if isinstance(text, str) else text


def flags(options: Mapping[str, Value]) -> list[tuple[str, str]]:
    return [(name.replace("_", "-"), str(value)) for name, value in options.items() if value is not None]


def cache_key(options: Mapping[str, Value]) -> str:
    """A word that stands for this build of tercet with these options, in a front end's caches."""
    return f"tercet_{build_checksum():08x}_{zlib.crc32(repr(sorted(flags(options))).encode()):08x}"


@cache
def build_checksum() -> int:
    """Two builds from a checkout can have the same version, so the package's files count."""
    checksum = 0
    for path in [Path(_native.__file__), *sorted(Path(__file__).parent.glob("*.py"))]:
        checksum = zlib.crc32(path.read_bytes(), checksum)
    return checksum
