"""Runs the program, whose path is in $SHARDSIM, in a scratch folder."""

import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

PROGRAM = str(Path(os.environ["SHARDSIM"]).resolve())
ROOT = Path(__file__).resolve().parents[2]
SMALL = {
    "cluster": {"chunk_size": "64KiB"},
    "collection": {"shard_key": {"user": 1}, "fields": {"user": {"generator": "uniform", "values": 1000}}},
    "phases": [{"do": "insert", "documents": 2000, "batch": 50}, {"do": "settle"}],
}
WITHOUT_GNUPLOT = {**os.environ, "PATH": "/nonexistent"}  # plots are slow, and tested elsewhere


def shipped_scenarios():
    """The JSON files among the scenarios, without the exports that they read."""
    paths = sorted((ROOT / "scenarios").rglob("*.json"))
    return [path for path in paths if '"phases"' in path.read_text()]


class ProgramTest(unittest.TestCase):
    def setUp(self):
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.folder = Path(scratch.name)

    def write(self, name, content):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content if isinstance(content, str) else json.dumps(content))
        return name

    def scenario(self, **changes):
        return self.write("scenario.json", {**SMALL, **changes})

    def start(self, *arguments, **options):
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options}
        return subprocess.Popen([PROGRAM, *map(str, arguments)], cwd=self.folder, env=WITHOUT_GNUPLOT, text=True, **options)

    def shardsim(self, *arguments, status=0, **options):
        """Returns standard output, and leaves standard error in self.messages."""
        process = self.start(*arguments, **options)
        output, self.messages = process.communicate(timeout=120)
        self.assertEqual(process.returncode, status, self.messages)
        return output

    def result(self, *arguments, **options):
        return json.loads(self.shardsim("run", *arguments, "--json", **options))

    def files(self, name):
        folder = self.folder / name
        return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}
