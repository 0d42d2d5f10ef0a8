"""Scores `coracle document` on generated documents with known truth.

    python bench/documents FOLDER FIRST COUNT -- coracle document [FLAG...]

It first generates in FOLDER those of the documents that are not there; a document follows from its number. That needs
Chromium, Poppler, the fonts of compose.py, and Pillow, NumPy and RapidFuzz. Documents from 1000 on were not looked at
during development.
"""

import argparse
import json
import subprocess
from collections import Counter
from pathlib import Path

from compose import Block
from generate import generate
from score import blocks_of, score


def summary(result: Counter[str]) -> str:
    kinds = ", ".join(
        f"{result[f'right {kind}']} of {result[kind]} {kind}s" for kind in ("table", "heading", "paragraph", "item")
    )
    share = result["wrong"] / result["characters"]
    return f"{result['wrong']} wrong characters ({share:.2%}); {kinds}; {result['false heading']} headings too many"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("first", type=int)
    parser.add_argument("count", type=int)
    parser.add_argument("command", nargs="*")
    args = parser.parse_args()
    args.folder.mkdir(parents=True, exist_ok=True)
    numbers = range(args.first, args.first + args.count)
    for number in numbers:
        if not (args.folder / f"{number}.json").exists():
            generate(number, args.folder)
    if not args.command:
        return
    files = [next(args.folder.glob(f"{number}-*")) for number in numbers]
    printed = subprocess.run([*args.command, "--format=json", *files], check=True, stdout=subprocess.PIPE).stdout
    total: Counter[str] = Counter()
    for number, file, line in zip(numbers, files, printed.splitlines(), strict=True):
        document = json.loads(line)
        result = score(
            blocks_of(document), [Block(**block) for block in json.loads((args.folder / f"{number}.json").read_text())]
        )
        total.update(result, pages=len(document["pages"]))
        print(f"{file.name}: {summary(result)}")
    print(f"{total['pages']} pages: {summary(total)}")


main()
