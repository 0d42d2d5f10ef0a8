"""Times Coracle beside Paddle, ONNX Runtime, OpenVINO, ncnn and MNN, and prints Markdown tables. Linux only.

    compare.sh "MODEL_FOLDER [INPUT=SHAPE ...]" ... [--threads N] [--chart FILE.svg]
    compare.sh --suite bench/suite.txt --models FOLDER

A shape is like 1,3,640,640. A dimension may be a range to draw from for each run: 320..800, or 480..960/32 for
multiples of 32. Each engine has its own process, and they take turns while the others are suspended.

An error is the largest distance from Paddle's float32 outputs on the first input, over their largest magnitude.
"""

import argparse
import math
import multiprocessing
import os
import re
import signal
import sys
import tempfile
import time
from collections.abc import Callable
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

import numpy as np
from conversions import convert
from numpy.typing import NDArray
from runners import ENGINES, IN_FLOAT32, Files
from tables import Result, Results, print_float32, print_reduced, write_chart
from workloads import Shapes, add_workload_arguments, draw_feed, read_workloads

RUNS_IN_A_ROUND = 4
WRONG = 0.25


def memory_mib(line: str) -> float:
    return int(re.findall(rf"{line}:\s*(\d+)", Path("/proc/self/status").read_text())[0]) / 1024


def serve(engine: str, files: Files, shapes: Shapes, args: argparse.Namespace, pipe: Connection) -> None:
    """Answers in turn: the time to the first result, each round's time for a run, the peak memory, some outputs."""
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
    pipe.recv()
    pipe.send(run(feeds[0]))


class Contestant:
    def __init__(self, *arguments: object) -> None:
        context = multiprocessing.get_context("spawn")
        self.pipe, theirs = context.Pipe()
        self.process = context.Process(target=serve, args=(*arguments, theirs), daemon=True)
        self.process.start()
        theirs.close()

    def ask(self, prompt: bool = True) -> Any:
        assert self.process.pid
        os.kill(self.process.pid, signal.SIGCONT)
        if prompt:
            self.pipe.send(None)
        answer = self.pipe.recv()
        os.kill(self.process.pid, signal.SIGSTOP)
        return answer


def distance(outputs: list[NDArray[Any]], wanted: list[NDArray[Any]]) -> float:
    if [y.size for y in outputs] != [y.size for y in wanted]:
        return math.inf
    pairs = [(y.ravel().astype(float), x.ravel().astype(float)) for y, x in zip(outputs, wanted, strict=True) if x.size]
    return max((float(np.abs(y - x).max() / max(np.abs(x).max(), 1e-30)) for y, x in pairs), default=0)


def compare(files: Files, shapes: Shapes, args: argparse.Namespace) -> Results:
    contestants: dict[str, Contestant] = {}
    results: Results = {}
    outputs = {}

    def ask_each(record: Callable[[str, Any], None]) -> None:
        for engine in list(results):
            try:
                record(engine, contestants[engine].ask())
            except EOFError:
                print(f"{engine} failed on a later input of {files.program}", file=sys.stderr)
                del results[engine]

    try:
        for engine in args.engines:
            contestants[engine] = Contestant(engine, files, shapes, args)
            try:
                results[engine] = Result(contestants[engine].ask(prompt=False))
            except EOFError:
                print(f"{engine} cannot run {files.program}", file=sys.stderr)
        for _ in range(args.rounds + 1):
            ask_each(lambda engine, ms: results[engine].rounds_ms.append(ms))
        ask_each(lambda engine, mib: setattr(results[engine], "mib", mib))
        ask_each(lambda engine, answer: outputs.update({engine: answer}))
    finally:
        for contestant in contestants.values():
            contestant.process.kill()
    if not {"Coracle", "Paddle"} <= results.keys():
        sys.exit(f"Coracle and Paddle must both run {files.program}")
    for engine in list(results):
        results[engine].error = distance(outputs[engine], outputs["Paddle"])
        if engine in ("ncnn", "MNN") and not results[engine].error < WRONG:  # their converters can fail in silence
            print(f"{engine} gives wrong answers for {files.program}", file=sys.stderr)
            del results[engine]
    return results


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    add_workload_arguments(parser)
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--chart", type=Path)
    parser.add_argument("--reduced", action="store_true", help="also race reduced precision, and OpenVINO's default")
    parser.add_argument("--quantised", action="store_true", help="race the engines' int8 paths instead")
    args = parser.parse_args()
    args.engines = list(IN_FLOAT32) + (["Coracle reduced", "OpenVINO default"] if args.reduced else [])
    if args.quantised:
        args.engines = ["Coracle", "Coracle reduced", "Paddle", "Paddle int8", "ONNX Runtime", "OpenVINO default"]
    table = {}
    for workload in read_workloads(args):
        files, shapes = workload.files, workload.shapes
        with tempfile.TemporaryDirectory() as scratch:
            convert(files, (draw_feed(shapes, 0), draw_feed(shapes, 1)), Path(scratch))
            table[workload.name] = compare(files, shapes, args)
    if not table:
        parser.error("no model was given")
    if args.quantised:
        print_reduced(table, args.engines)
    else:
        print_float32(table, args.engines)
    if args.reduced and not args.quantised:
        print_reduced(table, args.engines[len(IN_FLOAT32) :])
    if args.chart:
        write_chart(table, args.threads, args.chart)


if __name__ == "__main__":
    main()
