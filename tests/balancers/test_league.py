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

SLOW = {"shard_cores": 1, "read_request": "4ms"}
SCENARIO = {"cluster": {"chunk_size": "1MiB", "hardware": SLOW}, "collection": SEQUENCE, "monitor": {"interval": "1s"},
            "phases": [insert(30000), SETTLE, query("3min", 300, pick={"distribution": "hotspot", "fraction": 0.03, "share": 0.9}, warmup="2min")]}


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

    def test_shortfall_is_against_one_shard_with_all_the_cores(self):
        load = {"do": "query", "duration": "30s", "clients": 200, "match": ["_id"],
                "pick": {"distribution": "hotspot", "fraction": 0.01, "share": 1}}
        scenario = {"cluster": {"shards": [{}, {}, {"hardware": {"shard_cores": 2}}], "hardware": SLOW},
                    "collection": {**SEQUENCE, "preloaded": 1000, "chunks": [{"min": {"_id": {"$minKey": 1}}, "shard": "shard02"}]},
                    "phases": [{"do": "add_shard"}, load]}
        result = json.loads(league(scenario, "--json", "-p", "none").stdout)
        self.assertFalse(result["scenarios"][0]["paced"])
        self.assertAlmostEqual(result["scenarios"][0]["bound"]["throughput"]["mean"], 5 * 250, delta=15)
        self.assertAlmostEqual(result["standings"][0]["shortfall"]["mean"], 5 - 1, delta=0.1)
        self.assertAlmostEqual(result["standings"][0]["work_imbalance"]["mean"], 4, delta=0.01)

    def test_the_bound_keeps_the_shards_separate_queues(self):
        """By mean value analysis, c clients of n equal queues with exponential service get c / (c + n - 1) of them."""
        scenario = {"cluster": {"shards": 4, "write_concern": "1", "hardware": {**SLOW, "read_request": "40ms", "variability": 1}},
                    "collection": {**SEQUENCE, "shard_key": {"_id": "hashed"}, "preloaded": 9000},
                    "phases": [{"do": "query", "duration": "20min", "clients": 6, "match": ["_id"]}]}
        played = json.loads(league(scenario, "--json", "-p", "none").stdout)["scenarios"][0]
        self.assertAlmostEqual(played["bound"]["throughput"]["mean"], 4 * 25 * 6 / 9, delta=1.5)
        self.assertLess(played["policies"][0]["shortfall"]["mean"], 0.02)

    def test_even_writes_are_neither_far_from_the_bound_nor_better(self):
        scenario = {"cluster": {"shards": 4, "hardware": {"shard_cores": 1, "write_request": "10ms"}},
                    "collection": {**SEQUENCE, "shard_key": {"_id": "hashed"}, "preloaded": 9000},
                    "phases": [{"do": "update", "duration": "5min", "rate": 280, "arrivals": "poisson", "clients": 128,
                                "match": ["_id"]}]}
        played = json.loads(league(scenario, "--json", "-p", "none").stdout)["scenarios"][0]
        for metric in ("p50_ms", "p99_ms"):
            self.assertAlmostEqual(played["policies"][0][metric]["mean"] / played["bound"][metric]["mean"], 1, delta=0.05)

    def test_a_paced_scenario_is_ranked_by_p99(self):
        played = json.loads(league(SCENARIO, "--json", "--seeds", 1, "-p", "data_size").stdout)["scenarios"][0]
        own = played["policies"][0]
        self.assertAlmostEqual(own["shortfall"]["mean"] + 1, own["p99_ms"]["mean"] / played["bound"]["p99_ms"]["mean"],
                               delta=1e-4 * own["shortfall"]["mean"] + 1e-4)

    def test_the_verdict_names_the_harm_that_the_winner_does(self):
        calm = {"cluster": {"hardware": SLOW}, "collection": {**SEQUENCE, "shard_key": {"_id": "hashed"}, "preloaded": 9000},
                "phases": [query("1min", 150, arrivals="poisson")]}  # every query is sampled, which doubles its cost
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "calm.json").write_text(json.dumps(calm))
            done = league(SCENARIO, Path(folder, "calm.json"), "--json", "-p", "data_size", "-p", "fodo")
        findings = json.loads(done.stdout)["findings"]
        self.assertIn("fodo comes nearest", findings[0])
        self.assertIn("fodo does harm on calm", findings[1])

    def test_jobs_change_nothing(self):
        first, second = (league(SCENARIO, "--json", "--jobs", jobs, "--add", PLUGINS / "pairs.so") for jobs in (1, 3))
        self.assertEqual(len(json.loads(first.stdout)["standings"]), 16)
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
                scenario["check_invariants"] = False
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
