#!/usr/bin/python3
"""Records what a real cluster does when two shards join and one then drains, with a live twin and a dump before each.

    PYTHONPATH=tests/servers tests/snapshot/record.py SHARDSIM RELEASE FOLDER
    tests/snapshot/predict.py SHARDSIM FOLDER
"""

import datetime
import json
import random
import subprocess
import sys
import uuid
from pathlib import Path

from live_cluster import named_cluster

RANDOM = random.Random(1)
START = datetime.datetime(2024, 3, 1)

# Each has its key, its count, and how a document is made.
COLLECTIONS = {
    "shop.orders": ({"customer": 1, "_id": 1}, 22000, lambda i: {"customer": int(3000 * RANDOM.random() ** 2.5)}),
    "shop.users": ({"_id": "hashed"}, 14000, lambda i: {"_id": i}),
    "shop.logins": ({"email": 1}, 16000, lambda i: {"email": f"{RANDOM.getrandbits(40):x}@example.com"}),
    "shop.prices": (None, 3000, lambda i: {"_id": i}),
    "logs.events": ({"at": 1}, 18000, lambda i: {"at": START + datetime.timedelta(seconds=7 * i)}),
    "logs.traces": ({"trace": 1}, 12000, lambda i: {"trace": uuid.UUID(int=RANDOM.getrandbits(128))}),
}


def observe(cluster, folder, program, change):
    folder.mkdir(parents=True)
    cluster.dump(folder / "dump", COLLECTIONS)
    subprocess.run([program, "snapshot", "--uri", f"mongodb://{cluster.address}", "--watch", "0s", "--out",
                    folder / "live"], check=True)
    before = len(cluster.commits())
    phases = change()
    seconds = cluster.settle()
    moved = [commit["ns"] for commit in cluster.commits(before)]
    observed = {"do": "settle", "seconds": seconds, "collections": {
        name: {"migrations": moved.count(name), "shards": cluster.holdings(name)} for name in COLLECTIONS}}
    (folder / "observed.json").write_text(json.dumps({"phases": phases, "observed": observed}) + "\n")


def main(program, release, folder):
    with named_cluster(release, 2) as cluster:
        for namespace, (key, count, make) in COLLECTIONS.items():
            cluster.create(namespace, key, "rs-a" if namespace.startswith("shop") else "rs-b")
            cluster.fill(namespace, count, make)
        cluster.settle()

        def add():
            cluster.add_shards(2)
            return [{"do": "add_shard", "name": name} for name in ("rs-c", "rs-d")]

        def drain():
            cluster.router.admin.command("removeShard", "rs-b")
            return [{"do": "remove_shard", "shard": "rs-b"}]

        observe(cluster, Path(folder) / f"{release}-add", program, add)
        observe(cluster, Path(folder) / f"{release}-drain", program, drain)


if __name__ == "__main__":
    main(*sys.argv[1:])
