"""What a benchmark runs: a model's folder, and the shapes to draw its inputs from.

A shape is like 1,3,640,640. A dimension may be a range to draw from for each run: 320..800, or 480..960/32 for
multiples of 32.
"""

import argparse
import re
import shlex
import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from runners import Coracle, Feed, Files

Shapes = dict[str, tuple[str, list[range]]]


@dataclass
class Workload:
    name: str
    files: Files
    shapes: Shapes


def find_files(folder: Path) -> Files:
    for weights in sorted(folder.glob("*.pdiparams")):
        for program in (weights.with_suffix(".json"), weights.with_suffix(".pdmodel")):
            if program.exists():
                return Files(program, weights)
    sys.exit(f"{folder} has no .pdiparams file with a program beside it")


def parse_dimension(text: str) -> range:
    if not (match := re.fullmatch(r"(\d+)(?:\.\.(\d+)(?:/([1-9]\d*))?)?", text)):
        sys.exit(f"{text!r} is not a dimension such as 640, 320..800 or 480..960/32")
    return range(int(match[1]), int(match[2] or match[1]) + 1, int(match[3] or 1))


def input_shapes(files: Files, model: Coracle, given: list[str]) -> Shapes:
    texts = dict(argument.rpartition("=")[::2] for argument in given)
    shapes = {}
    for name, (dtype, declared) in model.declared_inputs().items():
        if name not in texts and -1 in declared[1:]:
            sys.exit(f"{files.program}: give a shape for input {name}, which is declared as {declared}")
        dimensions = texts.pop(name).split(",") if name in texts else [str(abs(extent)) for extent in declared]
        shapes[name] = dtype, [parse_dimension(text) for text in dimensions]
    if texts:
        sys.exit(f"{files.program} has no input {', '.join(texts)}")
    return shapes


def draw_feed(shapes: Shapes, seed: int) -> Feed:
    """Reals from 0 to 1, and integers that are 0 or 1. Equal ranges in one place draw the same size."""
    feed = {}
    for name, (dtype, ranges) in shapes.items():
        sizes = np.random.default_rng(seed)
        values = np.random.default_rng(seed).random([sizes.choice(choices) for choices in ranges])
        feed[name] = (values if "float" in dtype else values.round()).astype(dtype)
    return feed


def add_workload_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("workloads", nargs="*", help="a model's folder, with any shapes after it in the same argument")
    parser.add_argument("--suite", type=Path, help="a file with a workload on each line")
    parser.add_argument("--models", type=Path, default=Path(), help="the folder that the models' folders are in")


def read_workloads(args: argparse.Namespace) -> list[Workload]:
    lines = args.workloads + (args.suite.read_text("utf-8-sig").splitlines() if args.suite else [])
    workloads = []
    for line in lines:
        words = [line] if line and Path(line).is_dir() else shlex.split(line, comments=True)
        if not words:
            continue
        files = find_files(args.models / words[0])
        model = Coracle(files, 1)
        shapes = input_shapes(files, model, words[1:])
        files.inputs, files.outputs = list(shapes), model.output_names()
        model.close()
        workloads.append(Workload(Path(words[0]).name, files, shapes))
    return workloads
