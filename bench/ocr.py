"""Times `coracle ocr`, as a whole process, beside calls to peers that have loaded their models and warmed up.

RapidOCR reads with the PP-OCRv6 small models that it carries, so it is raced only against those. On OpenVINO it
has that engine's default precision, which is bfloat16 where the processor has it. "Cores" is processor time over
elapsed time, which shows the threads that each really has.
"""

import argparse
import json
import os
import re
import resource
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import NamedTuple


class Figures(NamedTuple):
    seconds: float
    processor_seconds: float
    peak_bytes: int
    lines: int


Reader = Callable[[], int]  # reads the picture, and counts its lines


def open_paddleocr(arguments: argparse.Namespace) -> Reader:
    os.environ.update(PADDLE_PDX_DISABLE_MODEL_SOURCE_CHECK="True", HF_HUB_OFFLINE="1", HF_HUB_DISABLE_TELEMETRY="1")
    from paddleocr import PaddleOCR

    stages = {"text_detection": arguments.det, "text_recognition": arguments.rec}
    if arguments.line_orientation:
        stages["textline_orientation"] = arguments.line_orientation
    ocr = PaddleOCR(
        use_doc_orientation_classify=False,
        use_doc_unwarping=False,
        use_textline_orientation=bool(arguments.line_orientation),
        device="cpu",
        enable_mkldnn=True,
        cpu_threads=arguments.threads,
        **{f"{stage}_model_dir": folder for stage, folder in stages.items()},
        **{f"{stage}_model_name": Path(folder).name for stage, folder in stages.items()},
    )
    return lambda: len(ocr.predict(arguments.picture)[0]["rec_texts"])


def open_rapidocr(engine: str, arguments: argparse.Namespace) -> Reader:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]  # so that it cannot report usage
    import rapidocr

    settings = {f"{stage}.engine_type": rapidocr.EngineType(engine) for stage in ("Det", "Cls", "Rec")}
    settings["Global.use_cls"] = bool(arguments.line_orientation)
    settings["EngineConfig.onnxruntime.intra_op_num_threads"] = arguments.threads
    settings["EngineConfig.openvino.inference_num_threads"] = arguments.threads
    ocr = rapidocr.RapidOCR(params=settings)
    return lambda: len(ocr(arguments.picture))


PEERS: dict[str, Callable[[argparse.Namespace], Reader]] = {
    "PaddleOCR": open_paddleocr,
    "RapidOCR on ONNX Runtime": partial(open_rapidocr, "onnxruntime"),
    "RapidOCR on OpenVINO": partial(open_rapidocr, "openvino"),
}


def serve_peer(arguments: argparse.Namespace) -> None:
    """Reads the picture once for each line of input, and answers with its figures."""
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    read = PEERS[arguments.peer](arguments)
    for _ in sys.stdin:
        start, processor_start = time.perf_counter(), time.process_time()
        lines = read()
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
        figures = Figures(time.perf_counter() - start, time.process_time() - processor_start, peak, lines)
        print(json.dumps(figures), file=answers, flush=True)


def ask_peer(peer: subprocess.Popen[str]) -> Figures:
    assert peer.stdin and peer.stdout
    print(file=peer.stdin, flush=True)
    return Figures(*json.loads(peer.stdout.readline()))


def run_ours(arguments: argparse.Namespace, precision: str, shares_outside: list[float]) -> Figures:
    """Adds to `shares_outside` the share of the time that is neither networks nor decoding."""
    command = [arguments.coracle, "ocr", arguments.picture, "--det", arguments.det, "--rec", arguments.rec]
    command += ["--line-orientation", arguments.line_orientation, "--threads", str(arguments.threads)]
    command += ["--precision", precision, "--json", "--profile"]
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as process:
        assert process.stdout
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - start
    if status != 0:
        sys.exit(output)
    page = json.loads(next(line for line in output.splitlines() if line.startswith("{")))
    profile = next(line for line in output.splitlines() if not line.startswith("{"))
    decoding, networks, _ = (float(ms) / 1e3 for ms in re.findall(r"([\d.]+) ms", profile)[-3:])
    shares_outside.append(1 - (decoding + networks) / seconds)
    return Figures(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024, len(page["lines"]))


def print_table(rounds: dict[str, list[Figures]]) -> None:
    print("| Reader | Seconds | Over Coracle's | MiB | Cores | Lines |\n|---|--:|--:|--:|--:|--:|")
    for name, own in rounds.items():
        seconds = statistics.median(figures.seconds for figures in own)
        ratio = statistics.median(a.seconds / b.seconds for a, b in zip(own, rounds["Coracle"], strict=True))
        cores = statistics.median(figures.processor_seconds / figures.seconds for figures in own)
        mib = own[-1].peak_bytes / 2**20
        print(f"| {name} | {seconds:.2f} | {ratio:.2f} | {mib:.0f} | {cores:.1f} | {own[-1].lines} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("coracle")
    parser.add_argument("picture")
    parser.add_argument("--det", required=True, help="a folder with the official model's name, as are the next two")
    parser.add_argument("--rec", required=True)
    parser.add_argument("--line-orientation", default="")
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--peer", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.peer:
        return serve_peer(arguments)

    shares_outside: list[float] = []
    readers = {
        "Coracle": partial(run_ours, arguments, "float32", shares_outside),
        "Coracle reduced": partial(run_ours, arguments, "reduced", []),
    }
    models = Path(arguments.det).name, Path(arguments.rec).name
    with ExitStack() as stack:
        for name in PEERS if models == ("PP-OCRv6_small_det", "PP-OCRv6_small_rec") else ["PaddleOCR"]:
            command = [sys.executable, *sys.argv, "--peer", name]
            peer = stack.enter_context(
                subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
            )
            readers[name] = partial(ask_peer, peer)
            readers[name]()  # warms it up
        rounds: dict[str, list[Figures]] = {name: [] for name in readers}
        for _ in range(arguments.rounds):
            for name, read in readers.items():
                rounds[name].append(read())
    print_table(rounds)
    outside = statistics.median(shares_outside)
    print(f"\n{outside:.1%} of Coracle's time, loading included, is neither networks nor decoding")


if __name__ == "__main__":
    main()
