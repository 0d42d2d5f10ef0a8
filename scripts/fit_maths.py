#!/usr/bin/env python3
"""Fits the coefficients in c/kernels/maths.h and prints them, lowest power first. Needs NumPy."""

import math
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]


def minimax(t: Array, target: Array, weight: Array, above: int, below: int) -> tuple[Array, Array, float]:
    """P(t) / Q(t) with Q(0) = 1 and the least weighted error, by least squares with Lawson's reweighting."""
    emphasis, denominator = np.ones_like(t), np.ones_like(t)
    best = (np.zeros(1), np.zeros(1), math.inf)
    for _ in range(300):
        columns = [t**i for i in range(above + 1)] + [-target * t**i for i in range(1, below + 1)]
        rows = weight * np.sqrt(emphasis) / denominator
        system = np.stack(columns, 1) * rows[:, None]
        norms = np.abs(system).max(0)
        solution = np.linalg.lstsq(system / norms, target * rows, rcond=None)[0] / norms
        p, q = solution[: above + 1], np.concatenate([[1.0], solution[above + 1 :]])
        denominator = np.polyval(q[::-1], t)
        error = np.abs(np.polyval(p[::-1], t) / denominator - target) * weight
        if error.max() < best[2]:
            best = (p, q, float(error.max()))
        emphasis = emphasis * (error / error.max() + 1e-3)
        emphasis /= emphasis.max()
    return best


def report(name: str, p: Array, q: Array, error: float) -> None:
    print(f"{name}: error {error:.1e} before rounding")
    for label, coefficients in (("above", p), ("below", q)):
        print(f"  {label}: " + ", ".join(f"{c:.9e}f" for c in coefficients))


def odd_function(name: str, function: Callable[[float], float], limit: float, above: int, below: int) -> None:
    """x P(x^2) / Q(x^2) on [-limit, limit], with the least relative error."""
    x = np.linspace(1e-4, limit, 4000)
    target = np.array([function(value) for value in x]) / x
    report(name, *minimax(x * x, target, 1 / target, above, below))


def main() -> None:
    r = np.linspace(-math.log(2) / 2, math.log(2) / 2, 4000)
    report("(exp(r) - 1) / r", *minimax(r, np.expm1(r) / r, np.abs(r) / np.exp(r), 4, 0))
    odd_function("normal distribution - 1/2", lambda x: math.erf(x / math.sqrt(2)) / 2, 5.3, 4, 5)
    odd_function("tanh", math.tanh, 9.0, 4, 4)


if __name__ == "__main__":
    main()
