"""Translates an exported program, with its weights as constants."""

import warnings
from typing import Any, cast

import sympy
import torch
from torch._guards import detect_fake_mode
from torch.export import ExportedProgram
from torch.export.graph_signature import InputKind, OutputKind

from .decompositions import decomposition_table
from .errors import ExportError
from .graph import Walker, describe
from .ir import Builder
from .ops.training import TRAINING_MODE
from .registry import TRANSLATIONS, aten


def decompose(program: ExportedProgram) -> ExportedProgram:
    table = torch.export.default_decompositions()
    for op in TRANSLATIONS:
        if op in table:
            del table[op]
    table.update(decomposition_table())
    with warnings.catch_warnings():
        # PyTorch warns of its own use of a deprecated class.
        warnings.filterwarnings("ignore", ".*LeafSpec", FutureWarning)
        return cast(ExportedProgram, program.run_decompositions(table))


def import_program(program: ExportedProgram) -> Builder:
    program = decompose(program)
    signature = program.graph_signature
    weights = {**program.constants, **program.state_dict}
    constants = {
        spec.arg.name: (spec.target, weights[spec.target])
        for spec in signature.input_specs
        if spec.kind != InputKind.USER_INPUT and spec.target is not None
    }
    for node in program.graph.nodes:
        if node.target is aten._native_batch_norm_legit_functional.default and node.args[5]:
            raise ExportError(f"cannot export {describe(node)}: {TRAINING_MODE}")
    walker = Walker(program.graph_module)
    origins = walker.declare_inputs(constants=constants, keep_numbers=True)
    _check_ranges(walker.builder, program, origins)
    _check_guards(walker.builder, program, origins)
    results = walker.translate_body()
    for spec, result in zip(signature.output_specs, results, strict=True):
        if spec.kind != OutputKind.USER_OUTPUT:
            raise ExportError(
                f"cannot export the model: it writes to '{spec.target}', which must stay unchanged"
            )
        if isinstance(result, int | float | str):
            raise ExportError(
                f"cannot export the model: it returns {result!r}, which is not a tensor"
            )
    walker.finish(results)
    return walker.builder


def _check_ranges(b: Builder, program: ExportedProgram, origins: dict[Any, str]) -> None:
    """The graph holds only for the sizes that it was traced for."""
    for symbol, limits in program.range_constraints.items():
        if not b.expressions.can_compute(symbol):
            continue
        # PyTorch traces as if every size were at least 2, and then allows 0 and 1.
        if limits.lower.is_Integer and limits.lower > 2:
            message = f"{origins.get(symbol, symbol)} must be at least {limits.lower}"
            b.require(sympy.Ge(symbol, limits.lower, evaluate=False), message)
        if limits.upper.is_Integer:
            message = f"{origins.get(symbol, symbol)} must be at most {limits.upper}"
            b.require(sympy.Le(symbol, limits.upper, evaluate=False), message)


def _check_guards(b: Builder, program: ExportedProgram, origins: dict[Any, str]) -> None:
    """Nor does it hold where a branch on sizes would have gone the other way."""
    mode = detect_fake_mode([node.meta.get("val") for node in program.graph.nodes])
    if mode is None or mode.shape_env is None:
        return
    for condition in dict.fromkeys(mode.shape_env.replace(g.expr) for g in mode.shape_env.guards):
        symbols = sorted(condition.free_symbols, key=str)
        if not symbols or not b.expressions.can_compute(condition):
            continue
        legend = " and ".join(f"{each} is {origins.get(each, 'derived')}" for each in symbols)
        message = f"the model was traced for {condition}, where {legend}"
        if not isinstance(condition, sympy.Ne):
            b.require(condition, message)
        elif not {0, 1} & set(condition.args):
            # That sizes are not 0 or 1, and what follows from that, only chose strides.
            tiny = [sympy.Lt(each, 2, evaluate=False) for each in symbols]
            b.require(sympy.Or(condition, *tiny, evaluate=False), message)
