"""Compares the JSON of `coracle document` with a document's true blocks."""

import unicodedata
from collections import Counter
from typing import Any

from compose import Block
from rapidfuzz.distance import Levenshtein

KINDS = {"title": "heading", "heading": "heading", "paragraph": "paragraph", "caption": "paragraph"}


def blocks_of(document: dict[str, Any]) -> list[Block]:
    """The body, with each paragraph or item that goes on elsewhere made whole."""
    found: list[Block] = []
    unfinished = Block("paragraph")
    for block in (block for page in document["pages"] for block in page.get("blocks", [])):
        if block["kind"] == "table":
            cells = block["table"]["cells"]
            rows = [
                [(c["text"], c["row_span"], c["column_span"]) for c in cells if c["row"] == row]
                for row in range(block["table"]["rows"])
            ]
            found.append(Block("table", rows=rows))
        elif block["kind"] == "list":
            found += [Block("item", item["text"]) for item in block["items"]]
            unfinished = found[-1]
        elif block.get("continues"):
            unfinished.text += " " + block["text"]
        elif block["kind"] in KINDS:
            found.append(Block(KINDS[block["kind"]], block["text"]))
            unfinished = found[-1] if block["kind"] == "paragraph" else unfinished
    return found


def letters(text: str) -> str:
    return "".join(unicodedata.normalize("NFKC", text).split())


def key(block: Block) -> str:
    return letters(block.text) + "/".join(
        "|".join(f"{letters(t)}:{down}:{across}" for t, down, across in row) for row in block.rows
    )


def score(found: list[Block], truth: list[Block]) -> Counter[str]:
    """Wrong characters are the edit distance of all the text in order. A right block has its kind and all its text."""
    got, wanted = (
        letters("".join(b.text + "".join(c[0] for row in b.rows for c in row) for b in blocks))
        for blocks in (found, truth)
    )
    result = Counter(wrong=Levenshtein.distance(got, wanted), characters=len(wanted))
    keys = {(block.kind, key(block)) for block in found}
    for block in truth:
        result[block.kind] += 1
        result[f"right {block.kind}"] += (block.kind, key(block)) in keys
    result["false heading"] = max(sum(block.kind == "heading" for block in found) - result["heading"], 0)
    return result
