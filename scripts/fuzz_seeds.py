"""Writes the fuzzers' first inputs into FOLDER/TARGET, from the fixtures.

A fixture holds many independent cases. Each becomes a program of its own, so that a mutation gets to run.
"""

import json
import math
import struct
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).parent.parent
FIXTURES = ROOT / "tests/fixtures"
STRUCT_CODES = {"float32": "f", "float64": "d", "int64": "q", "int32": "i", "int8": "b", "uint8": "B", "bool": "B"}
PROGRAM_NAMES = "model.json", "model.pdmodel", "__model__"
BLOCKS, VARIABLES, OPERATORS = 1, 3, 4  # field numbers in a ProgramDesc


@dataclass
class Operator:
    source: Any
    touches: set[Any]
    input_name: str | None = None
    is_shared: bool = False  # an input or a weight, which does not join the cases that read it


def input_lines(cases: Path) -> dict[str, bytes]:
    """Each recorded input in the form of tests/fuzz/targets.h."""
    lines = {}
    with cases.open("rb") as file:
        while words := file.readline().decode().split():
            rank = int(words[3])
            extents, code = words[4 : 4 + rank], STRUCT_CODES[words[2]]
            layout = struct.Struct(f"<{math.prod(map(int, extents))}{code}")
            elements = [f"{x:.3g}" for x in layout.unpack(file.read(layout.size))[:24]]
            if words[0] == "in":
                offsets = words[5 + rank :][: int(words[4 + rank])]  # the outermost level of its LoD
                lines[words[1]] = " ".join(["#", *extents, ";", *offsets, ";", *elements, "\n"]).encode()
    return lines


def independent_cases(operators: list[Operator]) -> Iterator[list[Operator]]:
    shared = set().union(*(op.touches for op in operators if op.is_shared))
    groups: list[set[Any]] = []
    for op in operators:
        own = op.touches - shared
        groups = [g for g in groups if not g & own] + [own.union(*(g for g in groups if g & own))]
    for group in filter(None, groups):
        reads = set().union(*(op.touches for op in operators if op.touches & group))
        yield [op for op in operators if op.touches & (reads if op.is_shared else group)]


def json_values(node: Any) -> set[int]:
    if isinstance(node, dict):
        return ({node.get("%", 0)} | json_values(list(node.values()))) - {0}
    return set().union(*map(json_values, node)) if isinstance(node, list) else set()


def json_cases(path: Path) -> Iterator[tuple[list[Operator], bytes]]:
    def trimmed(pairs: dict[str, Any]) -> dict[str, Any]:
        if pairs.get("#") == "0.t_dtensor":
            pairs["D"] = pairs["D"][:2]
        return {key: value for key, value in pairs.items() if key not in ("OA", "DA", "QA")}

    program = json.loads(path.read_text(), object_hook=trimmed)
    block = program["program"]["regions"][0]["blocks"][0]
    operators = []
    for op in block["ops"]:
        name = next(a["AT"]["D"] for a in op["A"] if a["N"] == "name") if op["#"] in ("1.data", "1.feed") else None
        operators.append(Operator(op, json_values(op), name, name is not None or op["#"] == "p"))
    for case in independent_cases(operators):
        block["ops"] = [op.source for op in case]
        yield case, json.dumps(program, separators=(",", ":")).encode()


def fields(message: bytes, wanted: int) -> list[bytes]:
    """The length-delimited fields of one number."""
    at, found = 0, []

    def varint() -> int:
        nonlocal at
        start = at
        while message[at] >= 128:
            at += 1
        at += 1
        return sum((byte & 127) << 7 * i for i, byte in enumerate(message[start:at]))

    while at < len(message):
        key = varint()
        length = {1: 8, 5: 4}.get(key & 7) or varint() * (key & 7 == 2)
        if key == wanted << 3 | 2:
            found.append(message[at : at + length])
        at += length
    return found


def encoded(number: int, messages: list[bytes]) -> bytes:
    out = bytearray()
    for message in messages:
        out.append(number << 3 | 2)
        length = len(message)
        while length >= 128:
            out.append(length & 127 | 128)
            length >>= 7
        out += bytes([length]) + message
    return bytes(out)


def protobuf_cases(path: Path) -> Iterator[tuple[list[Operator], bytes]]:
    main, *nested = fields(path.read_bytes(), BLOCKS)
    operators = []
    for op in fields(main, OPERATORS):
        names = {name for slot in fields(op, 1) + fields(op, 2) for name in fields(slot, 2)} - {b"feed", b"fetch"}
        feeds = fields(op, 3) == [b"feed"]
        attributes = [a for a in fields(op, 4) if not fields(a, 1)[0].startswith((b"op_", b"with_quant"))]
        source = b"".join(encoded(n, fields(op, n)) for n in (1, 2, 3)) + encoded(4, attributes)
        operators.append(Operator(source, names, min(names).decode() if feeds else None, feeds))
    for case in independent_cases(operators):
        names = set().union(*(op.touches for op in case))
        variables = [v for v in fields(main, VARIABLES) if fields(v, 1)[0] in names]
        block = encoded(VARIABLES, variables) + encoded(OPERATORS, [op.source for op in case])
        yield case, encoded(BLOCKS, [block, *nested] if b"sub_block" in block else [block])


def cache_entry(binary: bytes) -> bytes:
    checksum = 0xCBF29CE484222325
    for byte in binary:
        checksum = (checksum ^ byte) * 0x100000001B3 % 2**64
    return b"key\0" + struct.pack("<Q", checksum ^ checksum >> 32) + binary


def seeds() -> Iterator[tuple[str, bytes]]:
    for folder in sorted((FIXTURES / "operators").iterdir()):
        lines, target = input_lines(folder / "cases"), folder.name.split("-")[1]
        path = next(folder / name for name in PROGRAM_NAMES if (folder / name).exists())
        cases = json_cases(path) if target == "json" else protobuf_cases(path)
        for case, program in cases:
            yield target, program
            yield "run", b"".join(lines[op.input_name] for op in case if op.input_name) + program
    for target, pattern in ("weights", "tests/fixtures/models/*/*.pdiparams"), ("npy", "examples/**/*.npy"):
        yield from ((target, path.read_bytes()) for path in sorted(ROOT.glob(pattern)))
    yield "weights", (FIXTURES / "operators/dropped-protobuf/table").read_bytes()  # as SelectedRows
    yield "cache", cache_entry(b"a driver's binary")


if __name__ == "__main__":
    for number, (target, seed) in enumerate(seeds()):
        path = Path(sys.argv[1], target, f"seed-{number}")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(seed)
