#!/usr/bin/env python3
"""Time the same work by each way in, on the first 10 rows of the race's events.tsv and on all of it.

Usage: scripts/ways_in_speed.py SNOUT DATA_FOLDER [LIBRARY_SPEED]
The last is what `cargo build --release --example library_speed` makes. Times are of the whole process.
"""

from __future__ import annotations

import itertools
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

sys.dont_write_bytecode = True
from prompt_speed import RUNS, session

LOAD = (
    "e = LOAD 'events.tsv' AS (id:long, uid:chararray, country:chararray, act:chararray, url:chararray, ms:int,"
    " amount:double, ts:chararray, agent:chararray);"
)
TOTALS = f"{LOAD} result = FOREACH (GROUP e BY act) GENERATE group, SUM(e.amount);"
EVERY_ROW = f"{LOAD} result = e;"

# Does the work in a folder, and gives the seconds.
Way = Callable[[Path], float]


def process(*command: str | Path, stdin: str = "") -> Way:
    """Runs with standard output going through a pipe to `cat`."""

    def run(folder: Path) -> float:
        with subprocess.Popen("cat", stdin=subprocess.PIPE, stdout=subprocess.DEVNULL) as reader:
            start = time.perf_counter()
            subprocess.run(command, cwd=folder, input=stdin.encode(), stdout=reader.stdin, check=True)
            return time.perf_counter() - start

    return run


def main() -> None:
    snout, large = Path(sys.argv[1]).resolve(), Path(sys.argv[2])
    with tempfile.TemporaryDirectory() as name:
        small, question = Path(name), f"{TOTALS} DUMP result;"
        with (large / "events.tsv").open("rb") as events:
            (small / "events.tsv").write_bytes(b"".join(itertools.islice(events, 10)))
        (small / "job.pig").write_text(question)
        ways: dict[str, Way] = {
            "totals, from a script": process(snout, small / "job.pig"),
            "totals, from `-e`": process(snout, "-e", question),
            "totals, from standard input": process(snout, stdin=question),
            "totals, at the prompt": lambda folder: sum(session(snout, folder, [question])),
            "every row, by DUMP into a pipe": process(snout, "-e", f"{EVERY_ROW} DUMP result;"),
        }
        for library in sys.argv[3:]:
            ways["totals, from the library"] = process(Path(library).resolve(), TOTALS)
            ways["every row, as the library's batches"] = process(Path(library).resolve(), EVERY_ROW)
        print(f"| Median of {RUNS} | 10 rows | All rows |\n| --- | --: | --: |")
        for title, way in ways.items():
            medians = (statistics.median(way(folder) for _ in range(RUNS)) for folder in (small, large))
            print(f"| {title} |", *(f"{seconds * 1000:,.1f} ms |" for seconds in medians), flush=True)


if __name__ == "__main__":
    main()
