"""Index arrays without first testing whether the index counts from the end.

Numba makes that test on every signed index, which in a short loop costs as much as the arithmetic.
So in a kernel only a constant index, as in ``levels[-1]``, may be negative. The tests' pass with
bounds checks fails on any other.
"""

from typing import Any

from numba import types
from numba.core import ir
from numba.core.compiler_machinery import FunctionPass, register_pass


def _unsigned(index: Any) -> Any:
    if isinstance(index, types.BaseTuple):
        return types.Tuple([_unsigned(item) for item in index])
    return types.uintp if isinstance(index, types.Integer) else index


@register_pass(mutates_CFG=False, analysis_only=False)
class UnsignedIndexing(FunctionPass):
    """Retypes the subscripts of arrays; lowering then casts each index to match."""

    _name = "fastsrc_unsigned_indexing"

    def __init__(self) -> None:
        super().__init__()

    def run_pass(self, state: Any) -> bool:
        for node, signature in list(state.calltypes.items()):
            is_subscript = isinstance(node, ir.SetItem) or getattr(node, "op", "") == "getitem"
            if is_subscript and isinstance(signature.args[0], types.Array):
                array, index, *value = signature.args
                del state.calltypes[node]  # it refuses to overwrite
                state.calltypes[node] = signature.replace(args=(array, _unsigned(index), *value))
        return True
