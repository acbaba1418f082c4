"""What every policy owes the cluster. Each test runs for each built-in policy and the example plugin."""

import json
import random
import unittest

from harness import PLUGINS, SEQUENCE, SETTLE, column, insert, query, run, shardsim, total

EXAMPLE = PLUGINS / "pairs.so"
HOT_SPOT = {"distribution": "hotspot", "fraction": 0.1, "share": 0.9, "position": 0.4}


def cluster(shards=3, mongodb="8.0", **keys):
    return {"mongodb": mongodb, "shards": shards, "chunk_size": "1MiB", **keys}


def random_scenario(seed):
    draw = random.Random(seed)
    values = draw.choice([3, 200, 10**9])
    pick = draw.choice([{"distribution": "zipf", "exponent": 1.2}, {"distribution": "latest"},
                        {**HOT_SPOT, "shift_every": "40s"}])
    mix = {"do": "mix", "duration": "6min", "rate": 100, "clients": 8, "of": [
        {"do": "insert", "share": 0.3},
        *({"do": kind, "share": share, "match": ["k"], "pick": pick}
          for kind, share in [("query", 0.5), ("update", 0.15), ("delete", 0.05)])]}
    return {
        "seed": seed,
        "exact_keys": draw.choice([2048, 10**6]),
        "cluster": cluster(draw.randint(2, 6), draw.choice(["3.2", "4.2", "5.0", "8.0"]),
                           orphan_cleanup_delay=draw.choice(["1s", "2min"])),
        "collection": {
            "shard_key": draw.choice([{"k": 1}, {"k": "hashed"}, {"k": 1, "_id": 1}, {"_id": 1}]),
            "document_size": "1KiB",
            "fields": {"k": {"generator": draw.choice(["uniform", "sequence"]), "values": values}},
        },
        "phases": [insert(10000), mix, {"do": "add_shard"}, {"do": "remove_shard", "shard": "shard02"}, mix],
    }


