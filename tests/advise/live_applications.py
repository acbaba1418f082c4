"""Follows the advice on real clusters: /usr/bin/python3 live_applications.py SHARDSIM MONGOSH [NAME...]

Each application runs on an unsharded collection, and `advise` is given that server's own log and metadata. Then, for
every key that has statements, mongosh runs them on a copy with the documents, the chunks are spread, and the writes
are sent again. Under the best key, as many must fail as the advice said. Under the others fewer may, as the advice
cannot know that a write sets a field to the value that it has already.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

from bson import json_util
from bson.int64 import Int64
from pymongo.errors import OperationFailure

sys.path.append(str(Path(__file__).parents[1] / "servers"))

from application import DATABASE, index_name  # noqa: E402
from applications import APPLICATIONS, make  # noqa: E402
from cluster import running_cluster  # noqa: E402
from test_applications import fault_in  # noqa: E402

WRITES = ("insert", "update", "delete", "findAndModify")


def from_json(value):
    return json_util.loads(json.dumps(value), json_options=json_util.STRICT_JSON_OPTIONS)


def create(cluster, database, application):
    db = cluster.router[database]
    db.command("create", application.name, **application.options)
    for index in application.indexes or []:
        db.command("createIndexes", application.name, indexes=[{"name": index_name(index["key"]), **index}])
    db[application.name].insert_many(from_json(application.documents))
    for view, pipeline in application.views.items():
        db.command("create", view, viewOn=application.name, pipeline=pipeline)
    db.products.insert_many({"_id": number} for number in range(4000))
    return db


def fails(db, command, session, number):
    """Writes of one document are retryable, as a driver sends them."""
    statement = (command.get("updates") or command.get("deletes") or [{}])[0]
    retryable = next(iter(command)) in WRITES and not statement.get("multi") and statement.get("limit") != 0
    try:
        reply = db.command(from_json(command) | ({"txnNumber": Int64(number)} if retryable else {}), session=session)
    except OperationFailure:
        return True
    return "writeErrors" in reply


class Sender:
    def __init__(self, cluster):
        self.session, self.sent = cluster.router.start_session(), 0

    def failures(self, db, commands):
        first, self.sent = self.sent, self.sent + len(commands)
        return sum(fails(db, command, self.session, first + i) for i, command in enumerate(commands))


def observe(cluster, sender, application, folder):
    """Returns the log of the application's traffic, and the collection's metadata."""
    db = create(cluster, DATABASE, application)
    primary = cluster.router.config.databases.find_one({"_id": DATABASE})["primary"]
    log = cluster.folder / f"{primary}.log"
    start = log.stat().st_size
    cluster.shards[primary].admin.command("profile", 0, slowms=-1)
    if sender.failures(db, application.operations):
        raise SystemExit("the application fails before it is sharded")
    cluster.shards[primary].admin.command("profile", 0, slowms=100_000)
    (folder / "real.log").write_bytes(log.read_bytes()[start:])
    metadata = {"collectionName": application.name, "indexes": list(db[application.name].list_indexes()),
                "options": next(db.list_collections(filter={"name": application.name}))["options"]}
    cluster.router.drop_database(DATABASE)
    return folder / "real.log", json.loads(json_util.dumps(metadata, json_options=json_util.RELAXED_JSON_OPTIONS))


def spread(cluster, database, application):
    """Cuts the collection at its median, and gives the upper half to another shard."""
    prefix = "system.buckets." if "timeseries" in application.options else ""
    namespace, config = f"{database}.{prefix}{application.name}", cluster.router.config
    uuid = config.collections.find_one({"_id": namespace})["uuid"]

    def last_chunk():
        return config.chunks.find_one({"$or": [{"uuid": uuid}, {"ns": namespace}]}, sort=[("min", -1)])

    chunk = last_chunk()
    cluster.router.admin.command("split", namespace, bounds=[chunk["min"], chunk["max"]])
    chunk = last_chunk()
    cluster.router.admin.command("moveChunk", namespace, bounds=[chunk["min"], chunk["max"]],
                                 to=next(name for name in cluster.shards if name != chunk["shard"]))


def follow(cluster, sender, application, keys, mongosh):
    """Yields what went otherwise than advised."""
    databases = {f"copy{rank}": key for rank, key in enumerate(keys) if key["command"]}
    for database in databases:
        create(cluster, database, application)
    script = "\n".join(key["command"].replace(f'"{DATABASE}', f'"{database}') for database, key in databases.items())
    old_shell = cluster.programs / "mongo"  # up to 5.0; mongosh cannot talk to 4.2
    shell = subprocess.run([old_shell if old_shell.exists() else mongosh, f"mongodb://{cluster.address}", "--quiet",
                            "--eval", script or "0"],
                           capture_output=True, text=True)
    if shell.returncode:
        yield f"the statements failed: {(shell.stderr or shell.stdout).strip()}"
    writes = [command for command in application.operations if next(iter(command)) in WRITES]
    for database, key in databases.items():
        if not shell.returncode:
            spread(cluster, database, application)
            failed, advised = sender.failures(cluster.router[database], writes), key["failing_writes"] or {"count": 0}
            if failed > advised["count"] or (failed < advised["count"] and key is keys[0]):
                yield f"under {json.dumps(key['shard_key'])}, {failed} writes failed, not {advised['count']}"
        cluster.router.drop_database(database)


def judge(cluster, sender, application, program, mongosh):
    with tempfile.TemporaryDirectory() as scratch:
        advice = application.advise(program, Path(scratch), *observe(cluster, sender, application, Path(scratch)))
    faults = [fault_in(advice, application), *follow(cluster, sender, application, advice["keys"], mongosh)]
    return sum(bool(key["command"]) for key in advice["keys"]), [fault for fault in faults if fault]


def main(program, mongosh, *names):
    applications = {name: make(name) for name in names or APPLICATIONS}
    failed = 0
    for release in sorted({application.release for application in applications.values()}):
        with running_cluster(release, shards=2) as cluster:
            cluster.router.admin.command("balancerStop")
            sender = Sender(cluster)
            for name, application in applications.items():
                if application.release == release:
                    keys, faults = judge(cluster, sender, application, program, mongosh)
                    print(f"{release} {name}, {keys} keys applied: {'; '.join(faults) or 'as advised'}", flush=True)
                    failed += bool(faults)
    print(f"{len(applications) - failed} passed, {failed} failed")
    return failed > 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
