"""Loading plugins, and what happens to those that go wrong."""

import json
import unittest

from harness import PLUGINS, SEQUENCE, SOURCE, attempt, insert, shardsim

SCENARIO = {"collection": {**SEQUENCE, "shard_key": {"_id": "hashed"}},
            "phases": [insert(1000), {"do": "wait", "duration": "1min"}]}


def with_plugin(path, *settings):
    return attempt(SCENARIO, "--json", "--set", f"balancer.policy={path}",
                   *(word for setting in settings for word in ("--set", f"balancer.{setting}")))


class Plugins(unittest.TestCase):
    def assert_refused(self, done, *words):
        self.assertEqual((done.returncode, done.stdout), (2, ""), done.stderr)
        for word in words:
            self.assertIn(word, done.stderr)

    def test_parameters_get_defaults_ranges_and_help(self):
        pairs = PLUGINS / "pairs.so"
        self.assertEqual(json.loads(with_plugin(pairs).stdout)["scenario"]["balancer"]["threshold"], 0.25)
        self.assert_refused(with_plugin(pairs, "threshold=0"), "balancer.threshold", "0.01")
        self.assert_refused(with_plugin(pairs, "treshold=1"), '"threshold"')
        self.assertIn("must exceed the coldest", shardsim("policies", pairs).stdout)

    def test_a_scenario_alone_cannot_load_one(self):
        scenario = {**SCENARIO, "balancer": {"policy": str(PLUGINS / "pairs.so")}}
        self.assert_refused(attempt(scenario), "--allow-plugins")
        self.assertEqual(attempt(scenario, "--allow-plugins").returncode, 0)

    def test_wrong_declarations_are_explained(self):
        for name, words in [("wrong_abi", "ABI version 2"), ("no_plan", ".plan"), ("wrong_offset", ".state_size")]:
            with self.subTest(name):
                self.assert_refused(with_plugin(PLUGINS / f"{name}.so"), f"{name}.so", words)

    def test_other_files_are_explained(self):
        self.assert_refused(with_plugin(SOURCE / "examples/pairs.c"), "cc -shared")
        self.assert_refused(with_plugin(PLUGINS / "missing.so"), "missing.so")

    def test_an_illegal_request_stops_the_run(self):
        self.assertEqual(with_plugin(PLUGINS / "faulty.so").returncode, 0)
        for fault in range(1, 8):
            with self.subTest(fault=fault):
                self.assert_refused(with_plugin(PLUGINS / "faulty.so", f"fault={fault}"), "faulty")


if __name__ == "__main__":
    unittest.main()
