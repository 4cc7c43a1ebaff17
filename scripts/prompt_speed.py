#!/usr/bin/env python3
"""Time exploring the race's events.tsv at the real prompt, and DuckDB's SUMMARIZE of the same file.

Usage: scripts/prompt_speed.py SNOUT DATA_FOLDER [DUCKDB]
"""

from __future__ import annotations

import fcntl
import os
import pty
import statistics
import struct
import subprocess
import sys
import tempfile
import termios
import time
from pathlib import Path

RUNS = 5
# The line editor turns bracketed paste on when it starts to read.
READY = b"\x1b[?2004h"
AUTO = "e = LOAD 'events.tsv' USING AutoStorage();"
TYPED = (
    "e = LOAD 'events.tsv' AS (id:long, uid:chararray, country:chararray, act:chararray, url:chararray, ms:int,"
    " amount:double, ts:datetime, agent:chararray); u = LOAD 'users.tsv' AS (uid:chararray, segment:chararray, age:int);"
)
RARE = "f = FILTER e BY id % 1000000 == 999999; j = JOIN f BY uid, u BY uid; g = GROUP j BY act; ILLUSTRATE g;"
TOTALS = "DUMP (FOREACH (GROUP e BY $3) GENERATE group, SUM(e.$6));"
# Each in a new session: its name, what is typed first, and what is timed.
STEPS = [
    ("LOAD through AutoStorage, and DESCRIBE", "", f"{AUTO} DESCRIBE e;"),
    ("the first screen of DUMP", AUTO, "DUMP e;"),
    ("ILLUSTRATE of a rare filter, a join and a group", TYPED, RARE),
    ("SUMMARIZE", AUTO, "SUMMARIZE e;"),
    ("a GROUP with a SUM", AUTO, TOTALS),
    ("the same again", f"{AUTO} {TOTALS}", TOTALS),
]


def session(binary: Path, folder: Path, lines: list[str]) -> list[float]:
    """The seconds until the first prompt, and then until each line is answered."""
    ours, theirs = pty.openpty()
    fcntl.ioctl(ours, termios.TIOCSWINSZ, struct.pack("4H", 50, 200, 0, 0))
    seconds = []
    with tempfile.TemporaryDirectory() as home:
        environment = {"HOME": home, "TERM": "xterm", "TZ": "UTC", "NO_COLOR": "1"}
        start = time.perf_counter()
        process = subprocess.Popen(binary, cwd=folder, env=environment, stdin=theirs, stdout=theirs, stderr=theirs)
        os.close(theirs)
        for line in [*lines, "quit"]:
            output = b""
            while READY not in output:
                output += os.read(ours, 1 << 16)
            seconds.append(time.perf_counter() - start)
            if b"error:" in output:
                process.kill()
                sys.exit(output.decode())
            start = time.perf_counter()
            os.write(ours, f"\x1b[200~{line}\x1b[201~\r".encode())
        process.wait()
    os.close(ours)
    return seconds


def report(name: str, seconds: list[float]) -> None:
    print(f"| {name} | {statistics.median(seconds) * 1000:,.0f} ms |", flush=True)


def main() -> None:
    binary, folder = Path(sys.argv[1]).resolve(), Path(sys.argv[2])
    print(f"| Step | Median of {RUNS} |\n| --- | --: |")
    report("the prompt", [session(binary, folder, [])[0] for _ in range(RUNS)])
    for name, first, timed in STEPS:
        report(name, [session(binary, folder, [first, timed])[-1] for _ in range(RUNS)])
    for duckdb in sys.argv[3:]:
        seconds = []
        for _ in range(RUNS):
            start = time.perf_counter()
            subprocess.run([duckdb, "-c", "SUMMARIZE FROM 'events.tsv'"], cwd=folder, check=True, capture_output=True)
            seconds.append(time.perf_counter() - start)
        report("DuckDB's SUMMARIZE", seconds)


if __name__ == "__main__":
    main()
