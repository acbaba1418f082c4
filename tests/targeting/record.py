#!/usr/bin/python3
"""Asks real servers about random reads and writes, and stores their answers for test_answers.py.

    tests/targeting/record.py FILE.json.gz SEED RELEASE...

A file that has the same seed keeps its answers from other releases. Most of the time goes
into the servers' journals, so TMPDIR=/dev/shm saves much of it.
"""

import gzip
import json
import sys
from itertools import count
from pathlib import Path
from random import Random

from bson import Int64, MaxKey, MinKey, json_util
from bson.raw_bson import DEFAULT_RAW_BSON_OPTIONS as UNPARSED
from pymongo.errors import OperationFailure

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "servers"))
from cluster import running_cluster  # noqa: E402
from generate import CASE_BLIND, collections  # noqa: E402

SHARDS, READS, WRITES = 4, 72, 20  # the last two for each collection
NUMBERS = count(1)  # of retryable writes


def fill(database, collection):
    database.c.delete_many({})
    database.c.insert_many(collection.documents, ordered=False)


def create(cluster, database, collection):
    """Zones put each chunk in its place with no migration. False if the release has no such collection."""
    admin, names = cluster.router.admin, list(cluster.shards)
    admin.command("enableSharding", database.name)
    options, sharding = {}, {}
    if collection.collated:
        options, sharding = {"collation": CASE_BLIND}, {"collation": {"locale": "simple"}}
    if collection.series:
        options = {"timeseries": {"timeField": "t", "metaField": "o"}}
    stored = {"t": "control.min.t", "o.x": "meta.x"} if collection.series else {}
    bounds = [{name: MinKey() for name in collection.key}, *collection.cuts,
              {name: MaxKey() for name in collection.key}]
    bounds = [{stored.get(name, name): value for name, value in bound.items()} for bound in bounds]
    namespace = f"{database.name}.{'system.buckets.' if collection.series else ''}c"
    try:
        database.command("create", "c", **options)
        if collection.series:  # With documents it starts as one chunk, even if its key is hashed.
            database.c.insert_one(collection.documents[0])
            database.c.create_index(list(collection.key.items()))
        else:
            for low, high, owner in zip(bounds, bounds[1:], collection.owners):
                admin.command("updateZoneKeyRange", namespace, min=low, max=high, zone=names[owner])
        admin.command("shardCollection", f"{database.name}.c", key=collection.key, **sharding)
    except OperationFailure as failure:
        print(f"  no {collection.key}: {failure.details['errmsg'][:100]}")
        return False
    if collection.series:  # It takes no zones on its time.
        for cut in bounds[1:-1]:
            admin.command("split", namespace, middle=cut)
        for low, high, owner in zip(bounds, bounds[1:], collection.owners):
            admin.command("moveChunk", namespace, bounds=[low, high], to=names[owner])
    config = cluster.router.config
    uuid = config.collections.find_one({"_id": namespace})["uuid"]
    chunks = config.chunks.find({"$or": [{"ns": namespace}, {"uuid": uuid}]}).sort("min")
    assert [names.index(chunk["shard"]) for chunk in chunks] == collection.owners
    fill(database, collection)
    return True


def answer_read(database, command):
    """The numbers of the shards that it asks, as "134"; None if the server finds it malformed."""
    try:
        plan = database.command("explain", command, verbosity="queryPlanner")
    except OperationFailure:
        return None
    names = plan.get("shards") or [shard["shardName"] for shard in plan["queryPlanner"]["winningPlan"]["shards"]]
    return "".join(sorted(name[-1] for name in names))


def uses(cluster, database):
    """How often each shard has worked on the collection."""
    tops = [shard.admin.command("top", codec_options=UNPARSED)["totals"] for shard in cluster.shards.values()]
    return [sum(top[name]["total"]["count"] for name in top if name.startswith(database.name + ".")) for top in tops]


def answer_write(cluster, session, database, collection, command):
    """Runs it as a driver would, since explain leaves out broadcasts and refusals.

    The answer is the shards that worked on it, or the error's code and the start of its message.
    """
    statement = (command.get("updates") or command.get("deletes") or [command])[0]
    retryable = not statement.get("multi") and statement.get("limit") != 0
    before = uses(cluster, database)
    number = {"txnNumber": Int64(next(NUMBERS))} if retryable else {}
    try:
        error = database.command({**command, **number}, session=session).get("writeErrors", [None])[0]
    except OperationFailure as failure:
        error = failure.details
    asked = "".join(str(i + 1) for i, (old, new) in enumerate(zip(before, uses(cluster, database))) if new > old)
    fill(database, collection)
    return [error["code"], error["errmsg"][:70]] if error else asked


def record(release, cases):
    with running_cluster(release, SHARDS) as cluster, cluster.router.start_session() as session:
        cluster.router.admin.command("balancerStop")
        for name in cluster.shards:
            cluster.router.admin.command("addShardToZone", name, zone=name)
        answers = []
        for number, (collection, reads, writes) in enumerate(cases):
            database = cluster.router[f"d{number}"]
            answers.append(create(cluster, database, collection) and (
                [answer_read(database, command) for command in reads]
                + [answer_write(cluster, session, database, collection, command) for command in writes]))
            cluster.router.drop_database(database)
        return {"version": cluster.router.server_info()["version"], "collections": answers}


def describe(collection, reads, writes):
    return {"key": collection.key, "collated": collection.collated, "series": collection.series,
            "documents": collection.documents, "cuts": collection.cuts, "owners": collection.owners,
            "reads": reads, "writes": writes}


def main(path, seed, *releases):
    cases = [(collection, [collection.read() for _ in range(READS)], [collection.write() for _ in range(WRITES)])
             for collection in collections(Random(int(seed)), SHARDS)]
    described = json.loads(json_util.dumps([describe(*case) for case in cases],
                                           json_options=json_util.RELAXED_JSON_OPTIONS))
    stored = json.loads(gzip.decompress(Path(path).read_bytes())) if Path(path).exists() else {}
    if stored.get("collections") != described:
        stored = {"seed": int(seed), "shards": SHARDS, "collections": described, "answers": {}}
    for release in releases:
        print(release, flush=True)
        stored["answers"][release] = record(release, cases)
        Path(path).write_bytes(gzip.compress(json.dumps(stored, separators=(",", ":")).encode(), mtime=0))


if __name__ == "__main__":
    main(*sys.argv[1:]) if len(sys.argv) > 3 else sys.exit(__doc__)
