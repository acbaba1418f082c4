#!/usr/bin/env python3
"""Run seeded random scenarios, failures included, with the model's invariants checked.

    random_scenarios.py SHARDSIM [COUNT [FIRST_SEED]]
"""

import json
import random
import subprocess
import sys
import tempfile
from pathlib import Path

RELEASES = ["3.2", "4.2", "4.4", "5.0", "6.0", "7.0", "8.0"]
POLICIES = ["none", "chunk_count", "data_size", "stripes", "fodo", "slicer", "dicer", "cockroach", "pd_hot", "adaptive"]
NAMES = ["_id", "a", "b", "c"]


def field(r):
    spec = r.choice([
        {"generator": "sequence", "every": r.choice([1, 1, 7, 500])},
        {"generator": "sequence", "start": 10**13 // 2, "step": -3},
        {"generator": "sequence", "values": r.choice([2, 25])},
        {"generator": "uniform", "values": r.choice([1, 3, 100, 10**12])},
        {"generator": "zipf", "values": r.choice([5, 10**5]), "exponent": r.choice([0.5, 1, 2.5])},
        {"generator": "unique"},
    ])
    return {**spec, "type": r.choice(["integer", "integer", "string", "object_id"])}


def operation(r, kind):
    if kind == "insert":
        return {"do": kind, "batch": r.choice([1, 1, 10, 700]), "ordered": r.random() < 0.5}
    spec = {"do": kind, "match": r.sample(NAMES[:3], r.randint(0, 3)), "pick": r.choice([
        {"distribution": "uniform"}, {"distribution": "zipf"}, {"distribution": "latest"},
        {"distribution": "hotspot", "fraction": r.choice([0.001, 0.1, 0.9]), "shift_every": "20s"}])}
    free = [name for name in NAMES if name not in spec["match"]]
    if r.random() < 0.3:
        spec["range"] = {"field": r.choice(free), "width": r.choice([1, 50, 10**6])}
    if kind == "query" and r.random() < 0.3:
        spec.update(sort=r.choice(NAMES), limit=r.choice([0, 1, 30]))
    return spec


def failure(r, cluster):
    kind = r.choice([
        {"do": "stop_router", "router": r.randint(1, cluster["routers"])},
        {"do": "lose_config_servers", "servers": r.randint(1, 3)},
        {"do": "fail_over", "shard": "shard01"},
        {"do": "slow_shard", "shard": "shard01", "factor": r.choice([2, 100])},
    ])
    return {**kind, "at": f"{r.randint(0, 19000)}ms", "duration": r.choice(["50ms", "12s", "10min"])}


def load(r, cluster, kind):
    count = r.choice([1, 300, 3000, 9000])
    if kind == "mix":
        kinds = r.sample(["insert", "query", "update", "delete"], r.choice([2, 4]))
        spec = {"do": "mix", "of": [{**operation(r, k), "share": 1 / len(kinds)} for k in kinds]}
    else:
        spec = operation(r, kind)
    spec["clients"] = r.choice([1, 3, 40])
    if r.random() < 0.7:
        spec.update(rate=count / r.choice([5, 40, 4000]), arrivals=r.choice(["even", "poisson"]))
    if kind != "insert" and spec.get("rate", 1000) < 500 and r.random() < 0.3:
        spec["duration"] = "30s"
    else:
        spec["documents" if kind == "insert" else "operations"] = count
    if r.random() < 0.4:
        spec["failures"] = [failure(r, cluster) for _ in range(r.randint(1, 3))]
    return spec


def scenario(seed):
    r = random.Random(seed)
    cluster = {"mongodb": r.choice(RELEASES), "shards": r.choice([1, 2, 3, 7]), "routers": r.choice([1, 3]),
               "replicas": 3, "chunk_size": r.choice(["1MiB", {"start": "1MiB", "max": "8MiB", "chunks_per_shard": 2}]),
               "orphan_cleanup_delay": r.choice(["0s", "1s", "15min"]), "storage": r.choice(["wiredtiger", "mmapv1"]),
               "hardware": {"cache": r.choice(["1MiB", "8GiB"]), "shared_cores": r.choice([0, 0, 2])}}
    key = dict.fromkeys(r.sample(NAMES, r.choice([1, 1, 2, 4])), 1)
    if r.random() < 0.35 and (len(key) == 1 or cluster["mongodb"] >= "4.4"):
        key[r.choice(list(key))] = "hashed"
    collection = {"shard_key": key, "document_size": r.choice(["1KiB", "4KiB", "40KiB"]),
                  "fields": {name: field(r) for name in NAMES[1:]}, "indexes": r.choice([[], [{"b": 1, "a": 1}]])}
    staying = [f"shard{i + 1:02}" for i in range(cluster["shards"])]
    added = len(staying)
    lead = next(iter(key))
    lead_type = "integer" if key[lead] == "hashed" else collection["fields"].get(lead, {"type": "object_id"})["type"]

    def point(number):
        return {lead: {"integer": number, "string": f"{number:013}",
                       "object_id": {"$oid": f"{0x5e0be100 + number:08x}{0:016}"}}[lead_type]}

    if r.random() < 0.15:
        cluster["shards"] = [{"zones": ["z"] if i < 2 else []} for i in range(added)]
        collection["zones"] = [{"name": "z", "min": point(1), "max": point(60)}]
    phases = [load(r, cluster, "insert")] + [{"do": "shard_collection"}] * (r.random() < 0.2)
    for _ in range(r.randint(1, 7)):
        kind = r.choice(["insert", "insert", "query", "update", "delete", "mix", "settle", "wait", "split", "move",
                         "add_shard", "remove_shard", "stop_balancer", "start_balancer"])
        if kind == "remove_shard":
            if len(staying) > 1:
                phases.append({"do": kind, "shard": staying.pop(r.randrange(1, len(staying)))})
        elif kind in ("insert", "query", "update", "delete", "mix"):
            phases.append(load(r, cluster, kind))
        else:
            phases.append({"do": kind, **{"settle": {"limit": "20min"}, "wait": {"duration": r.choice(["1s", "3h"])},
                                          "split": {"at": point(r.choice([0, 2, 50, 10**9]))},
                                          "move": {"find": point(r.choice([0, 50])), "to": r.choice(staying)}}.get(kind, {})})
            if kind == "add_shard":
                added += 1
                staying.append(f"shard{added:02}")
    balancer = {"policy": r.choice(POLICIES)} if r.random() < 0.6 else {}
    return {"seed": seed, "check_invariants": True, "exact_keys": r.choice([2000, 10**7]), "cluster": cluster,
            "collection": collection, "balancer": balancer, "phases": phases}


def fault(program, path, given):
    """What went wrong, checked from outside as well as by the model itself."""
    path.write_text(json.dumps(given))
    try:
        run = subprocess.run([program, "run", path, "--json"], capture_output=True, text=True, timeout=300)
    except subprocess.TimeoutExpired:
        return "it hangs"
    if run.returncode:
        return f"exit status {run.returncode}: {run.stderr[-2000:]}"
    result = json.loads(run.stdout)
    stored = 0
    for spec, phase in zip(given["phases"], result["phases"]):
        now = sum(shard["documents"] for shard in phase["shards"])
        if spec["do"] == "insert" and now - stored != spec["documents"] - phase["failed_operations"]:
            return "an acknowledged document is missing"
        if spec["do"] not in ("insert", "delete", "mix") and now != stored:
            return f"{spec['do']} changed the number of documents"
        stored = now
    if sum(chunk["documents"] for chunk in result["chunks"]) != stored:
        return "the chunks do not add up to the documents"
    return None


def main(program, count="150", first="1"):
    failed = 0
    with tempfile.TemporaryDirectory() as folder:
        for seed in range(int(first), int(first) + int(count)):
            if problem := fault(program, Path(folder, "random.json"), scenario(seed)):
                failed += 1
                print(f"seed {seed}: {problem}\n{json.dumps(scenario(seed))}", flush=True)
    print(f"{int(count) - failed} passed, {failed} failed")
    return int(failed > 0)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
