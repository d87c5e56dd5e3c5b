"""Traces a function together with its backward pass, compiles it, and compares with PyTorch."""

import torch
from torch._dispatch.python import enable_python_dispatcher
from torch._subclasses.functional_tensor import FunctionalTensorMode, dispatch_functionalize
from torch.fx.experimental import _config as shape_config
from torch.fx.experimental.proxy_tensor import make_fx
from torch.utils._pytree import tree_leaves

import amp_mlir
from amp_mlir._tensors import TensorFunction
from amp_mlir.torch._importer import import_graph, seed_random_ops, training_decomposition_table


class Joint:
    """The results of `function`, then the gradients of the arguments that require one.

    The gradient of each result is random. `dynamic` leaves all sizes above 1 open.
    """

    def __init__(self, function, *args, dynamic=False):
        self._function, self._count = function, len(args)
        self._wanted = [index for index, each in enumerate(args) if each.requires_grad]
        self.arguments = self.arguments_for(*args)
        functional = dispatch_functionalize(self._run, FunctionalTensorMode())
        with enable_python_dispatcher(), shape_config.patch(use_duck_shape=False):
            self.module = make_fx(
                lambda *arguments: functional(*arguments),
                training_decomposition_table(),
                tracing_mode="symbolic" if dynamic else "fake",
                _allow_non_fake_inputs=True,
            )(*self.arguments)
        self.module.graph.eliminate_dead_code()
        self.module.recompile()
        key = self.module.graph.find_nodes(op="placeholder")[-1]
        self.is_random = seed_random_ops(self.module, key)
        self._imported = import_graph(self.module)
        self.text = self._imported.text.decode()

    def arguments_for(self, *args):
        """`args`, a gradient for each result, and a random key."""
        with torch.enable_grad():
            results = tree_leaves(self._function(*(each.clone() for each in args)))
        seeds = [torch.randn(each.shape).to(each.dtype) for each in results if each.requires_grad]
        return [*(each.detach() for each in args), *seeds, torch.tensor([1234, 0])]

    def _run(self, *arguments):
        args = [each.detach() for each in arguments[: self._count]]
        leaves = [args[index].requires_grad_() for index in self._wanted]
        with torch.enable_grad():
            results = tree_leaves(self._function(*args))
        roots, seeds = [each for each in results if each.requires_grad], arguments[self._count : -1]
        gradients = torch.autograd.grad(roots, leaves, seeds, allow_unused=True) if roots else []
        return [each.detach() for each in (*results, *gradients) if each is not None]

    def expected(self, arguments=None):
        """From eager PyTorch. If it draws random numbers, from the traced graph instead."""
        run = self.module if self.is_random else self._run
        return run(*(each.clone() for each in arguments or self.arguments))

    def compile(self, type="f32", **options):
        """A function of the arguments. Its `function` is the `TensorFunction`."""
        function = TensorFunction(amp_mlir.compile(self.text, type=type, **options))

        def call(arguments=None):
            return function([(arguments or self.arguments)[i] for i in self._imported.inputs])

        call.function = function
        return call


def check_gradients(function, *args, dynamic=False, also=(), rtol=1e-4, atol=1e-5):
    """Compares results and gradients in f32, for `args` and for each tuple in `also`."""
    joint = Joint(function, *args, dynamic=dynamic)
    compiled = joint.compile()
    for arguments in [joint.arguments, *(joint.arguments_for(*each) for each in also)]:
        torch.testing.assert_close(
            compiled(arguments), joint.expected(arguments), rtol=rtol, atol=atol, equal_nan=True
        )
    return joint


def leaf(*shape, dtype=torch.float32):
    """Random values that require a gradient."""
    return torch.randn(shape, dtype=dtype, requires_grad=True)
