#!/usr/bin/python3
"""Asks a real server how it hashes and orders seeded random values, and how it packs a time series.

    tests/data/record_answers.py 8.0

It writes tests/data/answers/8.0/, which test_answers.c reads, so that the tests need no server.
"""

import argparse
import datetime
import gzip
import json
import random
import struct
import sys
from decimal import Decimal
from pathlib import Path

from bson import Binary, Code, Decimal128, Int64, MaxKey, MinKey, ObjectId, Regex, Timestamp
from bson.codec_options import CodecOptions
from bson.raw_bson import RawBSONDocument

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "servers"))
from cluster import running_cluster  # noqa: E402

RAW = CodecOptions(document_class=RawBSONDocument)
EPOCH = datetime.datetime(1970, 1, 1)
EDGES = [0, 1, 2, 3, 2**31, 2**53, 10**17, 2**60, 2**63, 10**19, 10**24]
SPECIAL_NUMBERS = ["NaN", "Infinity", "-Infinity", "-0", "1E+400", "-1E+400", "1E-400", "2E-400", "5E-324", "0.1",
                   "2.7", "19.99", "-2.7", "3.5", "1234567890123456789012", "1E+17"]


def number(rng):
    """Near the edges of each type, so that different types often meet at the same value."""
    if rng.random() < 0.25:
        exact = Decimal(rng.getrandbits(rng.randint(1, 90))).scaleb(rng.randint(-30, 5))
    else:
        exact = Decimal(rng.choice(EDGES) + rng.randint(-2, 2)) + Decimal(rng.choice("0 0 .5 .1 .75".split()))
    exact *= rng.choice([1, -1])
    kind = rng.randrange(4)
    if kind == 0 and -2**63 <= exact < 2**63:
        return rng.choice([int, Int64])(exact)
    if kind == 1:
        return Decimal128(f"{float(exact):.33e}")
    return float(exact) if kind == 2 else Decimal128(exact)


def text(rng):
    return "".join(rng.choices("abB é😀", k=rng.choice([0, 1, 2, 3, 9, 41, 42, 43, 70])))


def value(rng, depth=0):
    makers = [lambda: number(rng)] * 10 + [
        lambda: text(rng),
        lambda: text(rng) + "\0" + text(rng),
        lambda: rng.choice([None, True, False, MinKey(), MaxKey()]),
        lambda: ObjectId(rng.randbytes(12)),
        lambda: Binary(rng.randbytes(rng.choice([0, 1, 4, 5, 60])), rng.choice([0, 2, 128])),
        lambda: EPOCH + datetime.timedelta(milliseconds=rng.randint(-10**13, 10**13)),
        lambda: Timestamp(rng.getrandbits(32), rng.getrandbits(32)),
        lambda: Regex(text(rng), rng.choice(["", "i", "im"])),
        lambda: Code(text(rng)),
    ]
    if depth < 3:
        makers += [lambda: {name: value(rng, depth + 1) for name in rng.sample("abc", rng.randint(0, 2))}] * 3
    if 0 < depth < 3:
        makers += [lambda: [value(rng, depth + 1) for _ in range(rng.randint(0, 2))]] * 3
    return rng.choice(makers)()


def write(path, documents):
    path.write_bytes(gzip.compress(b"".join(document.raw for document in documents), mtime=0))


def record_values(database, folder, rng, count):
    """Each value with its hash and its rank, in which equal values tie."""
    values = [value(rng) for _ in range(count)] + [Binary(b"abc", 2)]
    values += [make(spelling) for spelling in SPECIAL_NUMBERS for make in (float, Decimal128)]
    database.values.insert_many({"_id": index, "value": each} for index, each in enumerate(values))
    write(folder / "values.bson.gz", database.get_collection("values", RAW).aggregate([
        {"$setWindowFields": {"sortBy": {"value": 1}, "output": {"rank": {"$denseRank": {}}}}},
        {"$set": {"hash": {"$toHashedIndexKey": "$value"}}},
        {"$sort": {"_id": 1}},
    ]))


def measurement(rng, index):
    """Fields that rise, stay, jump and go missing, as each takes another path through the compression."""
    jitter = rng.randint(-400, 400) if index // 100 % 2 else 0
    fields = {
        "count": index * 3 + rng.randint(0, 2),
        "long": Int64(rng.randint(0, 3) << rng.choice([0, 12, 30, 58][:1 + index // 150 % 4])),
        "real": round(rng.uniform(-50, 50), [0, 1, 2, 4, 8, 15][index // 40 % 6]),
        "mixed": rng.choice([1, 2.5, Int64(7)]),
        "price": Decimal128(Decimal(rng.randint(0, 9999)).scaleb(-rng.choice([2] * 9 + [3]))),
        "word": rng.choice(["on", "off", "", "a text of more than sixteen bytes"]),
        "label": f"{rng.choice('abcd')}-padding",
        "flag": rng.random() < 0.5,
        "bytes": Binary(struct.pack("<I", index) if index % 90 < 60 else bytes([0] * 9 + [rng.randrange(9)]), 128),
        "stamp": Timestamp(1000 + index, rng.randint(0, 2)),
        "nothing": None,
        "code": Code(rng.choice(["f()", "g()"])),
        "pattern": Regex("^a"),
        "place": {"x": index, "deep": {"y": rng.randint(0, 9)} if rng.random() < 0.8 else {}, "list": [index, 0.5]},
        "samples": [rng.randint(0, 9) for _ in range(rng.choice([3] * 9 + [0, 4]))],
    }
    return {
        "_id": ObjectId(struct.pack(">I", 1700000000 + index) + b"abcde" + index.to_bytes(3, "big")),
        "at": EPOCH + datetime.timedelta(days=19800, seconds=index * 10, milliseconds=jitter),
        "steady": 7,
        **({"origin": {"probe": index // 400, "site": "north"}} if index >= 30 else {}),
        **{name: each for name, each in fields.items() if rng.random() < 0.9},
    }


def record_time_series(database, folder, rng, count):
    """The buckets as a dump holds them, and the measurements as the server unpacks them."""
    options = {"timeseries": {"timeField": "at", "metaField": "origin"}}
    database.command("create", "readings", **options)
    measurements = [measurement(rng, index) for index in range(count)]
    measurements[50:60] = reversed(measurements[50:60])  # 8.0 marks such a bucket as version 3
    for each in measurements:
        database.readings.insert_one(each)
    write(folder / "system.buckets.readings.bson.gz", database.get_collection("system.buckets.readings", RAW).find())
    write(folder / "measurements.bson.gz", database.get_collection("readings", RAW).find())
    (folder / "readings.metadata.json").write_text(json.dumps({"options": options, "indexes": []}) + "\n")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("release")
    parser.add_argument("--count", type=int, default=800, help="of values, and of measurements")
    parser.add_argument("--out", type=Path, default=Path(__file__).parent / "answers")
    arguments = parser.parse_args()
    folder = arguments.out / arguments.release
    folder.mkdir(parents=True, exist_ok=True)
    rng = random.Random(f"{arguments.release} {arguments.count}")
    with running_cluster(arguments.release, shards=1) as cluster:
        record_values(cluster.router.plant, folder, rng, arguments.count)
        record_time_series(cluster.router.plant, folder, rng, arguments.count)


if __name__ == "__main__":
    main()
