"""What the balancer tests share. meson names the program and the built plugins in the environment."""

import json
import os
import subprocess
import tempfile
from pathlib import Path

SHARDSIM = Path(os.environ["SHARDSIM"]).resolve()
PLUGINS = Path(os.environ["PLUGINS"]).resolve()
SOURCE = Path(__file__).resolve().parents[2]

SEQUENCE = {"shard_key": {"_id": 1}, "fields": {"_id": {"generator": "sequence"}}}
SETTLE = {"do": "settle"}


def shardsim(*arguments, **options):
    return subprocess.run([SHARDSIM, *map(str, arguments)], capture_output=True, text=True, **options)


def attempt(scenario, *arguments, command="run"):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "case.json")
        path.write_text(json.dumps(scenario))
        return shardsim(command, path, *arguments)


def run(scenario, policy):
    done = attempt({"check_invariants": True, **scenario}, "--json", "--set", f"balancer.policy={policy}")
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def insert(documents, **keys):
    return {"do": "insert", "documents": documents, "batch": 500, "ordered": False, **keys}


def query(duration, rate, field="_id", **keys):
    return {"do": "query", "duration": duration, "rate": rate, "clients": 16, "match": [field], **keys}


def column(phase, key):
    return [shard[key] for shard in phase["shards"]]


def total(result, key):
    return sum(phase.get(key, 0) for phase in result["phases"])
