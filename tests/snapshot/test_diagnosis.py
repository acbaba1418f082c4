"""Each fault that is planted in a made-up cluster is named first, and a healthy cluster gets no alarm."""

import json
import unittest

from dumps import GIB, LOW, MIB, NOW_MS, Dump, date
from program import ROOT, ProgramTest

SHARDS = ["rs-a", "rs-b", "rs-c"]


def healthy(version="8.0.4"):
    dump = Dump(version=version)
    dump.sharded("shop.orders", {"customer": 1},
                 [(1000 * i if i else LOW, SHARDS[i % 3], 0.8 * MIB) for i in range(31)])
    dump.even("shop.users", 3 * MIB)
    dump.unsharded("shop.settings", "rs-a", MIB // 4)
    return dump


def lopsided(dump, **options):
    dump.sharded("shop.carts", {"k": 1}, [(1000 * i if i else LOW, "rs-b", MIB) for i in range(18)], **options)
    return dump


class DiagnosisTest(ProgramTest):
    def diagnose(self, dump, *options):
        return json.loads(self.shardsim("snapshot", dump.write(self.folder / "dump"), "--out", "twin", "--json",
                                        *options))

    def only_cause(self, dump, name, *options):
        causes = self.diagnose(dump, *options)["causes"]
        self.assertEqual([cause["cause"] for cause in causes], [name])
        return causes[0]

    def assert_cured(self, cause, least_bytes):
        self.assertTrue(cause["simulated"]["finished"], cause)
        self.assertLess(cause["simulated"]["largest_share"], 0.42)
        self.assertGreater(cause["simulated"]["bytes"], least_bytes)
        phases = self.result(cause["scenario"])["phases"]
        self.assertAlmostEqual(sum(phase["seconds"] for phase in phases), cause["simulated"]["seconds"], delta=0.1)

    def test_a_healthy_cluster_gets_no_alarm(self):
        for version in ("4.2.15", "5.0.3", "8.0.4"):
            self.assertEqual(self.diagnose(healthy(version))["causes"], [])
        self.assertIn("Nothing needs a cure", self.shardsim("snapshot", "dump", "--out", "twin"))

    def test_unsharded_data(self):
        dump = healthy()
        dump.unsharded("mail.inbox", "rs-c", 30 * MIB)
        cause = self.only_cause(dump, "unsharded")
        self.assertAlmostEqual(cause["bytes"] / MIB, 30 - 30.25 / 3, 2)
        self.assertRegex(cause["finding"], "rs-c.*mail.inbox")
        self.assert_cured(cause, 15 * MIB)

    def test_an_unsharded_collection_that_was_moved(self):
        dump = healthy()
        dump.sharded("shop.inbox", {"_id": 1}, [(LOW, "rs-c", 30 * MIB)], unsplittable=True)
        self.assert_cured(self.only_cause(dump, "unsharded"), 15 * MIB)
        shards = self.result("twin/scenario.json")["phases"][0]["collections"]["shop.inbox"]["shards"]
        self.assertEqual([(shard["documents"], shard["chunks"]) for shard in shards], [(0, 0), (0, 0), (31457, 0)])

    def test_unsharded_data_that_lies_evenly_is_no_cause(self):
        dump = healthy()
        for shard in SHARDS:
            dump.unsharded(f"{shard}.inbox", shard, 30 * MIB)
        self.assertEqual(self.diagnose(dump)["causes"], [])

    def test_small_collections(self):
        dump = healthy()
        for i in range(20):
            dump.sharded(f"shop.t{i}", {"k": 1}, [(LOW, "rs-a", 1.5 * MIB)])
        self.assert_cured(self.only_cause(dump, "small_collections"), 15 * MIB)

    def test_a_jumbo_chunk(self):
        dump = healthy()
        dump.sharded("shop.files", {"k": 1}, [(LOW, "rs-a", MIB), ("b", "rs-b", 30 * MIB, "jumbo"), ("c", "rs-c", MIB)])
        cause = self.only_cause(dump, "jumbo")
        self.assertAlmostEqual(cause["bytes"] / MIB, 30, 2)
        self.assert_cured(cause, 15 * MIB)

    def test_empty_chunks(self):
        dump = healthy("4.2.15")
        dump.sharded("shop.log", {"k": 1},
                     [(1000 * i if i else LOW, SHARDS[i // 20], (i >= 20) * MIB) for i in range(60)])
        self.assert_cured(self.only_cause(dump, "empty_chunks"), 8 * MIB)

    def test_a_collection_whose_chunk_never_split_is_not_called_small(self):
        dump = healthy("5.0.3")
        dump.sharded("shop.log", {"k": 1}, [(LOW, "rs-a", 30 * MIB)])
        self.assertIn("oversized", self.only_cause(dump, "empty_chunks")["finding"])

    def test_orphans(self):
        dump = healthy()
        dump.even("shop.carts", 3 * MIB, orphans={"rs-b": 9000})
        self.assertIn("rangeDeletions", self.only_cause(dump, "orphans")["cure"])
        dump.moved("shop.carts", "rs-b", MIB, 100, ago_ms=60000)
        self.assertIn("Wait", self.only_cause(dump, "orphans")["cure"])
        before, after = self.result("twin/scenario.json", "--set", 'phases=[{"do": "wait", "duration": "14min"}, '
                                    '{"do": "wait", "duration": "2min"}]')["phases"]
        self.assertEqual([[shard["orphans"] for shard in phase["shards"]] for phase in (before, after)],
                         [[0, 9000, 0], [0, 0, 0]])

    def test_zones(self):
        dump = lopsided(healthy())
        dump.shard("rs-b")["tags"] = ["eu"]
        dump.config["tags"].append({"ns": "shop.carts", "tag": "eu", "min": {"k": LOW}, "max": {"k": 10**6}})
        cause = self.only_cause(dump, "zones")
        self.assertIn('"eu"', cause["finding"])
        self.assertGreater(cause["simulated"]["bytes"], 6 * MIB)

    def test_a_balancer_that_is_held_back(self):
        for name, setting in [("balancer_stopped", {"stopped": True}), ("under_way", {}),
                              ("window", {"activeWindow": {"start": "02:00", "stop": "03:00"}})]:
            dump = lopsided(healthy())
            dump.config["settings"].append({"_id": "balancer", **setting})
            self.assert_cured(self.only_cause(dump, name), 8 * MIB)
            settle = self.result("twin/scenario.json")["phases"][0]
            self.assertEqual((settle["settled"], settle["seconds"] > 7200),
                             (name != "balancer_stopped", name == "window"))
        self.assert_cured(self.only_cause(lopsided(healthy(), noBalance=True), "no_balance"), 8 * MIB)

    def test_a_drain(self):
        dump = healthy()
        dump.shard("rs-c")["draining"] = True
        self.assertEqual(self.only_cause(dump, "draining")["collections"], ["shop.orders", "shop.users"])
        self.assertEqual(self.result("twin/scenario.json")["phases"][0]["shards"][2]["documents"], 0)

    def test_a_rising_key(self):
        dump = healthy()
        dump.sharded("shop.log", {"at": 1},
                     [(date(NOW_MS + 10**6 * i) if i else LOW, SHARDS[i % 3], MIB) for i in range(9)])
        self.assertIn("now on rs-c", self.only_cause(dump, "rising_key")["finding"])
        insert = self.result("twin/scenario.json", "--set", 'phases=[{"do": "stop_balancer"}, '
                             '{"do": "insert", "collection": "shop.log", "documents": 500}]')["phases"][1]
        self.assertEqual([shard["inserts"] for shard in insert["shards"]], [0, 0, 500])

    def write_log(self, customers):
        self.write("slow.log", "".join(json.dumps({"msg": "Slow query", "attr": {
            "type": "command", "ns": "shop.orders", "nreturned": 1,
            "command": {"find": "orders", "filter": {"customer": customer}, "$db": "shop"}}}) + "\n"
                                       for customer in customers))

    def test_a_hot_range(self):
        self.write_log(4000 + 7 * i % 1000 if i % 4 else 31 * i % 31000 for i in range(2000))
        cause = self.only_cause(healthy(), "hot_range", "--queries", "slow.log")
        self.assertRegex(cause["finding"],
                         r'rs-b gets 8\d%.* from about {"customer": [34]\d\d\d} to {"customer": [45]\d\d\d}')
        self.assertLess(cause["simulated"]["largest_share"], 0.5)
        self.write_log(31 * i % 31000 for i in range(2000))
        self.assertEqual(self.diagnose(healthy(), "--queries", "slow.log")["causes"], [])

    def test_the_shipped_dump(self):
        diagnosis = json.loads(self.shardsim("snapshot", ROOT / "scenarios/dump", "--out", "twin", "--json"))
        self.assertEqual([cause["cause"] for cause in diagnosis["causes"]], ["unsharded", "jumbo", "rising_key"])
        self.assertAlmostEqual(sum(shard["data_bytes"] for shard in diagnosis["shards"]) / GIB, 1486, 1)


if __name__ == "__main__":
    unittest.main()
