"""Reads functions.txt.

Under the [heading] of a module, a line is `NAME...: EXPRESSION`. The expression is a call of each name, as `f`. A name
with a trailing _ that has no line uses those of the name without. Groups of {alternatives|like these} make as many
calls as the longest has, taking each group's first, then each one's second, and so on.

    x(SHAPE), p(SHAPE)   an input of reals from -2 to 2, or from 0.1 to 0.9
    i(END, SHAPE)        an input of integers from 0 to END - 1
    b(SHAPE), z(SHAPE)   an input of bools; a complex tensor, made of two inputs
    t(LIST, TYPE)        an input with these elements
    boxes(COUNT)         an input of boxes within a square of 9
    w(SHAPE)             a weight
    once(CLASS, ...)     a layer, which is made only once; so is `f`, if it is a class

Before the names, ~ says that the result is random, so that only its shape and type are compared; + makes the call a
conformance fixture too. `- REASON: NAME...` leaves names out.
"""

import hashlib
import itertools
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
GROUP = re.compile(r"\{([^{}]*)\}")


@dataclass(frozen=True)
class Call:
    module: str
    name: str
    expression: str
    is_random: bool
    is_fixture: bool

    @property
    def function(self) -> str:
        return f"{self.module}.{self.name}"

    @property
    def key(self) -> str:
        return f"{self.function}-{hashlib.sha256(self.expression.encode()).hexdigest()[:6]}"


def alternatives(expression: str) -> list[str]:
    def choose(number: int) -> str:
        return GROUP.sub(
            lambda group: next(itertools.islice(itertools.cycle(group[1].split("|")), number, None)), expression
        )

    return [choose(number) for number in range(max((g.count("|") + 1 for g in GROUP.findall(expression)), default=1))]


def read_table(path: Path) -> tuple[list[Call], dict[str, str]]:
    """The calls, and the reason for each function that is left out."""
    calls, left_out, module = [], {}, ""
    for line in path.read_text().splitlines():
        if line.startswith("["):
            module = line.strip("[]")
        elif line.startswith("- "):
            reason, _, names = line[2:].partition(": ")
            left_out.update({f"{module}.{name}": reason for name in names.split()})
        elif line and not line.startswith("#"):
            head, _, expression = line.partition(": ")
            for name, chosen in itertools.product(head.lstrip("~+").split(), alternatives(expression)):
                calls.append(Call(module, name, chosen, "~" in head, "+" in head))
    return calls, left_out


def evaluate(
    call: Call, feed: Callable[[Array], Any], weight: Callable[[Array], Any], once: Callable[..., Any]
) -> list[Any]:
    """The call's output tensors, with complex ones as pairs of reals. Its random arrays are the same every time."""
    import paddle

    random = np.random.RandomState(int(call.key[-6:], 16))

    def reals(low: float, high: float) -> Callable[..., Any]:
        return lambda *shape: feed(random.uniform(low, high, shape).astype("float32"))

    def given(elements: list[Any], dtype: str | None = None) -> Any:
        array = np.array(elements, dtype)
        return feed(array.astype("float32") if array.dtype == "float64" else array)

    def boxes(count: int) -> Any:
        corners = random.uniform(0, 4, (count, 2))
        return feed(np.hstack([corners, corners + random.uniform(2, 5, (count, 2))]).astype("float32"))

    function: Any = paddle
    for part in call.function.split(".")[1:]:
        function = getattr(function, part)
    x = reals(-2, 2)
    names = {
        "f": (lambda *args, **kwargs: once(function, *args, **kwargs)) if isinstance(function, type) else function,
        "x": x,
        "p": reals(0.1, 0.9),
        "i": lambda end, *shape: feed(np.asarray(random.randint(0, end, shape), "int64")),
        "b": lambda *shape: feed(random.rand(*shape) < 0.5),
        "z": lambda *shape: paddle.complex(x(*shape), x(*shape)),
        "w": lambda *shape: weight(np.asarray(random.uniform(-1, 1, shape), "float32")),
        "t": given,
        "boxes": boxes,
        "once": once,
    }
    names |= {"paddle": paddle, "nn": paddle.nn, "F": paddle.nn.functional, "nan": np.nan, "inf": np.inf}
    outputs = paddle.utils.flatten(eval(call.expression, names | {"OLD": paddle.__version__.startswith("2.")}))
    return [paddle.as_real(y) if paddle.is_complex(y) else y for y in outputs if y is not None]
