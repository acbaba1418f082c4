"""Runs the simulator and gnuplot."""

import csv
import json
import subprocess
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
Json = Any
Table = tuple[Sequence[str], Iterable[Sequence[object]]]  # the heading, then the rows


@dataclass
class Studio:
    program: Path
    folder: Path

    def simulate(self, scenario: str, settings: dict[str, Json] | None = None) -> Json:
        """A failed expectation is no error here: the claims judge the result."""
        command = [str(self.program), "run", str(ROOT / "scenarios" / scenario), "--json"]
        for path, value in (settings or {}).items():
            command += ["--set", f"{path}={json.dumps(value)}"]
        done = subprocess.run(command, stdout=subprocess.PIPE, check=False)
        if done.returncode not in (0, 1):
            sys.exit(f"{scenario} did not run")
        return json.loads(done.stdout)

    def draw(self, name: str, script: str, tables: dict[str, Table], **variables: str | float) -> None:
        """Writes NAME.svg, .png and .pdf, and for each table NAME-KEY.csv: `data`, then `data2`."""
        for variable, (key, (heading, rows)) in zip(("data", "data2"), tables.items()):
            variables[variable] = f"{name}-{key}.csv"
            with open(self.folder / f"{name}-{key}.csv", "w", newline="") as file:
                csv.writer(file, lineterminator="\n").writerows([heading, *rows])
        style, terminal, plot = ((ROOT / "plots" / part).read_text() for part in ("style.gp", "terminal.gp", f"figures/{script}"))
        program = []
        for ending in ("svg", "png", "pdf"):
            settings = {**variables, "format": ending, "target": f"{name}.{ending}"}
            assignments = [f"{variable} = {json.dumps(value)}" for variable, value in settings.items()]
            program += ["reset session", style, *assignments, terminal, plot, "unset output"]
        subprocess.run(["gnuplot", "--default-settings", "/dev/stdin"], input="\n".join(program), text=True, cwd=self.folder, check=True)
