#!/usr/bin/env python3
"""Draw the README's picture, docs/session.svg, from a real session in tmux.

Usage: scripts/picture.py [target/release/snout]
"""

from __future__ import annotations

import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from html import escape
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
TYPED = [
    "SUMMARIZE sales;",
    "big = FILTER sales BY amount > 100 AND town IS NOT NULL;",
    "totals = FOREACH (GROUP big BY town) GENERATE group, SUM(big.amount);",
    "PLOT (ORDER totals BY $1 DESC);",
]
COLUMNS, CELL_WIDTH, LINE_HEIGHT, MARGIN = 80, 9, 18, 16
BACKGROUND, FOREGROUND = "#1d2127", "#d8dee6"
COLOURS = {31: "#ef6b73", 32: "#9ece7a", 33: "#e6c47c", 34: "#6cb0f5", 35: "#cf94e8", 36: "#5cc8d4"}
BLOCKS = " ▏▎▍▌▋▊▉█"


@dataclass(frozen=True)
class Style:
    colour: str = FOREGROUND
    bold: bool = False
    dim: bool = False

    def after(self, code: int) -> Style:
        changed = {
            0: Style(),
            1: replace(self, bold=True),
            2: replace(self, dim=True),
            39: replace(self, colour=FOREGROUND),
        }
        return replace(self, colour=COLOURS[code]) if code in COLOURS else changed.get(code, self)


def record(binary: Path) -> list[str]:
    """The screen after the session, with its colour codes."""
    with tempfile.TemporaryDirectory() as home:

        def tmux(*words: str) -> str:
            command = ["tmux", "-u", "-f", "/dev/null", "-S", f"{home}/socket", *words]
            return subprocess.run(command, check=True, capture_output=True, encoding="utf-8").stdout

        def wait_for_prompt() -> None:
            deadline = time.monotonic() + 10
            while not tmux("capture-pane", "-p").rstrip().endswith("grunt>"):
                if time.monotonic() > deadline:
                    sys.exit("the prompt did not come back")
                time.sleep(0.05)

        snout = ["env", "-u", "NO_COLOR", "-u", "XDG_STATE_HOME", f"HOME={home}", "TZ=UTC", str(binary), "sales.csv"]
        tmux("new-session", "-d", "-x", str(COLUMNS), "-y", "60", "-c", str(ROOT / "examples/tour"), *snout)
        try:
            wait_for_prompt()
            for line in TYPED:
                # tmux takes a semicolon at the end of a word for its own.
                tmux("send-keys", "-l", line + "\r")
                time.sleep(0.2)
                wait_for_prompt()
            return ["$ snout sales.csv", *tmux("capture-pane", "-p", "-e").rstrip().splitlines()]
        finally:
            tmux("kill-server")


def runs(lines: list[str]) -> Iterator[tuple[int, int, Style, str]]:
    """The row, column and style of each word, bar and piece of a frame."""
    style = Style()
    for row, line in enumerate(lines):
        column = 0
        for match in re.finditer(r"\x1b\[([\d;]*)m|( +|[█-▏]+|[!-~]+|.)", line):
            codes, text = match.groups()
            if text is None:
                for code in codes.split(";"):
                    style = style.after(int(code or 0))
            else:
                if text.strip():
                    yield row, column, style, text
                column += len(text)


def element(row: int, column: int, style: Style, text: str) -> str:
    x, y = MARGIN + column * CELL_WIDTH, MARGIN + row * LINE_HEIGHT
    paint = f'fill="{style.colour}"' + ' opacity=".6"' * style.dim + ' font-weight="bold"' * style.bold
    if len(text) > 1 and all(block in BLOCKS for block in text):
        width = sum(BLOCKS.index(block) for block in text) * CELL_WIDTH / 8
        return f'<rect x="{x}" y="{y + 2}" width="{width}" height="{LINE_HEIGHT - 4}" {paint}/>'
    return f'<text x="{x}" y="{y + 14}" textLength="{len(text) * CELL_WIDTH}" {paint}>{escape(text)}</text>'


def main() -> None:
    lines = record(Path(sys.argv[1] if sys.argv[1:] else ROOT / "target/release/snout").resolve())
    width, height = COLUMNS * CELL_WIDTH + 2 * MARGIN, len(lines) * LINE_HEIGHT + 2 * MARGIN
    font = 'font-family="DejaVu Sans Mono, Menlo, Consolas, monospace" font-size="15"'
    svg = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" width="{width}" {font}>',
        f'<rect width="100%" height="100%" rx="8" fill="{BACKGROUND}"/>',
        *(element(*run) for run in runs(lines)),
        "</svg>\n",
    ]
    (ROOT / "docs/session.svg").write_text("\n".join(svg), encoding="utf-8")


if __name__ == "__main__":
    main()
