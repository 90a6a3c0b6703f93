"""The one JIT wrapper. Kernels are cached, serial and free of the GIL; threads come from `tasks`."""

from collections.abc import Callable
from typing import Any

import numba
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic

from plaindx.counting.compiled import KernelCache
from plaindx.counting.pipeline import Pipeline

# Without `_nrt`, compiled code counts no references to its arrays. It is shorter and faster, but cannot allocate.
_OPTIONS: dict[str, Any] = {
    "nogil": True,
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
    "_nrt": False,
    "pipeline_class": Pipeline,
}

instruction: Any = intrinsic  # Callers leave out an intrinsic's first parameter, which type checkers cannot know.


def kernel(function: Callable[..., Any]) -> Any:
    """Compile on first call. Keep to one signature: a read-only array is another type than a writable one.

    A kernel makes no array, so its caller gives it room for its work and its results.
    """
    compiled: Any = numba.njit(function, **_OPTIONS)
    compiled._cache = KernelCache(function)
    return compiled


def subroutine(function: Callable[..., Any]) -> Any:
    """A part that only kernels of the same file call."""
    return _for_kernels(function)


def inlined(function: Callable[..., Any]) -> Any:
    """A subroutine that LLVM must inline."""
    return _for_kernels(function, forceinline=True)


def _for_kernels(function: Callable[..., Any], **options: Any) -> Any:
    """Compile once for each set of argument types, and not again for each constant that is passed.

    Numba's `register_jitable` does so too, but compiles anew for each kind of caller, which adds 5% to a first run.
    """
    options["no_cpython_wrapper"] = True
    compiled: Any = numba.njit(function, **_OPTIONS, **options)
    template = compiled.get_call_template
    compiled.get_call_template = lambda types, keywords: template(tuple(map(numba.types.unliteral, types)), keywords)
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
