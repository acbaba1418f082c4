#!/usr/bin/env python3
"""Record what a release stores, so that test_stored.py can hold later versions to it.

    capture.py SHARDSIM CHECKOUT OUT.json.gz

It keeps every scenario, profile and measured result of the checkout. Of the scenarios that run quickly, it also
keeps the resolved form and the paths of all the members of the result.
"""

import gzip
import json
import signal
import subprocess
import sys
from pathlib import Path

QUICK_SECONDS = 0.12  # of processor time
RELOCATED = "@CHECKOUT@"


def member_paths(value, path=""):
    """Each member as `path: kind`. The entries of a list share one path, but for phases, which differ by kind."""
    if isinstance(value, dict):
        return {inner for key, member in value.items() for inner in member_paths(member, f"{path}.{key}")}
    if isinstance(value, list):
        return {f"{path}: list"} | {inner for index, entry in enumerate(value) for inner in
                                    member_paths(entry, f"{path}[{index if path.endswith('phases') else ''}]")}
    kind = {bool: "flag", str: "text", type(None): "null"}.get(type(value), "number")
    return {f"{path}: {kind}"}


def kind_of(name, content):
    if name.startswith("profiles/"):
        return "profiles"
    if name.startswith("tests/real/measured/"):
        return "measured"
    return "scenarios" if "collection" in content and "phases" in content else None


def main(program, checkout, out):
    stored = {"scenarios": {}, "profiles": {}, "measured": {}, "resolved": {}, "members": {}}
    for path in sorted(Path(checkout).rglob("*.json")):
        name = str(path.relative_to(checkout))
        if name.startswith("tests/data/") or not (kind := kind_of(name, content := json.loads(path.read_text()))):
            continue
        stored[kind][name] = content
        if kind == "scenarios":
            done = subprocess.run([program, "run", path, "--json"], capture_output=True, text=True,
                                  preexec_fn=lambda: signal.setitimer(signal.ITIMER_PROF, QUICK_SECONDS))
            if done.stdout and done.returncode in (0, 1):
                result = json.loads(done.stdout.replace(str(Path(checkout).resolve()), RELOCATED))
                stored["members"][name] = sorted(member_paths(result))
                stored["resolved"].update({name: result["scenario"]} if "scenario" in result else {})
    Path(out).write_bytes(gzip.compress(json.dumps(stored).encode(), mtime=0))


if __name__ == "__main__":
    main(*sys.argv[1:])
