"""The one JIT wrapper. Kernels are cached, serial and free of the GIL; threads come from `tasks`."""

from collections.abc import Callable
from typing import Any

import numba
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic

from plaindx.counting.compiled import KernelCache

_OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
_INTERNAL: dict[str, Any] = _OPTIONS | {"no_cpython_wrapper": True}

instruction: Any = intrinsic  # Callers leave out an intrinsic's first parameter, which type checkers cannot know.


def kernel(function: Callable[..., Any]) -> Any:
    """Compile on first call. Keep to one signature: a read-only array is another type than a writable one."""
    compiled: Any = numba.njit(function, **_OPTIONS)
    compiled._cache = KernelCache(function)
    return compiled


def subroutine(function: Callable[..., Any]) -> Any:
    """A part that only kernels of the same file call. It compiles faster, having no entry from Python."""
    return numba.njit(function, **_INTERNAL)


def lean_kernel(function: Callable[..., Any]) -> Any:
    """A kernel that allocates nothing, and so need not count references to its arrays. Its subroutines inherit that."""
    compiled = kernel(function)
    compiled.targetoptions["_nrt"] = False
    return compiled


def inlined(function: Callable[..., Any]) -> Any:
    """A subroutine of a lean kernel that LLVM must inline."""
    compiled = subroutine(function)
    compiled.targetoptions.update(_nrt=False, forceinline=True)
    return compiled


@instruction
def popcount(_context: Any, _word: Any) -> Any:
    """In a plain loop over words, LLVM turns this into vector instructions."""
    return numba.int64(numba.uint64), lambda _c, builder, _s, words: builder.ctpop(words[0])


@instruction
def prefetch(_context: Any, array: Any, place: Any) -> Any:
    """Start to load an element, given by its place in the flattened array, into the processor's cache."""

    def emit(context: Any, builder: Any, _signature: Any, values: Any) -> None:
        address = builder.gep(context.make_array(array)(context, builder, values[0]).data, [values[1]])
        to_read, to_keep, as_data = (context.get_constant(numba.int32, flag) for flag in (0, 3, 1))
        arguments = [builder.bitcast(address, cgutils.voidptr_t), to_read, to_keep, as_data]
        kind = ir.FunctionType(ir.VoidType(), [argument.type for argument in arguments])
        builder.call(cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0"), arguments)

    return numba.void(array, place), emit
