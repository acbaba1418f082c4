"""The summary in the terminal."""

import json
import re
import unittest

from support import ProgramTest, awkward, small


class Summary(ProgramTest):
    def test_each_shard_has_its_count_and_a_bar(self):
        result = json.loads(self.simulate(small(), "--json").stdout)
        lines = self.simulate(small()).stdout.splitlines()
        for shard in result["phases"][-1]["shards"]:
            [line] = [line for line in lines if line.startswith(shard["name"])]
            self.assertRegex(line, rf" {shard['documents']:,} +{shard['documents'] / 300:.1f}% +█")

    def test_a_large_run_stays_short(self):
        scenario = small(cluster={"shards": 200})
        scenario["phases"] += [{"do": "query", "operations": 5, "match": ["k"]}] * 997
        lines = self.simulate(scenario).stdout.splitlines()
        self.assertLess(len(lines), 80)
        self.assertTrue(any(line.startswith("999  query") for line in lines))

    def test_control_characters_are_left_out(self):
        text = self.simulate(awkward(), "--set", "description=clear\x1b[2J\x07\u009b\u202e").stdout
        self.assertIn("clear [2J", text)
        self.assertTrue(text.replace("\n", "").isprintable())

    def test_expectations(self):
        expect = [{"path": "phases.0.operations", "min": 30000}, {"path": "phases.0.operations", "max": 5}]
        text = self.simulate(small(expect=expect), status=1).stdout
        self.assertIn("passed: phases.0.operations is 30000; expected at least 30000", text)
        self.assertIn("FAILED: phases.0.operations is 30000; expected at most 5", text)

    def test_sampling_is_admitted(self):
        self.assertNotIn("summary with one key in", self.simulate(small()).stdout)
        self.assertIn("summary with one key in", self.simulate(small(exact_keys=10000)).stdout)

    def test_sweeps_and_repeats_give_the_warnings_of_their_runs(self):
        scenario = small()
        scenario["phases"][2] |= {"rate": 50000, "duration": "40s",
                                  "failures": [{"do": "stop_router", "at": "10ms", "duration": "45s"}]}
        scenario["cluster"]["hardware"] = {"disk": "1MiB"}
        text = " ".join(self.simulate(scenario, "--set=repeat=3").stdout.split())
        for warning in ("The disk of", r"In phase 2 \(query\), 1 operation failed", r"In phase 2 \(query\), the clients"):
            self.assertEqual(len(re.findall(warning, text)), 1, text)
        self.assertRegex(text, r"The disk of [^*]* \(3 of 3 runs; this is from seed 1\.\)")
        self.assertRegex(text, r"Give yours in cluster.hardware.( \*|$)", "what all runs say alike needs no source")
        text = " ".join(self.simulate(scenario, '--set=sweep.cluster.hardware.disk=["1TiB", "1MiB"]').stdout.split())
        self.assertRegex(text, r"The disk of [^*]* \(1 of 2 runs; this is from cluster.hardware.disk = 1MiB, seed 1\.\)")

    def test_a_sweep_names_its_extremes(self):
        text = " ".join(self.simulate(small(sweep={"phases.2.rate": [50, 200]}, repeat=2)).stdout.split())
        self.assertIn("4 runs of 2 combinations", text)
        self.assertRegex(text, r"throughput goes from 50(\.\d)?/s with phases.2.rate = 50 to 200/s with phases.2.rate = 200")


if __name__ == "__main__":
    unittest.main()
