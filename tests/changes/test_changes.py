#!/usr/bin/env python3
"""Data that changes, against answers known beforehand: test_changes.py SHARDSIM"""

import json
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

PROGRAM = sys.argv.pop(1)
SEQUENCE = {"generator": "sequence"}
TENANT = {"generator": "sequence", "values": 10}
CLOCK = {"generator": "clock"}
SETTLE = {"do": "settle"}
STOP = {"do": "stop_balancer"}
HASHED = {"_id": "hashed"}


def run(key, phases, cluster=None, top=None, fields=None, **collection):
    scenario = {
        "check_invariants": True, "phases": phases, **(top or {}),
        "cluster": {"mongodb": "8.0", "shards": 3, "chunk_size": "1MiB", "orphan_cleanup_delay": "1s",
                    **(cluster or {})},
        "collection": {"shard_key": key, "document_size": "1000B", **collection,
                       "fields": {"_id": SEQUENCE, "tenant": TENANT, **(fields or {})}}}
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "scenario.json")
        path.write_text(json.dumps(scenario))
        done = subprocess.run([PROGRAM, "run", path, "--json"], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def expiring(key, phases, seconds, at=CLOCK, **more):
    return run(key, phases, fields={"at": at}, indexes=[{"key": {"at": 1}, "expireAfterSeconds": seconds}], **more)


def column(phase, name="documents"):
    return [shard[name] for shard in phase["shards"]]


def totals(result, name="documents"):
    return [sum(column(phase, name)) for phase in result["phases"]]


def delete(query):
    return {"do": "delete_many", "filter": query}


def grow(query, size):
    return {"do": "update_many", "filter": query, "grow": size}


def wait(duration):
    return {"do": "wait", "duration": duration}


def together(*members, **more):
    return {"do": "together", "of": list(members), **more}


class Case(unittest.TestCase):
    def assertBetween(self, actual, low, high):
        self.assertTrue(low <= actual <= high, f"{actual} is not from {low} to {high}")


class ChangesOfMany(Case):
    def test_a_filter_deletes_what_it_matches(self):
        for query, matches in [
                ({}, 1000), ({"tenant": 3}, 100), ({"tenant": {"$ne": 3}}, 900), ({"tenant": 3.5}, 0),
                ({"_id": {"$gt": 10, "$lte": 20.5}}, 10), ({"_id": {"$in": [1, 5, 5000]}}, 2),
                ({"tenant": {"$nin": [0, 9]}, "_id": {"$lt": 100}}, 80), ({"_id": {"$gt": 5, "$lt": 5}}, 0),
                ({"$or": [{"tenant": 1}, {"_id": {"$gte": 900}}]}, 190)]:
            with self.subTest(query):
                result = run(HASHED, [delete(query), delete(query)], preloaded=1000)
                self.assertEqual([phase["command"]["documents"] for phase in result["phases"]], [matches, 0])
                self.assertEqual(totals(result, "data_bytes")[0], 1000 * (1000 - matches))

    def test_growth_is_kept_through_moves_and_deletes(self):
        result = run({"_id": 1}, [grow({"_id": {"$lt": 2000}}, "3000B"), SETTLE, delete({"_id": {"$lt": 1000}})],
                     preloaded=10000)
        self.assertEqual(totals(result, "data_bytes"), [16_000_000, 16_000_000, 12_000_000])
        first = 0
        for chunk in result["chunks"]:
            large = max(0, min(first + chunk["documents"], 1000) - first)
            self.assertEqual(chunk["bytes"], 1000 * chunk["documents"] + 3000 * large)
            first += chunk["documents"]

    def test_updates_grow_only_the_living(self):
        updates = {"do": "update", "operations": 500, "match": ["_id"], "grow": "100B"}
        result = run(HASHED, [delete({"tenant": {"$gt": 0}}), updates, delete({"tenant": 0})], preloaded=1000)
        self.assertEqual(totals(result, "data_bytes"), [100_000, 150_000, 0])

    def test_no_document_passes_16_mib(self):
        updates = {"do": "update", "operations": 5, "match": ["_id"], "grow": "5MiB"}
        result = run(HASHED, [updates, grow({}, "2MiB")], preloaded=1)
        self.assertEqual(result["phases"][0]["failed_operations"], 2)
        self.assertTrue(result["phases"][1]["command"]["refused"])
        self.assertEqual(totals(result, "data_bytes")[1], 1000 + (15 << 20))

    def test_an_index_spares_the_scan(self):
        def seconds(**more):
            result = run(HASHED, [delete({"rare": 7})], fields={"rare": {**TENANT, "values": 1000}},
                         preloaded=100000, **more)
            return result["phases"][0]["seconds"]
        self.assertGreater(seconds(), 5 * seconds(indexes=[{"key": {"rare": 1}}]))

    def test_each_document_changes_once_while_chunks_move_and_a_shard_fails(self):
        slow = [{"do": "slow_shard", "shard": "shard01", "at": "0s", "duration": "60s", "factor": 2000},
                {"do": "fail_over", "shard": "shard02", "at": "20s", "duration": "5s"}]
        phases = [together(grow({"tenant": 1}, "1000B"), delete({"tenant": {"$gte": 5}}), failures=slow), SETTLE]
        quick_moves = {"replicas": 3, "hardware": {"config_write": "0.1ms"}}  # a slow shard is slow at that too
        result = run({"tenant": 1, "_id": 1}, phases, quick_moves, preloaded=40000)
        self.assertGreater(result["phases"][0]["migrations"], 0)
        self.assertEqual((totals(result)[1], totals(result, "data_bytes")[1]), (20000, 24_000_000))

    def test_single_deletes_and_a_purge_share_the_documents(self):
        singles = {"do": "delete", "operations": 3000, "match": ["_id"]}
        result = run(HASHED, [together(singles, {**delete({}), "at": "10ms"})], preloaded=5000)
        self.assertEqual(totals(result), [0])

    def test_billions_are_purged_by_their_chunks(self):
        result = run({"_id": 1}, [STOP, delete({"_id": {"$lt": 1_500_000_000}}), grow({"tenant": 1}, "1000B"),
                                  delete({"tenant": {"$lt": 5}}), delete({})],
                     {"chunk_size": "1GiB"}, preloaded=2_000_000_000)
        self.assertEqual(totals(result)[1], 500_000_000)
        self.assertBetween(totals(result, "data_bytes")[2], 545e9, 555e9)
        self.assertBetween(totals(result)[3], 247e6, 253e6)
        self.assertEqual(totals(result)[4], 0)


class Expiry(Case):
    def test_a_steady_load_keeps_its_time_to_live_and_up_to_a_minute(self):
        for key in [{"at": 1}, {"at": "hashed"}, {"tenant": 1, "at": 1}]:
            for release in ["5.0", "8.0"]:
                with self.subTest(key=key, release=release):
                    result = expiring(key, [{"do": "insert", "duration": "30min", "rate": 20}, wait("11min")], 600,
                                      cluster={"mongodb": release})
                    self.assertBetween(totals(result)[0], 20 * 600, 20 * 661)
                    self.assertEqual(totals(result)[1], 0)
                    self.assertEqual(sum(phase["expired_documents"] for phase in result["phases"]), 36000)

    def test_a_clock_dates_documents_when_they_are_sent(self):
        phases = [wait("1h"), together({"do": "insert", "documents": 3, "rate": 1 / 3600},
                                       {"do": "insert", "documents": 600, "rate": 1}),
                  delete({"at": {"$gte": {"$date": "2024-01-01T01:00:00Z"}, "$lt": {"$date": "2024-01-01T01:05:00Z"}}}),
                  delete({"at": {"$lt": {"$date": "2023-12-31T00:00:00Z"}}})]
        result = run({"at": 1}, phases, fields={"at": {**CLOCK, "history": "4d"}}, preloaded=400)
        self.assertEqual([phase["command"]["documents"] for phase in result["phases"][2:]], [301, 300])

    def test_other_dates_count_from_the_newest(self):
        dates = {"generator": "sequence", "type": "date"}
        for rate in [1, 1000]:
            result = expiring({"at": 1}, [{"do": "insert", "documents": 10000, "rate": rate}, wait("61s")], 2000, dates)
            self.assertBetween(totals(result)[1], 1870, 2000)

    def test_dates_in_no_order_expire_by_age(self):
        dates = {"generator": "uniform", "type": "date", "values": 1000, "step": "1min"}
        result = expiring(HASHED, [wait("2min"), wait("200min"), wait("6h")], 500 * 60, dates, preloaded=20000)
        for count, expected in zip(totals(result), [10000, 6000, 0]):
            self.assertBetween(count, expected * 0.95, expected * 1.06)

    def test_deadlines_count_from_the_earliest(self):
        dates = {"generator": "sequence", "type": "date", "step": "1min"}
        self.assertBetween(totals(expiring(HASHED, [wait("100min")], 0, dates, preloaded=1000))[0], 899, 901)

    def test_a_slow_shard_falls_behind_alone(self):
        slow = {"do": "slow_shard", "shard": "shard02", "at": "0s", "duration": "20min", "factor": 20000}
        result = expiring(HASHED, [STOP, {**wait("10min"), "failures": [slow]}, wait("15min")], 60, preloaded=30000)
        self.assertEqual([count > 0 for count in column(result["phases"][1])], [False, True, False])
        self.assertEqual(totals(result)[2], 0)
        self.assertEqual([entry["shard"] for entry in result["decisions"] if "behind" in entry["reason"]], ["shard02"])

    def test_failed_inserts_and_a_century_of_waiting_do_not_hold_it_up(self):
        outage = {"do": "fail_over", "shard": "shard01", "at": "10s", "duration": "10min"}
        result = expiring(HASHED, [{"do": "insert", "duration": "15min", "rate": 5, "failures": [outage]},
                                   wait("36000d")], 0, cluster={"replicas": 3})
        self.assertGreater(result["phases"][0]["failed_operations"], 0)
        self.assertEqual(totals(result)[1], 0)

    def test_summaries_expire_evenly_and_to_the_last(self):
        result = expiring(HASHED, [wait("12h"), wait("13h")], 86400, cluster={"chunk_size": "128MiB"},
                          top={"exact_keys": 100000}, preloaded=30_000_000)
        for count in column(result["phases"][0]):
            self.assertBetween(count, 4.9e6, 5.1e6)
        self.assertEqual(totals(result)[1], 0)


class Drift(Case):
    def test_an_insert_draws_from_its_own_distribution(self):
        late = {"do": "insert", "documents": 600,
                "fields": {"tenant": {**SEQUENCE, "values": 3, "start": 8, "step": 4}}}
        usual = {"do": "insert", "documents": 100}
        phases = [together(late, usual), *(delete({"tenant": tenant}) for tenant in [11, {"$gt": 9}, {"$ne": 8}])]
        result = run({"tenant": 1}, phases, preloaded=1000)
        none, new, _ = (phase["command"]["documents"] for phase in result["phases"][1:])
        self.assertEqual(none, 0)
        self.assertBetween(new, 380, 420)
        self.assertBetween(totals(result)[3], 280, 340)


class Members(Case):
    SCAN = {"do": "query", "operations": 4000, "match": ["tenant"], "limit": 0, "clients": 64}

    def test_two_secondaries_serve_twice_the_reads(self):
        phases = run(HASHED, [self.SCAN, {**self.SCAN, "read_preference": "secondary"}], {"replicas": 3},
                     fields={"tenant": {"generator": "unique"}}, preloaded=60000)["phases"]
        self.assertBetween(phases[1]["throughput"] / phases[0]["throughput"], 1.9, 2.1)

    def test_reads_from_secondaries_outlast_a_fail_over(self):
        outage = {"do": "fail_over", "shard": "shard01", "at": "1s", "duration": "5s"}
        reads = {"do": "query", "duration": "10s", "rate": 100, "match": ["_id"], "failures": [outage]}
        phases = run(HASHED, [reads, {**reads, "read_preference": "secondary"}], {"replicas": 3},
                     preloaded=1000)["phases"]
        self.assertEqual([phase["retries"] > 0 for phase in phases], [True, False])

    def test_a_distant_shard_slows_its_migrations(self):
        def seconds(shard):
            move = {"do": "move", "find": {"_id": 0}, "to": "shard02"}
            return run({"_id": 1}, [STOP, move], {"shards": [{}, shard]}, preloaded=500)["phases"][1]["seconds"]
        self.assertBetween(seconds({"hardware": {"network": "500ms"}}) - seconds({}), 5.9, 6.1)


if __name__ == "__main__":
    unittest.main()
