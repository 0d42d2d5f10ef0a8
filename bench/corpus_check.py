"""Compares Coracle with the outputs that Paddle gave, on a corpus laid out as docs/extending.md says."""

import math
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from runners import Coracle, Files

Array = NDArray[Any]


def holds_boxes(output: Array) -> bool:
    """Rows that begin with a class, a score and four coordinates."""
    is_table = output.ndim == 2 and output.shape[1] in (6, 8) and output.dtype.kind == "f"
    return is_table and bool((output[:, 0] % 1 == 0).all())


def error_of_scores(got: Array, wanted: Array) -> float:
    """Boxes by their ranked scores alone. One that only one side has is an error of its share."""
    common = min(len(got), len(wanted))
    ours, paddles = (-np.sort(-boxes[:, 1])[:common] for boxes in (got, wanted))
    missing = abs(len(got) - len(wanted)) / max(len(wanted), 50)
    return max(missing, float(np.abs(ours - paddles).max(initial=0) / wanted[:, 1].max()))


def error_of_boxes(got: Array, wanted: Array) -> float:
    """Ties may change the order, and decide one box in a hundred, so each box is compared with its nearest."""
    scale = np.maximum(np.abs(wanted[:, :6]).max(axis=0), 1e-6)
    errors = [(np.abs(got[:, :6] - box[:6]) / scale).max(axis=1).min() for box in wanted]
    return max(error_of_scores(got, wanted), float(np.quantile(errors, 0.99, method="higher")))


def error_of(got: Array, wanted: Array, reduced: bool, quantised: bool) -> float:
    """As a share of the largest magnitude."""
    if wanted.size and holds_boxes(wanted) and (reduced or got.shape == wanted.shape):
        return error_of_scores(got, wanted) if reduced else error_of_boxes(got, wanted)
    if got.shape != wanted.shape or got.dtype != wanted.dtype:
        return math.inf
    if not wanted.size:
        return 0
    if wanted.dtype.kind != "f" and not reduced:
        return 0 if (got == wanted).all() else math.inf
    if wanted.dtype.kind != "f" and wanted.ndim > 1:
        return float((got != wanted).mean())
    errors = np.abs(got.astype(float) - wanted)
    largest = max(float(np.abs(wanted).max()), 1e-6 if wanted.dtype.kind == "f" else 50)
    # Simulated quantisation turns a difference in the last bit into a whole step, so its mean may be ten times more.
    return float(errors.mean() / 10 if quantised else errors.max()) / largest


def worst_error(corpus: Path, name: str, backend: str, reduced: bool) -> float:
    folder = corpus / "models" / name
    programs = [path for path in folder.iterdir() if path.suffix in (".json", ".pdmodel") or "model" in path.name]
    quantised = any(b"fake_quantize" in path.read_bytes() for path in programs)
    model = Coracle(Files(folder, None), 1, reduced, backend)
    errors = []
    for case in sorted((corpus / "cases" / name).iterdir()):
        outputs = model({path.stem: np.load(path) for path in (case / "in").iterdir()})
        wanted = [np.load(case / "out" / f"{number}.npy") for number in range(len(list((case / "out").iterdir())))]
        errors += [error_of(y, x, reduced, quantised) for y, x in zip(outputs, wanted, strict=True)]
    model.close()
    return float(np.max(errors))
