"""Holds the advice for random keys and collections against real servers' answers: test_key_rules.py SHARDSIM"""

import gzip
import json
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

ANSWERS = Path(__file__).with_name("key_rules.json.gz")
DOCUMENT = {"_id": 1, "a": 1, "b": 2, "m": {"x": 3, "y": 4}, "t": {"$date": "2026-05-01T00:00:00Z"},
            "list": [1, 2], "words": "some text", "filler": "f" * 2000}


def our_answer(program, case, folder):
    (folder / "metadata.json").write_text(json.dumps(case["metadata"]))
    advice = subprocess.check_output(
        [program, "advise", folder / "data.json", "--indexes", folder / "metadata.json", "--json", "--only",
         "--key", json.dumps(case["key"]), "--size", "1MiB", "--loaded", "1MiB",
         "--set", f"cluster.mongodb={case['release']}", "--set", "phases.6.documents=1"])
    command = json.loads(advice)["keys"][0]["command"]
    return "refused" if command is None else "needs an index" if "Index(" in command else "ready"


def main(program):
    cases, outcomes = json.loads(gzip.decompress(ANSWERS.read_bytes())), Counter()
    with tempfile.TemporaryDirectory() as scratch:
        (Path(scratch) / "data.json").write_text(json.dumps(DOCUMENT))
        for case in cases:
            ours = our_answer(program, case, Path(scratch))
            # An index that the server could have done without does no harm.
            outcome = "same" if ours == case["answer"] else "spare index" if (ours, case["answer"]) == (
                "needs an index", "ready") else "wrong"
            outcomes[outcome] += 1
            if outcome != "same":
                print(f"{outcome}: we say {ours!r} for {json.dumps(case)}")
    print(dict(outcomes), dict(Counter(case["answer"] for case in cases)))
    return outcomes["wrong"] > 0 or outcomes["spare index"] > len(cases) / 50


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
