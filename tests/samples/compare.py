#!/usr/bin/env python3
"""Compares runs on 1% of a made-up collection with runs on all of it.

    compare.py SHARDSIM DOCUMENTS [SHAPE...]

For each kind of export it prints how far the shares and the throughput lie from the whole file's.
"""

import json
import random
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from shapes import SHAPES, Shape

SHARE_POINTS = 5
THROUGHPUT_PERCENT = 25
LOGGED = 4000


@dataclass
class Difference:
    export: str
    case: str
    points: float  # in the share of the shard that differs most
    percent: float  # in throughput

    def is_small(self):
        return self.points <= SHARE_POINTS and self.percent <= THROUGHPUT_PERCENT


def write_lines(path, documents):
    path.write_text("".join(json.dumps(document) + "\n" for document in documents))
    return path.name


def write_exports(folder, documents, rng):
    part = len(documents) // 100
    exports = {"whole": documents, "every 100th": documents[::100], "random": rng.sample(documents, part),
               "head": documents[:part]}
    return {name: write_lines(folder / f"{index}.json", chosen) for index, (name, chosen) in enumerate(exports.items())}


def write_logs(folder, shape, documents, field, rng):
    """Logs of one kind of read each. Ranges hold a five-hundredth of the collection."""
    count, width, time = len(documents), len(documents) // 500, shape.time

    def between(first, last):
        return {"filter": {time: {"$gte": documents[first][time], "$lt": documents[last][time]}}}

    def point(document):
        return {"filter": {field: document[field]}, "limit": 10}

    reads = {
        "points": lambda: point(rng.choice(documents)),
        "recent points": lambda: point(documents[-1 - int(count * rng.random() ** 4)]),
        "ranges": lambda: between(first := rng.randrange(count - width), first + width),
        "newest": lambda: {"filter": {time: {"$gte": documents[-1 - rng.randrange(2 * width)][time]}},
                           "sort": {time: -1}, "limit": 20},
    }
    return {name: write_lines(folder / f"{field}-{index}.log",
                              ({"op": "query", "ns": "d.c", "command": {"find": "c", **read()}} for _ in range(LOGGED)))
            for index, (name, read) in enumerate(reads.items())}


def loads_of(key, logs):
    load = {"operations": LOGGED, "clients": 24}
    reads = {"do": "query", "match": list(key), **load}
    return {**{f"logged {name}": {"do": "replay", "log": log, "paced": False, **load} for name, log in logs.items()},
            "uniform reads": reads,
            "hot-spot reads": {**reads, "pick": {"distribution": "hotspot", "position": 0.05}},
            "inserts": {"do": "insert", "documents": LOGGED, "clients": 24}}


def run(program, folder, scenario):
    (folder / "scenario.json").write_text(json.dumps(scenario))
    done = subprocess.run([program, "run", "scenario.json", "--json"], cwd=folder, stdout=subprocess.PIPE, check=True)
    return json.loads(done.stdout)["phases"]


def points_apart(one, other, figure):
    shares = [[100 * shard[figure] / sum(each[figure] for each in phase["shards"]) for shard in phase["shards"]]
              for phase in (one, other)]
    return max(abs(a - b) for a, b in zip(*shares))


def compare(program, shape: Shape, count, starts=("preloaded", "inserted"), control=True):
    """Yields the differences. The export "other seed" is the whole file again, as a control."""
    rng = random.Random(1)
    documents = shape.documents(count, rng)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        exports = write_exports(folder, documents, rng)
        chunk_size = f"{(folder / exports['whole']).stat().st_size // 200}B"
        for key in shape.keys:
            loads = loads_of(key, write_logs(folder, shape, documents, next(iter(key)), rng))
            for start in starts:
                first = [{"do": "insert", "documents": count, "batch": 100, "ordered": False, "rate": 500}]
                phases = [*(first if start == "inserted" else []), {"do": "settle"}, *loads.values()]

                def phases_of(source, run_seed=1):
                    collection = {"source": source, "shard_key": key, "indexes": [{shape.time: 1}],
                                  "preloaded": count if start == "preloaded" else 0}
                    return run(program, folder, {"seed": run_seed, "cluster": {"chunk_size": chunk_size},
                                                 "collection": collection, "phases": phases})[-len(loads) - 1:]

                whole = phases_of(exports["whole"])
                runs = {export: phases_of(source) for export, source in exports.items() if export != "whole"}
                if control:
                    runs["other seed"] = phases_of(exports["whole"], 2)
                for export, got in runs.items():
                    case = f"{json.dumps(key)}, {start}"
                    yield Difference(export, f"{case}, documents", points_apart(whole[0], got[0], "documents"), 0)
                    for load, one, other in zip(loads, whole[1:], got[1:]):
                        yield Difference(export, f"{case}, {load}", points_apart(one, other, "operations"),
                                         100 * abs(other["throughput"] / one["throughput"] - 1))


def main():
    program, count, *names = sys.argv[1:]
    for name in names or SHAPES:
        differences = list(compare(Path(program).resolve(), SHAPES[name], int(count)))
        for export in dict.fromkeys(each.export for each in differences):
            own = [each for each in differences if each.export == export]
            print(f"{name}, {export}: {sum(each.is_small() for each in own)} of {len(own)} agree; at most "
                  f"{max(each.points for each in own):.1f} points and {max(each.percent for each in own):.0f}%")
            for each in own:
                if not each.is_small():
                    print(f"    {each.case}: {each.points:.1f} points, {each.percent:.0f}%")


if __name__ == "__main__":
    main()
