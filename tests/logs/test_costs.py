#!/usr/bin/env python3
"""What replayed operations cost, each against a like one: test_costs.py SHARDSIM"""

import json
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

PROGRAM = sys.argv.pop(1)
OPERATIONS = 300
BUMP = {"$inc": {"n": 1}}
MOST = {"user": {"$gte": 100}}


def run(phase, commands=(), release="8.0"):
    """One client's load on 3,000 documents, spread over three shards. Returns the phase and the findings."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "c.json").write_text("".join(
            json.dumps({"_id": i, "k": i * 7919 % 3000, "user": i * 31 % 3000}) + "\n" for i in range(3000)))
        Path(folder, "log").write_text("".join(
            json.dumps({"op": "command", "ns": "d.c", **entry}) + "\n" for entry in commands))
        Path(folder, "scenario.json").write_text(json.dumps({
            "check_invariants": True, "cluster": {"shards": 3, "mongodb": release},
            "collection": {"shard_key": {"k": "hashed"}, "source": "c.json", "indexes": [{"user": 1}]},
            "phases": [{"do": "insert", "batch": 1000}, {"clients": 1, "operations": OPERATIONS, **phase}]}))
        done = subprocess.run([PROGRAM, "run", Path(folder, "scenario.json"), "--json"], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    result = json.loads(done.stdout)
    return result["phases"][1], " ".join(result["findings"])


def replay(*commands, release="8.0", **outcome):
    return run({"do": "replay", "log": "log"}, [{"command": command, **outcome} for command in commands], release)


def latency(*commands, **more):
    return replay(*commands, **more)[0]["latency_ms"]["mean"]


def update(where, change=BUMP, **options):
    return {"update": "c", "updates": [{"q": where, "u": change, **options}]}


def aggregate(*stages):
    return {"aggregate": "c", "pipeline": list(stages)}


def asked(phase):
    return sum(shard["operations"] for shard in phase["shards"]) / OPERATIONS


class Reads(unittest.TestCase):
    def test_a_pipeline_costs_as_the_find_that_returns_as_much(self):
        self.assertEqual(latency(aggregate({"$match": MOST}), nreturned=101),
                         latency({"find": "c", "filter": MOST}, nreturned=101))

    def test_a_count_reads_its_matches_and_sends_none(self):
        count = latency({"count": "c", "query": MOST})
        self.assertEqual(count, latency(aggregate({"$match": MOST}, {"$group": {"_id": None}}), nreturned=1))
        self.assertGreater(count, 1.5 * latency({"find": "c", "filter": MOST, "limit": 1}))
        self.assertLess(count, 0.5 * latency({"find": "c", "filter": MOST, "batchSize": 3000}))

    def test_a_count_without_a_filter_is_no_scan(self):
        self.assertAlmostEqual(latency({"count": "c"}), latency({"find": "c", "filter": {"_id": 5}}), delta=0.01)

    def test_a_batch_keeps_its_order_or_lack_of_one(self):
        batch = {"insert": "c", "documents": 30}
        self.assertGreater(latency(batch), 5 * latency({**batch, "ordered": False}))


class Writes(unittest.TestCase):
    def test_a_write_of_many_is_one_request_for_each_shard(self):
        self.assertEqual(asked(replay(update(MOST, multi=True))[0]), 3)

    def test_a_keyless_write_takes_two_phases(self):
        targeted = latency(update({"k": 5}))
        for command in (update({"user": 5}), {"findAndModify": "c", "query": {"user": 5}, "update": BUMP},
                        {"delete": "c", "deletes": [{"q": {"user": 5}, "limit": 1}]}):
            phase, _ = replay(command)
            self.assertEqual((asked(phase), phase["failed_operations"]), (3, 0))
            self.assertTrue(2 < phase["latency_ms"]["mean"] / targeted < 2.7, phase["latency_ms"]["mean"] / targeted)
        self.assertLess(latency(update({"_id": 5})), 1.3 * targeted)

    def test_generated_writes_do_too(self):
        for kind in "update", "delete":
            keyless, targeted = (run({"do": kind, "match": [field]})[0] for field in ("user", "k"))
            self.assertGreater(keyless["latency_ms"]["mean"], 2 * targeted["latency_ms"]["mean"])
            self.assertEqual(sum(shard["documents"] for shard in keyless["shards"]),
                             3000 - OPERATIONS * (kind == "delete"))

    def test_a_changed_key_moves_the_document(self):
        """Two in three go to another shard, which takes four commits where a plain update has one."""
        self.assertGreater(latency(update({"k": 5}, {"$set": {"k": 6}})), 2.5 * latency(update({"k": 5})))

    def test_refused_writes_fail_and_are_named(self):
        phase, findings = replay(update({"user": 5}, upsert=True), update({"k": 5}, upsert=True), release="6.0")
        self.assertEqual((phase["operations"], phase["failed_operations"], asked(phase)), (150, 150, 0.5))
        self.assertIn("150 writes failed, as MongoDB 6.0 refuses an upsert", findings)
        self.assertNotIn("stayed away", findings)


if __name__ == "__main__":
    unittest.main()
