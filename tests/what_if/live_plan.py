#!/usr/bin/python3
"""Applies plans to a throw-away cluster with a hot range, and holds the outcome against the prediction.

    tests/what_if/live_plan.py SHARDSIM MONGOSH RELEASE POLICY

It takes about a minute. The collection's name and its keys are full of quotes.
"""

import json
import random
import subprocess
import sys
from pathlib import Path

sys.path[:0] = [str(Path(__file__).resolve().parents[1] / folder) for folder in ("servers", "snapshot")]
from bson import MaxKey, MinKey, json_util  # noqa: E402
from live_cluster import named_cluster  # noqa: E402

PROGRAM, MONGOSH, RELEASE, POLICY = sys.argv[1:]
HOT, HASHED = 'shop.it\'s "hot" `*/`', "shop.users"
DOCUMENTS, READS = 12000, 4000


def key(number):
    return f"{number * 7919 % DOCUMENTS:05}\"]); '`${{x}}`\\ \u2028é"


def imbalance(cluster, seed):
    """Sends 80% of the reads to a tenth of the keys. Returns the busiest shard's reads over the mean."""

    def reads():
        counts = {
            entry["shard"]: entry["latencyStats"]["reads"]["ops"]
            for entry in cluster.collection(HOT).aggregate([{"$collStats": {"latencyStats": {}}}])
        }
        return [counts.get(name, 0) for name in cluster.shards]

    draw, keys = random.Random(seed), sorted(map(key, range(DOCUMENTS)))
    before = reads()
    cluster.router.admin.command("profile", 0, slowms=-1)
    for _ in range(READS):
        assert cluster.collection(HOT).find_one(
            {"k": keys[draw.randrange(*(1000, 2200) if draw.random() < 0.8 else (DOCUMENTS,))]}
        )
    cluster.router.admin.command("profile", 0, slowms=100000)
    served = [now - then for now, then in zip(reads(), before)]
    return max(served) / (sum(served) / len(served))


def table(cluster, namespace):
    chunks = cluster.router.config.chunks.find(
        {"_id": {"$in": [chunk["_id"] for chunk in cluster.chunks(namespace)]}}
    ).sort("min")
    return [(chunk["min"], chunk["shard"]) for chunk in chunks]


def plan(cluster, *questions):
    twin, out = cluster.folder / "twin", cluster.folder / "out"
    subprocess.run(
        [PROGRAM, "snapshot", "--uri", f"mongodb://{cluster.address}", "--out", twin],
        check=True,
        stdout=subprocess.DEVNULL,
    )
    result = json.loads(subprocess.check_output([PROGRAM, "what-if", twin, *questions, "--out", out, "--json"]))
    print(result["findings"][0], flush=True)
    return result


def apply(cluster):
    return subprocess.Popen(
        [MONGOSH, f"mongodb://{cluster.address}", "--quiet", cluster.folder / "out/plan.js"],
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )


def finish(process, status=0):
    output = process.communicate()[0]
    assert process.returncode == status, output
    return output


def check_table(cluster, result, namespace):
    predicted = [
        (json_util.loads(json.dumps(chunk["min"])), chunk["shard"])
        for chunk in result["chunks"]
        if chunk["collection"] == namespace
    ]
    assert table(cluster, namespace) == predicted, (table(cluster, namespace), predicted)
    assert cluster.collection(namespace).count_documents({}) == DOCUMENTS
    print(f"{namespace}: all {len(predicted)} chunks are as predicted", flush=True)


def is_balanced(cluster, namespace):
    return not cluster.router.config.collections.find_one({"_id": namespace}).get("noBalance")


def fill(cluster):
    admin = cluster.router.admin
    admin.command("balancerStop")
    cluster.create(HOT, {"k": 1})
    cluster.create(HASHED, {"_id": "hashed"})
    for middle, shard in (("04000", "rs-b"), ("08000", "rs-c")):
        admin.command("split", HOT, middle={"k": middle})
        admin.command("moveChunk", HOT, find={"k": middle}, to=shard)
    cluster.fill(HOT, DOCUMENTS, lambda i: {"k": key(i)})
    cluster.fill(HASHED, DOCUMENTS, lambda i: {"_id": i})


def spread_the_hot_range(cluster):
    before = imbalance(cluster, 1)
    log = cluster.folder / "reads.log"
    log.write_bytes((cluster.folder / "router.log").read_bytes())
    result = plan(cluster, "--replay", log, "--set", f"balancer.policy={POLICY}")

    cluster.router.admin.command("split", HOT, middle={"k": "11990"})
    changed = table(cluster, HOT)
    refusal = finish(apply(cluster), 1)
    assert "has changed" in refusal, refusal
    assert table(cluster, HOT) == changed and is_balanced(cluster, HOT)
    cluster.router.admin.command("mergeChunks", HOT, bounds=[{"k": "08000"}, {"k": MaxKey()}])

    interrupted = apply(cluster)
    for _ in range(2):
        assert "Moving" in interrupted.stdout.readline()
    interrupted.kill()
    interrupted.wait()
    finish(apply(cluster))
    assert "Moving" not in finish(apply(cluster))
    check_table(cluster, result, HOT)
    assert table(cluster, HOT)[0][0] == {"k": MinKey()} and not is_balanced(cluster, HOT)
    after = imbalance(cluster, 2)
    predicted = [result["phases"][i]["load_imbalance"] for i in (1, -1)]
    print(
        f"Imbalance: measured {before:.2f} to {after:.2f}, predicted {predicted[0]:.2f} to {predicted[1]:.2f}",
        flush=True,
    )
    assert abs(after / predicted[1] - 1) < 0.2


def drain(cluster):
    """Hashes need all 64 bits, and a range may be too large for one move."""
    result = plan(cluster, "--drain", "rs-b", "--drain", "rs-c", "--set", "balancer.round=1h")
    finish(apply(cluster))
    check_table(cluster, result, HASHED)
    assert is_balanced(cluster, HASHED) and not is_balanced(cluster, HOT)


with named_cluster(RELEASE, 3) as running:
    fill(running)
    spread_the_hot_range(running)
    drain(running)
