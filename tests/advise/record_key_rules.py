"""Asks real servers which random keys they accept: /usr/bin/python3 record_key_rules.py [SEED]

It rewrites key_rules.json.gz, which test_key_rules.py reads. Each case has a collection with one document, as the
server describes it, and a key. The answer is "ready", "needs an index" or "refused".
"""

import gzip
import json
import random
import sys
from pathlib import Path

from bson import json_util
from pymongo.errors import OperationFailure

sys.path.append(str(Path(__file__).parents[1] / "servers"))

from cluster import running_cluster  # noqa: E402
from test_key_rules import ANSWERS, DOCUMENT  # noqa: E402

RELEASES = {"4.2": 60, "5.0": 60, "6.0": 150, "7.0": 150, "8.0": 150}
COLLATION, SIMPLE = {"locale": "de"}, {"locale": "simple"}


def draw_options(rng):
    options = rng.choice([{}] * 6 + [{"capped": True, "size": 4096}, {"timeseries": {"timeField": "t"}}]
                         + [{"timeseries": {"timeField": "t", "metaField": "m"}}] * 2)
    return options | ({"collation": COLLATION} if rng.random() < 0.15 else {})


def draw_key(rng, options, release):
    names = ["m.x", "m.x", "m.y", "t", "t", "a"] if "timeseries" in options else ["a", "a", "b", "_id", "m.x"]
    key = dict.fromkeys(rng.choices(names, k=rng.choice([1, 1, 2, 2, 3])), 1)
    if rng.random() < 0.3 and (len(key) == 1 or release != "4.2"):
        key[rng.choice(list(key))] = "hashed"
    return key


def draw_index(rng, key):
    """Most are near the key, as that is where the rules are."""
    fields = dict(list(key.items())[:rng.choice([0, 1, 3, 3, 3])])
    if not fields or rng.random() < 0.4:
        name, kind = rng.choice([("a", 1), ("b", 1), ("b", -1), ("_id", 1), ("list", 1), ("words", "text")])
        fields.setdefault(name, kind)
    if rng.random() < 0.25:
        fields[rng.choice(list(fields))] = rng.choice([1, -1])
    traits = [("unique", True, 0.4), ("sparse", True, 0.1), ("partialFilterExpression", {"a": 1}, 0.1),
              ("collation", COLLATION, 0.15), ("collation", SIMPLE, 0.1), ("hidden", True, 0.1)]
    return {"key": fields} | {name: value for name, value, chance in traits if rng.random() < chance}


def succeeds(db, *command, **options):
    try:
        db.command(*command, **options)
    except OperationFailure:
        return False
    return True


def ask(router, name, rng, release):
    db, options = router.rules, draw_options(rng)
    if not succeeds(db, "create", name, **options):
        options = {}
    db[name].insert_one(json_util.loads(json.dumps(DOCUMENT)))
    key = draw_key(rng, options, release)
    for number in range(rng.choice([0, 1, 1, 2, 3])):  # those that the server refuses are simply not there
        succeeds(db, "createIndexes", name, indexes=[{"name": f"index{number}", **draw_index(rng, key)}])
    metadata = {"options": next(db.list_collections(filter={"name": name}))["options"],
                "indexes": list(db[name].list_indexes())}

    def shard():
        return succeeds(router.admin, "shardCollection", f"rules.{name}", key=key, collation=SIMPLE)

    answer = "ready"
    if not shard():
        for number, fields in enumerate([key, key | {"absent": 1}]):
            succeeds(db, "createIndexes", name, indexes=[{"key": fields, "name": f"key{number}", "collation": SIMPLE}])
        answer = "needs an index" if shard() else "refused"
    db[name].drop()
    return {"release": release, "key": key, "answer": answer,
            "metadata": json.loads(json_util.dumps(metadata, json_options=json_util.RELAXED_JSON_OPTIONS))}


def main(seed="1"):
    cases = []
    for release, count in RELEASES.items():
        rng = random.Random(seed + release)
        with running_cluster(release, shards=1) as cluster:
            cluster.router.admin.command("enableSharding", "rules")
            cases += [ask(cluster.router, f"case{number}", rng, release) for number in range(count)]
    ANSWERS.write_bytes(gzip.compress(json.dumps(cases).encode(), mtime=0))


if __name__ == "__main__":
    main(*sys.argv[1:])
