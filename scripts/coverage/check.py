"""Runs on Coracle what export.py saved, and sums up by function."""

import json
import sys
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from calls import Array, Call

sys.path.append(str(Path(__file__).parents[2] / "bench"))
from runners import Coracle, Files  # noqa: E402

TOLERANCE = 2e-5  # of the larger of 1 and the output's largest magnitude
VERDICTS = ["wrong", "refused", "miswritten", "right", "beyond Paddle"]  # a function has the first of its calls'


@dataclass
class Report:
    version: str
    by_verdict: dict[str, list[str]]
    left_out: dict[str, list[str]]  # by reason

    @property
    def counted(self) -> int:
        return sum(len(names) for verdict, names in self.by_verdict.items() if verdict != "beyond Paddle")

    @property
    def share(self) -> float:
        return len(self.by_verdict["right"]) / self.counted


def difference(got: Array, wanted: Array, is_random: bool) -> str | None:
    if got.shape != wanted.shape or got.dtype != wanted.dtype:
        return f"{got.dtype}{list(got.shape)} for {wanted.dtype}{list(wanted.shape)}"
    if is_random:
        return None
    scale = np.abs(wanted[np.isfinite(wanted)]).max(initial=1) if wanted.dtype.kind == "f" else 0
    agrees = np.isclose(got, wanted, 0, TOLERANCE * scale, equal_nan=True) if scale else got == wanted
    return None if np.all(agrees) else f"{got[~agrees][:4]} for {wanted[~agrees][:4]}"


def judge(call: Call, folder: Path) -> tuple[str, str]:
    stage, _, reason = (folder / "stage").read_text().partition(" ")
    if stage != "exported":
        return "miswritten" if stage == "miswritten" else "beyond Paddle", f"{stage}: {reason}"
    inputs, outputs = dict(np.load(folder / "inputs.npz")), list(np.load(folder / "outputs.npz").values())
    try:
        model = Coracle(Files(folder, None), 1)
        got = model(inputs)
        model.close()
    except RuntimeError as error:
        return "refused", str(error).removeprefix(str(folder))
    for number, (y, wanted) in enumerate(zip(got, outputs, strict=True)):
        if found := difference(y, wanted, call.is_random):
            return "wrong", f"output {number} is {found}"
    return "right", ""


def check_all(root: Path, verbose: bool) -> Report:
    index = json.loads((root / "index.json").read_text())
    verdicts = defaultdict(list)
    for call in (Call(**fields) for fields in index["calls"]):
        verdict, reason = judge(call, root / call.key)
        verdicts[call.function].append(verdict)
        if verdict == "wrong" or (verbose and verdict != "right"):
            print(f"{verdict}: {call.key}: {call.expression}: {reason}", file=sys.stderr)
    report = Report(index["version"], {verdict: [] for verdict in VERDICTS}, defaultdict(list))
    for function, reason in sorted(index["functions"].items()):
        if reason:
            report.left_out[reason].append(function)
        else:
            report.by_verdict[min(verdicts[function], key=VERDICTS.index, default="miswritten")].append(function)
    return report
