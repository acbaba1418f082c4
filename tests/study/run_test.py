"""`shardsim run` on one scenario."""

import json
import re
import resource
import signal
import time
import unittest

from program import ROOT, SMALL, ProgramTest, shipped_scenarios


class RunTest(ProgramTest):
    def test_result_has_the_documented_keys(self):
        result = self.result(self.scenario())
        self.assertEqual(self.messages, "")
        self.assertEqual(result["format"], 1)
        self.assertEqual(result["initial_chunks"][0]["min"], {"user": {"$minKey": 1}})
        self.assertEqual(sum(chunk["documents"] for chunk in result["chunks"]), 2000)
        insert, settle = result["phases"]
        self.assertAlmostEqual(insert["throughput"] * insert["seconds"], 2000, delta=1)
        self.assertEqual([shard["name"] for shard in settle["shards"]], ["shard01", "shard02", "shard03"])
        self.assertEqual(sum(shard["data_bytes"] for shard in settle["shards"]), 2000 * 256)
        self.assertEqual(result["series"]["migrations"][-1], insert["migrations"] + settle["migrations"])
        manual = (ROOT / "docs/results.md").read_text()
        for part in (result, insert, settle, settle["shards"][0], result["series"], *result["decisions"]):
            self.assertEqual([key for key in part if f"`{key}`" not in manual], [])

    def test_resolved_scenario_runs_to_the_same_bytes_from_anywhere(self):
        self.write("a/slow.json", {"base": "slower.json", "shard_cores": 1})
        self.write("a/slower.json", {"network": "1.2345ms", "shard_cores": 3})
        self.write("a/scenario.json", {**SMALL, "cluster": {"hardware": "slow.json"}})
        for scenario in (ROOT / "tests/study/everything.json", "a/scenario.json"):
            first = self.shardsim("run", scenario, "--json")
            resolved = json.loads(first)["scenario"]
            self.assertEqual(self.shardsim("run", self.write("b/again.json", resolved), "--json"), first)
        hardware = resolved["cluster"]["hardware"]
        self.assertEqual((hardware["network"], hardware["shard_cores"]), ("1234.5us", 1))

    def test_spelling_and_order_change_nothing(self):
        plain = self.shardsim("run", self.scenario(), "--json")
        text = json.dumps(SMALL, sort_keys=True, indent=1).replace("64KiB", "64 kb").replace("2000", "2e3")
        text = "\ufeff" + text.replace('"insert"', '"INSERT"').replace("\n", "\r\n")
        self.assertEqual(self.shardsim("run", self.write("other.json", text), "--json"), plain)

    def test_options_change_the_scenario(self):
        result = self.result(self.scenario(), "--seed", 9, "--set", "phases.0.documents=3e2", "--set", "description=3 words")
        self.assertEqual((result["scenario"]["seed"], result["scenario"]["description"]), (9, "3 words"))
        self.assertEqual(result["phases"][0]["operations"], 300)

    def test_expectations_decide_the_status(self):
        expect = [{"path": "phases.0.operations", "min": 2000}, {"path": "phases.1.settled", "min": 1}]
        self.shardsim("run", self.scenario(expect=expect))
        result = self.result("scenario.json", "--set", "phases.0.documents=1999", status=1)
        self.assertEqual([(e["value"], e["passed"]) for e in result["expect"]], [(1999, False), (True, True)])
        self.assertIn("phases.0.operations", self.messages)
        self.assertIn("phases.0.operations", self.shardsim("run", "scenario.json", "--set", "phases.0.documents=9", status=1))

    def test_a_mistaken_expectation_is_refused_before_the_run(self):
        scenario = self.scenario(expect=[{"path": "phases.0.througput", "min": 1}])
        self.shardsim("run", scenario, "--check", status=2)
        self.assertRegex(self.messages, r'scenario.json: expect\[0\].path: .*did you mean "throughput"')
        self.shardsim("run", self.scenario(expect=[{"path": "phases.0.shards.3.chunks", "min": 1}]), status=2)

    def test_bad_usage_and_input_give_status_2_and_write_nothing(self):
        self.scenario()
        for arguments in ([], ["rnu"], ["run"], ["run", "missing.json"], ["run", "."], ["run", "scenario.json", "extra"],
                          ["run", "scenario.json", "--jobs", "0"], ["run", "scenario.json", "--seed", "x"],
                          ["run", "scenario.json", "--part", "1/2", "--out", "out"], ["merge", "out"],
                          ["run", "scenario.json", "--set", "seed=x", "--out", "out"]):
            self.assertEqual(self.shardsim(*arguments, status=2), "")
            self.assertTrue(self.messages)
        self.assertFalse((self.folder / "out").exists())

    def test_a_plugin_needs_the_command_line(self):
        self.write("a/mine.so", "no library")
        scenario = self.write("a/scenario.json", {**SMALL, "sweep": {"balancer.policy": ["mine.so"]}})
        self.shardsim("run", scenario, status=2)
        self.assertIn("--allow-plugins", self.messages)
        self.shardsim("run", scenario, "--set", "balancer.policy=mine.so", status=2)
        self.assertIn("working folder", self.messages)
        for allowing in (["--allow-plugins"], ["--set", "balancer.policy=a/mine.so"]):
            self.shardsim("run", scenario, *allowing, status=2)
            self.assertIn("too short", self.messages)  # the dynamic linker's words, so it was tried

    def test_a_failed_write_gives_status_3_and_keeps_earlier_results(self):
        printed = self.shardsim("run", self.scenario(), "--json", "--out", "out")
        before = self.files("out")
        self.assertEqual((self.folder / "out/result.json").read_text(), printed)
        self.shardsim("run", "scenario.json", "--seed", 2, "--out", "out", status=3,
                      preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000)))
        self.assertEqual(self.files("out"), before)
        with open("/dev/full", "w") as full:
            self.shardsim("run", "scenario.json", "--json", status=3, stdout=full)

    def test_an_interrupt_leaves_no_file(self):
        process = self.start("run", self.scenario(), "--set", "phases.0.documents=1e10", "--set", "cluster.chunk_size=1GiB", "--out", "out",
                             preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
        self.addCleanup(process.kill)
        while not (self.folder / "out").exists() and process.poll() is None:
            time.sleep(0.01)
        process.send_signal(signal.SIGINT)
        process.communicate(timeout=60)
        self.assertEqual(process.returncode, -signal.SIGINT)
        self.assertEqual(self.files("out"), {})

    def test_every_shipped_scenario_loads(self):
        self.assertTrue(shipped_scenarios())
        for path in shipped_scenarios():
            _, messages = (process := self.start("run", path, "--check")).communicate()
            if "libbson" not in messages:  # a build without it reads no exports
                self.assertEqual(process.returncode, 0, messages)

    def test_the_manual_s_examples_load(self):
        fields = {name: {"generator": "sequence"} for name in ("user", "day", "label")}
        for page in ("scenarios", "sweeps", "changing-data", "resharding"):
            examples = re.findall(r"```json\n(.*?)```", (ROOT / f"docs/{page}.md").read_text(), re.DOTALL)
            self.assertTrue(examples)
            for example in examples:
                changes = {"collection": {"shard_key": {"user": 1}, "fields": fields}, **json.loads(example)}
                path = self.write("whole.json", example) if '"collections"' in example else self.scenario(**changes)
                self.shardsim("run", path, "--check")


if __name__ == "__main__":
    unittest.main()
