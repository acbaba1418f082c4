#!/usr/bin/env python3
"""Several collections on one cluster, and phases that run together: test_collections.py SHARDSIM"""

import json
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

PROGRAM = sys.argv.pop(1)
SETTLE = {"do": "settle"}
PLAIN = {"document_size": "1KiB", "fields": {"_id": {"generator": "sequence"}}}
RANGED = {**PLAIN, "shard_key": {"_id": 1}}
HASHED = {**PLAIN, "shard_key": {"_id": "hashed"}}


def run(collections, phases, top=None, **cluster):
    scenario = {"check_invariants": True, "collections": collections, "phases": phases, **(top or {}),
                "cluster": {"mongodb": "8.0", "shards": 3, "chunk_size": "1MiB", **cluster}}
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "scenario.json")
        path.write_text(json.dumps(scenario))
        done = subprocess.run([PROGRAM, "run", path, "--json"], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def column(phase, name, figure="documents"):
    return [shard[figure] for shard in phase["collections"][name]["shards"]]


def query(name, **more):
    return {"do": "query", "collection": name, "match": ["_id"], **more}


class Balancing(unittest.TestCase):
    def test_each_collection_has_its_own_threshold(self):
        phase = run({"d.small": {**RANGED, "preloaded": 2900},
                     "d.large": {**RANGED, "preloaded": 12000},
                     "d.coarse": {**RANGED, "preloaded": 12000, "chunk_size": "8MiB"},
                     "d.still": {**RANGED, "preloaded": 12000, "balance": False},
                     "d.plain": {**PLAIN, "preloaded": 12000}}, [SETTLE])["phases"][0]
        moved = {name for name, own in phase["collections"].items() if own["migrations"]}
        self.assertEqual(moved, {"d.large"})
        self.assertTrue(phase["settled"])
        self.assertEqual(column(phase, "d.plain", "chunks"), [0, 0, 0])

    def test_a_shard_joins_one_move_a_round_over_all_collections(self):
        def settle(primaries):
            databases = {f"d{i}": {"primary": f"shard{primary:02}"} for i, primary in enumerate(primaries)}
            return run({f"{name}.c": {**RANGED, "preloaded": 3500} for name in databases}, [SETTLE],
                       {"databases": databases}, shards=40, first_round="0s")["phases"][0]
        shared, apart = settle([1] * 4), settle([1, 2, 3, 4])
        self.assertEqual((shared["migrations"], apart["migrations"]), (4, 4))
        self.assertGreater(shared["seconds"], 3)  # three pauses of a second between rounds
        self.assertLess(apart["seconds"], 2)

    def test_collections_take_turns_in_no_fixed_order(self):
        collections = {f"d.c{i}": {**RANGED, "preloaded": 100000} for i in range(3)}
        phase = run(collections, [{"do": "wait", "duration": "70s"}])["phases"][0]
        for own in phase["collections"].values():
            self.assertGreater(own["migrations"], phase["migrations"] / 6)

    def test_none_is_forgotten_when_many_wait_for_the_same_shards(self):
        collections = {f"d.c{i}": {**HASHED, "preloaded": 13000} for i in range(30)}
        phase = run(collections, [{"do": "add_shard"}, SETTLE], shards=4)["phases"][1]
        self.assertTrue(phase["settled"])
        for name in collections:
            self.assertLess(max(column(phase, name)) - min(column(phase, name)), 3 * 1024)

    def test_a_database_starts_on_the_emptiest_shard(self):
        sizes = {"a.c": 900, "b.c": 100, "c.c": 500, "d.c": 1, "a.more": 1}
        phase = run({name: {**PLAIN, "preloaded": size} for name, size in sizes.items()}, [SETTLE])["phases"][0]
        self.assertEqual([column(phase, name).index(size) for name, size in sizes.items()], [0, 1, 2, 1, 0])

    def test_a_drain_leaves_what_the_balancer_may_not_move(self):
        def drain(other, primary):
            return run({"d.moves": {**HASHED, "preloaded": 3000}, "e.other": {**other, "preloaded": 3000}},
                       [{"do": "remove_shard", "shard": "shard02"}, SETTLE],
                       {"databases": {"d": {"primary": "shard01"}, "e": {"primary": primary}}})["phases"][1]
        for other, primary, stays, settled in [(HASHED, "shard01", False, True),
                                               ({**HASHED, "balance": False}, "shard01", True, False),
                                               (PLAIN, "shard02", True, False),
                                               (HASHED, "shard02", False, False)]:
            phase = drain(other, primary)
            self.assertEqual(column(phase, "d.moves")[1], 0)
            self.assertEqual((column(phase, "e.other")[1] > 0, phase["settled"]), (stays, settled))


class Sharing(unittest.TestCase):
    def test_a_mix_divides_its_operations_by_share(self):
        entries = [{"do": "insert", "collection": "d.a", "share": 3}, {"do": "insert", "collection": "d.b"}]
        phase = run({"d.a": HASHED, "d.b": RANGED}, [{"do": "mix", "operations": 8000, "of": entries}])["phases"][0]
        self.assertEqual(sum(column(phase, "d.a")) + sum(column(phase, "d.b")), 8000)
        self.assertAlmostEqual(sum(column(phase, "d.a")), 6000, delta=150)

    def test_only_a_collection_that_is_read_takes_the_cache(self):
        def latency(*others):
            loads = [query(name, duration="10s", rate=2000, clients=16, warmup="5s") for name in ("d.hot", *others)]
            result = run({"d.hot": {**PLAIN, "preloaded": 7000}, "d.huge": {**PLAIN, "preloaded": 200000}},
                         [{"do": "together", "of": loads}], shards=1, hardware={"cache": cache})
            return result["phases"][0]["of"][0]["latency_ms"]["mean"]
        cache = "1GiB"
        roomy = latency()
        cache = "12MiB"
        self.assertAlmostEqual(latency(), roomy, delta=0.02 * roomy)
        self.assertGreater(latency("d.huge"), 1.1 * roomy)


class Together(unittest.TestCase):
    def test_members_start_at_their_times_and_the_last_ends_it(self):
        members = [{"do": "insert", "collection": "d.a", "duration": "20s", "rate": 100},
                   {"do": "insert", "collection": "d.b", "duration": "30s", "rate": 10, "at": "15s"},
                   {"do": "add_shard", "at": "5s"}]
        phase = run({"d.a": HASHED, "d.b": RANGED}, [{"do": "together", "of": members}])["phases"][0]
        self.assertAlmostEqual(phase["seconds"], 45, delta=0.01)
        self.assertEqual([sum(column(phase, name)) for name in ("d.a", "d.b")], [2000, 300])
        self.assertEqual([member["operations"] for member in phase["of"][:2]], [2000, 300])
        self.assertEqual(len(phase["shards"]), 4)

    def test_two_loads_on_one_collection_number_each_document_once(self):
        members = [{"do": "insert", "duration": "1s", "clients": 3}, {"do": "insert", "documents": 777, "rate": 500}]
        cut = {"do": "split", "at": {"_id": 1000}}
        result = run({"d.a": RANGED}, [{"do": "stop_balancer"}, {"do": "together", "of": members}, cut])
        chunks = result["chunks"]
        self.assertEqual([chunk["documents"] for chunk in chunks], [1000, result["phases"][1]["operations"] - 1000])

    def test_loads_share_the_shards_cores(self):
        def throughput(names):
            loads = [query(name, duration="1s", clients=16) for name in names]
            result = run({name: {**PLAIN, "preloaded": 100} for name in ("d.a", "d.b")},
                         [{"do": "together", "of": loads}], shards=1, routers=4, hardware={"shard_cores": 1})
            return result["phases"][0]["of"][0]["throughput"]
        self.assertAlmostEqual(throughput(["d.a", "d.b"]) / throughput(["d.a"]), 0.5, delta=0.03)


if __name__ == "__main__":
    unittest.main()
