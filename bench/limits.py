"""Loads programs that are past the limits, and then ones that grow tenfold, each in a process of its own.

    python3 bench/limits.py [MODEL_FOLDER]

The first kind get 1 GiB of address space and must be refused. A JSON model that is named is also loaded with its graph
repeated ten times. It needs build/libcoracle.so.
"""

import ctypes
import json
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

LIBRARY = Path(__file__).parent.parent / "build/libcoracle.so"
Op = dict[str, Any]


class Program:
    """A JSON program whose values are numbers. Its one input is value 1."""

    def __init__(self) -> None:
        self.ops: list[Op] = []
        self.add("data", [], name="x")

    def add(self, kind: str, inputs: list[int], dims: tuple[int, ...] = (1,), **attributes: Any) -> int:
        declared = {"#": "0.t_dtensor", "D": [{"#": "0.t_f32"}, dims]}
        self.ops.append(
            {
                "#": kind if "." in kind else f"1.{kind}",
                "A": [{"N": name, "AT": {"D": value}} for name, value in attributes.items()],
                "I": [{"%": value} for value in inputs],
                "O": [{"%": len(self.ops) + 1, "TT": declared}],
            }
        )
        return len(self.ops)

    def concat(self, items: int) -> int:
        return self.add("concat", [items, 0], axis=0)

    def text(self, *outputs: int) -> str:
        for output in outputs or [len(self.ops)]:
            self.add("fetch", [output])
        block = {"regions": [{"blocks": [{"ops": self.ops}]}]}
        return json.dumps({"base_code": {"magic": "pir"}, "program": block}, separators=(",", ":"))


def chain(count: int) -> str:
    p = Program()
    for i in range(count):
        p.add(("relu", "softmax", "assign", "flatten")[i % 4], [len(p.ops)], start_axis=0, stop_axis=0)
    return p.text()


def elementwise(count: int) -> str:
    p = Program()
    for _ in range(count):
        p.add("add", [len(p.ops), 1])
    return p.text()


def fan(count: int) -> str:
    p = Program()
    p.concat(p.add("0.combine", [p.add("softmax", [1]) for _ in range(count)]))
    return p.text()


def many_outputs(count: int) -> str:
    p = Program()
    return p.text(*(p.add("flatten", [len(p.ops)], start_axis=0, stop_axis=0) for _ in range(count // 2)))


def constant(*dims: int) -> str:
    p = Program()
    p.add("full", [], shape=dims, value=1, dtype="float32")
    return p.text()


def doubling() -> str:
    p = Program()
    p.add("full", [], shape=[1], value=1, dtype="float32")
    for _ in range(34):
        p.concat(p.add("0.combine", [len(p.ops)] * 2))
    return p.text()


def wide_layers() -> str:
    p, dims = Program(), (1, 2**20 - 1)
    p.ops[0]["O"][0]["TT"]["D"][1] = dims
    ones = p.add("full", [], shape=[1, 250_000], value=1, dtype="float32")
    return p.text(*(p.add("scale", [p.add("matmul", [1, ones], dims)], dims, scale=2) for _ in range(2000)))


def one_list_many_readers() -> str:
    p = Program()
    items = p.add("0.combine", [1] * 100_000)
    return p.text(*(p.concat(items) for _ in range(2000)))


def nested_branches() -> str:
    p = Program()
    branch: Op = {"#": "2.yield"}
    for _ in range(33):
        branch = {"#": "1.if", "I": [{"%": 1}], "regions": [{"blocks": [{"ops": [branch]}]}] + [{"blocks": [{}]}]}
    p.ops.append(branch)
    return p.text(1)


REFUSED: dict[str, Callable[[], str]] = {
    "JSON nested a million deep": lambda: '{"a":' + "[" * 10**6,
    "branches nested 33 deep": nested_branches,
    "rank 10": lambda: constant(*[1] * 10),
    "2^41 elements": lambda: constant(2**41),
    "2^36 elements": lambda: constant(2**36),
    "a constant doubled 34 times": doubling,
    "one constant packed 2,000 times": wide_layers,
    "one list read 2,000 times": one_list_many_readers,
    "250,000 operators": lambda: chain(250_000),
    "120 MiB of zeros": lambda: '{"a":[' + "0," * (60 << 20) + "0]}",
    "a program of 129 MiB": lambda: " " * (129 << 20),
}
GROWING = [chain, elementwise, fan, many_outputs]


def repeated(folder: Path, times: int) -> str:
    def renumbered(node: Any, step: int) -> Any:
        if isinstance(node, list):
            return [renumbered(item, step) for item in node]
        if not isinstance(node, dict):
            return node
        numbers = {k: v + (step if v > 0 else -step) for k, v in node.items() if k in "%#" and type(v) is int and v}
        return {key: renumbered(value, step) for key, value in node.items()} | numbers

    program = json.loads((folder / "inference.json").read_text())
    block = program["program"]["regions"][0]["blocks"][0]
    block["ops"] = [renumbered(op, copy * 10**6) for copy in range(times) for op in block["ops"]]
    return json.dumps(program, separators=(",", ":"))


def load_here(program: str, weights: str, capped: str) -> None:
    """Opens the model, runs it if it has no weights, and prints seconds, peak MiB and the error."""
    library, error = ctypes.CDLL(str(LIBRARY)), ctypes.create_string_buffer(1024)
    library.coracle_model_open_files.restype = library.coracle_session_create.restype = ctypes.c_void_p
    if capped:
        resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))
    start = time.perf_counter()
    model = library.coracle_model_open_files(program.encode(), weights.encode() or None, None, error)
    session = model and library.coracle_session_create(ctypes.c_void_p(model), error)
    if session and not weights:
        one = ctypes.c_float(1)  # in a coracle_tensor of rank 1, word by word
        tensor = (ctypes.c_uint64 * 15)(0, 1 | 1 << 32, 1, *[0] * 8, ctypes.addressof(one), 4)
        library.coracle_session_run(ctypes.c_void_p(session), tensor, ctypes.c_size_t(1), error)
    seconds, status = time.perf_counter() - start, Path("/proc/self/status").read_text()
    peak = int(status.partition("VmHWM:")[2].split()[0]) / 1024
    print(f"{seconds:6.2f} s {peak:5.0f} MiB  {error.raw[4:].split(bytes(1))[0].decode()[-100:]}")


def measure(title: str, text: str, weights: str = "", refused: bool = False) -> None:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "model.json").write_text(text)
        command = [sys.executable, __file__, "model.json", weights, "capped" * refused]
        line = subprocess.run(command, cwd=folder, stdout=subprocess.PIPE, text=True, check=True).stdout.rstrip()
    print(f"{title:36}{line}", flush=True)
    if line.endswith("MiB") == refused:
        sys.exit(f"{title}: it was {'not ' * refused}refused")


def main() -> None:
    for title, make in REFUSED.items():
        measure(title, make(), refused=True)
    for grow in GROWING:
        for count in 15_000, 150_000:
            measure(f"{grow.__name__} of {count}", grow(count))
    for folder in map(Path, sys.argv[1:]):
        for times in 1, 10:
            measure(f"{folder.name} x {times}", repeated(folder, times), str(folder.resolve() / "inference.pdiparams"))


if __name__ == "__main__":
    load_here(*sys.argv[1:]) if len(sys.argv) == 4 else main()
