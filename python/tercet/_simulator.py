"""Runs GPU code on NumPy arrays."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from . import _native
from ._compiler import as_bytes
from ._error import Error

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray


@dataclass(frozen=True, kw_only=True)
class Stats:
    """How much work a run did."""

    instructions: int
    """One for all the lanes of a warp or wave that are at an instruction together."""
    lane_instructions: int
    """The same, counted once for each lane."""
    cycles: int
    """For AMDGPU, an estimate of each wave's time with a SIMD to itself, summed over the waves."""
    stall_cycles: int
    """Those of the cycles in which the wave issued nothing."""


def simulate(
    code: str | bytes,
    kernel: str,
    arguments: Sequence[NDArray[Any] | np.generic | bytes],
    *,
    grid: int | Sequence[int] = 1,
    block: int | Sequence[int] = 1,
    shared: int = 0,
    max_steps: int = 1_000_000_000,
) -> Stats:
    """Runs a kernel of PTX or of an AMDGPU code object on the CPU. Other threads run meanwhile.

    An array is passed as a pointer, and holds the kernel's results afterwards. A NumPy scalar and `bytes` are passed
    by value. `shared` is the dynamic shared memory of a block, in bytes. A fault raises `tercet.Error`, and leaves the
    arrays as they were.
    """
    import numpy as np

    values, buffers = [], {}
    for index, argument in enumerate(arguments):
        if isinstance(argument, np.ndarray):
            if not argument.flags.forc or argument.dtype.hasobject:
                raise ValueError(f"argument {index} must be a contiguous array of plain values")
            buffers[index] = np.asarray(argument).ravel("K").view(np.uint8)
            values.append((buffers[index].tobytes(), True))
        elif isinstance(argument, np.generic | bytes):
            values.append((argument if isinstance(argument, bytes) else argument.tobytes(), False))
        else:
            raise TypeError(f"argument {index} has no size; give an array, bytes or a scalar such as numpy.int32(1)")

    launch = (kernel, extents(grid), extents(block), shared, max_steps)
    contents, counts = _native.simulate(as_bytes(code), launch, values, lambda text: print(text, end=""))

    changed = {index: after for index, after in zip(buffers, contents) if after != values[index][0]}
    for index in changed:
        if not buffers[index].flags.writeable:
            raise Error(f"the kernel wrote to argument {index}, which is read-only")
        # The kernel saw separate copies, so a write through one pointer was not visible through the other.
        if any(other != index and np.may_share_memory(buffers[index], buffers[other]) for other in buffers):
            raise Error(f"the kernel wrote to argument {index}, which overlaps another; that cannot be simulated")
    for index, after in changed.items():
        buffers[index][:] = np.frombuffer(after, np.uint8)
    return Stats(instructions=counts[0], lane_instructions=counts[1], cycles=counts[2], stall_cycles=counts[3])


def extents(size: int | Sequence[int]) -> list[int]:
    given = list(size) if isinstance(size, Sequence) else [size]
    if not 1 <= len(given) <= 3:
        raise ValueError(f"a grid and a block have one to three extents, not {len(given)}")
    return given + [1] * (3 - len(given))
