#!/usr/bin/python3
"""Counts how often a real shard's cache misses, for outgrown_test.py: record_misses.py > misses.json

It needs tests/servers on PYTHONPATH, and about 2 minutes. The figures are WiredTiger's own counts.
"""

import json
import random

from cluster import running_cluster

RELEASE, CACHE_MIB, DOCUMENT_KIB = "7.0", 256, 10
WARM_READS, READS = 5000, 3000
PICKS = [{"distribution": "uniform"}, {"distribution": "zipf", "exponent": 1.1},
         {"distribution": "hotspot", "fraction": 0.04, "share": 0.9}]


def draw(pick, count, reads):
    if pick["distribution"] == "zipf":
        weights = [(rank + 1) ** -pick["exponent"] for rank in range(count)]
        return random.choices(random.sample(range(count), count), weights, k=reads)
    edge = int(pick.get("fraction", 0) * count)
    return [random.randrange(*((0, edge) if random.random() < pick.get("share", 0) else (edge, count)))
            for _ in range(reads)]


def pages_read(collection, ids):
    def total():
        return collection.database.command("collStats", collection.name)["wiredTiger"]["cache"]["pages read into cache"]
    before = total()
    for each in ids:
        collection.find_one({"_id": each}, {"n": 1})
    return total() - before


def main():
    random.seed(1)
    rows, stored = [], 0
    with running_cluster(RELEASE, shards=1) as cluster:
        shard = cluster.shards["shard01"]
        shard.admin.command("setParameter", 1, wiredTigerEngineRuntimeConfig=f"cache_size={CACHE_MIB}M")
        collection, padding = shard.test.documents, "x" * (DOCUMENT_KIB * 1024 - 24)
        for times in (1, 3, 10):
            count = times * CACHE_MIB * 1024 // DOCUMENT_KIB
            collection.insert_many({"_id": each, "pad": padding} for each in range(stored, count))
            shard.admin.command("fsync")
            stored = count
            for pick in PICKS:
                ids = draw(pick, count, WARM_READS + READS)
                pages_read(collection, ids[:WARM_READS])
                rows.append({"cache": f"{CACHE_MIB}MiB", "document_size": f"{DOCUMENT_KIB}KiB", "documents": count,
                             "pick": pick, "misses": round(pages_read(collection, ids[WARM_READS:]) / READS, 3)})
    print("[\n" + ",\n".join(map(json.dumps, rows)) + "\n]")


if __name__ == "__main__":
    main()
