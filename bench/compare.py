"""Times Coracle beside Paddle, ONNX Runtime and OpenVINO, and prints Markdown tables. Linux only.

    compare.sh "MODEL_FOLDER [INPUT=SHAPE ...]" ... [--threads N] [--chart FILE.svg]
    compare.sh --suite bench/suite.txt --models FOLDER

A shape is like 1,3,640,640. A dimension may be a range to draw from for each run: 320..800, or 480..960/32 for
multiples of 32. Each engine has its own process, and they take turns while the others are suspended.
"""

import argparse
import html
import multiprocessing
import os
import re
import shlex
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass, field
from multiprocessing.connection import Connection
from pathlib import Path

import numpy as np
from runners import ENGINES, Coracle, Feed, Files

Shapes = dict[str, tuple[str, list[range]]]
RUNS_IN_A_ROUND = 4


@dataclass
class Result:
    first_ms: float
    rounds_ms: list[float] = field(default_factory=list)
    mib: float = 0

    @property
    def ms(self) -> float:
        return statistics.median(self.rounds_ms[1:])


def find_files(folder: Path) -> Files:
    for weights in sorted(folder.glob("*.pdiparams")):
        for program in (weights.with_suffix(".json"), weights.with_suffix(".pdmodel")):
            if program.exists():
                return Files(program, weights)
    sys.exit(f"{folder} has no .pdiparams file with a program beside it")


def convert(files: Files, target: Path) -> Path | None:
    command = [
        str(Path(sys.executable).with_name("paddle2onnx")),
        "--model_dir",
        str(files.program.parent.resolve()),
        "--save_file",
        str(target),
        "--model_filename",
        files.program.name,
        "--params_filename",
        files.weights.name,
    ]
    # It leaves temporary files where it runs.
    finished = subprocess.run(command, capture_output=True, check=False, cwd=target.parent)
    return target if finished.returncode == 0 else None


def parse_dimension(text: str) -> range:
    if not (match := re.fullmatch(r"(\d+)(?:\.\.(\d+)(?:/([1-9]\d*))?)?", text)):
        sys.exit(f"{text!r} is not a dimension such as 640, 320..800 or 480..960/32")
    return range(int(match[1]), int(match[2] or match[1]) + 1, int(match[3] or 1))


def input_shapes(files: Files, given: list[str]) -> Shapes:
    texts = dict(argument.rpartition("=")[::2] for argument in given)
    shapes = {}
    for name, (dtype, declared) in Coracle(files, 1).declared_inputs().items():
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


def memory_mib(line: str) -> float:
    return int(re.findall(rf"{line}:\s*(\d+)", Path("/proc/self/status").read_text())[0]) / 1024


def serve(engine: str, files: Files, shapes: Shapes, args: argparse.Namespace, pipe: Connection) -> None:
    """Answers with the time to the first result, then with each round's time for a run, then with the peak memory."""
    with open(os.devnull, "w") as nowhere:  # the peers print a lot
        os.dup2(nowhere.fileno(), 1)
        os.dup2(nowhere.fileno(), 2)
    load = ENGINES[engine]()
    feeds = [draw_feed(shapes, seed) for seed in range((args.rounds + 1) * RUNS_IN_A_ROUND)]
    Path("/proc/self/clear_refs").write_text("5")  # resets the peak
    baseline, start = memory_mib("VmRSS"), time.perf_counter()
    run = load(files, args.threads)
    run(feeds[0])
    pipe.send(1e3 * (time.perf_counter() - start))
    for first in range(0, len(feeds), RUNS_IN_A_ROUND):
        pipe.recv()
        start = time.perf_counter()
        for feed in feeds[first : first + RUNS_IN_A_ROUND]:
            run(feed)
        pipe.send(1e3 * (time.perf_counter() - start) / RUNS_IN_A_ROUND)
    pipe.recv()
    pipe.send(memory_mib("VmHWM") - baseline)


class Contestant:
    def __init__(self, *arguments: object) -> None:
        context = multiprocessing.get_context("spawn")
        self.pipe, theirs = context.Pipe()
        self.process = context.Process(target=serve, args=(*arguments, theirs), daemon=True)
        self.process.start()
        theirs.close()

    def ask(self, prompt: bool = True) -> float:
        assert self.process.pid
        os.kill(self.process.pid, signal.SIGCONT)
        if prompt:
            self.pipe.send(None)
        answer = float(self.pipe.recv())
        os.kill(self.process.pid, signal.SIGSTOP)
        return answer


