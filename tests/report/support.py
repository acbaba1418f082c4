import copy
import csv
import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

PROGRAM = os.path.abspath(os.environ["SHARDSIM"])
ROOT = Path(__file__).resolve().parents[2]
NO_GNUPLOT = {**os.environ, "PATH": "/nonexistent"}

# Short enough to be a plot's label, uncut.
AWKWARD = "=\"',`touch ran`\n</script><img>&#x]]>\\n_{c}%s"

SMALL = {
    "cluster": {"mongodb": "4.2", "chunk_size": "1MiB"},
    "collection": {"shard_key": {"k": 1}, "fields": {"k": {"generator": "uniform", "values": 100000}}},
    "phases": [
        {"do": "insert", "documents": 30000, "batch": 100, "ordered": False, "rate": 500},
        {"do": "settle", "quiet": "25s"},
        {"do": "query", "duration": "40s", "rate": 100, "match": ["k"]},
    ],
}


def small(**changes):
    return {**copy.deepcopy(SMALL), **changes}


def awkward(**changes):
    """Awkward text in the description, in a field's name and in every key."""
    name = AWKWARD
    field = {"generator": "uniform", "values": 100000, "type": "string", "prefix": AWKWARD}
    scenario = small(description=AWKWARD, collection={"shard_key": {name: 1}, "fields": {name: field}}, **changes)
    scenario["phases"][2]["match"] = [name]
    return scenario


class ProgramTest(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.out = self.folder / "out"

    def shardsim(self, *arguments, status=0, **options):
        done = subprocess.run([PROGRAM, *arguments], cwd=self.folder, capture_output=True, text=True, **options)
        self.assertEqual(done.returncode, status, done.stderr + done.stdout[-2000:])
        return done

    def simulate(self, scenario, *arguments, **options):
        (self.folder / "scenario.json").write_text(json.dumps(scenario))
        return self.shardsim("run", "scenario.json", *arguments, **options)

    def result(self):
        return json.loads((self.out / "result.json").read_text())

    def rows(self, name):
        with open(self.out / name, newline="") as file:
            heading, *rows = csv.reader(file)
        self.assertEqual(len(set(heading)), len(heading), name)
        return [dict(zip(heading, row, strict=True)) for row in rows]

    def files(self):
        return {str(path.relative_to(self.out)): path.read_bytes() for path in self.out.rglob("*") if path.is_file() and path.stat().st_size}
