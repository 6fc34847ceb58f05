"""The public suites that `make conformance` runs, and how their cases are stored."""

import argparse
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Onnx:
    """The ONNX standard's node tests."""

    @property
    def name(self) -> str:
        return "onnx"


@dataclass(frozen=True)
class OpInfo:
    """One sample of each op in PyTorch's op database."""

    element: str
    sample: int

    @property
    def name(self) -> str:
        return f"opinfo-{self.element}-{self.sample}"


Suite = Onnx | OpInfo

SUITES: list[Suite] = [
    Onnx(),
    OpInfo("float32", 0),
    OpInfo("int64", 1),
    OpInfo("float16", 2),
    OpInfo("float64", 3),
    OpInfo("bool", 0),
    OpInfo("uint8", 1),
]

# A case is a folder with this file, input0.npy and so on, and expected0.npy and so on.
MODEL = "model.mlir"

# A suite's folder gets this file once every case has been tried. It holds their number.
TRIED = "tried.txt"


def parse_arguments(parser: argparse.ArgumentParser) -> argparse.Namespace:
    """Reads the command line, which also gives the `cache` folder and the chosen `suites`."""
    parser.add_argument("cache", type=Path, help="the folder that holds the exported suites")
    names = [suite.name for suite in SUITES]
    parser.add_argument("--only", action="append", choices=names, help="take this suite, and not all of them")
    arguments = parser.parse_args()
    arguments.suites = [suite for suite in SUITES if suite.name in (arguments.only or names)]
    return arguments


def cases(folder: Path) -> list[Path]:
    return sorted(model.parent for model in folder.glob(f"*/{MODEL}"))
