#!/usr/bin/env python3
"""Resharding, refining and moving collections, against known answers: test_resharding.py SHARDSIM

Where a test names a release, its answer is what that release's real servers gave.
"""

import json
import random
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

PROGRAM = sys.argv.pop(1)
MIB, GIB = 1 << 20, 1 << 30
INDEX_ENTRY_BYTES = 24
FIELDS = {"_id": {"generator": "sequence"}, "user": {"generator": "uniform", "values": 1000000},
          "few": {"generator": "uniform", "values": 5}}
ORDERS = "shop.orders"


def run(phases, collections, top=None, **cluster):
    scenario = {"check_invariants": True, "cluster": {"mongodb": "8.0", "shards": 3, **cluster},
                "databases": {"shop": {"primary": "shard01"}}, "collections": collections, "phases": phases,
                **(top or {})}
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "scenario.json")
        path.write_text(json.dumps(scenario))
        done = subprocess.run([PROGRAM, "run", path, "--json"], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr + json.dumps(scenario)
    return json.loads(done.stdout)


def collection(key=None, documents=30000, **more):
    return {**({"shard_key": key} if key else {}), "fields": FIELDS, "document_size": "1KiB",
            "preloaded": documents, **more}


def orders(key=None, documents=30000, **more):
    return {ORDERS: collection(key or {"_id": "hashed"}, documents, **more)}


def reshard(key, **more):
    return {"do": "reshard_collection", "collection": ORDERS, "shard_key": key, **more}


def refine(key, **more):
    return {"do": "refine_shard_key", "collection": ORDERS, "shard_key": key, **more}


def load(kind, duration, rate, **more):
    return {"do": kind, "collection": ORDERS, "duration": duration, "rate": rate, **more}


def together(*members, **more):
    return {"do": "together", "of": list(members), **more}


def column(phase, name="documents", namespace=ORDERS):
    return [shard[name] for shard in phase["collections"][namespace]["shards"]]


def reasons(result, kind):
    return " ".join(entry["reason"] for entry in result["decisions"] if entry["kind"] == kind)


class Case(unittest.TestCase):
    def assertNear(self, actual, expected, share):
        self.assertAlmostEqual(actual, expected, delta=abs(expected) * share)


class NewChunks(Case):
    def test_the_default_count_follows_the_release(self):
        for release, key, chunks in [("5.0", 1, [2, 2, 2]), ("6.0", 1, [2, 2, 2]), ("7.0", 1, [30, 30, 30]),
                                     ("8.0", "hashed", [30, 30, 30]), ("8.3", 1, [30, 30, 30]),
                                     ("8.3", "hashed", [1, 1, 1])]:
            with self.subTest(release=release, key=key):
                phase = run([reshard({"user": key})], orders(), mongodb=release)["phases"][0]
                self.assertEqual(column(phase, "chunks"), chunks)
                self.assertEqual(sum(column(phase)), 30000)

    def test_a_sample_of_every_document_is_cut_at_each_tenth_key(self):
        result = run([reshard({"_id": 1}, initial_chunks=7)], orders(documents=70))
        self.assertEqual([chunk["min"]["_id"] for chunk in result["chunks"][1:]], [9, 19, 29, 39, 49, 59])
        self.assertEqual([chunk["shard"][-1] for chunk in result["chunks"]], list("1231231"))

    def test_hashes_are_cut_at_random_where_the_sample_is_sorted_before_hashing(self):
        # Sums of ten random gaps vary by 1 / sqrt(10) of their mean, and single gaps by all of it.
        for release, variation in [("5.0", 10 ** -0.5), ("8.0", 1)]:
            chunks = run([reshard({"user": "hashed"}, initial_chunks=400)], orders(documents=100000),
                         mongodb=release)["chunks"]
            deviation = (sum((chunk["documents"] - 250) ** 2 for chunk in chunks) / 400) ** 0.5
            self.assertNear(deviation / 250, variation, 0.2)

    def test_too_few_distinct_keys_change_nothing(self):
        for key, documents, made in [({"few": 1}, 30000, 6), ({"_id": 1}, 200, 21), ({"user": 1}, 0, 1)]:
            result = run([reshard(key)], orders(documents=documents))
            self.assertTrue(result["phases"][0]["command"]["refused"])
            self.assertIn(f"for 90 chunks, and makes only {made};", reasons(result, "refusal"))
            self.assertEqual(column(result["phases"][0], "chunks"), [1, 1, 1])

    def test_only_5_0_fills_a_draining_shard(self):
        for release, chunks in [("5.0", [2, 2, 2]), ("7.0", [3, 3, 0])]:
            result = run([{"do": "stop_balancer"}, {"do": "remove_shard", "shard": "shard03"},
                          reshard({"user": 1}, initial_chunks=6)], orders(), mongodb=release)
            self.assertEqual(column(result["phases"][2], "chunks"), chunks)

    def test_the_same_key_fills_new_shards_at_once(self):
        result = run([{"do": "stop_balancer"}, {"do": "add_shard"}, reshard({"_id": "hashed"})], orders(),
                     mongodb="8.3")
        for documents in column(result["phases"][2]):
            self.assertNear(documents, 7500, 0.05)


class Costs(Case):
    def test_a_small_collection_takes_the_minimum_and_the_wait_for_an_estimate(self):
        for release, seconds, pause in [("6.0", 21.3, 1), ("7.0", 51.3, 1), ("8.0", 51.3, 1), ("8.3", 50.6, 0.12)]:
            phase = run([reshard({"user": 1})], orders(), mongodb=release, resharding_minimum="20s")["phases"][0]
            self.assertAlmostEqual(phase["seconds"], seconds, delta=0.5)
            self.assertNear(phase["command"]["write_pause_seconds"], pause, 0.35)

    def test_a_slow_disk_sets_the_pace(self):
        phase = run([reshard({"user": "hashed"})], orders(documents=3000000), mongodb="8.3",
                    resharding_minimum="0s", hardware={"disk_bandwidth": "1MiB"})["phases"][0]
        needed = 1000000 * (1024 + 3 * INDEX_ENTRY_BYTES)
        self.assertNear(phase["command"]["disk_needed_bytes"], needed, 0.01)
        self.assertNear(phase["seconds"], needed / MIB + 30, 0.03)

    def test_each_recipient_scans_every_donor(self):
        for shards in (2, 8):
            phase = run([reshard({"user": "hashed"})], orders(documents=100000 * shards), mongodb="8.3",
                        shards=shards, resharding_minimum="0s",
                        hardware={"shard_cores": 1, "scan_document": "1ms"})["phases"][0]
            # The index build is one more scan.
            self.assertNear(phase["seconds"], 100 * (shards + 1) + 30, 0.03)

    def test_the_copy_shares_a_core_evenly_with_one_busy_client(self):
        slow = {"shard_cores": 1, "read_request": "10ms", "scan_document": "1ms"}
        move = {"do": "move_collection", "collection": ORDERS, "to": "shard02"}
        query = {"do": "query", "collection": ORDERS, "duration": "20s", "clients": 1, "match": ["_id"]}
        alone, both = run([query, together(query, move)], {ORDERS: collection()}, hardware=slow)["phases"]
        self.assertNear(both["of"][0]["operations"], alone["operations"] / 2, 0.1)

    def test_a_full_disk_aborts_it_and_gets_its_space_back(self):
        result = run([{"do": "wait", "duration": "1s"}, reshard({"user": 1})], orders(), hardware={"disk": "15MiB"})
        before, phase = result["phases"]
        self.assertIn("disk of 15 MiB filled", reasons(result, "refusal"))
        self.assertEqual([shard["allocated_bytes"] for shard in phase["shards"]],
                         [shard["allocated_bytes"] for shard in before["shards"]])

    def test_terabytes_keep_every_document(self):
        phase = run([reshard({"user": 1, "_id": 1})], orders(documents=4 * 10 ** 9), shards=8)["phases"][0]
        self.assertEqual(sum(column(phase)), 4 * 10 ** 9)
        self.assertNear(phase["command"]["bytes"], 4 * 10 ** 9 * 1024, 0.001)


class UnderLoad(Case):
    def test_writes_wait_out_the_pause_and_queries_follow_the_new_key(self):
        query = load("query", "10s", 100, match=["user"])
        during, after = run([together(load("insert", "60s", 100, clients=200), reshard({"user": 1})), query],
                            orders(), resharding_minimum="5s")["phases"]
        self.assertEqual((during["failed_operations"], sum(column(during))), (0, 36000))
        pause_ms = 1000 * during["of"][1]["command"]["write_pause_seconds"]
        self.assertNear(during["of"][0]["latency_ms"]["p999"], pause_ms, 0.15)
        self.assertEqual(after["targeting"]["single_shard"], 1000)

    def test_it_cannot_commit_while_writes_outrun_it(self):
        # Under the rising key one shard applies all inserts: one core does 100 a second, and 200 come.
        result = run([together(load("insert", "300s", 200), reshard({"_id": 1}))], orders(),
                     resharding_minimum="10s", hardware={"shard_cores": 1, "change_document": "10ms"})
        self.assertIn("faster than the new copy can apply", reasons(result, "stall"))
        self.assertNear(result["phases"][0]["of"][1]["seconds"], 10 + 60000 / 100, 0.05)

    def test_a_failover_delays_it(self):
        failure = {"do": "fail_over", "shard": "shard02", "at": "1s", "duration": "100s"}
        plain, delayed = (run([reshard({"user": 1}, **more)], orders(documents=3000000), replicas=3,
                              resharding_minimum="0s")["phases"][0] for more in ({}, {"failures": [failure]}))
        self.assertFalse(delayed["command"]["refused"])
        self.assertAlmostEqual(delayed["seconds"], plain["seconds"] + 100, delta=2)

    def test_a_failover_while_writes_are_blocked_aborts_it(self):
        plain = run([reshard({"user": 1})], orders(), replicas=3, resharding_minimum="10s")["phases"][0]
        at = plain["seconds"] - plain["command"]["write_pause_seconds"] + 0.01
        failure = {"do": "fail_over", "shard": "shard02", "at": f"{at:.3f}s", "duration": "10s"}
        result = run([reshard({"user": 1}, failures=[failure])], orders(), replicas=3, resharding_minimum="10s")
        self.assertIn("did not catch up", reasons(result, "refusal"))
        self.assertNear(result["phases"][0]["command"]["write_pause_seconds"], 5, 0.001)
        self.assertEqual(column(result["phases"][0], "chunks"), [1, 1, 1])

    def test_no_document_is_lost(self):
        """The run checks its invariants. These loads and failures overlap each command's commit."""
        commands = [reshard({"user": 1, "_id": 1}), reshard({"_id": "hashed"}), refine({"few": 1, "_id": 1}),
                    {"do": "move_collection", "collection": ORDERS, "to": "shard02"},
                    {"do": "move_primary", "database": "shop", "to": "shard03"}]
        for seed in range(15):
            dice = random.Random(seed)
            command = commands[seed % len(commands)]
            spec = collection({"few": 1} if "shard_key" in command else None, 5000,
                              fields={**FIELDS, "at": {"generator": "clock"}},
                              indexes=[{"key": {"at": 1}, "expireAfterSeconds": 30}])
            failure = dice.choice([{"do": "fail_over", "shard": "shard01"}, {"do": "stop_router", "router": 1},
                                   {"do": "lose_config_servers", "servers": 2}])
            failure.update(at=f"{dice.randrange(80)}s", duration=f"{dice.randrange(1, 30)}s")
            phase = together(load("insert", "120s", 300, batch=7, failures=[failure]),
                             load("update", "120s", 50, grow="10B"), load("delete", "120s", 20),
                             {**command, "at": f"{dice.randrange(40)}s"})
            with self.subTest(seed=seed):
                result = run([phase, {"do": "settle", "limit": "2min"}], {ORDERS: spec},
                             {"seed": seed, "exact_keys": dice.choice([1024, 1000000])},
                             mongodb=dice.choice(["8.0", "8.3"]), replicas=3, routers=2, chunk_size="1MiB",
                             resharding_minimum="15s")
                self.assertEqual(sum(chunk["documents"] for chunk in result["chunks"]),
                                 sum(column(result["phases"][1])) if "shard_key" in command else 0)


class Refining(Case):
    def test_nothing_moves_and_jumbo_chunks_can_then_be_cut(self):
        for documents, size in [(30000, "1MiB"), (30000000, "1GiB")]:
            settle = {"do": "settle"}
            stuck, refined, spread = run([settle, refine({"few": 1, "_id": 1}), settle],
                                         orders({"few": 1}, documents), chunk_size=size)["phases"]
            self.assertGreater(sum(column(stuck, "jumbo")), 0)
            self.assertEqual(column(refined, "jumbo"), [0, 0, 0])
            for name in ("documents", "chunks", "data_bytes"):
                self.assertEqual(column(refined, name), column(stuck, name))
            self.assertLess(max(column(spread)) - min(column(spread)), documents * 0.11)

    def test_bounds_that_no_document_has_are_kept(self):
        cuts = [{"few": 1.25}, {"few": 1.5}, {"few": 99}]
        result = run([{"do": "stop_balancer"}, {"do": "split", "collection": ORDERS, "at": cuts},
                      refine({"few": 1, "user": 1})], orders({"few": 1}))
        self.assertEqual([chunk["min"] for chunk in result["chunks"][1:]],
                         [{**cut, "user": {"$minKey": 1}} for cut in cuts])

    def test_it_is_refused_if_the_key_that_it_extends_was(self):
        result = run([reshard({"few": 1}), refine({"few": 1, "_id": 1})], orders())
        self.assertEqual([phase["command"]["refused"] for phase in result["phases"]], [True, True])


class Moving(Case):
    def test_a_new_primary_takes_only_the_collections_that_follow_it(self):
        collections = {**orders({"_id": 1}), "shop.placed": collection(documents=100),
                       "shop.plain": collection(documents=200)}
        phase = run([{"do": "move_collection", "collection": "shop.placed", "to": "shard01"},
                     {"do": "move_primary", "database": "shop", "to": "shard03"}], collections)["phases"][1]
        self.assertEqual([column(phase, namespace=name) for name in collections],
                         [[30000, 0, 0], [100, 0, 0], [0, 0, 200]])

    def test_writes_fail_under_move_primary_but_only_wait_under_move_collection(self):
        for command in ({"do": "move_primary", "database": "shop"}, {"do": "move_collection", "collection": ORDERS}):
            phase = run([together(load("insert", "100s", 100), {**command, "to": "shard02", "at": "1s"})],
                        {ORDERS: collection(documents=2000000)}, resharding_minimum="0s")["phases"][0]
            failing_seconds = phase["of"][1]["seconds"] if "database" in command else 0
            self.assertAlmostEqual(phase["failed_operations"], 100 * failing_seconds, delta=2)
            self.assertEqual(column(phase), [0, 2010000 - phase["failed_operations"], 0])
            self.assertEqual(phase["shards"][0]["allocated_bytes"], 0)

    def test_a_failover_aborts_move_primary(self):
        failure = {"do": "fail_over", "shard": "shard02", "at": "1s"}
        result = run([{"do": "move_primary", "database": "shop", "to": "shard02", "failures": [failure]}],
                     {ORDERS: collection(documents=2000000)}, replicas=3)
        self.assertIn("lost its primary", reasons(result, "refusal"))
        self.assertEqual(column(result["phases"][0]), [2000000, 0, 0])


if __name__ == "__main__":
    unittest.main()
