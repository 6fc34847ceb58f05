"""Exports the public suites through torch-mlir, as one folder for each case.

A case that torch-mlir cannot export is left out. A suite that is already there is not exported again.
"""

import argparse
import functools
import os
import signal
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import suites

# Processor time, so that a busy machine exports the same cases as an idle one.
MOST_SECONDS = 15
# For a child that waits forever.
MOST_WAITING_SECONDS = 900

RANDOM_ONNX_TESTS = ("test_bernoulli", "test_random", "test_training_dropout")
RANDOM_TORCH_WORDS = (
    "bernoulli cauchy dropout empty exponential fractional geometric multinomial normal rand rrelu uniform".split()
)


@dataclass
class Export:
    model: str
    inputs: list[Any]
    expected: list[Any]


Case = tuple[str, Callable[[], Export]]


def onnx_cases() -> Iterator[Case]:
    import onnx
    from onnx.backend.test.case.node import collect_testcases
    from torch_mlir import ir
    from torch_mlir.compiler_utils import OutputType, lower_mlir_module, run_pipeline_with_repro_report
    from torch_mlir.dialects import torch as torch_dialect
    from torch_mlir.extras import onnx_importer

    def export(case: Any) -> Export:
        context = ir.Context()
        torch_dialect.register_dialect(context)
        info = onnx_importer.ModelInfo(onnx.shape_inference.infer_shapes(case.model, data_prop=True))
        module = info.create_module(context=context)
        onnx_importer.NodeImporter.define_function(info.main_graph, module.operation).import_all()
        run_pipeline_with_repro_report(module, "builtin.module(torch-onnx-to-torch-backend-pipeline)", "onnx")
        return Export(str(lower_mlir_module(False, OutputType.LINALG_ON_TENSORS, module)), *case.data_sets[0])

    for case in collect_testcases(None):
        if not case.name.startswith(RANDOM_ONNX_TESTS):
            yield case.name.removeprefix("test_"), functools.partial(export, case)


def export_sample(op: Any, sample: Any) -> Export:
    import torch
    from torch.utils import _pytree as tree
    from torch_mlir import fx

    leaves, shape = tree.tree_flatten((sample.input, sample.args, sample.kwargs))
    places = [place for place, leaf in enumerate(leaves) if isinstance(leaf, torch.Tensor)]

    class Model(torch.nn.Module):
        def forward(self, *tensors: Any) -> Any:
            given = dict(zip(places, tensors, strict=True))
            filled = [given.get(place, leaf) for place, leaf in enumerate(leaves)]
            first, rest, named = tree.tree_unflatten(filled, shape)
            return tuple(tree.tree_leaves(op.op(first, *rest, **named)))

    inputs = [leaves[place].detach().contiguous().clone() for place in places]
    copies = [tensor.clone() for tensor in inputs]
    expected = [tensor.resolve_conj().numpy() for tensor in Model()(*copies)]
    if any(old.numpy().tobytes() != new.numpy().tobytes() for old, new in zip(inputs, copies, strict=True)):
        raise ValueError("an op that changes its inputs is exported with more results")
    module = fx.export_and_import(Model(), *inputs, output_type="linalg-on-tensors")
    return Export(str(module), [tensor.numpy() for tensor in inputs], expected)


def opinfo_cases(suite: suites.OpInfo) -> Iterator[Case]:
    import torch
    from torch.testing._internal.common_methods_invocations import op_db
    from torch_mlir import fx

    element = getattr(torch, suite.element)
    torch.set_num_threads(1)
    # The first export is slow, so no child should have to make it.
    fx.export_and_import(torch.nn.ReLU(), torch.ones(2), output_type="linalg-on-tensors")
    for op in op_db:
        name = op.name + (f".{op.variant_test_name}" if op.variant_test_name else "")
        if element not in op.supported_dtypes("cpu") or any(word in name for word in RANDOM_TORCH_WORDS):
            continue
        torch.manual_seed(suite.sample)
        if samples := list(op.sample_inputs("cpu", element)):
            chosen = samples[(suite.sample * 7 + len(samples) // 2) % len(samples)]
            yield name, functools.partial(export_sample, op, chosen)


def save(folder: Path, export: Export) -> None:
    kinds = {"input": export.inputs, "expected": export.expected}
    arrays = {f"{kind}{i}.npy": np.asarray(array) for kind, all in kinds.items() for i, array in enumerate(all)}
    if export.expected and all(array.dtype.kind in "biufc" and array.dtype.isbuiltin == 1 for array in arrays.values()):
        folder.mkdir(exist_ok=True)
        for name, array in arrays.items():
            np.save(folder / name, array)
        # The model comes last and whole, since it is what makes the folder a case.
        draft = folder / "draft"
        draft.write_text(export.model)
        draft.rename(folder / suites.MODEL)


def save_in_child(folder: Path, export: Callable[[], Export]) -> None:
    """torch-mlir crashes or hangs on some cases, so each has a process of its own."""
    if (child := os.fork()) == 0:
        try:
            os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
            signal.setitimer(signal.ITIMER_PROF, MOST_SECONDS)
            signal.alarm(MOST_WAITING_SECONDS)
            save(folder, export())
        finally:
            os._exit(0)
    os.waitpid(child, 0)


def export_suite(suite: suites.Suite, folder: Path) -> None:
    print(f"exporting {suite.name} to {folder}", flush=True)
    folder.mkdir(parents=True, exist_ok=True)
    tried = 0
    for name, export in onnx_cases() if isinstance(suite, suites.Onnx) else opinfo_cases(suite):
        tried += 1
        if not (folder / name / suites.MODEL).exists():
            save_in_child(folder / name, export)
    if not (exported := len(suites.cases(folder))):
        raise SystemExit(f"torch-mlir exported no case of {suite.name}")
    (folder / suites.TRIED).write_text(f"{tried}\n")
    print(f"exported {exported} of {tried} cases", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    arguments = suites.parse_arguments(parser)
    warnings.simplefilter("ignore")
    for suite in arguments.suites:
        if not (arguments.cache / suite.name / suites.TRIED).exists():
            export_suite(suite, arguments.cache / suite.name)


if __name__ == "__main__":
    main()
