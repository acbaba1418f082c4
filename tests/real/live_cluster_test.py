"""`measure` with several collections, on the real MongoDB in $MONGODB_BIN."""

import json
import os
import unittest

from cluster_case import ClusterCase

RELEASE = os.environ["MONGODB_RELEASE"]
MAJOR = int(RELEASE.split(".")[0])
MIN = {"$minKey": 1}
ID = {"generator": "sequence"}
SCENARIO = {
    "cluster": {"mongodb": RELEASE, "shards": 2},
    "databases": {"shop": {"primary": "shard02"}, "logs": {"primary": "shard01"}},
    "collections": {
        "shop.orders": {
            "shard_key": {"tenant": 1},
            "document_size": "200B",
            "balance": False,
            "fields": {"_id": ID, "tenant": {"generator": "sequence", "values": 10}},
            "chunks": [{"min": {"tenant": MIN}, "shard": "shard01"}, {"min": {"tenant": 4}, "shard": "shard02"}],
        },
        "shop.settings": {"document_size": "100B", "preloaded": 50},
        "logs.events": {"document_size": "150B", "fields": {"at": {"generator": "clock"}}},
    },
    "phases": [
        {"do": "stop_balancer"},
        {"do": "together", "of": [
            {"do": "insert", "collection": "shop.orders", "documents": 1000, "batch": 10, "rate": 1000},
            {"do": "insert", "collection": "logs.events", "documents": 300, "batch": 10, "at": "500ms"},
        ]},
        {"do": "delete_many", "collection": "shop.orders", "filter": {"_id": {"$lt": 500}}},
        {"do": "update_many", "collection": "shop.orders", "filter": {"tenant": {"$gte": 4}}, "grow": "100B"},
        {"do": "move_primary", "database": "shop", "to": "shard01"},
    ],
}
REKEYING = [
    {"do": "refine_shard_key", "collection": "shop.orders", "shard_key": {"tenant": 1, "_id": 1}},
    {"do": "reshard_collection", "collection": "shop.orders", "shard_key": {"tenant": 1}, "initial_chunks": 50},
    {"do": "reshard_collection", "collection": "shop.orders", "shard_key": {"_id": 1}, "initial_chunks": 4},
]


def column(phase, namespace, key):
    return [shard[key] for shard in phase["collections"][namespace]["shards"]]


class LiveClusterTest(ClusterCase):
    def measure(self, scenario):
        file = self.write("scenario.json", scenario)
        result = json.loads(self.shardsim("measure", file, "--local", os.environ["MONGODB_BIN"], "--json"))
        self.assertEqual(self.leftovers(), [])
        return result

    def test_each_collection_ends_up_as_simulated(self):
        real = self.measure(SCENARIO)
        together, purge, growth, move = real["phases"][1:]
        self.assertEqual([member["operations"] for member in together["of"]], [1000, 300])
        self.assertGreaterEqual(together["of"][1]["start"] - together["start"], 0.5)
        self.assertEqual(purge["command"], {"refused": False, "documents": 500})
        self.assertEqual(column(growth, "shop.orders", "data_bytes"), [200 * 200, 300 * 300])
        self.assertEqual(column(growth, "shop.settings", "documents"), [0, 50])
        self.assertEqual(column(move, "shop.settings", "documents"), [50, 0])
        for ours, theirs in zip(self.result("scenario.json")["phases"], real["phases"], strict=True):
            for namespace in SCENARIO["collections"]:
                for key in ("documents", "chunks", "data_bytes"):
                    self.assertEqual(column(theirs, namespace, key), column(ours, namespace, key),
                                     f"{key} of {namespace} after {ours['do']}")

        self.write("real.json", real)
        rows = json.loads(self.shardsim("compare", "real.json", "--json"))["comparison"]
        self.assertEqual([(row["do"], row["clients"]) for row in rows], [("together", 2)])

    @unittest.skipIf(MAJOR < 5, "this release cannot reshard")
    def test_a_key_changes_and_a_refusal_is_a_result(self):
        real = self.measure({**SCENARIO, "cluster": {**SCENARIO["cluster"], "resharding_minimum": "1s"},
                             "phases": SCENARIO["phases"][:2] + REKEYING})
        self.assertEqual([phase["command"]["refused"] for phase in real["phases"][2:]], [False, True, False])
        self.assertEqual(real["shard_keys"]["shop.orders"], {"_id": 1})
        self.assertEqual(column(real["phases"][-1], "shop.orders", "chunks"), [2, 2])
        self.assertEqual(sum(column(real["phases"][-1], "shop.orders", "documents")), 1000)


if __name__ == "__main__":
    unittest.main()