class Contract:
    policy: str
    counts_load: bool

    def play(self, scenario):
        return run(scenario, self.policy)

    def require_moves(self):
        if self.policy == "none":
            self.skipTest("it moves nothing")

    def test_survives_random_scenarios_with_only_legal_requests(self):
        for seed in range(6):
            with self.subTest(seed=seed):
                result = self.play(random_scenario(seed))
                self.assertEqual(sum(chunk["documents"] for chunk in result["chunks"]),
                                 sum(column(result["phases"][-1], "documents")))
                self.assertEqual(total(result, "failed_operations"), 0)

    def test_is_deterministic(self):
        self.assertEqual(self.play(random_scenario(7)), self.play(random_scenario(7)))

    def test_has_nothing_to_move_on_one_shard_or_without_data(self):
        alone = {"cluster": cluster(1), "collection": SEQUENCE,
                 "phases": [insert(20000), query("6min", 50, pick=HOT_SPOT)]}
        empty = {"cluster": cluster(), "collection": SEQUENCE, "phases": [{"do": "wait", "duration": "1h"}]}
        self.assertEqual([total(self.play(case), "migrations") for case in (alone, empty)], [0, 0])

    def test_leaves_even_load_on_even_data_alone(self):
        result = self.play({"cluster": cluster(4, chunk_size="128MiB"),
                            "collection": {**SEQUENCE, "shard_key": {"_id": "hashed"}},
                            "phases": [insert(40000), SETTLE, query("11min", 400)]})
        self.assertLess(total(result, "moved_bytes"), 0.03 * 40000 * 256)

    def test_drains_a_removed_shard(self):
        self.require_moves()
        for load in ([], [query("11min", 100, pick=HOT_SPOT)]):
            result = self.play({"cluster": cluster(), "collection": SEQUENCE, "phases": [
                insert(30000), {"do": "remove_shard", "shard": "shard01"}, *(load or [SETTLE])]})
            self.assertEqual(column(result["phases"][-1], "chunks")[0], 0)
            self.assertEqual(sum(column(result["phases"][-1], "documents")), 30000)

    def test_keeps_zones(self):
        self.require_moves()
        result = self.play({
            "cluster": cluster([{}, {"zones": ["hot"]}, {"zones": ["hot"]}]),
            "collection": {**SEQUENCE, "zones": [{"name": "hot", "min": {"_id": 10000}, "max": {"_id": 20000}}]},
            "phases": [insert(30000), {"do": "shard_collection"}, SETTLE, query("11min", 400, pick=HOT_SPOT)]})
        owners = {chunk["shard"] for chunk in result["chunks"]
                  if isinstance(chunk["min"]["_id"], int) and 10000 <= chunk["min"]["_id"] < 20000}
        self.assertTrue(owners and owners <= {"shard02", "shard03"}, owners)

    def test_comes_to_rest_with_jumbo_chunks(self):
        result = self.play({
            "cluster": cluster(), "phases": [insert(60000), SETTLE],
            "collection": {"shard_key": {"k": 1}, "fields": {"k": {"generator": "uniform", "values": 2}}}})
        self.assertTrue(result["phases"][-1]["settled"])

    def test_bounds_how_unevenly_shards_fill(self):
        self.require_moves()
        if self.policy == str(EXAMPLE):
            self.skipTest("it says that it does not")
        # The queries are spread evenly whatever happens to the new documents.
        old_keys = {"do": "query", "share": 0.5, "match": ["_id"],
                    "pick": {"distribution": "hotspot", "fraction": 0.01, "share": 1, "position": 0}}
        result = self.play({
            "cluster": cluster(4, "4.2", orphan_cleanup_delay="1s"),
            "collection": {**SEQUENCE, "document_size": "1KiB"},
            "phases": [insert(10000), {"do": "mix", "duration": "1h", "rate": 30,
                                       "of": [old_keys, {"do": "insert", "share": 0.5}]}]})
        self.assertLess(result["phases"][-1]["size_imbalance"], 1.8)

    def test_spreads_a_hot_spot_if_it_counts_load(self):
        result = self.play({"cluster": cluster(), "collection": SEQUENCE, "phases": [
            insert(10000), SETTLE, query("3min", 3000, pick=HOT_SPOT, warmup="150s")]})
        imbalance = result["phases"][-1]["load_imbalance"]
        if not self.counts_load:
            self.assertGreater(imbalance, 2.5)
        elif self.policy != "slicer":
            self.assertLess(imbalance, 2)
        else:  # its rounds are five minutes apart
            result = self.play({"cluster": cluster(), "collection": SEQUENCE, "phases": [
                insert(10000), SETTLE, query("20min", 200, pick=HOT_SPOT, warmup="15min")]})
            self.assertLess(result["phases"][-1]["load_imbalance"], 2)

    def test_never_runs_into_orphans_if_it_counts_load(self):
        if not self.counts_load:
            self.skipTest("MongoDB's own balancers do")
        result = self.play({"cluster": cluster(3, "4.2"), "collection": SEQUENCE, "phases": [
            insert(30000), query("14min", 500, pick={**HOT_SPOT, "shift_every": "2min"})]})
        self.assertEqual(result["decision_totals"]["stall"], 0)


def add_cases():
    listed = [(policy["name"], policy) for policy in json.loads(shardsim("policies", "--json").stdout)["policies"]]
    listed.append((str(EXAMPLE), json.loads(shardsim("policies", "--json", EXAMPLE).stdout)["policies"][0]))
    for name, policy in listed:
        counts_load = any(parameter["key"] == "window" for parameter in policy["parameters"])
        case = f"Test_{policy['name']}"
        globals()[case] = type(case, (Contract, unittest.TestCase), {"policy": name, "counts_load": counts_load})


add_cases()

if __name__ == "__main__":
    unittest.main()
