"""Eight floats in one vector register, for Numba kernels.

Numba does not vectorise a running minimum of floats, which is all that min-sum consists of.
LLVM lowers these portable operations to whatever vectors the processor has. Nothing is
bounds-checked, and an index counts from the start of a contiguous array, whatever its shape.
"""

from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.extending import models, register_model

WIDTH = 8
_INT = ir.IntType(32)
intrinsic: Any = extending.intrinsic  # its stubs do not know that callers omit the first argument


class Lanes(types.Type):
    """The Numba type of a vector of ``dtype``."""

    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(f"Lanes({dtype})")


@register_model(Lanes)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        element = manager.lookup(lanes.dtype).get_value_type()
        super().__init__(manager, lanes, ir.VectorType(element, WIDTH))


def _address(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    array = signature.args[0]
    start = builder.gep(context.make_array(array)(context, builder, values[0]).data, [values[1]])
    return builder.bitcast(start, context.get_value_type(Lanes(array.dtype)).as_pointer())


def _smaller(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered("<", a, b), a, b)


def _shuffle(builder: Any, lanes: Any, order: list[int]) -> Any:
    return builder.shuffle_vector(lanes, lanes, ir.Constant(ir.VectorType(_INT, WIDTH), order))


@intrinsic
def load(_: Any, array: Any, index: Any) -> Any:
    """The lanes of ``array`` from ``index`` on."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, signature, values), align=1)

    return Lanes(array.dtype)(array, types.intp), build


@intrinsic
def store(_: Any, array: Any, index: Any, lanes: Any) -> Any:
    """Write the lanes into ``array`` from ``index`` on."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[2], _address(context, builder, signature, values), align=1)

    return types.void(array, types.intp, Lanes(array.dtype)), build


@intrinsic
def prefetch(_: Any, array: Any, index: Any) -> Any:
    """Start bringing an element into the cache. An index past the end is harmless."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> None:
        address = builder.bitcast(_address(context, builder, signature, values), cgutils.voidptr_t)
        kind = ir.FunctionType(ir.VoidType(), [address.type, _INT, _INT, _INT])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [address, _INT(0), _INT(3), _INT(1)])

    return types.void(array, types.intp), build


@intrinsic
def spread(_: Any, value: Any) -> Any:
    """The value in every lane."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        empty = ir.Constant(context.get_value_type(signature.return_type), None)
        return _shuffle(builder, builder.insert_element(empty, values[0], _INT(0)), [0] * WIDTH)

    return Lanes(value)(value), build


@intrinsic
def min_plus(_: Any, best: Any, a: Any, b: Any) -> Any:
    """``min(best, a + b)``, lane by lane."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _smaller(builder, builder.fadd(values[1], values[2]), values[0])

    return best(best, best, best), build


@intrinsic
def least(_: Any, lanes: Any) -> Any:
    """The smallest lane."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        (result,) = values
        for step in 4, 2, 1:
            swapped = _shuffle(builder, result, [lane ^ step for lane in range(WIDTH)])
            result = _smaller(builder, result, swapped)
        return builder.extract_element(result, _INT(0))

    return lanes.dtype(lanes), build
