"""Runs the simulator and gnuplot."""

import csv
import json
import subprocess
import sys
import textwrap
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from verdicts import Claim

ROOT = Path(__file__).resolve().parents[2]
Json = Any
Table = tuple[Sequence[str], Iterable[Sequence[object]]]  # the heading, then the rows


def read_scenario(name: str) -> Json:
    return json.loads((ROOT / "scenarios" / name).read_text())


def caption(claims: Iterable[Claim], columns: int = 66) -> str:
    """The verdicts, to stand under a plot of so many columns of text."""
    return "\n".join(textwrap.fill(f"{claim.what}: {claim.verdict}", columns, subsequent_indent="    ")
                     for claim in claims)


@dataclass(frozen=True)
class Studio:
    program: Path
    folder: Path
    first_seed: int

    def simulate(self, scenario: str, seeds: int, settings: dict[str, Json]) -> list[Json]:
        """A run for each seed. The scenario's own sweep and expectations are left out."""
        command = [str(self.program), "run", str(ROOT / "scenarios" / scenario), "--json"]
        own = {"seed": self.first_seed, "repeat": seeds, "sweep": {}, "expect": []}
        for path, value in {**settings, **own}.items():
            command += ["--set", f"{path}={json.dumps(value)}"]
        done = subprocess.run(command, stdout=subprocess.PIPE, check=False)
        if done.returncode:
            sys.exit(f"{scenario} did not run")
        return [{part: run[part] for part in ("phases", "series")} for run in json.loads(done.stdout)["runs"]]

    def draw(self, name: str, script: str, tables: dict[str, Table], **variables: str | float) -> None:
        """Writes NAME.svg, .png and .pdf, and for each table NAME-KEY.csv: `data`, then `data2`."""
        for variable, (key, (heading, rows)) in zip(("data", "data2"), tables.items()):
            variables[variable] = f"{name}-{key}.csv"
            with (self.folder / f"{name}-{key}.csv").open("w", newline="") as file:
                csv.writer(file, lineterminator="\n").writerows([heading, *rows])
        style, *plot = ((ROOT / "plots" / part).read_text()
                        for part in ("style.gp", "terminal.gp", "figures/frame.gp", f"figures/{script}"))
        program = []
        for ending in ("svg", "png", "pdf"):
            settings = {"width": 1100, "height": 600, **variables, "format": ending, "target": f"{name}.{ending}"}
            assignments = [f"{variable} = {json.dumps(value)}" for variable, value in settings.items()]
            program += ["reset session", style, *assignments, *plot, "unset multiplot", "unset output"]
        subprocess.run(["gnuplot", "--default-settings", "/dev/stdin"], input="\n".join(program), text=True,
                       cwd=self.folder, check=True)
