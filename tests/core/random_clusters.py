#!/usr/bin/env python3
"""Run seeded random scenarios of whole clusters, with the model's invariants checked.

    random_clusters.py SHARDSIM [COUNT [FIRST_SEED]]

They have several collections, every kind of phase, togethers and failures. Each must end, and keep
every document that was acknowledged and not deleted. One that fails is cut down before it is shown.
"""

import copy
import json
import random
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from random_scenarios import NAMES, POLICIES, failure, field, operation

RELEASES = ["3.2", "3.4", "3.6", "4.0", "4.2", "4.4", "5.0", "6.0", "7.0"] + ["8.0", "8.0", "8.2", "8.3"] * 3
LOADS = ["insert", "query", "update", "delete", "mix"]
KINDS = LOADS + ["insert", "settle", "wait", "split", "move", "add_shard", "remove_shard", "stop_balancer",
                 "start_balancer", "delete_many", "update_many"]
KINDS += ["reshard_collection", "refine_shard_key", "move_collection", "move_primary"] * 2
TIMEOUT_SECONDS = 120


class Author:
    """Writes one scenario, and tracks what it must know to keep that valid."""

    def __init__(self, seed):
        r = self.r = random.Random(seed)
        self.release = r.choice(RELEASES)
        self.cluster = {
            "mongodb": self.release, "shards": r.choice([1, 2, 3, 6]), "routers": r.choice([1, 3]), "replicas": 3,
            "chunk_size": r.choice(["256KiB", "1MiB"]), "orphan_cleanup_delay": r.choice(["0s", "1s", "15min"]),
            "resharding_minimum": r.choice(["0s", "20s"]), "hardware": {"cache": r.choice(["1MiB", "8GiB"])}}
        self.shards = [f"shard{i + 1:02}" for i in range(self.cluster["shards"])]
        self.added = len(self.shards)
        self.zoned = r.random() < 0.2
        if self.zoned:
            self.cluster["shards"] = [{"zones": ["z"] if i < 2 else []} for i in range(self.added)]
        self.databases = {"one": {"primary": r.choice(self.shards)}}
        self.keys = {}
        names = ["one.c0"] + [f"{r.choice(['one', 'two'])}.c{i + 1}" for i in range(r.randint(0, 3))]
        self.collections = {name: self.collection(name) for name in names}
        self.busy = set()  # in the present together
        self.phases = []
        for name, collection in self.collections.items():
            if not collection["preloaded"]:
                self.phases.append(self.load("insert", name))
            if self.keys[name] and r.random() < 0.15:
                self.phases.append({"do": "shard_collection", "collection": name})
        for _ in range(r.randint(2, 6)):
            self.busy.clear()
            self.phases += self.together() if r.random() < 0.5 else self.phase()
        self.phases.append({"do": "settle", "limit": "20min"})

    def key(self, names):
        key = dict.fromkeys(self.r.sample(names, self.r.choice([1, 1, 2])), 1)
        if self.r.random() < 0.3 and (len(key) == 1 or self.release >= "4.4"):
            key[self.r.choice(list(key))] = "hashed"
        return key

    def collection(self, name):
        r = self.r
        fields = {"_id": {"generator": "sequence", "type": "integer"}, **{name: field(r) for name in NAMES[1:]},
                  "at": {"generator": "clock"}}
        spec = {"document_size": r.choice(["200B", "1KiB", "8KiB"]), "fields": fields,
                "preloaded": r.choice([0, 0, 1, 2000, 6000])}
        if r.random() < 0.25:
            spec["indexes"] = [{"key": {"at": 1}, "expireAfterSeconds": r.choice([0, 30, 3000])}]
        self.keys[name] = self.key(NAMES + ["at"]) if r.random() < 0.7 else None
        if self.keys[name]:
            spec.update(shard_key=self.keys[name], balance=r.random() < 0.85)
            if self.release >= "6.0" and r.random() < 0.3:
                spec["chunk_size"] = "512KiB"
            if self.zoned and r.random() < 0.6:
                spec["zones"] = self.zones(fields, self.keys[name])
        return spec

    @staticmethod
    def value(field_spec, number):
        return {"integer": number, "string": f"{number:013}",
                "object_id": {"$oid": f"{0x5e0be100 + number:08x}{0:016}"},
                "clock": {"$date": {"$numberLong": str(1704067200000 + 1000 * number)}}}[field_spec.get("type",
                                                                                                        "clock")]

    def point(self, fields, key, number):
        lead, order = next(iter(key.items()))
        return {lead: number if order == "hashed" else self.value(fields[lead], number)}

    def zones(self, fields, key):
        return [{"name": "z", "min": self.point(fields, key, 1), "max": self.point(fields, key, 60)}]

    def request(self, kind, name):
        r = self.r
        spec = {**operation(r, kind), "collection": name}
        if kind == "insert" and r.random() < 0.3:
            spec["fields"] = {r.choice(NAMES[1:]): {"generator": "zipf", "values": r.choice([2, 500]), "start": 0,
                                                    "step": 1}}
        if kind == "query" and r.random() < 0.3:
            spec["read_preference"] = "secondary"
        if kind == "update" and r.random() < 0.5:
            spec["grow"] = r.choice(["10B", "4KiB"])
        return spec

    def load(self, kind, name):
        r = self.r
        count = r.choice([1, 300, 3000])
        if kind == "mix":
            spec = {"do": kind, "of": [self.request(r.choice(LOADS[:4]), r.choice(list(self.collections)))
                                       for _ in range(r.randint(2, 5))]}
        else:
            spec = self.request(kind, name)
        spec.update({"clients": r.choice([1, 3, 40]), "documents" if kind == "insert" else "operations": count})
        if r.random() < 0.8:
            spec.update(rate=count / r.choice([5, 40, 400]), arrivals=r.choice(["even", "poisson"]))
        return self.troubled(spec)

    def troubled(self, spec):
        if self.r.random() < 0.35:
            spec["failures"] = [failure(self.r, self.cluster) for _ in range(self.r.randint(1, 2))]
            for trouble in spec["failures"]:
                trouble.update({"shard": self.r.choice(self.shards)} if "shard" in trouble else {})
        return spec

    def filter(self, name):
        r = self.r
        fields = self.collections[name]["fields"]

        def condition():
            chosen = r.choice(list(fields))
            value = self.value(fields[chosen], r.choice([0, 1, 40, 1500]))
            return {chosen: r.choice([value, {"$lt": value}, {"$gte": value}, {"$ne": value}, {"$in": [value]}])}
        return r.choice([{}, condition(), condition(), {**condition(), **condition()},
                         {"$or": [condition(), condition()]}])

    def rekeying(self, kind, name):
        old, spec = self.keys[name], {"do": kind, "collection": name}
        if kind == "refine_shard_key":
            free = [field_name for field_name in NAMES if field_name not in old]
            if not free or self.release < "4.4":
                return []
            spec["shard_key"] = {**old, self.r.choice(free): 1}
        else:
            spec["shard_key"] = old if self.r.random() < 0.25 else self.key(NAMES + ["at"])
            if self.release < ("8.0" if list(spec["shard_key"].items()) == list(old.items()) else "5.0"):
                return []
            if self.zoned:
                spec["zones"] = self.r.choice([[], self.zones(self.collections[name]["fields"], spec["shard_key"])])
            if next(iter(spec["shard_key"].values())) == 1 and self.r.random() < 0.7:
                spec["initial_chunks"] = self.r.choice([1, 2, 12])
            self.troubled(spec)
            self.busy.add("resharding")
        self.keys[name] = spec["shard_key"]
        self.busy.add(name)
        return [spec]

    def phase(self):
        """One phase, or none if the one that was drawn cannot happen now."""
        r = self.r
        kind, name = r.choice(KINDS), r.choice(list(self.collections))
        spec, key = {"do": kind, "collection": name}, self.keys[name]
        if kind in LOADS:
            return [self.load(kind, name)]
        if kind in ("delete_many", "update_many"):
            return [self.troubled({**spec, "filter": self.filter(name),
                                   **({"grow": "700B"} if kind[0] == "u" else {})})]
        if kind in ("reshard_collection", "move_collection") and "resharding" in self.busy:
            return []
        if kind == "move_collection":
            self.busy.add("resharding")
            return [] if key or self.release < "8.0" else [self.troubled({**spec, "to": r.choice(self.shards)})]
        if kind == "move_primary":
            return [self.troubled({"do": kind, "database": name.split(".")[0], "to": r.choice(self.shards)})]
        if kind in ("split", "move", "reshard_collection", "refine_shard_key"):
            if not key or name in self.busy:
                return []
            point = self.point(self.collections[name]["fields"], key, r.choice([0, 2, 50, 1000]))
            return ([{**spec, "middle": point}] if kind == "split" else
                    [{**spec, "find": point, "to": r.choice(self.shards)}]
                    if kind == "move" else self.rekeying(kind, name))
        if kind == "remove_shard":
            return [{"do": kind, "shard": self.shards.pop(r.randrange(1, len(self.shards)))}] if self.shards[1:] else []
        if kind == "add_shard":
            self.added += 1
            self.shards.append(f"shard{self.added:02}")
        return [{"do": kind,
                 **{"settle": {"limit": "20min"}, "wait": {"duration": r.choice(["1s", "1h"])}}.get(kind, {})}]

    def together(self):
        members, at_ms = [self.load(self.r.choice(LOADS), self.r.choice(list(self.collections)))], 0
        for _ in range(self.r.randint(1, 5)):
            at_ms += self.r.choice([0, 0, 1, 700, 9000])
            members += [{**member, "at": f"{at_ms}ms"} for member in self.phase()]
        return [self.troubled({"do": "together", "of": members})]


