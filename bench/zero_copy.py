"""What it costs to get 64 MiB into and out of a one-operator model (relu), on one thread, in each way that there is.

Run it with a Python that has Paddle, such as the one that compare.sh sets up. Each request directly follows a bare
coracle_session_run in the same process, and its figure is the median of those pairs' ratios. The C and Go programs
print a line for each pair: the label, the request's seconds and the baseline's, between tabs.
"""

import argparse
import ctypes
import statistics
import subprocess
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import paddle
from runners import DTYPES, Coracle, Files, Tensor

ROOT = Path(__file__).resolve().parents[1]
ELEMENTS = (64 << 20) // 4
WARM_UP = 3

Sample = tuple[str, float, float]


def export_relu(folder: Path) -> Files:
    spec = paddle.static.InputSpec([None], "float32", "x")
    paddle.jit.save(paddle.nn.ReLU(), str(folder / "inference"), [spec])
    (folder / "inference.pdiparams").touch()
    return Files(folder / "inference.json", folder / "inference.pdiparams")


def samples_of_program(command: list[str], folder: Path, rounds: int) -> Iterator[Sample]:
    output = subprocess.check_output([*command, str(folder), str(ELEMENTS), str(rounds)], cwd=ROOT, text=True)
    for line in output.splitlines():
        label, seconds, baseline = line.split("\t")
        yield label, float(seconds), float(baseline)


def seconds_of(call: Callable[[], object]) -> float:
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


def samples_of_paddle(files: Files, onednn: bool, rounds: int) -> Iterator[Sample]:
    x = np.ones(ELEMENTS, "float32")
    ours = Coracle(files, threads=1)
    view = ctypes.pointer(Tensor(None, DTYPES.index("float32"), 1, x.shape, x.ctypes.data, x.nbytes))

    def baseline() -> None:
        if ours.c.coracle_session_run(ours.session, view, ctypes.c_size_t(1), ours.failure):
            raise RuntimeError(ours.failure[0].message.decode())

    config = paddle.inference.Config()
    config.set_prog_file(str(files.program))
    (config.enable_mkldnn if onednn else config.disable_mkldnn)()
    config.set_cpu_math_library_num_threads(1)
    config.disable_glog_info()
    predictor = paddle.inference.create_predictor(config)
    given, taken = predictor.get_input_handle("x"), predictor.get_output_handle(predictor.get_output_names()[0])

    def copying() -> None:
        given.copy_from_cpu(x)
        predictor.run()
        if taken.copy_to_cpu()[-1] != 1:
            raise RuntimeError("Paddle's result is wrong")

    # The input stays set, so the run alone is all that a caller of mutable_data and data would pay.
    for way, request in ("copying calls", copying), ("the run alone", predictor.run):
        for _ in range(rounds):
            baseline_seconds = seconds_of(baseline)
            yield f"Paddle {'with' if onednn else 'without'} oneDNN, {way}", seconds_of(request), baseline_seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=100)
    rounds = parser.parse_args().rounds + WARM_UP
    subprocess.run(["cmake", "-B", "build"], cwd=ROOT, check=True, stdout=subprocess.DEVNULL)
    build = ["cmake", "--build", "build", "--target", "bench_zero_copy"]
    subprocess.run(build, cwd=ROOT, check=True, stdout=subprocess.DEVNULL)

    pairs: dict[str, list[tuple[float, float]]] = defaultdict(list)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        files = export_relu(folder)
        for label, seconds, baseline in (
            *samples_of_program(["build/bench_zero_copy"], folder, rounds),
            *samples_of_program(["go", "run", "./bench/zerocopy"], folder, rounds),
            *samples_of_paddle(files, False, rounds),
            *samples_of_paddle(files, True, rounds),
        ):
            pairs[label].append((seconds, baseline))

    print("| Way | ms | Times `coracle_session_run` |\n|---|---|---|")
    for label, timed in pairs.items():
        milliseconds = statistics.median(1e3 * seconds for seconds, _ in timed[WARM_UP:])
        ratio = statistics.median(seconds / baseline for seconds, baseline in timed[WARM_UP:])
        print(f"| {label} | {milliseconds:.1f} | {ratio:.2f} |")


if __name__ == "__main__":
    main()
