"""A fast code generator for LLVM IR, and a simulator for the GPU code that it makes.

The modules `tercet.triton` and `tercet.tinygrad` put it behind those front ends.
"""

from ._compiler import Output, compile
from ._error import Error
from ._native import VERSION as __version__
from ._simulator import Stats, simulate

__all__ = ["Error", "Output", "Stats", "__version__", "compile", "simulate"]
