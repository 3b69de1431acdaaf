"""Use long-lived arrays without counting references to them.

Passing a tuple of arrays to a kernel that allocates costs two atomic operations for each array,
a sixth of the time of a small solve.
"""

from typing import Any, TypeVar

from numba import types
from numba.extending import lower_builtin, register_jitable, type_callable

from fastsrc._jit.gate import USES_INTERNALS

Arrays = TypeVar("Arrays", bound=tuple[Any, ...])


def borrowed(arrays: Arrays) -> Arrays:
    """The same nested tuple of arrays, valid only while the original is alive."""
    return arrays


def _lower_borrowed(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    def without_owner(numba_type: Any, value: Any) -> Any:
        if isinstance(numba_type, types.Array):
            array = context.make_array(numba_type)(context, builder, value)
            array.meminfo = array.meminfo.type(None)
            return array._getvalue()
        for i, item_type in enumerate(
            numba_type if isinstance(numba_type, types.BaseTuple) else ()
        ):
            item = without_owner(item_type, builder.extract_value(value, i))
            value = builder.insert_value(value, item, i)
        return value

    return without_owner(signature.args[0], args[0])


if USES_INTERNALS:
    type_callable(borrowed)(lambda context: lambda arrays: arrays)
    lower_builtin(borrowed, types.BaseTuple)(_lower_borrowed)
else:
    register_jitable(borrowed)
