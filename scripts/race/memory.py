#!/usr/bin/env python3
"""Run jobs far larger than `snout.memory`, and check their answers against DuckDB's.

Prints seconds and peak megabytes with the default budget and with the small one. Needs what race.py needs.
"""

from __future__ import annotations

import argparse
import sys
import tempfile
from pathlib import Path
from statistics import median

import race
import workloads
from workloads import Workload, copy

JOBS = [
    *(
        job
        for job in workloads.WORKLOADS
        if job.name in ["order", "group_many", "join", "cogroup", "distinct", "nested_top"]
    ),
    Workload(
        "self_join",
        "$E F = FOREACH E GENERATE *; J = JOIN E BY id, F BY id; STORE J INTO 'out/a';",
        copy("SELECT a.*, b.* FROM e a JOIN e b USING (id)"),
        "",
    ),
    Workload(
        "whole_bags",
        "$E G = GROUP E BY uid; STORE G INTO 'out/a';",
        copy(
            "SELECT uid, '{' || string_agg('(' || concat_ws(',', id, uid, country, act, url, ms,"
            " coalesce(amount::VARCHAR, ''), ts, agent) || ')', ',' ORDER BY id) || '}' FROM e GROUP BY uid"
        ),
        "",
    ),
]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="jobs to run; all by default")
    parser.add_argument("--binary", type=Path, required=True)
    parser.add_argument("--memory", default="300MB")
    parser.add_argument("--scale", type=float, default=4)
    parser.add_argument("--runs", type=int, default=1)
    options = parser.parse_args()
    print(f"{'seconds, peak MB':16}{'default':>15}{options.memory:>15}")
    faults = 0
    for job in (job for job in JOBS if not options.names or job.name in options.names):
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            (folder / "in").symlink_to(race.data_folder(options.scale, 1))
            race.run(race.command("duckdb", job, None, folder), folder)
            right = race.digest(folder)
            program, *arguments = race.command("ours", job, options.binary.absolute(), folder)
            row, times = "", []
            for settings in ([], [f"-Dsnout.memory={options.memory}"]):
                results = [race.run([program, *settings, *arguments], folder) for _ in range(options.runs)]
                times.append(median(seconds for seconds, _ in results))
                row += f"{times[-1]:9.2f} {max(peak for _, peak in results):5.0f}"
                if race.digest(folder) != right:
                    faults += 1
                    row += " WRONG"
        print(f"{job.name:16}{row}{times[1] / times[0]:8.2f}x as long", flush=True)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
