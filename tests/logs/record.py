#!/usr/bin/python3
"""Sends one series of operations to real MongoDB, and keeps every kind of log that it leaves.

    record.py RELEASE FOLDER

FOLDER gets RELEASE-router.log.gz, RELEASE-shards.log.gz, RELEASE-profiles.json.gz and from 7.0 on
RELEASE-sampled.json.gz.
`shop.lines` and `shop.orders` are sharded over three shards; `plain` has the same collections unsharded.
"""

import gzip
import re
import sys
import time
from datetime import datetime
from pathlib import Path

from bson import Regex, json_util
from pymongo import DeleteOne, UpdateOne
from pymongo.errors import OperationFailure

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "servers"))
from cluster import running_cluster  # noqa: E402

JOIN = {"$lookup": {"from": "lines", "localField": "_id", "foreignField": "order", "as": "lines"}}
BY_LET = {"$lookup": {"from": "lines", "let": {"o": "$_id"}, "as": "lines",
                      "pipeline": [{"$match": {"$expr": {"$eq": ["$order", "$$o"]}}}]}}
GRAPH = {"$graphLookup": {"from": "lines", "startWith": "$_id", "connectFromField": "none",
                          "connectToField": "order", "as": "lines"}}


def series(db):
    lines, orders = db.lines, db.orders
    return [
        lambda: list(lines.find({"order": 5})),
        lambda: list(lines.find({"sku": "s7"}).sort("at").limit(4)),
        lambda: list(lines.find({"sku": "s7"}).sort("at").limit(4)),
        lambda: list(lines.find({"order": {"$gte": 90, "$lt": 190}})),
        lambda: list(lines.find({"sku": Regex("^s11"), "at": {"$gte": datetime(2020, 1, 1)}})),
        lambda: db.command("count", "lines"),
        lambda: db.command("count", "lines", query={"sku": "s8"}),
        lambda: lines.count_documents({"sku": "s9"}),
        lambda: lines.distinct("order", {"sku": "s10"}),
        lambda: list(lines.aggregate([{"$match": {"sku": "s11"}}, {"$sort": {"at": 1}}, {"$limit": 3}])),
        lambda: list(lines.aggregate([{"$match": {"order": 6}}, {"$group": {"_id": "$sku"}}])),
        lambda: list(lines.aggregate([{"$match": {"n": {"$gte": 0}}}])),
        lambda: list(orders.aggregate([{"$match": {"_id": 7}}, JOIN])),
        lambda: list(orders.aggregate([{"$match": {"_id": {"$in": [8, 108, 208]}}}, JOIN])),
        lambda: list(orders.aggregate([{"$match": {"buyer": 3}}, BY_LET])),
        lambda: list(orders.aggregate([{"$match": {"_id": 9}}, GRAPH])),
        lambda: list(orders.aggregate([{"$match": {"_id": 10}},
                                       {"$unionWith": {"coll": "lines", "pipeline": [{"$match": {"sku": "s12"}}]}}])),
        lambda: list(db.open_lines.find({"order": 11})),
        lambda: list(db.open_lines.aggregate([{"$match": {"sku": "s13"}}])),
        lambda: lines.insert_one({"_id": 1000, "order": 12}),
        lambda: lines.insert_many([{"_id": 1001 + i, "order": 50 * i} for i in range(6)], ordered=False),
        lambda: lines.update_one({"order": 13}, {"$inc": {"n": 1}}),
        lambda: lines.update_one({"_id": 500}, {"$inc": {"n": 1}}),
        lambda: lines.update_one({"sku": "s14"}, {"$inc": {"n": 1}}),
        lambda: lines.update_many({"sku": "s15"}, {"$inc": {"n": 1}}),
        lambda: lines.update_one({"order": 14, "_id": 42}, {"$set": {"order": 214}}),
        lambda: lines.find_one_and_update({"order": 15}, {"$inc": {"n": 1}}),
        lambda: lines.find_one_and_update({"sku": "s16"}, {"$inc": {"n": 1}}),
        lambda: lines.delete_one({"order": 16}),
        lambda: lines.delete_one({"sku": "s17"}),
        lambda: lines.delete_many({"sku": "s18"}),
        lambda: lines.bulk_write([UpdateOne({"order": 17}, {"$inc": {"n": 1}}),
                                  UpdateOne({"order": 217}, {"$inc": {"n": 1}}), DeleteOne({"order": 18})]),
        lambda: db.client.admin.command(
            "bulkWrite", ops=[{"insert": 0, "document": {"_id": 2000, "order": 19}},
                              {"update": 0, "filter": {"order": 20}, "updateMods": {"$inc": {"n": 1}}},
                              {"delete": 0, "filter": {"order": 221}}], nsInfo=[{"ns": lines.full_name}]),
        lambda: list(orders.aggregate([{"$match": {"_id": 22}},
                                       {"$project": {"_id": {"$literal": 3000}, "order": "$_id"}},
                                       {"$merge": {"into": "lines"}}])),
        lambda: db.command({"find": "lines", "projection": {f"field{i}": 1 for i in range(6000)},
                            "filter": {"order": 23}}),
        lambda: list(lines.find({"sku": {"$in": [f"none{i}" for i in range(6000)]}})),
        lambda: db.readings.insert_one({"at": datetime(2024, 1, 1), "probe": 1}),
        lambda: list(db.readings.find({"probe": 1, "at": {"$gte": datetime(2023, 1, 1)}})),
    ]


