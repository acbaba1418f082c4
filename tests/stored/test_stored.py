"""What 0.1.0 shipped and stored still works: test_stored.py SHARDSIM PLUGIN

PLUGIN is 0.1.0's example, compiled against today's header. capture.py made the record of everything else.
"""

import gzip
import json
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from capture import RELOCATED, member_paths

PROGRAM, PLUGIN = (Path(sys.argv.pop(1)).resolve() for _ in range(2))
HERE = Path(__file__).resolve().parent
SMALL = {"cluster": {"chunk_size": "64KiB"}, "collection": {"shard_key": {"_id": 1}},
         "phases": [{"do": "insert", "documents": 8000, "batch": 100}, {"do": "settle"}]}


class StoredTest(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        scratch = tempfile.TemporaryDirectory()
        cls.addClassCleanup(scratch.cleanup)
        cls.folder = Path(scratch.name)
        record = gzip.decompress((HERE / "0.1.0/record.json.gz").read_bytes()).decode()
        cls.stored = json.loads(record.replace(RELOCATED, scratch.name))
        files = {**cls.stored["scenarios"], **cls.stored["profiles"], **cls.stored["measured"], "small.json": SMALL,
                 **{f"resolved/{name}": scenario for name, scenario in cls.stored["resolved"].items()}}
        for name, content in files.items():
            (cls.folder / name).parent.mkdir(parents=True, exist_ok=True)
            (cls.folder / name).write_text(json.dumps(content))
        for export in (HERE.parents[1] / "scenarios/data").glob("*.gz"):
            (cls.folder / "scenarios/data" / export.name).symlink_to(export)

    def shardsim(self, *arguments, statuses=(0,)):
        done = subprocess.run([PROGRAM, *arguments], cwd=self.folder, capture_output=True, text=True)
        self.assertIn(done.returncode, statuses, f"{arguments}: {done.stderr}")
        return json.loads(done.stdout) if "--json" in arguments else None

    def test_every_scenario_loads(self):
        self.assertGreater(len(self.stored["scenarios"]), 100)
        for name in [*self.stored["scenarios"], *(f"resolved/{name}" for name in self.stored["resolved"])]:
            self.shardsim("run", name, "--check")

    def test_results_keep_their_members(self):
        self.assertGreater(len(self.stored["members"]), 40)
        for name, old in self.stored["members"].items():
            with self.subTest(name):
                # The paper's ascending key expects the split of one lucky seed, which no model can promise.
                statuses = (0, 1) if name == "scenarios/paper/ascending.json" else (0,)
                new = member_paths(self.shardsim("run", name, "--json", statuses=statuses))
                self.assertEqual(sorted(set(old) - new), [])

    def test_every_profile_gives_its_own_figures(self):
        for name, profile in self.stored["profiles"].items():
            result = self.shardsim("run", "small.json", f"--set=cluster.hardware={name}", "--json")
            hardware = result["scenario"]["cluster"]["hardware"]
            self.assertEqual(set(profile) - set(hardware) - {"description", "calibration", "base"}, set())
            self.assertEqual(hardware["shared_cores"], profile.get("shared_cores", 0))

    def test_every_measured_result_loads_and_one_is_compared(self):
        for result in self.stored["measured"].values():
            (self.folder / "measured.json").write_text(json.dumps(result["scenario"]))
            self.shardsim("run", "measured.json", "--check")
        name = "tests/real/measured/8.0/probe-requests.json"
        rows = self.shardsim("compare", name, "--json")["comparison"]
        measured = [phase.get("throughput") for run in self.stored["measured"][name]["runs"] for phase in run["phases"]]
        self.assertTrue(rows and all(row["throughput"]["measured"] in measured for row in rows))

    def test_the_example_plugin_balances(self):
        result = self.shardsim("run", "small.json", f"--set=balancer.policy={PLUGIN}", "--json")
        documents = [shard["documents"] for shard in result["phases"][1]["shards"]]
        self.assertEqual(sum(documents), 8000)
        self.assertGreater(min(documents), 1000)


if __name__ == "__main__":
    unittest.main()