def scenario(seed):
    author = Author(seed)
    balancer = {"policy": author.r.choice(POLICIES)} if author.r.random() < 0.4 else {}
    return {"seed": seed, "check_invariants": True, "exact_keys": author.r.choice([4096, 10**7, 10**7]),
            "cluster": author.cluster, "databases": author.databases, "collections": author.collections,
            "balancer": balancer, "phases": author.phases}


def allowed_change(spec, phase, name):
    """The least and the most by which the phase can have changed the collection's count."""
    if spec["do"] == "together":
        changes = [allowed_change(*pair, name) for pair in zip(spec["of"], phase["of"])]
        return sum(low for low, _ in changes), sum(high for _, high in changes)
    kinds = {request["do"] for request in spec.get("of", [spec]) if request.get("collection") == name}
    if spec["do"] == "insert" and kinds:
        return (spec["documents"] - phase["failed_operations"],) * 2
    count = spec.get("operations", 0)
    return -10**18 if "delete_many" in kinds else -count * ("delete" in kinds), count * ("insert" in kinds)


def lost_documents(given, result):
    for name, collection in given["collections"].items():
        stored = collection.get("preloaded", 0)
        for spec, phase in zip(given["phases"], result["phases"]):
            shards = phase["collections"][name]["shards"]
            now = sum(shard["documents"] for shard in shards)
            low, high = allowed_change(spec, phase, name)
            if not low <= now - stored + phase["collections"][name].get("expired_documents", 0) <= high:
                return f"{spec['do']} lost or made documents: {name} went from {stored} to {now}"
            if any(shard["documents"] < 0 or shard["data_bytes"] < 0 for shard in shards):
                return f"{spec['do']} left a shard with less than nothing"
            stored = now
        in_chunks = sum(chunk["documents"] for chunk in result["chunks"] if chunk["collection"] == name)
        if "shard_key" in collection and in_chunks != stored:
            return f"the chunks of {name} do not add up to its documents"
    return None


