#!/usr/bin/env python3
"""Times a trivial string function in Java and in Python, and STREAM, from start to exit.

scripts/udf_speed.py target/release/snout
"""

import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROWS = 10_000_000
TRIES = 5

JAVA = """
public class Shout extends org.apache.pig.EvalFunc<String> {
    public String exec(org.apache.pig.data.Tuple in) throws java.io.IOException {
        return ((String) in.get(0)).toUpperCase();
    }
}
"""
PYTHON = """
@outputSchema("s:chararray")
def shout(text):
    return text.upper()
"""
STEPS = {
    "built-in": "b = FOREACH a GENERATE UPPER(s);",
    "Java": "REGISTER 'Shout.java'; b = FOREACH a GENERATE Shout(s);",
    "Python": "REGISTER 'shout.py' USING jython; b = FOREACH a GENERATE shout(s);",
    "STREAM": "b = STREAM a THROUGH `tr a-z A-Z`;",
}


def seconds(binary: Path, folder: Path, data: str, step: str) -> float:
    """The best of several runs, so the first may fill the cache."""
    script = f"a = LOAD '{data}' AS (s:chararray); {step} STORE b INTO 'out';"
    times = []
    for _ in range(TRIES):
        start = time.perf_counter()
        subprocess.run([binary, "-e", script], cwd=folder, check=True)
        times.append(time.perf_counter() - start)
        shutil.rmtree(folder / "out")
    return min(times)


def main() -> None:
    binary = Path(sys.argv[1]).resolve()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "Shout.java").write_text(JAVA)
        (folder / "shout.py").write_text(PYTHON)
        (folder / "one").write_text("word\n")
        with (folder / "many").open("w") as many:
            many.writelines(f"word {row * 7919 % 1_000_003}\n" for row in range(ROWS))
        print("| Function | Million rows a second | One row, ms |\n| --- | ---: | ---: |")
        for kind, step in STEPS.items():
            speed = ROWS / 1e6 / seconds(binary, folder, "many", step)
            print(f"| {kind} | {speed:.1f} | {1000 * seconds(binary, folder, 'one', step):.0f} |")


if __name__ == "__main__":
    main()
