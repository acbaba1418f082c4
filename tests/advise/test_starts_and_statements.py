"""What advice says of a full collection, of ties and of awkward names: test_starts_and_statements.py SHARDSIM"""

import json
import random
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from application import date, object_id

SHARDSIM = sys.argv.pop(1)


class Advice(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        rng = random.Random(3)
        self.data = self.write("parts.json", ({"_id": object_id(n), "bin": rng.randrange(10**6), "7": rng.random(),
                                               "pad": "p" * 200} for n in range(3000)))

    def write(self, name, records):
        (self.folder / name).write_text("".join(json.dumps(record) + "\n" for record in records))
        return self.folder / name

    def run_advise(self, keys, *arguments):
        options = [text for key in keys for text in ("--key", json.dumps(key))]
        return subprocess.run([SHARDSIM, "advise", self.data, "--json", "--only", *options, *arguments],
                              capture_output=True, text=True)

    def advise(self, keys, *arguments):
        run = self.run_advise(keys, *arguments)
        self.assertEqual(run.returncode, 0, run.stderr)
        return json.loads(run.stdout)

    def test_a_full_collection_moves_all_but_one_shards_share(self):
        key = self.advise([{"_id": "hashed"}], "--size", "30GiB")["keys"][0]
        empty, full = key["starts"]
        self.assertEqual((empty["loaded_bytes"], empty["moved_bytes"], empty["balance_seconds"]), (0, 0, 0))
        self.assertAlmostEqual(full["moved_bytes"] / full["loaded_bytes"], 2 / 3, delta=0.01)
        self.assertEqual((key["moved_bytes"], key["balance_seconds"]), (full["moved_bytes"], full["balance_seconds"]))
        self.assertEqual(key["throughput"], min(empty["throughput"], full["throughput"]))

    def test_the_scale_model_gives_the_full_runs_time_to_balance(self):
        for release in ("4.2", "8.0"):
            settings = ("--loaded", "1536MiB", "--size", "1536MiB", "--set", "cluster.chunk_size=32MiB",
                        "--set", f"cluster.mongodb={release}")
            model, full = (self.advise([{"bin": 1}], *settings, *more) for more in ([], ["--full-scale"]))
            self.assertGreater(model["scale"], 5)
            self.assertAlmostEqual(model["keys"][0]["balance_seconds"] / full["keys"][0]["balance_seconds"], 1,
                                   delta=0.15)

    def test_an_empty_collection_needs_no_index_first(self):
        command = self.advise([{"bin": 1}], "--loaded", "0B", "--size", "8MiB")["keys"][0]["command"]
        self.assertEqual(command, 'sh.shardCollection(db.getName() + ".parts", {"bin": 1})')

    def test_more_cannot_be_loaded_than_the_size(self):
        run = self.run_advise([{"bin": 1}], "--loaded", "2GiB", "--size", "1GiB")
        self.assertEqual(run.returncode, 2)
        self.assertIn("--loaded", run.stderr)

    def test_a_tie_is_called_one(self):
        advice = self.advise([{"_id": 1}, {"bin": 1}, {"bin": "hashed"}])
        self.assertEqual([(key["rank"], key["shard_key"]) for key in advice["keys"]],
                         [(1, {"bin": "hashed"}), (1, {"bin": 1}), (3, {"_id": 1})])
        self.assertIn('It ties with {"bin": 1}', advice["findings"][0])

    def test_statements_keep_names_as_text_and_in_order(self):
        advice = self.advise([{"bin": 1, "7": 1}], "--size", "8MiB", "--namespace", 'd.a"\u202e\n')
        self.assertEqual(advice["keys"][0]["command"].splitlines()[-1],
                         r'sh.shardCollection("d.a\"\u202E\n", new Map([["bin", 1], ["7", 1]]))')

    def test_a_day_in_a_sample_is_as_large_as_in_the_collection(self):
        def jumbo_chunks(step):
            self.data = self.write("days.json", ({"_id": n * step, "day": date(n // 100 * 86400), "pad": "p" * 200}
                                                 for n in range(3000)))
            return self.advise([{"day": "hashed"}], "--loaded", "6GiB", "--size", "6GiB")["keys"][0]["jumbo_chunks"]
        self.assertEqual(jumbo_chunks(step=1), 0)
        self.assertEqual(jumbo_chunks(step=9000), 30)


if __name__ == "__main__":
    unittest.main()
