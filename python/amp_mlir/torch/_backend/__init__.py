"""The backend of `torch.compile`.

`tracing` makes Dynamo's graph functional, `saving` parts its forward and backward passes,
`partition` splits each around what cannot be translated, and `compiler` hands each segment to the
importer and the compiler.
"""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from torch._dynamo.exc import TorchDynamoException
from torch._dynamo.guards import GuardBuilder, install_guard
from torch._dynamo.source import GlobalStateSource
from torch._guards import TracingContext
from torch.fx import GraphModule

from ..._native import Error
from .compiler import GraphCompiler
from .guards import drop_kernel_guards
from .naming import ModuleNames
from .options import parse_options
from .report import Report
from .tracing import trace


class Backend:
    """What `torch.compile(model, backend="amp")` calls with each graph of the model."""

    __name__ = "amp"

    def __init__(self) -> None:
        # The graphs of one `torch.compile` share a report, and are known by their options.
        self._reports: dict[Path, tuple[object, Report]] = {}

    def __call__(
        self,
        module: GraphModule,
        inputs: Sequence[Any],
        *,
        mode: str | None = None,
        options: Mapping[str, Any] | None = None,
    ) -> Callable[..., Any]:
        settings = parse_options(mode, options)
        report = self._find_report(settings.report, options) if settings.report else None
        names = ModuleNames()
        names.apply(module.graph)
        if settings.policy or report:
            names.guard()
        if TracingContext.try_get():
            # Dynamo leaves dual tensors to PyTorch, but would reuse this graph and lose tangents.
            install_guard(GlobalStateSource().make_guard(GuardBuilder.DUAL_LEVEL))

        compiler = GraphCompiler(settings, report, names.in_model)
        try:
            function = trace(module, inputs, compiler)
            drop_kernel_guards(module)
        except Exception as error:
            # These are a fault in the policy, and Dynamo's signals to itself.
            if settings.strict or isinstance(error, Error | TorchDynamoException):
                raise
            summary = "".join(str(error).splitlines()[:1])
            compiler.leave_to_pytorch(
                "a whole graph", f"translation failed: {type(error).__name__}: {summary}"
            )
            function = module.forward
        if report:
            report.write()
        return function

    def reset(self) -> None:
        """Called by `torch.compiler.reset`."""
        self._reports.clear()

    def _find_report(self, path: Path, options: object) -> Report:
        if path not in self._reports or self._reports[path][0] is not options:
            self._reports[path] = options, Report(path)
        return self._reports[path][1]


backend = Backend()
