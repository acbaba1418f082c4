"""`measure` on the real MongoDB in $MONGODB_BIN, whose release is $MONGODB_RELEASE."""

import json
import os
import signal
import unittest

from cluster_case import ClusterCase, eventually

MIN = {"$minKey": 1}
SCENARIO = {
    "cluster": {"mongodb": os.environ["MONGODB_RELEASE"], "shards": 2, "routers": 2},
    "collection": {
        "shard_key": {"name": 1},
        "document_size": "300B",
        "indexes": [{"at": 1}, {"name": 1}, {"_id": 1}],  # as a dump lists them
        "fields": {
            "name": {"generator": "unique", "type": "string", "prefix": "user"},
            "at": {"generator": "sequence", "type": "date"},
        },
        "preloaded": 1000,
        "chunks": [{"min": {"name": MIN}, "shard": "shard01"}, {"min": {"name": "user05"}, "shard": "shard02"}],
    },
    "phases": [
        {"do": "stop_balancer"},
        {"do": "insert", "documents": 3000, "batch": 70, "ordered": False, "clients": 3},
        {"do": "query", "operations": 400, "match": ["name"], "rate": 400, "clients": 2},
        {"do": "query", "operations": 50, "range": {"field": "at", "width": 20}, "sort": "at", "limit": 20},
        {"do": "add_shard"},
        {"do": "split", "at": {"name": "user02"}},
        {"do": "move", "find": {"name": "user03"}, "to": "shard03"},
        {"do": "update", "operations": 100, "match": ["name"]},
        {"do": "delete", "operations": 100, "match": ["name"]},
    ],
}


def column(phase, key):
    return [shard[key] for shard in phase["shards"]]


class LiveTest(ClusterCase):
    def command(self):
        return "measure", self.write("scenario.json", SCENARIO), "--local", os.environ["MONGODB_BIN"]

    def test_real_and_simulated_clusters_hold_the_same_documents(self):
        real = json.loads(self.shardsim(*self.command(), "--json"))
        self.assertEqual(self.leftovers(), [])
        simulated = self.result("scenario.json")
        for table in ("initial_chunks", "chunks"):
            for key in ("min", "shard", "documents", "bytes"):
                self.assertEqual([chunk[key] for chunk in real[table]], [chunk[key] for chunk in simulated[table]])
        for ours, theirs in zip(simulated["phases"], real["phases"], strict=True):
            for key in ("do", "operations", "migrations", "splits"):
                self.assertEqual(theirs.get(key), ours.get(key), f"{key} of {ours['do']}")
            self.assertEqual(column(theirs, "documents"), column(ours, "documents"), ours["do"])
        self.assertEqual(column(real["phases"][2], "operations"), column(simulated["phases"][2], "operations"))
        self.assertLess(real["phases"][2]["throughput"], 402)
        self.assertGreater(real["phases"][2]["latency_ms"]["p50"], 0)

        self.write("real.json", real)
        self.assertEqual(len(json.loads(self.shardsim("compare", "real.json", "--json"))["comparison"]), 5)

    def test_servers_listen_on_loopback_and_end_with_ctrl_c(self):
        process = self.start(*self.command())
        eventually(lambda: sum(command[0].endswith("mongos") for command in self.servers()) == 2, seconds=180)
        for command in self.servers():
            self.assertIn("--bind_ip=127.0.0.1", command)
        process.send_signal(signal.SIGINT)
        self.assertEqual(process.wait(timeout=60), -signal.SIGINT)
        self.assertEqual(self.leftovers(), [])


if __name__ == "__main__":
    unittest.main()
