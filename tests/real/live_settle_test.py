"""The phases that only wait, on the real MongoDB in $MONGODB_BIN. The simulator must agree on what is settled."""

import json
import os
import unittest

from cluster_case import ClusterCase, eventually

MOVE = {"do": "move", "find": {"_id": 0}}
BRIEFLY = {"do": "settle", "quiet": "1s"}


class SettleTest(ClusterCase):
    def start_measuring(self, phases, **cluster):
        scenario = self.write("scenario.json", {
            "cluster": {"mongodb": os.environ["MONGODB_RELEASE"], "shards": 2, **cluster},
            "collection": {"shard_key": {"_id": 1}, "fields": {"_id": {"generator": "sequence"}}, "preloaded": 100},
            "phases": phases,
        })
        return self.start("measure", scenario, "--local", os.environ["MONGODB_BIN"], "--json")

    def measure(self, phases, **cluster):
        process = self.start_measuring(phases, **cluster)
        output, messages = process.communicate(timeout=900)
        self.assertEqual(process.returncode, 0, messages)
        real, simulated = ([phase for phase in result["phases"] if phase["do"] == "settle"]
                           for result in (json.loads(output), self.result("scenario.json")))
        self.assertEqual([phase["settled"] for phase in real], [phase["settled"] for phase in simulated])
        return real

    def test_a_drain_is_work_left_and_a_settle_waits_through_its_stall(self):
        """The chunk cannot return to shard01 while its orphans are there."""
        settles = self.measure([
            {"do": "stop_balancer"}, BRIEFLY,
            {**MOVE, "to": "shard02"}, {"do": "remove_shard", "shard": "shard02"}, BRIEFLY,
            {"do": "start_balancer"}, {"do": "settle", "limit": "5min"},
        ], orphan_cleanup_delay="45s")
        self.assertEqual([phase["settled"] for phase in settles], [True, False, True])
        self.assertEqual([shard["documents"] for shard in settles[-1]["shards"]], [100, 0])

    def test_a_failure_during_a_wait_takes_place(self):
        def routers():
            return sum(command[0].endswith("mongos") for command in self.servers())
        failure = {"do": "stop_router", "router": 2, "at": "1s", "duration": "30min"}
        wait = {"do": "wait", "duration": "1h", "failures": [failure]}
        process = self.start_measuring([{"do": "stop_balancer"}, wait], routers=2)
        eventually(lambda: routers() == 2, seconds=300)
        eventually(lambda: routers() == 1, seconds=300)
        self.assertIsNone(process.poll())
        process.terminate()
        process.wait(timeout=60)


if __name__ == "__main__":
    unittest.main()
