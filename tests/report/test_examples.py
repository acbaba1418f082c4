"""`shardsim new`, the examples that it offers, and bash completion."""

import json
import subprocess
import unittest

from support import PROGRAM, ROOT, ProgramTest

# What each description promises. Users change these files, so they carry no `expect` of their own.
SHOWS = {
    "first": [{"path": "phases.2.load_imbalance", "max": 1.1}],
    "low-cardinality": [{"path": "phases.2.shards.0.jumbo", "min": 1}, {"path": "phases.2.shards.3.documents", "max": 0}],
    "moving-hot-spot": [{"path": "phases.1.load_imbalance", "max": 1.4}],
    "storage-growth": [{"path": "phases.0.chunk_size_bytes", "min": 2 << 30}],
    "zones": [{"path": f"phases.3.shards.{shard}.documents", "min": 85000, "max": 115000} for shard in (2, 3)],
    "failures": [{"path": "phases.1.retries", "min": 1}, {"path": "phases.1.latency_ms.p999", "min": 1000}],
}


class Examples(ProgramTest):
    def test_every_example_is_offered_and_meets_its_expectations(self):
        listing = self.shardsim("new").stdout
        for path in sorted((ROOT / "scenarios").glob("*.json")):
            with self.subTest(path.stem):
                self.assertIn(f"\n{path.stem} ", listing)
                self.shardsim("new", path.stem)
                self.assertEqual((self.folder / path.name).read_bytes(), path.read_bytes())
                expect = json.loads(path.read_text()).get("expect") or SHOWS[path.stem]
                self.shardsim("run", path.name, "--set", f"expect={json.dumps(expect)}")

    def test_nothing_is_overwritten(self):
        self.shardsim("new", "mine.json")
        before = (self.folder / "mine.json").read_text()
        self.assertIn("exists", self.shardsim("new", "zones", "mine.json", status=2).stderr)
        self.assertEqual((self.folder / "mine.json").read_text(), before)

    def test_an_unknown_example(self):
        self.assertIn("lists them", self.shardsim("new", "zone", status=2).stderr)
        self.assertEqual(list(self.folder.iterdir()), [])


class Completion(unittest.TestCase):
    def complete(self, *words):
        script = """source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
                    _shardsim "$1" "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"; echo "${COMPREPLY[@]}" """
        command = ["bash", "-c", script, ROOT / "packaging/completion.bash", PROGRAM, *words]
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()

    def test_commands_options_and_examples(self):
        self.assertEqual(self.complete("ru"), ["run"])
        self.assertEqual(sorted(self.complete("run", "--se")), ["--seed", "--set"])
        self.assertEqual(self.complete("new", "zo"), ["zones"])


if __name__ == "__main__":
    unittest.main()
