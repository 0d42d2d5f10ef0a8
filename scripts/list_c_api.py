"""Adds what is new in the public C headers to the lists in tests/api/abi, one list for each header.

No line is ever changed or removed, so a list goes on holding the headers to all that they once declared.
tests/api/abi/assertions.h says what the lines mean. Run this through scripts/compatibility.sh, which installs libclang.
"""

import argparse
import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from clang.cindex import Cursor, CursorKind, Diagnostic, Index, TranslationUnit

ROOT = Path(__file__).resolve().parents[1]


def library_of(header: Path) -> str:
    if header.stem.startswith("coracle") or header.stem == "pd_kernel":
        return "coracle"
    return "paddle_fluid_c" if header.stem == "paddle_c_api" else "paddle_inference_c"


def guard_of(header: Path) -> str:
    return f"{header.stem.upper()}_H"


def macro_line(macro: Cursor) -> str:
    name, *rest = macro.get_tokens()
    words = [token.spelling for token in rest]
    if not words:
        return f"EMPTY_MACRO({name.spelling});"
    if re.fullmatch(r"\(?-?\d\w*\)?", "".join(words)):
        return f"CONSTANT({name.spelling}, {''.join(words)});"
    takes_arguments = words[0] == "(" and rest[0].extent.start == name.extent.end
    if not takes_arguments:
        return f"MACRO({name.spelling});"
    parameters = "".join(words[1 : words.index(")")]).replace("...", "more").replace(",", ", ")
    return f"MACRO({name.spelling}({parameters}));"


def struct_lines(struct: Cursor) -> Iterator[str]:
    name, fields = struct.type.spelling, list(struct.type.get_fields())
    yield f"{'LEAST_SIZE' if fields[0].spelling == 'struct_size' else 'SIZE'}({name}, {struct.type.get_size()});"
    for field in fields:
        if field.spelling.isidentifier():  # not a bit-field that only fills padding
            yield f"FIELD({name}, {field.spelling}, {field.get_field_offsetof() // 8}, {field.type.spelling});"


def declaration_lines(cursor: Cursor) -> Iterator[str]:
    if cursor.kind == CursorKind.MACRO_DEFINITION:
        yield macro_line(cursor)
    elif cursor.kind == CursorKind.FUNCTION_DECL:
        yield f"FUNCTION({cursor.spelling}, {cursor.type.spelling});"
    elif cursor.kind == CursorKind.TYPEDEF_DECL:
        meaning = cursor.underlying_typedef_type
        has_no_tag = meaning.get_declaration().type.spelling == cursor.spelling
        if not has_no_tag:
            yield f"TYPE({cursor.spelling}, {meaning.spelling});"
    elif cursor.kind == CursorKind.STRUCT_DECL:
        if cursor.is_definition():
            yield from struct_lines(cursor)
    elif cursor.kind == CursorKind.ENUM_DECL:
        if not cursor.is_anonymous():
            yield f"SIZE({cursor.type.spelling}, {cursor.type.get_size()});"
        yield from (f"CONSTANT({value.spelling}, {value.enum_value});" for value in cursor.get_children())
    elif not cursor.kind.is_preprocessing():
        sys.exit(f"{cursor.location.file}: no kind of line can hold {cursor.spelling}, a {cursor.kind.name}")


def header_lines(header: Path) -> list[str]:
    builtins = subprocess.check_output(["cc", "-print-file-name=include"], text=True).strip()
    options = TranslationUnit.PARSE_DETAILED_PROCESSING_RECORD
    unit = Index.create().parse(str(header), ["-std=c11", "-isystem", builtins], options=options)
    for diagnostic in unit.diagnostics:
        if diagnostic.severity >= Diagnostic.Error:
            sys.exit(str(diagnostic))
    included = [Path(inclusion.include.name) for inclusion in unit.get_includes()]
    lines = [f"INCLUDES({guard_of(path)});" for path in included if path.parent == header.parent]
    for cursor in unit.cursor.get_children():
        if str(cursor.location.file) == str(header) and cursor.spelling != guard_of(header):
            lines += declaration_lines(cursor)
    return list(dict.fromkeys(lines))


def refuse_unsafe_field(line: str, listed: list[str]) -> None:
    """A field that is put in a struct's padding moves nothing, so no assertion sees it; but callers leave it unset."""
    if not (field := re.match(r"FIELD\(([\w ]+), (\w+), (\d+),", line)):
        return
    struct, name, offset = field.groups()
    for kind, size in re.findall(rf"^(SIZE|LEAST_SIZE)\({struct}, (\d+)\)", "\n".join(listed), re.MULTILINE):
        if kind == "SIZE":
            sys.exit(f"{struct} does not begin with struct_size, so it cannot take the field {name}")
        if int(offset) < int(size):
            sys.exit(f"{struct}.{name} lies within the {size} bytes that callers already pass: see c/base/options.h")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--headers", type=Path, default=ROOT / "c/include")
    parser.add_argument("--check", action="store_true", help="write nothing, and fail if a line is missing")
    args = parser.parse_args()
    missing = []
    for header in sorted(args.headers.resolve().glob("*.h")):
        path = ROOT / "tests/api/abi" / library_of(header) / f"{header.stem}.inc"
        listed = path.read_text().splitlines() if path.exists() else []
        added = [line for line in header_lines(header) if line not in listed]
        for line in added:
            refuse_unsafe_field(line, listed)
        missing += [f"{path.relative_to(ROOT)} lacks {line}" for line in added]
        if added and not args.check:
            path.write_text("\n".join([*listed, *added, ""]))
    if missing and args.check:
        sys.exit("\n".join([*missing, "Add them with scripts/compatibility.sh --update"]))


if __name__ == "__main__":
    main()
