from collections.abc import Callable
from typing import Any

VERSION: str

def compile(
    source: bytes, libraries: list[bytes], flags: list[tuple[str, str]]
) -> tuple[bytes, str, list[dict[str, Any]] | None]: ...
def simulate(
    code: bytes,
    launch: tuple[str, list[int], list[int], int, int],
    arguments: list[tuple[bytes, bool]],
    print: Callable[[str], object],
) -> tuple[list[bytes], list[int]]: ...