def compare(files: Files, shapes: Shapes, args: argparse.Namespace) -> dict[str, Result]:
    contestants, results = {}, {}
    try:
        for engine in ENGINES:
            contestants[engine] = Contestant(engine, files, shapes, args)
            try:
                results[engine] = Result(contestants[engine].ask(prompt=False))
            except EOFError:
                print(f"{engine} cannot run {files.program}", file=sys.stderr)
        for _ in range(args.rounds + 1):
            for engine, result in results.items():
                result.rounds_ms.append(contestants[engine].ask())
        for engine, result in results.items():
            result.mib = contestants[engine].ask()
    finally:
        for contestant in contestants.values():
            contestant.process.kill()
    if "Coracle" not in results or len(results) < 2:
        sys.exit("there is nothing to compare")
    return results


def lead(results: dict[str, Result], measure: str) -> float:
    best = min(getattr(result, measure) for engine, result in results.items() if engine != "Coracle")
    return float(best / getattr(results["Coracle"], measure))


def print_table(table: dict[str, dict[str, Result]]) -> None:
    measures = ["ms", "first_ms", "mib"]
    print(f"| Model | {' | '.join(ENGINES)} | Time | First result | Memory |\n|---|{'--:|' * (len(ENGINES) + 3)}")
    for name, results in table.items():
        times = [f"{results[engine].ms:.1f}" if engine in results else "fails" for engine in ENGINES]
        print(f"| {name} | {' | '.join(times + [f'{lead(results, measure):.2f}' for measure in measures])} |")
    means = [statistics.geometric_mean(lead(results, measure) for results in table.values()) for measure in measures]
    print(f"| Geometric mean |{' |' * len(ENGINES)} {' | '.join(f'**{mean:.2f}**' for mean in means)} |")


def write_chart(table: dict[str, dict[str, Result]], threads: int, path: Path) -> None:
    leads = {name: lead(results, "ms") for name, results in table.items()}
    left, unit, bottom = 230, 360 / max(1.0, *leads.values()), 40 + 22 * len(leads)
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="650" height="{bottom + 26}"',
        ' font-family="sans-serif" font-size="13">',
        '<rect width="100%" height="100%" fill="white"/>',
        '<text x="10" y="20" font-weight="bold">',
        f"Speed relative to the fastest peer, on {threads} thread{'s' * (threads > 1)}</text>",
    ]
    for row, (name, ratio) in enumerate(leads.items()):
        y, colour = 36 + 22 * row, "#2a7f9e" if ratio >= 1 else "#c8553d"
        parts.append(f'<text x="{left - 8}" y="{y + 13}" text-anchor="end">{html.escape(name)}</text>')
        parts.append(f'<rect x="{left}" y="{y}" width="{ratio * unit:.0f}" height="17" fill="{colour}"/>')
        parts.append(f'<text x="{left + max(ratio, 1) * unit + 6:.0f}" y="{y + 13}">{ratio:.2f}</text>')
    parts.append(f'<path d="M{left + unit:.0f} 30V{bottom}" stroke="black" stroke-dasharray="3"/>')
    parts.append(f'<text x="{left + unit:.0f}" y="{bottom + 16}" text-anchor="middle">fastest peer</text></svg>\n')
    path.write_text("\n".join(parts))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("workloads", nargs="*", help="a model's folder, with any shapes after it in the same argument")
    parser.add_argument("--suite", type=Path, help="a file with a workload on each line")
    parser.add_argument("--models", type=Path, default=Path(), help="the folder that the models' folders are in")
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--chart", type=Path)
    args = parser.parse_args()
    lines = args.workloads + (args.suite.read_text("utf-8-sig").splitlines() if args.suite else [])
    table = {}
    for folder, *given in filter(
        None, ([line] if line and Path(line).is_dir() else shlex.split(line, comments=True) for line in lines)
    ):
        files = find_files(args.models / folder)
        with tempfile.TemporaryDirectory() as scratch:
            shapes = input_shapes(files, given)
            files.onnx = convert(files, Path(scratch, "model.onnx"))
            table[Path(folder).name] = compare(files, shapes, args)
    if not table:
        parser.error("no model was given")
    print("Milliseconds for a run; then the best peer's figure over Coracle's.\n")
    print_table(table)
    if args.chart:
        write_chart(table, args.threads, args.chart)


if __name__ == "__main__":
    main()
