"""Measures the share of Paddle's public functions that run on Coracle with Paddle's answers.

    python scripts/coverage export FOLDER       with each version of Paddle, in an environment of its own
    python scripts/coverage check FOLDER...     with NumPy, after building Coracle in build/

The check prints the figures for docs/operators.md, and fails if a function is wrong or fewer than 95% run. A function
is not counted if Paddle itself cannot export and run it; one that the table has no working call for counts as not
running.
"""

import argparse
import os
import sys
import warnings
from pathlib import Path

from check import Report, check_all

WANTED_SHARE = 0.95


def listed(names: list[str]) -> str:
    return ", ".join(f"`{name.removeprefix('paddle.').replace('nn.functional.', 'F.')}`" for name in names) or "none"


def print_reports(reports: list[Report]) -> None:
    print("| Paddle | Functions | Right | Share | Wrong | Paddle cannot export or run |\n|---|--:|--:|--:|--:|--:|")
    for r in reports:
        right, wrong, beyond = (len(r.by_verdict[verdict]) for verdict in ("right", "wrong", "beyond Paddle"))
        print(f"| {r.version} | {r.counted} | {right} | {r.share:.1%} | {wrong} | {beyond} |")
    for r in reports:
        print(f"\n**Paddle {r.version}.** Not running: {listed(r.by_verdict['refused'] + r.by_verdict['miswritten'])}.")
        print(f"Not counted, since Paddle fails on them itself: {listed(r.by_verdict['beyond Paddle'])}.")
    print()
    for reason, names in reports[-1].left_out.items():
        print(f"- Left out as {reason}: {len(names) if len(names) > 30 else listed(names)}.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("command", choices=["export", "check"])
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--verbose", action="store_true", help="say why each call fails")
    args = parser.parse_args()
    if args.command == "export":
        if len(args.folders) > 1:
            parser.error("an export goes to one folder")
        os.environ.setdefault("GLOG_minloglevel", "2")
        warnings.simplefilter("ignore")
        from export import export_all

        export_all(args.folders[0])
        return
    reports = [check_all(folder, args.verbose) for folder in args.folders]
    print_reports(reports)
    sys.exit(any(report.by_verdict["wrong"] or report.share < WANTED_SHARE for report in reports))


main()
