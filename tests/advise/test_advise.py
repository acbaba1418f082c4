"""Runs `shardsim advise` as a user would."""

import json
import random
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

SHARDSIM = sys.argv.pop(1)
RECORDED = Path(__file__).parents[1] / "data" / "recorded"
SAMPLE = Path(__file__).parents[2] / "scenarios" / "data"
ORDERS, LOG = SAMPLE / "orders.json.gz", SAMPLE / "orders.log.gz"


def shardsim(*arguments):
    return subprocess.run([SHARDSIM, *map(str, arguments)], capture_output=True, text=True)


def advise(*arguments):
    run = shardsim("advise", *arguments, "--json")
    assert run.returncode == 0, run.stderr
    return json.loads(run.stdout)


def keys(*patterns):
    return [text for pattern in patterns for text in ("--key", json.dumps(pattern))]


def entry(advice, pattern):
    return next(key for key in advice["keys"] if list(key["shard_key"].items()) == list(pattern.items()))


class Advise(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def write(self, name, documents):
        path = self.folder / name
        path.write_text("".join(json.dumps(document) + "\n" for document in documents))
        return path

    def write_log(self, filters):
        return self.write("log.json", ({"op": "query", "ns": "d.c", "command": {"find": "c", "filter": each, "limit": 9}}
                                       for each in filters))

    def test_figures_are_those_of_analyze_shard_key(self):
        answers = json.loads((RECORDED / "analyze-shard-key.json").read_text())
        advice = advise(ORDERS, "--queries", RECORDED / "sampled-queries.json.gz", "--only", "--size", "8MiB",
                        *keys(*(answer["key"] for answer in answers)))
        for answer in answers:
            ours = entry(advice, answer["key"])
            with self.subTest(answer["key"]):
                if "keyCharacteristics" in answer:
                    self.check_characteristics(answer["keyCharacteristics"], ours["keyCharacteristics"])
                    continue
                for part in ("readDistribution", "writeDistribution"):
                    self.assertEqual(ours[part].pop("sampleSize")["total"], answer[part]["sampleSize"]["total"])
                    self.assertEqual(len(ours[part]), 3)
                    for name, percentage in ours[part].items():
                        self.assertAlmostEqual(percentage, answer[part][name], places=3)

    def check_characteristics(self, real, ours):
        for name in ("numDocsTotal", "avgDocSizeBytes", "isUnique", "numDistinctValues"):
            self.assertEqual(ours[name], real[name])
        self.assertEqual(*([value["frequency"] for value in each["mostCommonValues"]] for each in (ours, real)))
        if real["mostCommonValues"][0]["frequency"] > real["mostCommonValues"][1]["frequency"]:
            self.assertEqual(ours["mostCommonValues"][0], real["mostCommonValues"][0])
        self.assertEqual(ours["monotonicity"].keys(), real["monotonicity"].keys())
        for name, figure in real["monotonicity"].items():
            self.assertAlmostEqual(ours["monotonicity"][name], figure, places=5)

    def test_each_fault_is_named(self):
        faults = [({"placed": 1}, {"monotonic", "scatter"}), ({"store": "hashed"}, {"jumbo", "scatter"}),
                  ({"status": 1}, {"jumbo", "low_cardinality", "scatter", "changes"})]
        advice = advise(ORDERS, "--queries", LOG, *keys(*(key for key, _ in faults)))
        self.assertEqual(next(iter(advice["keys"][0]["shard_key"])), "customer")
        self.assertEqual(advice["keys"][0]["findings"], [])
        self.assertIn('sh.shardCollection("shop.orders", {"customer"', advice["keys"][0]["command"])
        for key, words in faults:
            self.assertEqual(set(entry(advice, key)["findings"]) - {"hot_shard"}, words)
        # Store 1 has 1,610 of the 4,000 orders.
        self.assertAlmostEqual(entry(advice, {"store": "hashed"})["first_jumbo_bytes"] / 2**20, 128 / 0.4025, delta=1)

    def test_a_dominant_tenant_is_split_but_still_leads(self):
        rng = random.Random(1)
        tenants = [0 if rng.random() < 0.6 else rng.randrange(500) for _ in range(5000)]
        data = self.write("events.json", ({"tenant": tenant, "pad": "x" * 400} for tenant in tenants))
        log = self.write_log({"tenant": rng.randrange(500)} for _ in range(500))
        self.assertEqual(advise(data, "--queries", log)["keys"][0]["shard_key"], {"tenant": 1, "_id": "hashed"})

    def test_readings_go_by_sensor_and_then_time(self):
        rng = random.Random(2)
        data = self.write("readings.json", ({"sensor": rng.randrange(200), "at": at, "pad": "x" * 400} for at in range(5000)))
        log = self.write_log({"sensor": rng.randrange(200), "at": {"$gte": rng.randrange(4900, 5000)}} for _ in range(500))
        self.assertEqual(list(advise(data, "--queries", log)["keys"][0]["shard_key"].items()), [("sensor", 1), ("at", 1)])

    def test_a_unique_index_forbids_other_keys(self):
        for option in (["--indexes", RECORDED / "orders.metadata.json"], ["--unique", '{"customer": 1, "placed": -1}']):
            advice = advise(ORDERS, *option)
            self.assertEqual(next(iter(advice["keys"][0]["shard_key"])), "customer")
            self.assertIn("unique_index", entry(advice, {"_id": "hashed"})["findings"])
            self.assertIn("writes alone", " ".join(advice["findings"]))

    def test_a_large_cluster_is_not_timed_while_its_routers_fetch_their_tables(self):
        def throughput(shards):
            return advise(ORDERS, "--only", *keys({"customer": 1}), "--shards", shards, "--size", "1TiB")["keys"][0]["throughput"]
        self.assertGreater(throughput(200), 5 * throughput(20))

    def test_a_written_scenario_gives_the_same_figures(self):
        advice = advise(ORDERS, "--queries", LOG, "--only", *keys({"customer": 1}), "--out", self.folder)
        result = json.loads(shardsim("run", self.folder / "keys" / "01.json", "--json").stdout)
        self.assertEqual(result["phases"][-1]["throughput"], advice["keys"][0]["throughput"])
        if shutil.which("gnuplot"):
            self.assertIn("customer", (self.folder / "plots" / "hottest_shard.svg").read_text())
        self.assertEqual(advice["summary"][0]["runs"], 3)
        self.assertIn("continued", " ".join(result["findings"]))

    def test_threads_change_nothing(self):
        self.assertEqual(advise(ORDERS, "--size", "2GiB", "--jobs", 1), advise(ORDERS, "--size", "2GiB", "--jobs", 3))

    def test_bad_keys_are_explained(self):
        for key, words in (('{"items.sku": 1}', "array"), ('{"Customer": 1}', "no document"), ("{a: 1}", "quoted")):
            run = shardsim("advise", ORDERS, "--key", key)
            self.assertEqual((run.returncode, run.stdout), (2, ""))
            self.assertIn(words, run.stderr)

    def test_a_new_shard_fills_from_an_exported_table(self):
        scenario = self.write("grow.json", [{
            "cluster": {"chunk_size": "1MiB"},
            "collection": {"source": str(ORDERS), "shard_key": {"customer": 1}, "preloaded": 200000,
                           "chunks": str(RECORDED / "chunks.json")},
            "phases": [{"do": "add_shard"}, {"do": "settle"}]}])
        result = json.loads(shardsim("run", scenario, "--json").stdout)
        self.assertEqual([chunk["min"]["customer"] for chunk in result["initial_chunks"][1:]], ["C05000", "C10000", "C15000"])
        self.assertGreater(result["phases"][1]["shards"][2]["documents"], 55000)


if __name__ == "__main__":
    unittest.main()
