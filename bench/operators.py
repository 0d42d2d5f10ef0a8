"""Races single operators, and small networks of them, against the installed Paddle.

    python bench/operators.py FOLDER [NAME...]      after building Coracle in build/

Paddle saves each line of operators.txt, and each of programs.py, in FOLDER, unless it is there already. Paddle's time
is its better one, with oneDNN or without, and leaves out its copies of inputs and outputs. The script fails if Coracle
ever takes over twice as long.
"""

import argparse
import math
import multiprocessing
import os
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from pathlib import Path
from typing import Any

import numpy as np
import paddle.inference
from programs import PROGRAMS, export_program
from runners import Coracle, Feed, Files

sys.path.append(str(Path(__file__).parents[1] / "scripts/coverage"))
from calls import read_table  # noqa: E402
from export import export_once, paddle_config  # noqa: E402

ALLOWED_RATIO = 2.0


def best_seconds(run: Callable[[], object]) -> float:
    run()
    times: list[float] = []
    while len(times) < 3 or sum(times) < 0.15:
        start = time.perf_counter()
        run()
        times.append(time.perf_counter() - start)
    return min(times)


def read_feed(folder: Path) -> Feed:
    return dict(np.load(folder / "inputs.npz"))


def time_paddle(folder: Path, threads: int, onednn: bool) -> float:
    for stream in (sys.stdout, sys.stderr):
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
    config = paddle_config(folder)
    config.enable_mkldnn() if onednn else config.disable_mkldnn()
    config.set_cpu_math_library_num_threads(threads)
    predictor = paddle.inference.create_predictor(config)
    feed = read_feed(folder)
    for name in predictor.get_input_names():
        predictor.get_input_handle(name).copy_from_cpu(feed[name])
        if f"{name}.lod" in feed:
            predictor.get_input_handle(name).set_lod([feed[f"{name}.lod"].tolist()])
    return best_seconds(predictor.run)


def time_coracle(folder: Path, threads: int) -> float:
    model = Coracle(Files(folder, None), threads)
    feed = {name: x for name, x in read_feed(folder).items() if name.removesuffix(".lod") in model.declared_inputs()}
    return best_seconds(lambda: model.run(feed))


def apart(job: Callable[..., Any], *arguments: Any) -> Any:
    """In a process of its own, which Paddle may end. A failure takes for ever."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as pool:
        try:
            return pool.submit(job, *arguments).result()
        except (BrokenProcessPool, RuntimeError, ValueError, OSError):
            return math.inf


def race(label: str, folder: Path, threads: int) -> float:
    is_exported = (folder / "stage").read_text().startswith("exported")
    theirs = min(apart(time_paddle, folder, threads, onednn) for onednn in (False, True)) if is_exported else math.inf
    if math.isinf(theirs):
        print(f"| `{label}` | | Paddle fails | |", flush=True)
        return math.nan
    ours = apart(time_coracle, folder, threads)
    print(f"| `{label}` | {ours * 1000:.2f} | {theirs * 1000:.2f} | {ours / theirs:.2f} |", flush=True)
    return ours / theirs


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("names", nargs="*", help="the functions to race; without any, all")
    parser.add_argument("--threads", type=int, default=1)
    args = parser.parse_args()
    ratios = []
    print("| Call | Coracle, ms | Paddle, ms | Ratio |\n|---|--:|--:|--:|", flush=True)
    for call in read_table(Path(__file__).with_name("operators.txt"))[0]:
        if call.name in args.names or not args.names:
            export_once(call, args.folder / call.key)
            ratios.append(race(f"{call.name}: {call.expression}", args.folder / call.key, args.threads))
    for name in PROGRAMS:
        if name in args.names or not args.names:
            if not (args.folder / name / "stage").exists():
                apart(export_program, name, args.folder / name)
            ratios.append(race(name, args.folder / name, args.threads))
    raced = [ratio for ratio in ratios if not math.isnan(ratio)]
    print(
        f"\n{len(raced)} races. Geometric mean of the ratios {np.exp(np.log(raced).mean()):.2f}, worst {max(raced):.2f}"
    )
    sys.exit(max(raced) > ALLOWED_RATIO)


main()
