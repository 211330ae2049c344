#!/usr/bin/env python3
"""Times `streamgap analyze` on a PyTorch trace beside Python's json.load, and on ten times its events."""

import argparse
import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

COPIES = 10
TIME = re.compile(r'("ts": ?)(\d+)')
CORRELATION = re.compile(r'("(?:correlation|wait_on_cuda_event_record_corr_id)": ?)([1-9]\d*)')


class Cost(NamedTuple):
    wall_s: float
    cpu_s: float
    peak_mb: float


def measure(command: list[str]) -> Cost:
    start = time.perf_counter()
    child = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    if status:
        sys.exit(f"{command} failed")
    return Cost(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6)


def shifted(text: str, pattern: re.Pattern[str], copy: int, step: int) -> str:
    return pattern.sub(lambda match: f"{match[1]}{int(match[2]) + copy * step}", text)


def extent(text: str, pattern: re.Pattern[str]) -> int:
    values = [int(match[2]) for match in pattern.finditer(text)]
    return max(values, default=0) - min(values, default=0) + 1


def repeat(source: Path, target: Path) -> None:
    """Writes the events COPIES times, one copy after another in time, spelled as in the source."""
    text = source.read_text()
    start = text.index("[", text.index('"traceEvents"'))
    _, end = json.JSONDecoder().raw_decode(text, start)
    events = text[start + 1 : end - 1]
    length, ids = extent(events, TIME), extent(events, CORRELATION)
    with target.open("w") as out:
        out.write(text[: start + 1])
        for copy in range(COPIES):
            out.write("," if copy else "")
            out.write(shifted(shifted(events, TIME, copy, length), CORRELATION, copy, ids))
        out.write(text[end - 1 :])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("streamgap", help="the program")
    parser.add_argument("trace", type=Path, help="an unpacked trace of the PyTorch profiler")
    parser.add_argument("--runs", type=int, default=5)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        longer = Path(folder, "longer.json")
        # A child inherits its parent's peak memory, so the large text is handled in another process.
        if os.fork() == 0:
            repeat(args.trace, longer)
            os._exit(0)
        os.wait()
        commands = {
            "json.load": [sys.executable, "-c", "import json, sys; json.load(open(sys.argv[1]))", str(args.trace)],
            "analyze": [args.streamgap, "analyze", "--json", str(args.trace)],
            f"analyze, {COPIES} times the events": [args.streamgap, "analyze", "--json", str(longer)],
        }
        rounds = [[measure(command) for command in commands.values()] for _ in range(args.runs)]
    python, once, tenfold = medians = [Cost(*map(statistics.median, zip(*costs))) for costs in zip(*rounds)]
    print(f"{args.trace.name}, {args.trace.stat().st_size / 1e6:.0f} MB, median of {args.runs} runs")
    for name, cost in zip(commands, medians):
        print(f"{name:30}{cost.wall_s:7.2f} s{cost.cpu_s:7.2f} s of CPU{cost.peak_mb:6.0f} MB")
    print(f"analyze is {python.wall_s / once.wall_s:.1f} times as fast as json.load")
    print(f"{COPIES} times the events take {tenfold.wall_s / once.wall_s:.1f} times as long")


if __name__ == "__main__":
    main()
