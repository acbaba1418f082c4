#!/usr/bin/env python3
"""Holds twins against what real clusters then did, as record.py wrote it down, by the allowances of agree.py.

    PYTHONPATH=tests/core predict.py SHARDSIM FOLDER

A dump does not show how long shards keep orphans, so its twin is told.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

from agree import MATCHES_NEEDED, SEEDS, cluster_misses


def matching_seeds(program, twin, recording):
    """How many there are, and the closest miss."""
    phases = json.dumps([*recording["phases"], {"do": "settle", "quiet": "14s"}])
    command = [program, "run", twin, "--json", "--set", f"phases={phases}", "--seed"]
    results = [json.loads(subprocess.check_output([*command, str(seed)])) for seed in SEEDS]
    worst = [max(cluster_misses(recording["observed"], result["phases"][-1])) for result in results]
    return sum(size <= 1 for size, _ in worst), min(((size, text) for size, text in worst if size > 1),
                                                    default=(0, ""))[1]


def main(program, folder):
    counts = []
    for case in sorted(Path(folder).glob("*/observed.json")):
        with tempfile.TemporaryDirectory() as out:
            subprocess.run([program, "snapshot", case.with_name("dump"), "--out", out, "--set",
                            "cluster.orphan_cleanup_delay=1s"], check=True, stdout=subprocess.DEVNULL)
            for name, twin in [("dump", Path(out)), ("live", case.with_name("live"))]:
                if twin.exists():
                    count, miss = matching_seeds(program, twin / "scenario.json", json.loads(case.read_text()))
                    print(f"{case.parent.name} {name}: {count} of {len(SEEDS)} seeds match. {miss}")
                    counts.append(count)
    return int(min(counts) < MATCHES_NEEDED)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
