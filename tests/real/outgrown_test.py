"""Holds the cache against real servers whose data were 1, 3 and 10 times its size, from stored runs."""

import json
import unittest

from program import ROOT, ProgramTest

FOLDER = ROOT / "tests/real/outgrown"


class OutgrownTest(ProgramTest):
    def test_the_throughput_of_reads_and_updates_is_within_a_quarter(self):
        phases = json.loads((FOLDER / "scenario.json").read_text())["phases"]
        compared = json.loads(self.shardsim("compare", FOLDER / "measured.json", "--hardware", "7.0", "--json"))
        rates = [row["throughput"] for row in compared["comparison"] if phases[row["phase"]]["do"] != "insert"]
        self.assertEqual(len(rates), 12)
        for rate in rates:
            self.assertAlmostEqual(rate["simulated"] / rate["measured"], 1, delta=0.25)

    def test_reads_miss_as_often_as_wiredtiger_counted(self):
        for real in json.loads((FOLDER / "misses.json").read_text()):
            scenario = self.scenario(
                cluster={"shards": 1, "hardware": {"cache": real["cache"]}},
                collection={"shard_key": {"_id": 1}, "fields": {"_id": {"generator": "sequence"}},
                            "document_size": real["document_size"], "preloaded": real["documents"]},
                phases=[{"do": "query", "match": ["_id"], "pick": real["pick"], "operations": 30000}])
            simulated = self.result(scenario)["phases"][0]["cache_miss_ratio"]
            # WiredTiger only approximates evicting the least recently used, which shows most under zipf.
            allowed = 0.08 if real["pick"]["distribution"] == "zipf" else 0.02
            self.assertAlmostEqual(simulated, real["misses"], delta=allowed, msg=real)


if __name__ == "__main__":
    unittest.main()
