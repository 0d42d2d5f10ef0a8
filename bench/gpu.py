"""Checks a corpus on an OpenCL device, and races the device against Coracle's CPU and any GPU peers that are installed.

    gpu.sh --corpus FOLDER [--suite bench/gpu.txt] [--backend opencl:1] [--reduced]

The corpus is laid out as docs/extending.md says. Workloads are given as to compare.py, and are looked for among its
models. The engines take turns. Each time is the median of its rounds, and includes the copies to and from the device.
"""

import argparse
import multiprocessing
import os
import re
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from conversions import convert_to_onnx
from corpus_check import worst_error
from gpu_peers import Load, find_gpu_peers
from runners import Coracle, Feed, Step
from workloads import Workload, add_workload_arguments, draw_feed, read_workloads

RUNS_IN_A_ROUND = 4
FILLING_GROUPS = 128
TOLERANCES = {False: 2e-3, True: 4e-2}  # by whether the precision is reduced


def check_corpus(args: argparse.Namespace) -> bool:
    """A process for each core, since a driver builds its kernels on one."""
    names = sorted(path.name for path in (args.corpus / "cases").iterdir())
    errors = {}
    with ProcessPoolExecutor(os.cpu_count(), multiprocessing.get_context("spawn")) as pool:
        checks = {name: pool.submit(worst_error, args.corpus, name, args.backend, args.reduced) for name in names}
        for name, check in checks.items():
            try:
                error = check.result()
            except RuntimeError as failure:
                print(f"FAILED {name}: {failure}")
                continue
            if error <= TOLERANCES[args.reduced]:
                errors[name] = error
            else:
                print(f"FAILED {name}: an error of {error:.1e}")
    print(f"{len(errors)} of {len(names)} models match Paddle, the worst by {max(errors.values(), default=0):.1e}\n")
    return len(names) > 0 and len(errors) == len(names)


def milliseconds_in_turns(runs: list[Callable[[Feed], object]], feeds: list[Feed], rounds: int) -> list[float]:
    times: list[list[float]] = [[] for _ in runs]
    for _ in range(rounds + 1):
        for run, own_times in zip(runs, times, strict=True):
            run(feeds[0])  # a GPU that has waited for the others is slow to wake
            start = time.perf_counter()
            for feed in feeds:
                run(feed)
            own_times.append(1e3 * (time.perf_counter() - start) / len(feeds))
    return [statistics.median(own_times[1:]) for own_times in times]


def describe_launches(steps: list[Step]) -> list[str]:
    regions = [step for step in steps if re.match(r"opencl_\d+: \d+ operators", step.description)]
    transfers = [step for step in steps if re.match(r"opencl_\d+: copy to ", step.description)]
    kernels = [(step, int(found[1])) for step in steps if (found := re.search(r" in (\d+) groups", step.description))]
    if not kernels:
        return [str(len(regions)), str(len(transfers)), "0", "", "", ""]
    filling = sum(step.flops for step, groups in kernels if groups >= FILLING_GROUPS)
    return [
        str(len(regions)),
        str(len(transfers)),
        str(len(kernels)),
        f"{filling / max(sum(step.flops for step in steps), 1):.0%}",
        f"{1e3 * sum(step.seconds for step, _ in kernels):.2f}",
        f"{max(step.flops / max(step.seconds, 1e-9) for step, _ in kernels) / 1e12:.1f}",
    ]


def race(workload: Workload, peers: dict[str, Load], args: argparse.Namespace) -> list[str]:
    feeds = [draw_feed(workload.shapes, seed) for seed in range(RUNS_IN_A_ROUND)]
    device = Coracle(workload.files, args.threads, args.reduced, args.backend)
    cpu = Coracle(workload.files, args.threads, args.reduced)
    running: dict[str, Callable[[Feed], object]] = {}
    with tempfile.TemporaryDirectory() as scratch:
        if peers:
            convert_to_onnx(workload.files, Path(scratch))
        for peer, load in peers.items():
            try:
                run = load(workload.files)
                run(feeds[0])
                running[peer] = run
            except Exception as failure:  # each peer has its own
                print(f"{peer} cannot run {workload.name}: {failure}", file=sys.stderr)
        on_device, on_cpu, *others = milliseconds_in_turns([device.run, cpu.run, *running.values()], feeds, args.rounds)
    peer_times = dict(zip(running, others, strict=True))
    launches = describe_launches(device.profile(feeds[0], RUNS_IN_A_ROUND))
    device.close()
    cpu.close()
    ratios = [f"{peer_times[peer] / on_device:.2f}" if peer in peer_times else "fails" for peer in peers]
    return [workload.name, f"{on_device:.2f}", f"{on_cpu / on_device:.1f}", *ratios, *launches]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    add_workload_arguments(parser)
    parser.add_argument("--corpus", type=Path, default=os.environ.get("CORACLE_CORPUS"))
    parser.add_argument("--backend", default="opencl")
    parser.add_argument("--reduced", action="store_true")
    parser.add_argument("--threads", type=int, default=2, help="of the CPU")
    parser.add_argument("--rounds", type=int, default=5)
    args = parser.parse_args()
    if args.corpus and args.models == Path():
        args.models = args.corpus / "models"
    if args.corpus and not args.workloads and not args.suite:
        args.suite = Path(__file__).with_name("gpu.txt")
    workloads = read_workloads(args)
    if not workloads:
        parser.error("give a corpus, or some workloads")
    matches = check_corpus(args) if args.corpus else True

    peers = find_gpu_peers()
    print(f"GPU peers: {', '.join(peers) or 'none is installed'}\n")
    headings = ["Model", "ms", f"Over {args.threads} threads", *(f"Over {peer}" for peer in peers), "Subgraphs"]
    headings += ["Transfers", "Launches", f"In {FILLING_GROUPS} groups or more", "Kernels, ms", "Best TFLOP/s"]
    print("|", " | ".join(headings), "|")
    print("|---|" + "--:|" * (len(headings) - 1))
    for workload in workloads:
        print("|", " | ".join(race(workload, peers, args)), "|", flush=True)
    sys.exit(0 if matches else 1)


if __name__ == "__main__":
    main()
