#!/usr/bin/env python3
"""Kill STOREs at random moments, and check that each output is whole or absent.

Usage: scripts/kill_stores.py SNOUT [KILLS]
"""

from __future__ import annotations

import hashlib
import random
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

STORERS = ["PigStorage()", "MultiStorage('out', '1')", "JsonStorage()", "ParquetStorer()"]


def contents(folder: Path) -> dict[str, str]:
    files = (path for path in folder.rglob("*") if path.is_file())
    return {str(path.relative_to(folder)): hashlib.sha256(path.read_bytes()).hexdigest() for path in files}


def start(snout: Path, storer: str, folder: Path) -> subprocess.Popen[bytes]:
    shutil.rmtree(folder / "out", ignore_errors=True)
    script = f"a = LOAD 'in' AS (n:int, key:chararray); STORE a INTO 'out' USING {storer};"
    return subprocess.Popen([snout, "-e", script], cwd=folder, stderr=subprocess.DEVNULL)


def check(snout: Path, storer: str, kills: int, folder: Path) -> None:
    began = time.monotonic()
    if start(snout, storer, folder).wait() != 0:
        sys.exit(f"{storer} failed without being killed")
    seconds, expected = time.monotonic() - began, contents(folder / "out")
    killed = appeared = 0
    while killed < kills:
        process = start(snout, storer, folder)
        time.sleep(random.uniform(0, 1.1 * seconds))
        process.kill()
        was_killed, exists = process.wait() == -signal.SIGKILL, (folder / "out").exists()
        if (exists or not was_killed) and contents(folder / "out") != expected:
            sys.exit(f"{storer} left a partial output")
        killed += was_killed
        appeared += was_killed and exists
    start(snout, storer, folder).wait()
    if sorted(path.name for path in folder.iterdir()) != ["in", "out"]:
        sys.exit(f"{storer} did not clean up after the killed runs")
    print(f"{storer}: {killed} kills, after which the output was whole {appeared} times and else absent")


def main() -> None:
    snout, kills = Path(sys.argv[1]).resolve(), int(sys.argv[2]) if len(sys.argv) > 2 else 200
    random.seed(1)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "in").write_text("".join(f"{n}\tkey{n % 20}\n" for n in range(1_000_000)))
        for storer in STORERS:
            check(snout, storer, kills // len(STORERS), folder)


if __name__ == "__main__":
    main()
