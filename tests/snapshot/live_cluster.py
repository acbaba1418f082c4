"""What the checks of `snapshot` do to a throw-away cluster: fill it, wait for it, count it and dump it."""

import contextlib
import subprocess
import tempfile
import time
from pathlib import Path

import bson
from bson import json_util
from bson.codec_options import CodecOptions
from bson.raw_bson import RawBSONDocument
from cluster import INSTALLER, Cluster

CONFIG = ["shards", "databases", "settings", "mongos", "collections", "tags", "changelog", "chunks"]
QUIET_SECONDS = 14  # an idle balancer wakes every 10 s


class NamedCluster(Cluster):
    """Its shards are rs-a, rs-b and so on, with chunks of 1 MiB. They delete orphans after a second."""

    def __init__(self, programs, folder, stack, flags=()):
        self.flags = [*flags, "--setParameter", "disableLogicalSessionCacheRefresh=true"]
        super().__init__(programs, folder, stack)
        self.router.config.settings.update_one({"_id": "chunksize"}, {"$set": {"value": 1}}, upsert=True)
        self.version = self.router.server_info()["versionArray"]

    def spawn(self, name, program, *flags):
        return super().spawn(name, program, *flags, *self.flags)

    def start_shard(self):
        name = "rs-" + chr(ord("a") + len(self.shards))
        self.shards[name], address = self.replica_set(name, "--shardsvr")
        self.shards[name].admin.command("setParameter", orphanCleanupDelaySecs=1)
        return name, address

    def add_shards(self, count):
        for name, address in [self.start_shard() for _ in range(count)]:
            self.router.admin.command("addShard", f"{name}/{address}", name=name)

    def collection(self, namespace):
        return self.router[namespace.split(".")[0]][namespace.split(".", 1)[1]]

    def create(self, namespace, key, primary="rs-a"):
        self.router.admin.command("enableSharding", namespace.split(".")[0], primaryShard=primary)
        if key:
            self.router.admin.command("shardCollection", namespace, key=key)

    def fill(self, namespace, count, make, size=1000):
        for first in range(0, count, 250):
            self.collection(namespace).insert_many(
                [{**make(i), "text": "x" * size} for i in range(first, min(count, first + 250))], ordered=False)

    def commits(self, since=0):
        return list(self.router.config.changelog.find({"what": "moveChunk.commit"}))[since:]

    def settle(self):
        """Returns the seconds to the last commit."""
        start = changed = time.monotonic()
        seen = len(self.commits())
        while time.monotonic() - changed < QUIET_SECONDS:
            time.sleep(0.5)
            if (count := len(self.commits())) != seen:
                seen, changed = count, time.monotonic()
        return round(changed - start, 1)

    def chunks(self, namespace):
        entry = self.router.config.collections.find_one({"_id": namespace}) or {}
        return list(self.router.config.chunks.find({"$or": [{"ns": namespace}, {"uuid": entry.get("uuid", 0)}]}))

    def holdings(self, namespace):
        """Asks each shard itself, so orphans count."""
        database, name = namespace.split(".", 1)
        chunks = self.chunks(namespace)
        sizes = {shard: client[database].command("collStats", name)
                 if name in client[database].list_collection_names() else {} for shard, client in self.shards.items()}
        return [{"name": shard, "documents": size.get("count", 0), "data_bytes": size.get("size", 0),
                 "chunks": sum(chunk["shard"] == shard for chunk in chunks),
                 "jumbo": sum(chunk["shard"] == shard and chunk.get("jumbo", False) for chunk in chunks)}
                for shard, size in sizes.items()]

    def dump(self, folder, namespaces):
        """As mongodump would, with the sizes that the documented commands export."""
        (folder / "config").mkdir(parents=True)
        config = self.router.get_database("config", CodecOptions(document_class=RawBSONDocument))
        for name in CONFIG:
            (folder / f"config/{name}.bson").write_bytes(b"".join(map(bson.BSON.encode, config[name].find())))
        sizes = list(self.router.admin.aggregate([{"$shardedDataDistribution": {}}])) if self.version >= [6] else []
        for namespace in set(namespaces) - {entry["ns"] for entry in sizes}:
            sizes += self.collection(namespace).aggregate([
                {"$collStats": {"storageStats": {}}},
                {"$project": {"ns": 1, "shard": 1, "storageStats.count": 1, "storageStats.size": 1}}])
        (folder / "sizes.json").write_text("".join(json_util.dumps(entry) + "\n" for entry in sizes))


@contextlib.contextmanager
def named_cluster(release, shards, kind=NamedCluster):
    programs = Path(subprocess.check_output([INSTALLER, release], text=True).strip())
    with tempfile.TemporaryDirectory(prefix="shardsim-") as folder, contextlib.ExitStack() as stack:
        cluster = kind(programs, Path(folder), stack)
        cluster.add_shards(shards)
        yield cluster
