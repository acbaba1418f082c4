"""Results, findings, tables and plots of clusters with several collections."""

import json
import unittest

from support import NO_GNUPLOT, ProgramTest

KIB = {"document_size": "1KiB"}
RANGED = {"shard_key": {"_id": 1}, **KIB}
HASHED = {"shard_key": {"_id": "hashed"}, **KIB}


def cluster(collections, *phases, shards=3, **settings):
    return {
        "cluster": {"mongodb": "8.0", "shards": shards, "chunk_size": "2MiB", **settings},
        "databases": {"shop": {"primary": "shard02"}},
        "collections": {f"shop.{name}": collection for name, collection in collections.items()},
        "phases": list(phases),
    }


def lopsided():
    """On shard02 lie 10 MiB that are unsharded, and 6 MiB in small collections."""
    collections = {"plain": {"preloaded": 10240, **KIB}, "even": {"preloaded": 3000, **HASHED}}
    collections |= {f"small{i}": {"preloaded": 2048, **RANGED} for i in range(3)}
    return cluster(collections, {"do": "settle"}, {"do": "together", "of": [
        {"do": "query", "collection": "shop.plain", "duration": "20s", "rate": 100, "match": ["_id"]},
        {"do": "insert", "collection": "shop.even", "duration": "10s", "rate": 10, "at": "5s"},
    ]})


class Collections(ProgramTest):
    def json_of(self, scenario, *arguments):
        return json.loads(self.simulate(scenario, "--json", *arguments).stdout)

    def text_of(self, scenario):
        return " ".join(self.simulate(scenario).stdout.split())

    def test_a_phase_is_the_sum_of_its_collections_and_members(self):
        result = self.json_of(lopsided())
        phase = result["phases"][1]
        for key in ("documents", "chunks", "operations", "data_bytes"):
            parts = [[shard[key] for shard in part["shards"]] for part in phase["collections"].values()]
            self.assertEqual([sum(column) for column in zip(*parts)], [shard[key] for shard in phase["shards"]])
        self.assertEqual([(m["collection"], m["operations"]) for m in phase["of"]],
                         [("shop.plain", 2000), ("shop.even", 100)])
        self.assertAlmostEqual(phase["of"][1]["start"] - phase["start"], 5)
        self.assertEqual({chunk["collection"] for chunk in result["chunks"]},
                         {name for name, key in result["shard_keys"].items() if key})
        self.assertIsNone(result["shard_keys"]["shop.plain"])

    def test_the_summary_says_what_fills_a_shard(self):
        text = self.text_of(lopsided())
        self.assertRegex(text, r"shard02 holds 10 MiB, 5\d% of its data, in the unsharded collection shop.plain, "
                               "as it is the primary shard of shop")
        self.assertRegex(text, r"shard02 holds 6 MiB, 3\d% of its data, in shop.small0 and 2 other small sharded")
        self.assertIn("shop.plain unsharded 10,240 10 MiB shard02 100%", text)
        self.assertRegex(text, r"Of those, 9\d% were on shop.plain, which is unsharded")

    def test_a_drain_says_what_it_leaves(self):
        few_keys = {"shard_key": {"k": 1}, "fields": {"k": {"generator": "uniform", "values": 2}}, **KIB}
        collections = {"plain": {"preloaded": 1024, **KIB}, "pinned": {"preloaded": 2048, "balance": False, **RANGED},
                       "lumps": {"preloaded": 20480, **few_keys}}
        phases = [{"do": "settle"}, {"do": "remove_shard", "shard": "shard02"}, {"do": "settle"}]
        text = self.text_of(cluster(collections, *phases))
        for part in ("shard02 (draining)", "primary shard of shop: use move_primary",
                     "1 MiB in the unsharded collection shop.plain", '2 MiB of the collection shop.pinned, for which',
                     "20 MiB in 2 chunks of shop.lumps left, because they are jumbo"):
            self.assertIn(part, text)

    def test_the_files_agree_with_the_result(self):
        self.simulate(lopsided(), "--out", "out", env=NO_GNUPLOT)
        last = {row["collection"]: row for row in self.rows("collections.csv") if row["phase"] == "1"}
        self.assertEqual((last["shop.even"]["documents"], last["shop.plain"]["operations"]), ("3100", "2000"))
        self.assertEqual([(row["name"], row["documents"]) for row in self.rows("collection-shards.csv")
                          if (row["phase"], row["collection"]) == ("1", "shop.plain")], [("shard02", "10240")])
        self.assertEqual([(row["phase"], row["member"], row["do"]) for row in self.rows("members.csv")],
                         [("1", "0", "query"), ("1", "1", "insert")])
        self.assertFalse([name for name in self.rows("phases.csv")[0] if "shop" in name])

    def test_many_collections_are_summed_and_idle_ones_left_out(self):
        collections = {f"c{i}": {"preloaded": 1000 - i, **(RANGED if i % 2 else KIB)} for i in range(100)}
        inserts = [{"do": "insert", "collection": f"shop.c{i}", "documents": 1} for i in range(50)]
        scenario = cluster(collections, *inserts, shards=50)
        phases = self.json_of(scenario)["phases"]
        self.assertEqual([len(phases[i]["collections"]) for i in (0, -1)], [100, 100])
        self.assertEqual((list(phases[7]["collections"]), phases[7]["collections_left_out"]),
                         (["shop.c6", "shop.c7"], 98))
        rest = sum(1000 - i + (i < 50) for i in range(10, 100, 2))
        self.assertIn(f"the other 45 unsharded {rest:,} ", self.text_of(scenario))

    def test_a_sweep_summarises_the_members(self):
        summary = self.json_of(lopsided(), '--set=sweep.phases.1.of.0.rate=[50, 200]')["summary"]
        rates = [round(entry["phases"][1]["of"][0]["throughput"]["mean"]) for entry in summary]
        self.assertEqual(rates, [50, 200])


if __name__ == "__main__":
    unittest.main()
