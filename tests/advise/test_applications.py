"""Puts each application to `shardsim advise`: test_applications.py SHARDSIM [NAME...]"""

import json
import sys
import tempfile
from pathlib import Path

from applications import APPLICATIONS, make


def fault_in(advice, application):
    best = advice["keys"][0]
    if not application.right(best):
        return f"chose {json.dumps(best['shard_key'])}"
    if (best["command"] is None) != advice["findings"][0].startswith("No shard key is possible"):
        return "the verdict does not match the command"
    flaws = {"refused", "low_cardinality", "breaks_writes", "jumbo"}
    tie = 1.2501 if "by chance" in advice["findings"][0] else 1.1001
    for key in advice["keys"]:
        if not flaws & set(key["findings"]) and key["throughput"] > tie * best["throughput"]:
            return f"{json.dumps(key['shard_key'])} is faster, and has no flaw"
    return None


def main(program, *names):
    failed = 0
    for name in names or APPLICATIONS:
        application = make(name)
        with tempfile.TemporaryDirectory() as folder:
            fault = fault_in(application.advise(program, Path(folder)), application)
        if fault:
            failed += 1
            print(f"{name}: {fault}. {APPLICATIONS[name].__doc__}")
    print(f"{len(names or APPLICATIONS) - failed} passed, {failed} failed")
    return failed > 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
