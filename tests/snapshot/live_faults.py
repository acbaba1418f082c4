#!/usr/bin/python3
"""Plants one fault at a time in a real cluster, and checks that the diagnosis names it first, live and from a dump.

    PYTHONPATH=tests/servers tests/snapshot/live_faults.py SHARDSIM RELEASE
"""

import contextlib
import json
import random
import subprocess
import sys
import time

from bson import MaxKey, MinKey
from live_cluster import named_cluster

RANDOM = random.Random(2)
SHARDS = ["rs-a", "rs-b", "rs-c"]


def scattered(_):
    return {"k": RANDOM.randrange(24000)}


def presplit(cluster, namespace, count):
    """Equal ranges of k from 0 to 24,000, a third of them on each shard."""
    cluster.create(namespace, {"k": 1})
    for i in range(1, count):
        cluster.router.admin.command("split", namespace, middle={"k": i * 24000 // count})
    for i in range(count // 3, count):
        move(cluster, namespace, i * 24000 // count, SHARDS[3 * i // count])


def move(cluster, namespace, key, shard):
    cluster.router.admin.command("moveChunk", namespace, find={"k": key}, to=shard)


@contextlib.contextmanager
def balancer_stopped(cluster):
    cluster.router.admin.command("balancerStop")
    yield
    cluster.router.admin.command("balancerStart")


def unsharded(cluster):
    cluster.create("fault.inbox", None, "rs-c")
    cluster.fill("fault.inbox", 12000, scattered)
    yield


def small_collections(cluster):
    for i in range(14):
        cluster.create(f"fault.tenant{i}", {"k": 1})
        cluster.fill(f"fault.tenant{i}", 450, scattered)
    yield


def jumbo(cluster):
    cluster.create("fault.files", {"k": 1})
    cluster.fill("fault.files", 14000, lambda i: {"k": 7000} if i % 7 else scattered(i))
    cluster.settle()
    yield


def empty_chunks(cluster):
    with balancer_stopped(cluster):
        presplit(cluster, "fault.log", 24)
        cluster.fill("fault.log", 12000, scattered)
        cluster.collection("fault.log").delete_many({"k": {"$lt": 16000}})
    cluster.settle()
    yield


def orphans(cluster):
    with balancer_stopped(cluster):
        presplit(cluster, "fault.carts", 12)
        cluster.fill("fault.carts", 9000, scattered)
        time.sleep(2)
        for shard in cluster.shards.values():
            shard.admin.command("setParameter", orphanCleanupDelaySecs=900)
        for i in range(12):
            move(cluster, "fault.carts", 2000 * i, SHARDS[(i // 4 + 1) % 3])
    yield
    for shard in cluster.shards.values():
        shard.admin.command("setParameter", orphanCleanupDelaySecs=1)


def zones(cluster):
    cluster.create("fault.people", {"k": 1})
    cluster.router.admin.command("addShardToZone", "rs-a", zone="eu")
    cluster.router.admin.command("updateZoneKeyRange", "fault.people", min={"k": MinKey()}, max={"k": MaxKey()},
                                 zone="eu")
    cluster.fill("fault.people", 12000, scattered)
    yield


def balancer_stopped_fault(cluster):
    with balancer_stopped(cluster):
        cluster.create("fault.carts", None)
        cluster.fill("fault.carts", 12000, scattered)
        cluster.collection("fault.carts").create_index("k")
        cluster.create("fault.carts", {"k": 1})
        yield


def rising_key(cluster):
    cluster.create("fault.events", {"_id": 1})
    for _ in range(12):
        cluster.fill("fault.events", 1000, scattered)
        time.sleep(0.5)
    cluster.settle()
    yield


def hot_range(cluster):
    cluster.router.admin.command("profile", 0, slowms=-1)
    for i in range(1500):
        cluster.collection("shop.orders").find_one({"k": RANDOM.randrange(9000, 11000) if i % 3 else scattered(i)["k"]})
    cluster.router.admin.command("profile", 0, slowms=100)
    yield "--queries", cluster.folder / "router.log"


def healthy(_):
    yield


FAULTS = {None: healthy, "hot_range": hot_range, "unsharded": unsharded, "small_collections": small_collections,
          "jumbo": jumbo, "empty_chunks": empty_chunks, "zones": zones, "balancer_stopped": balancer_stopped_fault,
          "rising_key": rising_key, "orphans": orphans}


def diagnose(program, cluster, name, options):
    """The causes that are named live, and from a dump."""
    dump = cluster.folder / f"dump-{name}"
    cluster.dump(dump, [f"{database}.{collection}" for database in ("shop", "fault")
                        for collection in cluster.router[database].list_collection_names()])
    for source in (["--uri", f"mongodb://{cluster.address}", "--watch", "0s"], [dump]):
        output = subprocess.check_output([program, "snapshot", *source, *options, "--json", "--out", dump / "twin"],
                                         stderr=subprocess.DEVNULL)
        yield json.loads(output)["causes"]


def main(program, release):
    misses = 0
    with named_cluster(release, 3) as cluster:
        cluster.create("shop.users", {"_id": "hashed"})
        cluster.fill("shop.users", 3000, scattered)
        with balancer_stopped(cluster):
            presplit(cluster, "shop.orders", 12)
            cluster.fill("shop.orders", 8000, scattered)
        cluster.fill("shop.settings", 100, scattered)
        for name, plant in FAULTS.items():
            for options in plant(cluster):
                for source, causes in zip(("live", "dump"), diagnose(program, cluster, name, options or [])):
                    first = causes[0]["cause"] if causes else None
                    misses += first != name
                    print(f"{'ok  ' if first == name else 'MISS'} {name}, {source}:", flush=True)
                    for cause in causes:
                        print("      ", cause["finding"], cause.get("outcome", ""))
            cluster.router.drop_database("fault")
    return int(misses > 0)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
