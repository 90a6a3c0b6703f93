"""How Numba's output reaches machine code, shortened for the first run on a machine.

Numba optimises each function alone, optimises it twice more as a module, and makes machine code of it. It then does
all that again in every caller. Here a kernel and its subroutines are optimised once, together, which takes about a
third off the time to compile. These are private hooks: were Numba to drop one, its own steps would run instead.
"""

from typing import Any

from llvmlite import binding
from numba.core import codegen, compiler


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


class Pipeline(compiler.Compiler):
    """For the option `pipeline_class`."""

    def define_pipelines(self) -> Any:
        state = self.state
        kind = _SubroutineCode if state.flags.no_cpython_wrapper else _KernelCode
        state.library = kind(state.targetctx.codegen(), state.func_id.func_qualname)
        state.library.enable_object_caching()
        return super().define_pipelines()
