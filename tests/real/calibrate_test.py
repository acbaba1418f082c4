"""`calibrate` and `compare`, on results whose right answers are known."""

import copy
import json
import re
import unittest

from program import ProgramTest

TRUTH = {"shared_cores": 2, "time_slice": "1.4ms", "write_out": 0.5, "router_round": "40us",
         "client_kibibyte": "1.5us", "client_reply": 0.2, "router_kibibyte": "1us", "router_reply": 0.4,
         "read_request": "400us", "scan_document": "900ns", "router_document": "4us"}
SCENARIO = {
    "cluster": {"shards": 2, "write_concern": "1"},
    "collection": {"shard_key": {"_id": "hashed"}, "document_size": "64B",
                   "fields": {"_id": {"generator": "sequence"}, "n": {"generator": "uniform", "values": 10000}}},
    "phases": [
        {"do": "stop_balancer"},
        {"do": "insert", "documents": 10000, "batch": 500, "ordered": False},
        {"do": "query", "operations": 500, "match": ["_id"]},
        {"do": "query", "operations": 500, "match": ["_id"], "clients": 8},
        {"do": "query", "operations": 200, "match": ["n"], "limit": 0},
    ],
}


def nanoseconds(text):
    number, unit = re.fullmatch(r"([\d.]+)(ns|us|ms|s)", text).groups()
    return float(number) * {"ns": 1, "us": 1e3, "ms": 1e6, "s": 1e9}[unit]


class CalibrateTest(ProgramTest):
    def setUp(self):
        super().setUp()
        self.write("scenario.json", SCENARIO)
        self.simulated = self.result("scenario.json", "--set", f"cluster.hardware={json.dumps(TRUTH)}")
        self.write("simulated.json", self.simulated)

    def measured(self, name="measured.json", speed=1.0):
        """The simulated result, passed off as one of a real cluster that was this much faster."""
        result = {**copy.deepcopy(self.simulated), "scenario": SCENARIO, "server": "8.0.1", "cores": 2}
        for phase in result["phases"][1:]:
            phase["throughput"] *= speed
        return self.write(name, result)

    def compare(self, *arguments):
        return json.loads(self.shardsim("compare", *arguments, "--json"))

    def test_the_fit_finds_the_costs_and_names_those_that_it_cannot(self):
        profile = json.loads(self.shardsim("calibrate", self.measured(), "--json", "--out", "out"))
        for name in ("read_request", "scan_document", "router_document"):
            self.assertAlmostEqual(nanoseconds(profile[name]) / nanoseconds(TRUTH[name]), 1, delta=0.2, msg=name)
        self.assertEqual(profile["shared_cores"], 2)
        self.assertEqual(json.loads((self.folder / "out/profile.json").read_text()), profile)

        costs = {cost["name"]: cost for cost in json.loads((self.folder / "out/result.json").read_text())["costs"]}
        self.assertTrue(costs["scan_document"]["pinned"])
        self.assertFalse(costs["sort_document"]["used"])
        self.assertTrue(costs["write_key"]["used"])  # but only its sum with write_document shows
        self.assertFalse(costs["write_key"]["pinned"])
        self.assertIn("write_key", profile["description"])

        self.assertGreater(self.compare("measured.json")["errors"]["throughput"]["max"], 0.3)
        self.assertLess(self.compare("measured.json", "--hardware", "out/profile.json")["errors"]["throughput"]["max"], 0.05)

    def test_runs_of_one_scenario_count_by_their_median(self):
        files = [self.measured(f"{speed}.json", speed) for speed in (1.0, 1.25, 2.0)]
        rows = self.compare(*files, "simulated.json")["comparison"]
        self.assertEqual([row["phase"] for row in rows], [1, 2, 3, 4])
        for row in rows:
            self.assertEqual(row["runs"], 3)
            self.assertAlmostEqual(row["throughput"]["error"], -0.2, places=4)
            self.assertAlmostEqual(row["throughput"]["spread"], 0.4, places=4)
            self.assertEqual(row["p99_ms"]["error"], 0)

    def test_a_paced_throughput_is_no_prediction_unless_one_side_falls_behind(self):
        paced = {"do": "query", "match": ["_id"], "duration": "1s", "rate": 200}
        scenario = {**SCENARIO, "phases": [*SCENARIO["phases"][:2], paced, {"do": "together", "of": [paced]}, paced]}
        result = {**self.result(self.write("paced.json", scenario)), "server": "8.0.1"}
        result["phases"][1]["throughput"] /= 1.2
        result["phases"][4]["throughput"] /= 1.4
        comparison = self.compare(self.write("measured.json", result))
        self.assertEqual([(row["paced"], row["throughput"]["error"] is None) for row in comparison["comparison"]],
                         [(False, False), (True, True), (True, True), (True, False)])
        self.assertAlmostEqual(comparison["errors"]["throughput"]["median"], 0.3, places=3)

    def test_a_disturbed_measurement_is_pointed_out(self):
        self.simulated["phases"][2]["utilization"]["others"] = 0.4
        self.shardsim("calibrate", self.measured())
        self.assertIn("disturbed 1 of the loads", self.messages)

    def test_the_table_shows_the_error(self):
        self.assertRegex(self.shardsim("compare", self.measured(speed=2), "simulated.json"), r"1 +insert .* -50%")

    def test_a_recording_may_have_its_scenario_beside_it(self):
        self.write("a.scenario.json", SCENARIO)
        self.write("a.observed.json", {"server": "8.0.1", "cores": 2, "phases": self.simulated["phases"]})
        self.write("truth.json", TRUTH)
        self.assertEqual(self.compare("a.observed.json", "--hardware", "truth.json")["errors"]["throughput"]["max"], 0)

    def test_mistakes_name_their_cure(self):
        self.write("other.json", self.result("scenario.json", "--set", "phases.1.batch=7"))
        self.write("short.json", {"server": "8.0.1", "scenario": SCENARIO, "phases": []})
        self.write("list.json", [])
        for arguments, message in [
            (["calibrate"], "one of --local"),
            (["calibrate", "simulated.json"], "simulated.json: this is no measured result"),
            (["calibrate", "list.json"], "list.json: this is no measured result"),
            (["calibrate", "short.json"], "number of phases"),
            (["compare", "simulated.json"], "none of these results is measured"),
            (["compare", self.measured(), "other.json"], "no simulated result has its cluster, collection and phases"),
            (["compare", "measured.json", "--hardware", "fast"], "profile"),
        ]:
            with self.subTest(arguments):
                self.shardsim(*arguments, status=2)
                self.assertIn(message, self.messages)


if __name__ == "__main__":
    unittest.main()
