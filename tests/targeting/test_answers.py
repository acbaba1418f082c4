#!/usr/bin/env python3
"""Replays the cases that record.py stored, and compares the shards asked and the refusals with the servers'.

    test_answers.py SHARDSIM VERDICTS ANSWERS.json.gz [--list]

--list prints each case that differs. The rules were worked out on seed 1, and these kinds still differ:

- An array as the value of a hashed field, which the server does not hash.
- $exists, $type, $mod and `$all: []` after a $group or other stages, and filters after a $redact. The server moves
  only some of them.
- $elemMatch after other stages, or on a time series.
- Operands that are not dates on the time of a time series, which the server ignores.
- MaxKey in a list, and {$in: [null]} on a hashed field before 8.0.
- Several $ors on the key in one filter, and contradictions that 8.0 simplifies away.
- On 4.2, an $or or a range in $expr beside another condition on the same field.
- Up to 7.0, a replacement by _id that lacks a field of the key. It counts as refused. The server sends it to the
  chunk of null, and reports no error if the document is not on that shard.
"""

import gzip
import json
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

SAME_SHARDS = "reads ask the same shards"
SINGLE_SHARD, SCATTER_GATHER = 0, 2


def write_scenario(folder, collection, release, shards, numbers):
    """Each case is a phase with a log of its own."""
    bounds = [{name: {"$minKey": 1} for name in collection["key"]}, *collection["cuts"]]
    spec = {"shard_key": collection["key"], "source": "c.json",
            "chunks": [{"min": low, "shard": f"shard{owner + 1:02}"}
                       for low, owner in zip(bounds, collection["owners"])]}
    if collection["collated"]:
        spec["collated"] = True
    if collection["series"]:
        spec["timeseries"] = {"timeField": "t", "metaField": "o"}
    phases = [{"do": "replay", "log": f"{number}.log", "operations": 1, "clients": 1} for number in numbers]
    path = folder / "scenario.json"
    path.write_text(json.dumps({"cluster": {"mongodb": release, "shards": shards}, "collection": spec,
                                "phases": [{"do": "stop_balancer"}, *phases]}))
    return path


def write_inputs(folder, collection):
    (folder / "c.json").write_text("".join(json.dumps(document) + "\n" for document in collection["documents"]))
    for number, command in enumerate(collection["reads"] + collection["writes"]):
        entry = {"id": 51803, "msg": "Slow query", "attr": {"type": "command", "ns": "d.c", "command": command}}
        (folder / f"{number}.log").write_text(json.dumps(entry) + "\n")


def checks(is_write, real, asked, verdict, owners):
    """Yields the name and the outcome of each comparison that applies to one case."""
    reach, refusal, refusal_on_one_shard, changes_key = verdict
    if not is_write:
        yield "reads ask as many shards", len(asked) == len(real)
        yield SAME_SHARDS, asked == real
        if reach in (SINGLE_SHARD, SCATTER_GATHER):
            yield "reads have the reach that advise counts", len(real) == (1 if reach == SINGLE_SHARD else owners)
        return
    refused = bool(refusal_on_one_shard if len(asked) == 1 else refusal)
    yield "writes are refused alike", refused == isinstance(real, list) and refused == (not asked)
    if isinstance(real, str) and not refused and not changes_key:  # The document's new shard is not simulated.
        yield "writes ask as many shards", len(asked) == len(real)


def compare(programs, folder, collection, release, shards, answers):
    commands = collection["reads"] + collection["writes"]
    numbers = [number for number, answer in enumerate(answers) if answer is not None]
    scenario = write_scenario(folder, collection, release, shards, numbers)
    phases = json.loads(subprocess.check_output([programs[0], "run", scenario, "--json"]))["phases"][1:]
    verdicts = subprocess.check_output([programs[1], scenario], text=True).splitlines()
    for number, phase, line in zip(numbers, phases, verdicts, strict=True):
        asked = "".join(shard["name"][-1] for shard in phase["shards"] if shard["operations"])
        for name, agrees in checks(number >= len(collection["reads"]), answers[number], asked,
                                   [int(word) for word in line.split()], len(set(collection["owners"]))):
            yield name, agrees, (collection["key"], commands[number], "server:", answers[number], "ours:", asked, line)


def least_agreement(release, name):
    """The kinds that differ are listed at the top."""
    return 0.96 if release == "4.2" and name.startswith("reads") else 0.985 if name == SAME_SHARDS else 0.99


def main(shardsim, verdicts, path, *options):
    stored = json.loads(gzip.decompress(Path(path).read_bytes()))
    tried, agreed = Counter(), Counter()
    with tempfile.TemporaryDirectory() as folder:
        for number, collection in enumerate(stored["collections"]):
            write_inputs(Path(folder), collection)
            for release, recorded in stored["answers"].items():
                answers = recorded["collections"][number]
                for name, agrees, case in compare((shardsim, verdicts), Path(folder), collection, release,
                                                  stored["shards"], answers) if answers else ():
                    tried[release, name] += 1
                    agreed[release, name] += agrees
                    if not agrees and "--list" in options:
                        print(release, f"[{name}]", number, *(json.dumps(part) for part in case))
    for release, name in sorted(tried):
        print(f"{release}: {agreed[release, name]} of {tried[release, name]} {name}")
    return not tried or any(agreed[key] < least_agreement(*key) * tried[key] for key in tried)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if len(sys.argv) > 3 else __doc__)
