#!/usr/bin/env python3
"""Traces in the layouts that are published, with made-up rows: test_traces.py SHARDSIM"""

import json
import random
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

PROGRAM = sys.argv.pop(1)
PLAIN = {"time": 1, "key": 2, "operation": 3}


def run(text, trace, cut=None, collection=None, status=0, **phase):
    """Replays on two shards that meet at the key `cut`. Returns the result, or else the message."""
    chunks = [{"min": {"k": {"$minKey": 1}}, "shard": "shard01"}] + [{"min": {"k": cut}, "shard": "shard02"}] * (
        cut is not None
    )
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "t.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
        Path(folder, "s.json").write_text(
            json.dumps(
                {
                    "check_invariants": True,
                    "cluster": {"shards": 2},
                    "balancer": {"policy": "none"},
                    "collection": {"shard_key": {"k": 1}, "chunks": chunks, **(collection or {})},
                    "phases": [{"do": "replay", "log": "t.csv", "trace": trace, "clients": 8, **phase}],
                }
            )
        )
        done = subprocess.run([PROGRAM, "run", Path(folder, "s.json"), "--json"], capture_output=True, text=True)
        assert done.returncode == status, done.stderr
        if status:
            return done.stderr
        result = json.loads(done.stdout)
        Path(folder, "s.json").write_text(json.dumps(result["scenario"]))
        assert (
            subprocess.run([PROGRAM, "run", Path(folder, "s.json"), "--json"], capture_output=True, text=True).stdout
            == done.stdout
        )
    return result


def of_shards(result, key):
    return [shard[key] for shard in result["phases"][0]["shards"]]


def note(result):
    return next(finding for finding in result["findings"] if finding.startswith("The trace"))


class Traces(unittest.TestCase):
    def test_each_request_reaches_the_owner_of_its_key(self):
        draw = random.Random(1)
        keys = [int(draw.paretovariate(0.5)) for _ in range(3000)]
        text = "".join(f"{i // 100},{key},{draw.choice(['get', 'set', 'delete'])}\n" for i, key in enumerate(keys))
        result = run(text, PLAIN, cut=10)
        self.assertEqual(
            of_shards(result, "operations"), [sum(key < 10 for key in keys), sum(key >= 10 for key in keys)]
        )
        self.assertEqual(of_shards(result, "documents"), [9, len(set(keys)) - 9])

    def test_twitter(self):
        """No header, whole seconds, and commas in keys."""
        result = run(
            "0,a:1,3,100,7,get,0\n0,z:2,3,0,7,gets,0\n1,a:,x,4,300,7,add,60\n"
            "1,z:2,3,500,7,cas,60\n2,a:1,3,0,7,delete,0\n",
            {"time": 1, "key": 2, "size": 4, "operation": 6},
            cut="m",
        )
        self.assertIn("2 reads, 2 writes and 1 deletes of 3 keys, over 3 s. In 1 rows", note(result))
        self.assertEqual(of_shards(result, "data_bytes"), [400, 500])

    def test_meta(self):
        """Rows that stand for several requests, no times, and hexadecimal keys that may look like numbers."""
        result = run(
            "key,op,size,op_count\n12e45,GET,9,40\n9f3a,SET,9,2\n987,GET_LEASE,9,3\n",
            {"key": "key", "operation": "op", "count": "op_count"},
            cut="9",
            collection={"document_size": "1KiB"},
        )
        self.assertEqual((of_shards(result, "operations"), of_shards(result, "data_bytes")), ([40, 5], [1024, 2048]))

    def test_cloudphysics(self):
        result = run(
            "version,time,op,size,lbn\n1,5000000,2a,512,9\n1,5250000,28,512,10\n",
            {"time": "time", "key": "lbn", "operation": "op", "time_unit": "1us"},
            cut=10,
        )
        self.assertIn("1 reads, 1 writes and 0 deletes of 2 keys, over 500 ms", note(result))
        self.assertEqual(of_shards(result, "operations"), [1, 1])

    def test_a_spreadsheets_day_numbers(self):
        text = "45413,5,get\n45413.25,6,get\n"
        self.assertIn("line 2: these times may be seconds or a spreadsheet's day numbers", run(text, PLAIN, status=2))
        self.assertIn("over 12 h", note(run(text, {**PLAIN, "time_unit": "1d"})))
        self.assertIn("over 500 ms", note(run(text, {**PLAIN, "time_unit": "1s"})))

    def test_a_seconds_requests_do_not_come_at_once(self):
        result = run("".join(f"{i // 2000},{i % 50},get\n" for i in range(6000)), PLAIN)
        self.assertLess(result["phases"][0]["latency_ms"]["p99"], 10)
        self.assertAlmostEqual(result["phases"][0]["seconds"], 3, 1)

    def test_spellings_give_the_same_result(self):
        clean = run("1,5,get\n2,70,set\n3,5,get\n", PLAIN, cut=6)["phases"]
        named = {"time": "time", "key": "key", "operation": "op"}
        for text, trace in [
            ("time,key,op\n1,5,get\n2,70,set\n3,5,get", PLAIN),
            ("\ufeffMy trace\r\n\r\nTime;Key;OP\r\n1;5;GET\r\n;;\r\n2;70;Set\r\n3;5;GET\r\n", named),
            ("# time, key, op\n1, 5, get\n3, 5, get\n2, 70, set\n", named),
            ("2024-01-31 23:59:59\t5\tr\n2024-02-01 00:00:00\t70\tw\n2024-02-01T01:00:01+01:00\t5\tr\n", PLAIN),
            ("1,5,0\n1,8,ping\n2,70,1\n3,5,0\n", {**PLAIN, "reads": ["0"], "writes": ["1"], "ignored": ["ping"]}),
        ]:
            self.assertEqual(run(text, trace, cut=6)["phases"], clean, text)

    def test_on_generated_documents(self):
        generated = {"fields": {"k": {"generator": "sequence"}}, "preloaded": 100}
        result = run("1,5,get\n2,70,set\n", PLAIN, cut=60, collection=generated)
        self.assertEqual((of_shards(result, "operations"), of_shards(result, "documents")), ([1, 1], [60, 40]))
        self.assertIn("of the type of the trace's keys", run("1,a,get\n", PLAIN, collection=generated, status=2))

    def test_mistakes(self):
        for text, trace, message in [
            ("1,5,get\n2,6,touch\n", PLAIN, 't.csv: line 2: unknown operation "touch"'),
            ("1,5,get\n2,6\n", PLAIN, "line 2: the operation is in column 3"),
            ("1,5,get\nsoon,6,get\n", PLAIN, 'line 2: the time "soon"'),
            ("1700000000000,5,get\n", PLAIN, '"time_unit"'),
            ("t,id\n1,5\n", {"key": "key"}, 'no column is headed "key" in "t,id"'),
            ("1,5\n", {"key": 0}, "trace.key: too small"),
            ("1,5,99999999\n", {"key": 2, "count": 3}, "over 20,000,000 requests"),
            ("", PLAIN, "no requests"),
            (b"\x28\xb5\x2f\xfd\0\0", PLAIN, "zstd"),
        ]:
            self.assertIn(message, run(text, trace, status=2))


unittest.main()
