import copy
import csv
import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

PROGRAM = os.path.abspath(os.environ["SHARDSIM"])
ROOT = Path(__file__).resolve().parents[2]
NO_GNUPLOT = {**os.environ, "PATH": "/nonexistent"}

# Short enough to be a plot's label, uncut.
AWKWARD = "=\"',`touch ran`\n</script><img>&#x]]>\\n_{c}%s"

SMALL = {
    "cluster": {"mongodb": "4.2", "chunk_size": "1MiB"},
    "collection": {"shard_key": {"k": 1}, "fields": {"k": {"generator": "uniform", "values": 100000}}},
    "phases": [
        {"do": "insert", "documents": 30000, "batch": 100, "ordered": False, "rate": 500},
        {"do": "settle", "quiet": "25s"},
        {"do": "query", "duration": "40s", "rate": 100, "match": ["k"]},
    ],
}


def small(**changes):
    return {**copy.deepcopy(SMALL), **changes}


def awkward(**changes):
    """Awkward text in the description, in a field's name and in every key."""
    name = AWKWARD
    field = {"generator": "uniform", "values": 100000, "type": "string", "prefix": AWKWARD}
    scenario = small(description=AWKWARD, collection={"shard_key": {name: 1}, "fields": {name: field}}, **changes)
    scenario["phases"][2]["match"] = [name]
    return scenario


def hot_spot(policy, shards=4):
    pick = {"distribution": "hotspot", "fraction": 0.1, "share": 0.8, "shift_every": "2min"}
    return {
        "cluster": {"shards": shards, "chunk_size": "1MiB", "orphan_cleanup_delay": "5s"},
        "collection": {"shard_key": {"k": 1}, "document_size": "512B", "fields": {"k": {"generator": "unique"}}},
        "balancer": {"policy": policy, **({"window": "30s"} if policy == "fodo" else {})},
        "phases": [{"do": "insert", "documents": 30000, "batch": 100, "rate": 1000},
                   {"do": "query", "duration": "6min", "rate": 1000, "match": ["k"], "pick": pick}],
    }


def resharded():
    """Three collections, a failure, a resharding and a refinement."""
    fields = {"a": {"generator": "uniform", "values": 5000}, "b": {"generator": "unique"}}
    sharded = {"shard_key": {"a": 1}, "fields": fields, "preloaded": 30000}
    failure = {"do": "fail_over", "shard": "shard02", "at": "70s", "duration": "5s"}
    return {
        "cluster": {"mongodb": "8.0", "chunk_size": "1MiB", "replicas": 3, "resharding_minimum": "20s"},
        "collections": {"shop.orders": sharded, "shop.items": sharded, "shop.settings": {"preloaded": 500}},
        "phases": [
            {"do": "settle", "quiet": "25s"},
            {"do": "together", "of": [
                {"do": "query", "collection": "shop.orders", "duration": "2min", "rate": 200, "match": ["a"],
                 "failures": [failure]},
                {"do": "reshard_collection", "collection": "shop.orders", "shard_key": {"b": 1}, "at": "20s"}]},
            {"do": "refine_shard_key", "collection": "shop.items", "shard_key": {"a": 1, "b": 1}},
            {"do": "settle", "quiet": "25s"}],
    }


def chunks_after(result, count, collection=None):
    """The routing table after so many decisions, as pairs of a chunk's lowest key and its shard."""
    def pairs(chunks):
        return [(chunk["min"], chunk["shard"]) for chunk in chunks if chunk.get("collection") == collection]

    table = pairs(result["initial_chunks"])
    for each in result["decisions"][:count]:
        keys = [key for key, _ in table]
        if each.get("collection") != collection:
            continue
        if "min" not in each:
            table = pairs(each.get("chunks", [])) or table
        elif each["kind"] == "split":
            table[keys.index(each["min"]):keys.index(each["min"]) + 1] = pairs(each["chunks"])
        elif each["kind"] in ("merge", "migration"):
            first, at_top = keys.index(each["min"]), all(value == {"$maxKey": 1} for value in each["max"].values())
            if each["max"] not in keys and not at_top:
                table.insert(first + 1, (each["max"], each["shard"]))
                keys.insert(first + 1, each["max"])
            table[first:None if at_top else keys.index(each["max"])] = [(each["min"], each.get("to", each["shard"]))]
    return table


class ProgramTest(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.out = self.folder / "out"

    def shardsim(self, *arguments, status=0, **options):
        done = subprocess.run([PROGRAM, *arguments], cwd=self.folder, capture_output=True, text=True, **options)
        self.assertEqual(done.returncode, status, done.stderr + done.stdout[-2000:])
        return done

    def simulate(self, scenario, *arguments, **options):
        (self.folder / "scenario.json").write_text(json.dumps(scenario))
        return self.shardsim("run", "scenario.json", *arguments, **options)

    def result(self):
        return json.loads((self.out / "result.json").read_text())

    def rows(self, name):
        with open(self.out / name, newline="") as file:
            heading, *rows = csv.reader(file)
        self.assertEqual(len(set(heading)), len(heading), name)
        return [dict(zip(heading, row, strict=True)) for row in rows]

    def files(self):
        return {str(path.relative_to(self.out)): path.read_bytes() for path in self.out.rglob("*") if path.is_file() and path.stat().st_size}
