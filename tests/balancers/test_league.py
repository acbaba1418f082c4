"""The league's scores, against the runs behind them."""

import json
import math
import re
import statistics
import subprocess
import tempfile
import unittest
from os import environ
from pathlib import Path

from harness import PLUGINS, SEQUENCE, SETTLE, SHARDSIM, SOURCE, attempt, insert, query, run, shardsim, total

SCENARIO = {"cluster": {"chunk_size": "1MiB"}, "collection": SEQUENCE,
            "phases": [insert(30000), SETTLE, query("2min", 300, pick={"distribution": "hotspot"})]}


def league(scenario, *arguments):
    return attempt(scenario, *arguments, command="league")


class League(unittest.TestCase):
    def test_scores_are_those_of_the_single_runs(self):
        result = json.loads(league(SCENARIO, "--json", "-p", "data_size", "-p", "fodo,threshold=0.5").stdout)
        first, second = result["standings"]
        self.assertEqual([first["policy"], second["policy"]], ["fodo,threshold=0.5", "data_size"])

        runs = [run({**SCENARIO, "seed": seed, "balancer": {"threshold": 0.5}}, "fodo") for seed in (1, 2, 3)]
        excess = [one["phases"][2]["load_imbalance"] - one["phases"][2]["load_floor"] for one in runs]
        half = 4.3027 * statistics.stdev(excess) / math.sqrt(3)
        self.assertAlmostEqual(first["excess"]["mean"], statistics.mean(excess), places=4)
        self.assertAlmostEqual(first["excess"]["high"], statistics.mean(excess) + half, places=3)
        moved = statistics.mean(total(one, "moved_bytes") for one in runs) / (30000 * 256)
        self.assertAlmostEqual(first["moved"]["mean"], moved, places=4)
        self.assertEqual(second["p99_ratio"]["mean"], 1)

    def test_jobs_change_nothing(self):
        first, second = (league(SCENARIO, "--json", "--jobs", jobs, "--add", PLUGINS / "pairs.so") for jobs in (1, 3))
        self.assertEqual(len(json.loads(first.stdout)["standings"]), 11)
        self.assertEqual(first.stdout, second.stdout)

    def test_a_scenario_has_no_say_in_the_policy(self):
        scenario = {**SCENARIO, "balancer": {"policy": str(PLUGINS / "wrong_abi.so")},
                    "sweep": {"balancer.policy": ["./other.so"]}}
        self.assertEqual(league(scenario, "-p", "none").returncode, 0)

    def test_mistakes_are_named(self):
        for entrant, words in [("fodoo", '"fodo"'), ("fodo,stripes=3", "stripes"), ("fodo,slicer", "KEY=VALUE")]:
            done = league(SCENARIO, "-p", entrant)
            self.assertEqual(done.returncode, 2)
            self.assertIn(words, done.stderr)

    def test_a_misspelt_built_in_scenario_gets_a_suggestion(self):
        self.assertIn('"news-feed"', shardsim("league", "newsfeed").stderr)

    def test_the_shipped_scenarios_load(self):
        paths = [path for folder in ("league", "ycsb") for path in (SOURCE / "scenarios" / folder).rglob("*.json")]
        self.assertGreaterEqual(len(paths), 16)
        for path in paths:
            with self.subTest(path.name):
                scenario = json.loads(path.read_text())
                scenario = {key: value for key, value in scenario.items() if key not in ("sweep", "repeat")}
                for phase in scenario["phases"]:
                    phase.pop("warmup", None)
                    phase.update({key: small for key, small in [("duration", "10s"), ("documents", 1000)] if key in phase})
                self.assertGreater(run(scenario, "adaptive")["phases"][-1]["operations"], 0)


class Tutorial(unittest.TestCase):
    def test_its_commands_run(self):
        script = "\n".join(re.findall(r"```sh\n(.*?)```", (SOURCE / "docs/plugins.md").read_text(), re.S))
        with tempfile.TemporaryDirectory() as folder:
            for name in ("include", "examples", "scenarios"):
                Path(folder, name).symlink_to(SOURCE / name)
            done = subprocess.run(["sh", "-e"], input=script, text=True, capture_output=True, cwd=folder,
                                  env={**environ, "PATH": f"{SHARDSIM.parent}:{environ['PATH']}"})
            self.assertEqual(done.returncode, 0, done.stderr)
            result = json.loads(Path(folder, "my-league/result.json").read_text())
        order = [row["policy"] for row in result["standings"]]
        self.assertLess(order.index("./mine.so"), order.index("data_size"))


if __name__ == "__main__":
    unittest.main()
