#!/usr/bin/env python3
"""The cache, the disk and the headroom figures: test_cache.py SHARDSIM"""

import itertools
import json
import random
import subprocess
import sys
import tempfile
import unittest
from collections import OrderedDict
from pathlib import Path

PROGRAM = sys.argv.pop(1)
KIB, MIB = 1 << 10, 1 << 20
PAGE, USABLE = 112 * KIB, 0.8 / 1.08
RANGED = {"shard_key": {"_id": 1}, "document_size": "4KiB", "fields": {"_id": {"generator": "sequence"}}}
HASHED = {**RANGED, "shard_key": {"_id": "hashed"}}
STOP = {"do": "stop_balancer"}


def execute(collection, phases, hardware, options, files=None, **cluster):
    scenario = {"collections" if "." in next(iter(collection)) else "collection": collection, "phases": phases,
                "cluster": {"shards": 1, "write_concern": "1", "hardware": hardware, **cluster}}
    with tempfile.TemporaryDirectory() as folder:
        for name, text in {"scenario.json": json.dumps(scenario), **(files or {})}.items():
            Path(folder, name).write_text(text)
        done = subprocess.run([PROGRAM, "run", Path(folder, "scenario.json"), *options],
                              capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def run(collection, phases, hardware, **more):
    return json.loads(execute(collection, phases, hardware, ["--json"], **more))


def last(*arguments, **more):
    return run(*arguments, **more)["phases"][-1]


def query(operations=30000, **more):
    return {"do": "query", "match": ["_id"], "operations": operations, "clients": 16, **more}


def hot(fraction, share, **more):
    return {"distribution": "hotspot", "fraction": fraction, "share": share, **more}


def owned_in_turn(documents, shards):
    return [{"min": {"_id": documents * i // shards if i else {"$minKey": 1}}, "shard": f"shard{i + 1:02}"}
            for i in range(shards)]


def lru_miss_ratio(requests, cache_bytes):
    """Of a cache that evicts the least recently used page, once it is warm. A request is a range of documents."""
    pages, room, misses = OrderedDict(), cache_bytes * USABLE // PAGE, []
    for documents in requests:
        needed = {document * 4 * KIB // PAGE for document in documents}
        misses.append(any(page not in pages for page in needed))
        for page in needed:
            pages[page] = pages.pop(page, None)
            if len(pages) > room:
                pages.popitem(last=False)
    warm = misses[len(misses) // 3:]
    return sum(warm) / len(warm)


class AgainstAnExactCache(unittest.TestCase):
    COUNT, DRAWS, CACHE = 100000, 60000, 128 * MIB

    def setUp(self):
        self.random = random.Random(1)
        self.shuffled = self.random.sample(range(self.COUNT), self.COUNT)

    def zipf(self, exponent):
        weights = [(rank + 1) ** -exponent for rank in range(self.COUNT)]
        return self.random.choices(range(self.COUNT), weights, k=self.DRAWS)

    def spot(self, fraction, share):
        edge = int(fraction * self.COUNT)
        return [self.random.randrange(*((0, edge) if self.random.random() < share else (edge, self.COUNT)))
                for _ in range(self.DRAWS)]

    def strewn(self, ranks):
        return [self.shuffled[rank] for rank in ranks]

    def check(self, collection, load, documents, width=1):
        expected = lru_miss_ratio((range(first, first + width) for first in documents), self.CACHE)
        phase = last({**collection, "preloaded": self.COUNT}, [load], {"cache": f"{self.CACHE}B"})
        self.assertAlmostEqual(phase["cache_miss_ratio"], expected, delta=0.01 + 0.06 * expected)

    def test_uniform(self):
        self.check(RANGED, query(), self.zipf(0))

    def test_zipf_is_strewn_over_the_pages(self):
        for exponent in (0.7, 1, 1.3):
            self.check(RANGED, query(pick={"distribution": "zipf", "exponent": exponent}),
                       self.strewn(self.zipf(exponent)))

    def test_the_latest_documents_share_pages(self):
        self.check(RANGED, query(pick={"distribution": "latest", "exponent": 1}), self.zipf(1))

    def test_a_hot_spot_fills_pages_only_on_a_rising_key(self):
        for fraction, share in [(0.1, 0.9), (0.4, 0.8), (0.005, 0.9), (0.5, 1)]:
            load = query(pick=hot(fraction, share))
            self.check(RANGED, load, self.spot(fraction, share))
            self.check(HASHED, load, self.strewn(self.spot(fraction, share)))

    def test_ranges(self):
        load = {"do": "query", "range": {"field": "_id", "width": 40}, "limit": 40, "operations": 20000,
                "pick": hot(0.1, 0.9)}
        self.check(RANGED, load, self.spot(0.1, 0.9), 40)

    def test_a_mix_of_picks(self):
        spot = hot(0.15, 1)
        load = {"do": "mix", "operations": 30000, "of": [
            {"do": "query", "match": ["_id"], "pick": spot, "share": 2},
            {"do": "update", "match": ["_id"], "pick": spot, "share": 2},
            {"do": "query", "match": ["_id"], "share": 1}]}
        self.check(RANGED, load, [self.random.randrange(self.COUNT) if i % 5 == 0 else document
                                  for i, document in enumerate(self.spot(0.15, 1))])


class WhatAShardHolds(unittest.TestCase):
    def test_a_hot_set_outgrows_its_one_shard(self):
        """4.8 GiB are hot, of 240 on 8 shards."""
        def shards(cache):
            count = 60 << 20
            return last({**RANGED, "preloaded": count, "chunks": owned_in_turn(count, 8)},
                        [STOP, query(pick=hot(0.02, 0.95, position=0.01))], {"cache": cache}, shards=8)["shards"]
        self.assertAlmostEqual(shards("2GiB")[0]["cache_miss_ratio"], 1 - 2 * USABLE / 4.8, delta=0.03)
        self.assertLess(shards("8GiB")[0]["cache_miss_ratio"], 0.02)
        self.assertEqual(shards("200GiB")[0]["cache_miss_ratio"], 0)

    def test_only_indexes_whose_keys_fall_anywhere_make_inserts_miss(self):
        def misses(collection, cache):
            return last({**collection, "preloaded": 2000000}, [{"do": "insert", "documents": 5000}],
                        {"cache": cache})["cache_miss_ratio"]
        self.assertEqual(misses(RANGED, "8MiB"), 0)
        self.assertGreater(misses(HASHED, "8MiB"), 0.85)
        self.assertLess(misses(HASHED, "1GiB"), 0.01)

    def test_a_collection_that_is_scanned_pushes_out_another(self):
        def p50(*others):
            both = {"d.a": {**RANGED, "preloaded": 10000}, "d.b": {**RANGED, "preloaded": 1000000}}
            loads = [{"do": "query", "match": ["_id"], "collection": name, "duration": "5s", "rate": rate,
                      "clients": 64} for name, rate in [("d.a", 500), *others]]
            return last(both, [{"do": "together", "of": loads}], {"cache": "64MiB"})["of"][0]["latency_ms"]["p50"]
        self.assertGreater(p50(("d.b", 5000)), p50() + 0.1)

    def test_moved_data_is_cold_until_each_page_has_been_read(self):
        move = {"do": "move", "find": {"_id": 0}, "to": "shard02"}
        phases = run({**RANGED, "preloaded": 28000}, [STOP, query(), move, query(20000), query()], {},
                     shards=2)["phases"]
        self.assertEqual([phases[i]["cache_miss_ratio"] for i in (1, 4)], [0, 0])
        self.assertAlmostEqual(phases[3]["cache_miss_ratio"] * 20000, 28000 * 4 * KIB / PAGE, delta=60)

    def test_deleting_orphans_takes_the_disk(self):
        def disk(cache):
            phases = [STOP, {"do": "move", "find": {"k": 0}, "to": "shard02"}, {"do": "wait", "duration": "20s"}]
            keyed = {**RANGED, "shard_key": {"k": 1}, "fields": {"k": {"generator": "uniform", "values": 10 ** 9}}}
            return last({**keyed, "preloaded": 20000}, phases, {"cache": cache}, shards=2,
                        orphan_cleanup_delay="1s")["shards"][0]["disk_utilization"]
        self.assertEqual(disk("1GiB"), 0)
        self.assertGreater(disk("8MiB"), 0.05)

    def test_a_replay_has_the_popularity_of_its_log(self):
        def misses(ids):
            log = "".join(json.dumps({"op": "query", "ns": "d.c", "command": {"find": "c", "filter": {"_id": i}}})
                          + "\n" for i in ids)
            return last({**RANGED, "preloaded": 1000000}, [{"do": "replay", "log": "log.json", "operations": 20000}],
                        {"cache": "256MiB"}, files={"log.json": log})["cache_miss_ratio"]
        draw = random.Random(2)
        few = draw.sample(range(1000000), 100)
        self.assertLess(misses(draw.choices(few, k=2000)), 0.01)
        self.assertAlmostEqual(misses(draw.sample(range(1000000), 1000)), 0.95, delta=0.03)
        self.assertLess(misses(draw.sample(range(980000, 1000000), 1000)), 0.02)
        self.assertAlmostEqual(misses(itertools.chain(draw.choices(few, k=1000), draw.sample(range(1000000), 1000))),
                               0.48, delta=0.04)


class Disk(unittest.TestCase):
    """Nearly every request misses a page of the index, of 16 KiB, and one of documents."""
    LARGE = {**RANGED, "preloaded": 10000000}

    def throughput(self, load=None, **hardware):
        return last(self.LARGE, [load or query(10000, clients=64)], {"cache": "64MiB", **hardware})["throughput"]

    def test_operations_a_second_bound_reads_and_their_write_backs(self):
        self.assertAlmostEqual(self.throughput(disk_iops=3000), 1500, delta=75)
        self.assertAlmostEqual(self.throughput(query(10000, do="update", clients=64), disk_iops=3000), 1000, delta=50)

    def test_a_limit_that_is_not_reached_delays_nothing(self):
        p50s = [last(self.LARGE, [query(2000, rate=100)], {"cache": "64MiB", "disk_iops": iops})["latency_ms"]["p50"]
                for iops in (0, 10000)]
        self.assertAlmostEqual(*p50s, delta=0.02)

    def test_compression_saves_space_and_bandwidth(self):
        self.assertAlmostEqual(self.throughput(disk_bandwidth="48MiB"), 1024, delta=50)
        self.assertAlmostEqual(self.throughput(disk_bandwidth="48MiB", compression=7), 1536, delta=75)
        shard = last(self.LARGE, [STOP], {"compression": 4})["shards"][0]
        self.assertAlmostEqual(shard["allocated_bytes"] / 10000000, 1024 + 24, delta=1)

    def test_the_kernels_cache_holds_compressed_pages(self):
        half = 10000000 * (KIB + 24) // 2
        self.assertAlmostEqual(self.throughput(disk_iops=1000, compression=4, file_cache=f"{half}B"), 2000, delta=200)


class Headroom(unittest.TestCase):
    SMALL = {**RANGED, "preloaded": 1000}

    def test_the_bottleneck_is_named(self):
        for resource, shard, collection, hardware in [
                ("shard_cores", "shard01", self.SMALL, {}), ("routers", None, self.SMALL, {"router_cores": 1}),
                ("clients", None, self.SMALL, {"client_cores": 1, "client_request": "1ms"}),
                ("host", None, self.SMALL, {"shared_cores": 2}), ("disk", "shard01", Disk.LARGE, {"disk_iops": 500})]:
            phase = last(collection, [query(5000, clients=64)], hardware)
            self.assertEqual(phase["bottleneck"], {"resource": resource, "shard": shard, "saturated": True})

    def test_headroom_predicts_the_saturated_throughput(self):
        for collection, hardware in [(self.SMALL, {}), (Disk.LARGE, {"disk_iops": 3000})]:
            paced, full = run(collection, [query(5000, rate=1000), query(clients=128)], hardware)["phases"]
            self.assertFalse(paced["bottleneck"]["saturated"])
            self.assertAlmostEqual(paced["headroom"] * 1000 / full["throughput"], 1, delta=0.06)

    def test_only_hardware_that_matters_and_was_not_given_is_called_assumed(self):
        def assumed(collection, **hardware):
            return set(run(collection, [query(2000, rate=1000)], hardware)["assumed_hardware"])
        self.assertFalse({"cache", "disk_iops"} & assumed(self.SMALL))
        self.assertLessEqual({"cache", "disk_iops", "shard_cores", "read_request"}, assumed(Disk.LARGE))
        self.assertEqual(assumed(Disk.LARGE, cache="2GiB", disk_iops=9000, shard_cores=8, read_request="99us"), set())

    def test_the_summary_shows_them(self):
        text = " ".join(execute(Disk.LARGE, [query(clients=128)], {}, []).split())
        self.assertIn("disk of shard01 none", text)
        self.assertRegex(text, r"assumed hardware \(.*a disk that")


if __name__ == "__main__":
    unittest.main()
