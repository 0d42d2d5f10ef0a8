"""Shows how Coracle's speed grows with its threads, as a Markdown table. It needs NumPy, and build/libcoracle.

    threads.py --suite bench/suite.txt --models FOLDER [--threads 2 4 8 16]

Workloads are given as to compare.py. The numbers of threads take turns, and each time is the median of its rounds.
"""

import argparse
import statistics
import time

from runners import Coracle
from workloads import Workload, add_workload_arguments, draw_feed, read_workloads

RUNS_IN_A_ROUND = 4


def milliseconds_by_threads(workload: Workload, counts: list[int], rounds: int) -> list[float]:
    feeds = [draw_feed(workload.shapes, seed) for seed in range(RUNS_IN_A_ROUND)]
    models = [Coracle(workload.files, threads) for threads in counts]
    times: list[list[float]] = [[] for _ in counts]
    for _ in range(rounds + 1):
        for model, own_times in zip(models, times, strict=True):
            start = time.perf_counter()
            for feed in feeds:
                model.run(feed)
            own_times.append(1e3 * (time.perf_counter() - start) / len(feeds))
    for model in models:
        model.close()
    return [statistics.median(own_times[1:]) for own_times in times]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    add_workload_arguments(parser)
    parser.add_argument("--threads", type=int, nargs="+", default=[2, 4, 8, 16])
    parser.add_argument("--rounds", type=int, default=3)
    args = parser.parse_args()
    workloads = read_workloads(args)
    if not workloads:
        parser.error("no model was given")
    print("| Model | 1 thread, ms |", " | ".join(map(str, args.threads)), "|")
    print("|---|--:|" + "--:|" * len(args.threads))
    rows = []
    for workload in workloads:
        alone, *others = milliseconds_by_threads(workload, [1, *args.threads], args.rounds)
        rows.append([alone / other for other in others])
        print(f"| {workload.name} | {alone:.1f} |", " | ".join(f"{gain:.1f}" for gain in rows[-1]), "|", flush=True)
    means = [statistics.geometric_mean(column) for column in zip(*rows, strict=True)]
    print("| Geometric mean | |", " | ".join(f"{mean:.1f}" for mean in means), "|")


if __name__ == "__main__":
    main()
