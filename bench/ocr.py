"""Times `coracle ocr`, as a whole process, beside calls to a PaddleOCR that has loaded its models and warmed up."""

import argparse
import json
import os
import re
import resource
import statistics
import subprocess
import sys
import time
from pathlib import Path


def serve_peer(arguments: argparse.Namespace) -> None:
    """Reads the picture once for each line of input, and answers with seconds, peak bytes and lines."""
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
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
    for _ in sys.stdin:
        start = time.perf_counter()
        lines = len(ocr.predict(arguments.picture)[0]["rec_texts"])
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
        print(json.dumps([time.perf_counter() - start, peak, lines]), file=answers, flush=True)


def run_ours(arguments: argparse.Namespace) -> list[float]:
    """Seconds, peak bytes, lines, and the share of the time that is neither networks nor decoding."""
    command = [arguments.coracle, "ocr", arguments.picture, "--det", arguments.det, "--rec", arguments.rec]
    command += ["--line-orientation", arguments.line_orientation, "--threads", str(arguments.threads)]
    start = time.perf_counter()
    done = subprocess.run([*command, "--json", "--profile"], capture_output=True, text=True, check=True)
    seconds = time.perf_counter() - start
    decoding, networks, _ = (float(ms) / 1e3 for ms in re.findall(r"([\d.]+) ms", done.stderr)[-3:])
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024
    return [seconds, peak, len(json.loads(done.stdout)["lines"]), 1 - (decoding + networks) / seconds]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("coracle")
    parser.add_argument("picture")
    parser.add_argument("--det", required=True, help="a folder with the official model's name, as are the next two")
    parser.add_argument("--rec", required=True)
    parser.add_argument("--line-orientation", default="")
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--peer", action="store_true", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.peer:
        return serve_peer(arguments)

    ours, theirs = [], []
    command = [sys.executable, *sys.argv, "--peer"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as peer:
        assert peer.stdin and peer.stdout
        for _ in range(1 + arguments.rounds):
            print(file=peer.stdin, flush=True)
            theirs.append(json.loads(peer.stdout.readline()))
            ours.append(run_ours(arguments))
    for name, rounds in (("PaddleOCR", theirs[1:]), ("Coracle", ours[1:])):
        seconds = statistics.median(figures[0] for figures in rounds)
        print(f"{name}: {seconds:.2f} s, {rounds[-1][1] / 2**20:.0f} MiB, {rounds[-1][2]} lines")
    speed = statistics.median(a[0] / b[0] for a, b in zip(theirs[1:], ours[1:], strict=True))
    outside = statistics.median(figures[3] for figures in ours[1:])
    print(f"{speed:.2f} times as fast in {ours[-1][1] / theirs[-1][1]:.0%} of the memory")
    print(f"{outside:.1%} of Coracle's time, start and loading included, is neither networks nor decoding")


if __name__ == "__main__":
    main()
