"""Draws every figure and judges every claim: main.py PROGRAM FOLDER. Run it through scripts/figures."""

import sys
import time
from pathlib import Path

from balancing import draw_fodo, draw_loads, draw_storage
from claims import Claim, judge
from keys import draw_keys
from tools import Studio


def main(program: str, folder: str) -> int:
    studio = Studio(Path(program).resolve(), Path(folder))
    studio.folder.mkdir(parents=True, exist_ok=True)
    started = time.monotonic()
    claims: list[Claim] = []
    for draw in (draw_loads, draw_keys, draw_storage, draw_fodo):
        print(f"Simulating {draw.__doc__}", file=sys.stderr)
        claims += draw(studio)
    print(f"Wrote the figures and their data to {folder}/ in {time.monotonic() - started:.0f} s.\n", file=sys.stderr)
    return 0 if judge(claims, studio.folder / "claims.csv") else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
