"""`shardsim search`, against answers that arithmetic or a whole sweep gives."""

import json
import unittest

from program import ProgramTest

# A shard serves 1,000 a second at most, so 4,500 a second need five.
READS = {
    "cluster": {"hardware": {"shard_cores": 1, "read_request": "1ms"}},
    "collection": {"shard_key": {"_id": "hashed"}, "preloaded": 5000},
    "phases": [{"do": "query", "match": ["_id"], "rate": 4500, "clients": 200, "duration": "1s"}],
    "expect": [{"path": "phases.0.throughput", "min": 4300}],
}
# It inserts `documents`, so that a figure of the result is known for every value of that key.
COUNTED = {"collection": {"shard_key": {"_id": 1}}, "phases": [{"do": "insert", "documents": 10, "batch": 100}]}
COUNT = "phases.0.documents"


class SearchTest(ProgramTest):
    def search(self, scenario, *arguments, status=0):
        output = self.shardsim("search", self.write("s.json", scenario), *arguments, "--json", status=status)
        return json.loads(output) if output else None

    def counted(self, **bounds):
        return {**COUNTED, "expect": [{"path": "phases.-1.operations", **bounds}]}

    def test_fewest_shards(self):
        found = self.search(READS, "--vary", "cluster.shards=1..40", "--minimize", "cluster.shards")
        self.assertEqual((found["best"]["parameters"], found["best"]["value"]), ({"cluster.shards": 5}, 5))
        self.assertEqual((found["best"]["seeds"], found["untried"]), (6, 0))
        self.assertLess(len(found["tried"]), 10)

    def test_a_narrow_stretch_that_passes(self):
        scenario = self.counted(min=1234, max=1240)
        for goal, answer in (("--minimize", 1234), ("--maximize", 1240)):
            found = self.search(scenario, "--vary", f"{COUNT}=1..4000", goal, COUNT)
            self.assertEqual(found["best"]["value"], answer)

    def test_nothing_passes(self):
        found = self.search(self.counted(min=500), "--vary", f"{COUNT}=[30, 10, 20]", "--minimize", COUNT, status=1)
        self.assertIsNone(found["best"])
        self.assertEqual([trial["value"] for trial in found["tried"]], [10, 20, 30])
        self.assertIn("nearest is phases.0.documents = 30", found["findings"][0])

    def test_ranges_of_durations_sizes_and_fractions(self):
        waits = {
            **COUNTED,
            "phases": [{"do": "wait", "duration": "1s"}],
            "expect": [{"path": "phases.0.seconds", "min": 90}],
        }
        found = self.search(waits, "--vary", "phases.0.duration=1s..1h", "--minimize", "phases[0].duration")
        self.assertEqual(found["best"]["value"], "90s")
        sized = {**COUNTED, "expect": [{"path": "phases.0.chunk_size_bytes", "max": 3 << 20}]}
        found = self.search(sized, "--vary", "cluster.chunk_size=64KiB..1GiB", "--maximize", "cluster.chunk_size")
        self.assertEqual(found["best"]["value"], "3MiB")
        paced = {
            **COUNTED,
            "phases": [{"do": "insert", "documents": 1001}],
            "expect": [{"path": "phases.0.seconds", "max": 401}],
        }
        found = self.search(paced, "--vary", "phases.0.rate=1..4", "--minimize", "phases.0.rate")
        self.assertEqual(found["best"]["value"], 2.5)

    def test_other_keys_help_the_goal(self):
        found = self.search(
            READS,
            "--vary",
            "cluster.shards=1..9",
            "--vary",
            "cluster.hardware.shard_cores=[1, 3]",
            "--minimize",
            "cluster.shards",
        )
        self.assertEqual(found["best"]["parameters"], {"cluster.shards": 2, "cluster.hardware.shard_cores": 3})

    def test_the_simplex_finds_a_figure_at_its_bound(self):
        """The time is documents / rate, so the best is 100 / 50."""
        scenario = {**self.counted(min=100), "phases": [{"do": "insert", "documents": 1, "rate": 1}]}
        arguments = (
            "--vary",
            f"{COUNT}=10..1000",
            "--vary",
            "phases.0.rate=1..50",
            "--minimize",
            "phases.0.seconds",
            "--seeds",
            1,
        )
        found = self.search(scenario, *arguments, "--jobs", 1)
        self.assertLess(found["best"]["value"], 2.2)
        self.assertGreaterEqual(found["best"]["parameters"][COUNT], 100)
        self.assertEqual(found, self.search(scenario, *arguments, "--jobs", 3))

    def test_the_answer_holds_on_every_seed_that_it_names(self):
        noisy = {
            **COUNTED,
            "phases": [{"do": "insert", "duration": "1s", "rate": 1, "arrivals": "poisson", "clients": 50}],
            "expect": [{"path": "phases.0.operations", "min": 100}],
        }
        found = self.search(noisy, "--vary", "phases.0.rate=50..200", "--minimize", "phases.0.rate")
        best = found["best"]
        self.result("s.json", "--set", f"phases.0.rate={best['value']}", "--set", f"repeat={best['seeds']}")
        self.assertTrue([trial for trial in found["tried"] if not trial["passed"] and trial["seeds"] > 1])

    def test_several_files_and_a_sweep_give_a_geometric_mean(self):
        other = self.write("other.json", {**COUNTED, "sweep": {COUNT: [100, 1000], "cluster.shards": [7]}})
        found = self.search(COUNTED, other, "--vary", "cluster.shards=[2]", "--minimize", "phases.0.operations")
        self.assertAlmostEqual(found["best"]["value"], 100)
        self.assertAlmostEqual(found["best"]["fresh"]["mean"], 100)

    def test_expectations_of_the_summary(self):
        scenario = {**READS, "repeat": 2, "expect": [{"path": "summary.0.phases.0.throughput.mean", "min": 4300}]}
        found = self.search(scenario, "--vary", "cluster.shards=3..6", "--minimize", "cluster.shards")
        self.assertEqual((found["best"]["value"], found["seeds"]), (5, 2))

    def test_values_that_do_not_fit_the_scenario_fail(self):
        scenario = {
            **COUNTED,
            "phases": [{"do": "remove_shard", "shard": "shard04"}],
            "expect": [{"path": "phases.0.seconds", "min": 0}],
        }
        found = self.search(scenario, "--vary", "cluster.shards=2..9", "--minimize", "cluster.shards")
        self.assertEqual(found["best"]["value"], 4)
        self.assertIn("shard04", found["tried"][0]["refused"])

    def test_mistakes(self):
        for vary, goal, message in (
            ("cluster.shards=9..2", "cluster.shards", "backwards"),
            ("cluster.shards=0..2", "cluster.shards", "too small"),
            ("cluster.shards=2..1GiB", "cluster.shards", "both numbers"),
            ("cluster.shards=[]", "cluster.shards", "give a list"),
            ("cluster.shards", "cluster.shards", "PATH=RANGE"),
            ("cluster.shard=2..4", "cluster.shard", 'did you mean "shards"'),
            ("balancer.policy=[fodo]", "phases.0.throughput", "JSON list"),
            ('balancer.policy=["fodo", "fod"]', "phases.0.throughput", 'did you mean "fodo"'),
            ("cluster.shards=2..4", "phases.0.throughpt", 'did you mean "throughput"'),
        ):
            self.search(READS, "--vary", vary, "--minimize", goal, status=2)
            self.assertIn(message, self.messages)
        self.search(COUNTED, "--vary", "cluster.shards=2..4", "--minimize", "cluster.shards", status=2)
        self.assertIn("every value would pass", self.messages)

    def test_files(self):
        self.shardsim(
            "search",
            self.write("s.json", self.counted(min=20)),
            "--vary",
            f"{COUNT}=[10, 20]",
            "--minimize",
            COUNT,
            "--out",
            "out",
        )
        rows = (self.folder / "out/search.csv").read_text().splitlines()
        self.assertEqual(rows[1:], ["10,10,10,FALSE,1", "20,20,20,TRUE,6"])


if __name__ == "__main__":
    unittest.main()
