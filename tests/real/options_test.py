"""Options of `calibrate` and settings of `measure` that are refused before any server is asked."""

import os
import unittest

from program import ProgramTest


class OptionsTest(ProgramTest):
    @unittest.skipUnless(os.environ.get("HAS_DRIVER") == "true", "built without libmongoc")
    def test_a_scratch_database_needs_a_plain_name_of_its_own(self):
        for name in ("", "a.b", 'a"); db.dropDatabase("', "x" * 64, "admin", "Config", "local"):
            with self.subTest(name):
                self.shardsim("calibrate", "--uri", "unread", "--database", name, status=2)
                self.assertIn("shardsim: --database", self.messages)

    def test_an_option_that_would_do_nothing_is_refused(self):
        for option, value in (("--database", "scratch"), ("--runs", "3")):
            self.shardsim("calibrate", "result.json", option, value, status=2)
            self.assertIn(f"{option} goes with", self.messages)

    def test_a_setting_that_the_real_cluster_would_not_follow_is_refused(self):
        hashed = {"shard_key": {"_id": "hashed"}, "initial_chunks": 12}
        insert = {"do": "insert", "documents": 10}
        for path, release, collection, phases in [
            ("collection.initial_chunks", "8.0", hashed, [insert]),
            ("collection.initial_chunks", "6.0", hashed, [insert, {"do": "shard_collection"}]),
            ("collection.collated", "8.0", {"shard_key": {"_id": 1}, "collated": True}, [insert]),
            ("collection.timeseries", "8.0",
             {"shard_key": {"at": 1}, "timeseries": {"timeField": "at"},
              "fields": {"at": {"generator": "sequence", "type": "date"}}}, [insert]),
            ("phases[1].sort", "8.0", {"shard_key": {"_id": 1}},
             [insert, {"do": "delete", "operations": 1, "match": ["_id"], "sort": "_id"}]),
        ]:
            with self.subTest(path=path, release=release):
                scenario = self.scenario(cluster={"mongodb": release}, collection=collection, phases=phases)
                self.shardsim("measure", scenario, "--local", "unread", status=2)
                self.assertIn(f"{path}: cannot be measured", self.messages)


if __name__ == "__main__":
    unittest.main()