def attempt(action, what):
    try:
        action()
    except OperationFailure as refusal:
        print(f"{what} was refused: {str(refusal)[:90]}")


def fill(db):
    db.orders.insert_many({"_id": i, "buyer": i % 60} for i in range(300))
    db.lines.insert_many({"_id": i, "order": i // 3, "sku": f"s{i % 50}", "n": 0, "at": datetime(2024, 1, 1)}
                         for i in range(900))
    db.lines.create_index("order")
    db.command("create", "open_lines", viewOn="lines", pipeline=[{"$match": {"n": 0}}])
    attempt(lambda: db.command("create", "readings", timeseries={"timeField": "at", "metaField": "probe"}),
            "a time series")


def spread(admin, namespace, field):
    admin.command("shardCollection", namespace, key={field: 1})
    for bound, shard in (100, "shard02"), (200, "shard03"):
        admin.command("split", namespace, middle={field: bound})
        admin.command("moveChunk", namespace, find={field: bound}, to=shard, _waitForDelete=True)


def save(path, lines):
    """Keeps the operations on the two databases, without what describes the machine or only takes room."""
    wanted = r'("ns": ?"|] (warning: .*? )?(command|update|remove) )(shop\.|plain\.|admin.*bulkWrite)'
    filler = r'(?:\\?"?(?:field|none)\d+\\?"?(?:: ?1)?, ?)'
    kept = [re.sub(r'"?\$client"?: ?\{.*?mongos"?: ?\{.*?\} ?\}, ?', "", line)
            for line in lines if re.search(wanted, line) and "changelog" not in line]
    kept = [re.sub(f"({filler}{{5}}){filler}+", r"\1", line) for line in kept]
    path.write_bytes(gzip.compress("".join(line + "\n" for line in kept).encode(), mtime=0))


def as_lines(documents):
    return [json_util.dumps(document, json_options=json_util.RELAXED_JSON_OPTIONS) for document in documents]


def record(cluster, release, folder):
    router, samples = cluster.router, release >= "7.0"
    router.admin.command("balancerStop")
    for name in "shop", "plain":
        router.admin.command("enableSharding", name, primaryShard="shard01")
        if name == "shop":
            spread(router.admin, "shop.lines", "order")
            spread(router.admin, "shop.orders", "_id")
        fill(router[name])
        router[name].lines.find_one({"sku": "warm"})
    if samples:
        router.admin.command("configureQueryAnalyzer", "shop.lines", mode="full", samplesPerSecond=50)
        for _ in range(25):
            router.plain.orders.find_one()
            time.sleep(1)
    names = ["router", *cluster.shards]
    starts = {name: (cluster.folder / f"{name}.log").stat().st_size for name in names}
    router.admin.command("profile", 0, slowms=-1)
    for shard in cluster.shards.values():
        shard.shop.command("profile", 2, slowms=-1)
    cluster.shards["shard01"].plain.command("profile", 2, slowms=-1)
    for name in "shop", "plain":
        for number, action in enumerate(series(router[name])):
            attempt(action, f"operation {number} on {name}")
            time.sleep(0.05)
    router.admin.command("moveChunk", "shop.lines", find={"order": 200}, to="shard02", _waitForDelete=True)
    logs = {name: (cluster.folder / f"{name}.log").read_bytes()[starts[name]:].decode().splitlines() for name in names}
    save(folder / f"{release}-router.log.gz", logs.pop("router"))
    save(folder / f"{release}-shards.log.gz", sum(logs.values(), []))
    save(folder / f"{release}-profiles.json.gz",
         as_lines(entry for shard in cluster.shards.values() for name in ("shop", "plain")
                  for entry in shard[name].system.profile.find()))
    if samples:
        time.sleep(95)  # the shards store their samples every 90 seconds
        save(folder / f"{release}-sampled.json.gz",
             as_lines(router.admin.aggregate([{"$listSampledQueries": {"namespace": "shop.lines"}}])))


if __name__ == "__main__":
    out = Path(sys.argv[2])
    out.mkdir(parents=True, exist_ok=True)
    with running_cluster(sys.argv[1]) as running:
        record(running, sys.argv[1], out)