def fault(program, path, given):
    """What went wrong, checked from outside as well as by the model itself."""
    path.write_text(json.dumps(given))
    try:
        run = subprocess.run([program, "run", path, "--json"], capture_output=True, text=True, timeout=TIMEOUT_SECONDS)
    except subprocess.TimeoutExpired:
        return "it hangs"
    if run.returncode:
        return f"exit status {run.returncode}: {run.stderr[-2000:].strip()}"
    return lost_documents(given, json.loads(run.stdout))


def removable(node, path=()):
    """The paths of all the members and entries within the JSON, the outer and later ones first."""
    keys = list(node) if isinstance(node, dict) else range(len(node)) if isinstance(node, list) else []
    yield from (path + (key,) for key in reversed(keys))
    for key in reversed(keys):
        if key not in ("fields", "shard_key", "pick", "range", "zones", "match"):
            yield from removable(node[key], path + (key,))


def cut_down(program, path, given, problem):
    """The scenario without each part that the same fault can do without."""
    for *parents, last in [] if problem == "it hangs" else list(removable(given)):
        node = smaller = copy.deepcopy(given)
        try:
            for key in parents:
                node = node[key]
            del node[last]
            found = last not in ("collection", "check_invariants") and fault(program, path, smaller)
        except (KeyError, IndexError):
            continue
        if found and re.sub(r"\d+", "", found) == re.sub(r"\d+", "", problem):
            given = smaller
    return given


def main(program, count="40", first="1"):
    seen, failed = set(), 0
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "random.json")
        for seed in range(int(first), int(first) + int(count)):
            if problem := fault(program, path, scenario(seed)):
                failed += 1
                print(f"seed {seed}: {problem}", flush=True)
                if (kind := re.sub(r"\d+", "", problem)) not in seen:
                    seen.add(kind)
                    print(json.dumps(cut_down(program, path, scenario(seed), problem)), flush=True)
    print(f"{int(count) - failed} passed, {failed} failed")
    return int(failed > 0)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
