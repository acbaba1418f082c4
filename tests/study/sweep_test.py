"""Sweeps: their runs, and that every way of running them gives the same bytes."""

import json
import statistics
import time
import unittest

from program import ProgramTest

GRID = {"cluster.shards": [2, 4], "balancer.policy": ["none", "data_size", "fodo"]}


class SweepTest(ProgramTest):
    def test_runs_are_every_combination_with_every_seed(self):
        scenario = self.scenario(seed=5, balancer={"window": "1min"}, sweep=[GRID, {"balancer.policy": ["fodo"]}], repeat=3)
        result = self.result(scenario)
        combinations = [dict(zip(GRID, (n, p))) for n in (2, 4) for p in GRID["balancer.policy"]] + [{"balancer.policy": "fodo"}]
        self.assertEqual([(r["parameters"], r["seed"]) for r in result["runs"]], [(c, s) for c in combinations for s in (5, 6, 7)])
        self.assertEqual([(s["parameters"], s["runs"]) for s in result["summary"]], [(c, 3) for c in combinations])

        seconds = [run["phases"][1]["seconds"] for run in result["runs"][3:6]]
        estimate = result["summary"][1]["phases"][1]["seconds"]
        self.assertAlmostEqual(estimate["mean"], statistics.mean(seconds), delta=0.001)
        self.assertAlmostEqual(estimate["high"] - estimate["mean"], 4.302653 * statistics.stdev(seconds) / 3**0.5, delta=0.001)

        run = result["runs"][16]
        del run["parameters"], run["seed"]
        self.assertEqual(self.result(self.write("alone.json", run["scenario"])), run)

    def test_keys_that_differ_only_in_order_stay_apart(self):
        keys = [{"user": 1, "_id": 1}, {"_id": 1, "user": 1}]
        self.assertEqual(len(self.result(self.scenario(sweep={"collection.shard_key": keys}))["summary"]), 2)

    def test_set_pins_a_swept_path(self):
        result = self.result(self.scenario(sweep=GRID), "--set", "cluster.shards=5")
        self.assertEqual([run["scenario"]["cluster"]["shards"] for run in result["runs"]], [5, 5, 5])
        self.shardsim("run", self.scenario(sweep={"cluster": [{}]}), "--set", "cluster.shards=5", status=2)

    def test_set_adds_and_removes_a_sweep(self):
        result = self.result(self.scenario(), "--set", "sweep.cluster.chunk_size=[\"1MiB\", null]")
        self.assertEqual([run["scenario"]["cluster"]["chunk_size"] for run in result["runs"]], ["1MiB", "128MiB"])
        self.assertNotIn("runs", self.result(self.scenario(sweep=GRID), "--set", "sweep=null"))

    def test_expectations_hold_for_runs_and_for_the_summary(self):
        expect = [{"path": "phases.1.migrations", "min": 1}, {"path": "summary.0.phases.1.migrations.mean", "max": 0}]
        result = self.result(self.scenario(sweep={"balancer.policy": ["none", "data_size"]}, expect=expect), status=1)
        self.assertEqual([[e["passed"] for e in r["expect"]] for r in [*result["runs"], result]], [[False], [True], [True]])
        self.shardsim("run", "scenario.json", "--set", "expect.0.min=0")
        self.shardsim("run", "scenario.json", "--set", "expect.0.min=0", "--set", "expect.1.max=-1", status=1)

    def test_mistakes_stop_it_before_any_run(self):
        for sweep, message in (({"cluster.shards": [2, 0]}, r'at least 1 \(in the run with {"cluster.shards": 0}'),
                               ({"cluster.shards": 2}, "sweep.cluster.shards: give a list"),
                               ({"phases.7.rate": [1]}, "sweep.phases.7.rate: the list has no entry"),
                               ({f"phases.0.x{i}": [1, 2] for i in range(70)}, "at most 100,000")):
            self.shardsim("run", self.scenario(sweep=sweep), "--out", "out", status=2)
            self.assertRegex(self.messages, message)
        self.assertFalse((self.folder / "out").exists())

    def test_threads_and_parts_give_the_same_bytes(self):
        scenario = self.scenario(sweep=GRID, repeat=3)
        whole = self.shardsim("run", scenario, "--json", "--jobs", 1)
        self.assertEqual(self.shardsim("run", scenario, "--json", "--jobs", 5, "--out", "threads"), whole)
        for part in (2, 5):
            self.shardsim("run", scenario, "--part", f"{part}/5", "--out", "a")
        self.shardsim("merge", "a", status=2)
        self.assertIn("11 of 18 runs are missing; run parts 1,3-4 of 5 again", self.messages)
        for part in (1, 3, 4):
            self.shardsim("run", scenario, "--part", f"{part}/5", "--out", "b")
        self.assertEqual(self.shardsim("merge", "a", "b", "--json"), whole)
        for name in ("result.json", "phases.csv", "report.html"):
            self.assertEqual((self.folder / "a" / name).read_bytes(), (self.folder / "threads" / name).read_bytes())

    def test_a_killed_sweep_resumes(self):
        scenario = self.scenario(sweep={"phases.0.documents": [2000, 2001, 3e6]}, cluster={})
        process = self.start("run", scenario, "--out", "out", "--jobs", 1)
        while not (self.folder / "out/runs/0.jsonl").exists() and process.poll() is None:
            time.sleep(0.001)
        process.kill()
        process.communicate()
        first = (self.folder / "out/runs/0.jsonl").stat()
        self.assertEqual(self.shardsim("run", scenario, "--json", "--out", "out"), self.shardsim("run", scenario, "--json"))
        self.assertEqual((self.folder / "out/runs/0.jsonl").stat().st_mtime_ns, first.st_mtime_ns)

    def test_runs_of_a_changed_scenario_are_never_mixed_in(self):
        self.write("host.json", {"shard_cores": 1})
        scenario = self.scenario(repeat=4, cluster={"hardware": "host.json"})
        self.shardsim("run", scenario, "--part", "1/2", "--out", "out")
        self.write("host.json", {"shard_cores": 2})
        self.shardsim("run", scenario, "--part", "2/2", "--out", "out")
        self.shardsim("merge", "out", status=2)
        self.assertIn("another scenario", self.messages)
        result = self.result(scenario, "--out", "out")
        self.assertIn("2 runs are saved", self.messages)
        self.assertEqual([run["scenario"]["cluster"]["hardware"]["shard_cores"] for run in result["runs"]], [2] * 4)

    def test_a_profile_that_changes_meanwhile_stops_the_sweep(self):
        self.write("host.json", {"shard_cores": 1})
        process = self.start("run", self.scenario(repeat=100000, cluster={"hardware": "host.json"}), "--out", "out")
        self.addCleanup(process.kill)
        while not (self.folder / "out/runs/0.jsonl").exists() and process.poll() is None:
            time.sleep(0.001)
        (self.folder / self.write("new.json", {"shard_cores": 2})).replace(self.folder / "host.json")
        self.assertIn("changed during the sweep", process.communicate(timeout=60)[1])
        self.assertEqual(process.returncode, 2)

    def test_runs_on_changed_data_are_never_mixed_in(self):
        scenario = self.scenario(repeat=2, collection={"shard_key": {"user": 1}, "source": "users.json"})
        for padding in ("a", "aaaa"):
            self.write("users.json", "\n".join(json.dumps({"user": i, "pad": padding}) for i in range(50)))
            fresh, messages = self.start("run", scenario, "--json").communicate()
            if "libbson" in messages:
                self.skipTest(messages)
            self.assertEqual(self.shardsim("run", scenario, "--json", "--out", "out"), fresh)

    def test_a_damaged_run_is_named_and_the_result_kept(self):
        self.shardsim("run", self.scenario(repeat=30), "--out", "out")
        before = (self.folder / "out/result.json").read_bytes()
        run = self.folder / "out/runs/7.jsonl"
        run.write_bytes(run.read_bytes()[:-100])
        self.assertEqual(self.shardsim("merge", "out", "--json", status=2), "")
        self.assertIn("runs/7.jsonl", self.messages)
        self.assertEqual((self.folder / "out/result.json").read_bytes(), before)


if __name__ == "__main__":
    unittest.main()
