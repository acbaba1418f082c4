"""`measure --local` on the real MongoDB in $MONGODB_BIN, when one of its servers stops running."""

import os
import signal
import unittest

from cluster_case import ClusterCase, eventually

SCENARIO = {
    "cluster": {"mongodb": os.environ["MONGODB_RELEASE"], "shards": 1},
    "collection": {"shard_key": {"_id": "hashed"}},
    "phases": [{"do": "stop_balancer"}, {"do": "insert", "duration": "1h", "rate": 20}],
}


class StallTest(ClusterCase):
    def test_a_stalled_shard_is_named_and_ends_the_run(self):
        process = self.start("measure", self.write("scenario.json", SCENARIO), "--local", os.environ["MONGODB_BIN"])

        def shard_has_the_collection():
            return any("sim.docs" in log.read_text(errors="replace") for log in self.scratch.glob("*/shard01-1.log"))

        eventually(shard_has_the_collection, seconds=300)
        lock = next(self.scratch.glob("*/shard01-1/mongod.lock"))
        os.kill(int(lock.read_text()), signal.SIGSTOP)
        _, messages = process.communicate(timeout=120)
        self.assertEqual(process.returncode, 3, messages)
        self.assertIn("the server shard01-1 has not run for 20 s", messages)
        self.assertEqual(self.leftovers(), [])


if __name__ == "__main__":
    unittest.main()
