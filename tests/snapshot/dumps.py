#!/usr/bin/env python3
"""Makes up dumps of the config database, as mongoexport would write them. Run, it writes the shipped one.

    tests/snapshot/dumps.py scenarios/dump
"""

import json
import random
import sys
from pathlib import Path

MIB = 1 << 20
GIB = 1 << 30
LOW, HIGH = {"$minKey": 1}, {"$maxKey": 1}
NOW_MS = 1717200000000


def date(milliseconds):
    return {"$date": {"$numberLong": str(milliseconds)}}


class Dump:
    def __init__(self, shards=("rs-a", "rs-b", "rs-c"), version="8.0.4", chunk_size=1):
        self.by_uuid = version >= "5"
        self.config = {
            "shards": [{"_id": name, "host": f"{name}/" + ",".join(f"{name}{i}.example:27018" for i in range(3))}
                       for name in shards],
            "mongos": [{"_id": "router.example:27017", "mongoVersion": version, "ping": date(NOW_MS)}],
            "settings": [{"_id": "chunksize", "value": chunk_size}],
            "databases": [], "collections": [], "chunks": [], "tags": [], "changelog": []}
        self.sizes = []

    def shard(self, name):
        return next(shard for shard in self.config["shards"] if shard["_id"] == name)

    def database(self, namespace, primary):
        name = namespace.split(".")[0]
        if all(database["_id"] != name for database in self.config["databases"]):
            self.config["databases"].append({"_id": name, "primary": primary})

    def unsharded(self, namespace, shard, size, each=1000):
        self.database(namespace, shard)
        self.sizes.append({"ns": namespace, "shard": shard, "storageStats": {"count": size // each, "size": size}})

    def sharded(self, namespace, key, chunks, each=1000, orphans=(), **options):
        """Each chunk is (first key, shard, bytes), and then perhaps "jumbo". A key is a value or a tuple of them."""
        self.database(namespace, chunks[0][1])
        uuid = {"$binary": {"base64": f"{len(self.config['collections']):021}A==", "subType": "04"}}
        self.config["collections"].append({"_id": namespace, "key": key, "uuid": uuid, **options})
        bounds = [dict(zip(key, first if isinstance(first, tuple) else [first] * len(key)))
                  for first in [*(chunk[0] for chunk in chunks), HIGH]]
        owned = {}
        for (_, shard, size, *jumbo), low, high in zip(chunks, bounds, bounds[1:]):
            owned[shard] = owned.get(shard, 0) + int(size) // each
            self.config["chunks"].append({**({"uuid": uuid} if self.by_uuid else {"ns": namespace}),
                                          "min": low, "max": high, "shard": shard, **dict.fromkeys(jumbo, True)})
        lost = dict(orphans)
        self.sizes.append({"ns": namespace, "shards": [
            {"shardName": shard, "numOwnedDocuments": count, "ownedSizeBytes": count * each,
             "numOrphanedDocs": lost.get(shard, 0), "orphanedSizeBytes": lost.get(shard, 0) * each}
            for shard, count in owned.items()]})

    def even(self, namespace, size, **options):
        """A hashed collection with one equal chunk on each shard."""
        names = [shard["_id"] for shard in self.config["shards"]]
        self.sharded(namespace, {"_id": "hashed"}, [
            ({"$numberLong": str((2 * i - len(names)) * (2**63 // len(names)))} if i else LOW, name, size / len(names))
            for i, name in enumerate(names)], **options)

    def moved(self, namespace, donor, size, milliseconds, ago_ms=86400000):
        details = {"from": donor, "counts": {"clonedBytes": size}, "step 4 of 6": milliseconds}
        self.config["changelog"] += [{"what": what, "ns": namespace, "time": date(NOW_MS - ago_ms), "details": details}
                                     for what in ("moveChunk.commit", "moveChunk.from")]

    def write(self, folder):
        (folder / "config").mkdir(parents=True, exist_ok=True)
        for name, documents in [*((f"config/{name}", own) for name, own in self.config.items()), ("sizes", self.sizes)]:
            (folder / f"{name}.json").write_text("".join(json.dumps(document) + "\n" for document in documents))
        return folder


def shop():
    """A shop of 1.5 TiB with a large unsharded collection, one giant tenant, and a key that rises."""
    draw = random.Random(1)
    names = ["rs-a", "rs-b", "rs-c", "rs-d"]
    dump = Dump(names, chunk_size=128)
    dump.even("shop.users", 96 * GIB, each=1200)
    dump.unsharded("shop.invoices", "rs-a", 210 * GIB, each=6000)
    dump.sharded("shop.orders", {"customer": 1, "_id": 1}, [
        ((f"C{i * 312 + draw.randrange(70):05}", LOW) if i else LOW, names[i % 4], 10 * GIB)  # as in scenarios/data
        for i in range(64)], each=2400)
    dump.sharded("shop.files", {"tenant": 1}, [
        (LOW, "rs-a", 20 * GIB), ("hotel", "rs-b", 120 * GIB, "jumbo"), ("house", "rs-c", 20 * GIB),
        ("river", "rs-d", 20 * GIB)], each=40000)
    dump.sharded("logs.events", {"at": 1}, [
        (date(NOW_MS - (24 - i) * 15 * 86400000) if i else LOW, names[(i + 2) % 4], 15 * GIB) for i in range(24)],
                 each=600)
    for i in range(9):
        dump.moved("logs.events", "rs-b", 128 * MIB, draw.randrange(4000, 7000), ago_ms=(9 - i) * 3600000)
    return dump


if __name__ == "__main__":
    shop().write(Path(sys.argv[1]))
