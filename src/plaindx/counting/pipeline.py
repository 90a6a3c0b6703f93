"""How Numba's output reaches machine code, shortened for the first run on a machine.

Numba optimises each function alone, optimises it twice more as a module, and makes machine code of it. It then does
all that again in every caller. Here a kernel and its subroutines are optimised once, together, which takes about a
third off the time to compile. Remembering the types of operators saves another 6%, and leaving out two passes 4%.
These are private hooks: were Numba to drop one, its own steps would run instead.
"""

from functools import cache
from types import BuiltinFunctionType
from typing import Any

from llvmlite import binding
from numba.core import codegen, compiler

_NEEDLESS = ("InlineClosureLikes", "NopythonRewrites")  # Kernels have no inner functions, and no array expressions.


class _KernelCode(codegen.JITCodeLibrary):
    """A kernel, into which its subroutines are linked before it is optimised."""

    def add_ir_module(self, ir_module: Any) -> None:
        if ir_module.name == "wrapper":  # It only unpacks Python's arguments, yet is often longer than the kernel.
            for function in ir_module.functions:
                if not function.is_declaration:
                    function.attributes.add("noinline")
                    function.attributes.add("optnone")
        super().add_ir_module(ir_module)

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._final_module.data_layout

    def _optimize_final_module(self) -> None:
        tuning = binding.create_pipeline_tuning_options(speed_level=3)
        tuning.loop_vectorization, tuning.slp_vectorization = True, False
        builder = binding.create_pass_builder(self._codegen._tm, tuning)
        builder.getModulePassManager().run(self._final_module, builder)


class _SubroutineCode(_KernelCode):
    """Its callers take a copy as it is, so it needs no machine code of its own."""

    def _optimize_final_module(self) -> None:
        self._shared_module = self._final_module.clone()
        for module, linkage in ((self._shared_module, "linkonce_odr"), (self._final_module, "available_externally")):
            for function in module.functions:
                if not function.is_declaration:
                    function.linkage = linkage


class _Typing:
    """Numba's typing context, but an operator's result type is looked up only once for given argument types."""

    def __init__(self, context: Any) -> None:
        self._context = context

    def __getattr__(self, name: str) -> Any:
        return getattr(self._context, name)

    def resolve_function_type(self, function: Any, arguments: Any, keywords: Any) -> Any:
        if isinstance(function, BuiltinFunctionType) and not keywords:
            return _operator_type(self._context, function, tuple(arguments))
        return self._context.resolve_function_type(function, arguments, keywords)


@cache
def _operator_type(context: Any, operator: BuiltinFunctionType, arguments: tuple[Any, ...]) -> Any:
    return context.resolve_function_type(operator, arguments, {})


class Pipeline(compiler.Compiler):
    """For the option `pipeline_class`."""

    def define_pipelines(self) -> Any:
        state = self.state
        kind = _SubroutineCode if state.flags.no_cpython_wrapper else _KernelCode
        state.library = kind(state.targetctx.codegen(), state.func_id.func_qualname)
        state.typingctx = _Typing(state.typingctx)
        state.library.enable_object_caching()
        pipelines = super().define_pipelines()
        for pipeline in pipelines:
            pipeline.passes = [step for step in pipeline.passes if step[0].__name__ not in _NEEDLESS]
        return pipelines
