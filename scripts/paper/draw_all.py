"""Draws every figure of the paper over many seeds, and gives each claim its verdict."""

import argparse
import shutil
import sys
import time
from pathlib import Path

from balancer_figures import draw_fodo, draw_loads, draw_storage
from key_figures import draw_keys
from other_assumptions import try_other_assumptions
from real_figures import draw_real
from studio import Studio
from verdicts import Claim, judge


def main() -> int:
    parser = argparse.ArgumentParser(prog="figures", description=__doc__)
    parser.add_argument("--first-seed", type=int, default=1, metavar="N", help="count the seeds up from N")
    parser.add_argument("--program", type=Path, default=Path("build/shardsim"), help="the shardsim to run")
    parser.add_argument("--out", type=Path, default=Path("build/figures"), metavar="DIR", help="where to write")
    options = parser.parse_args()
    if not shutil.which("gnuplot"):
        sys.exit("gnuplot draws the figures. Install it, on Debian as the package gnuplot-nox.")
    studio = Studio(options.program.resolve(), options.out, options.first_seed)
    studio.folder.mkdir(parents=True, exist_ok=True)
    started = time.monotonic()
    claims: list[Claim] = []
    for draw in (draw_loads, draw_keys, try_other_assumptions, draw_storage, draw_fodo):
        print(f"Simulating {draw.__doc__}", file=sys.stderr)
        claims += draw(studio)
    draw_real(studio)
    seconds = time.monotonic() - started
    print(f"Wrote the figures and their data to {studio.folder}/ in {seconds:.0f} s.\n", file=sys.stderr)
    return 0 if judge(claims, studio.folder / "claims.csv") else 1


if __name__ == "__main__":
    sys.exit(main())
