#!/usr/bin/env python3
"""A grow phase against the inserts that it stands for: test_grow.py SHARDSIM"""

import json
import subprocess
import sys
import tempfile
import unittest

PROGRAM = sys.argv.pop(1)
DAY = 86400
FIELDS = {"user": {"generator": "zipf", "values": 100000, "exponent": 0.7}, "at": {"generator": "clock"}}


def run(key, phases, status=0, preloaded=50000, **cluster):
    scenario = {
        "check_invariants": True,
        "cluster": {"shards": 4, "chunk_size": "4MiB", **cluster},
        "phases": phases,
        "collection": {"shard_key": key, "document_size": "1KiB", "preloaded": preloaded, "fields": FIELDS},
    }
    with tempfile.NamedTemporaryFile("w", suffix=".json") as file:
        json.dump(scenario, file)
        file.flush()
        done = subprocess.run([PROGRAM, "run", file.name, "--json"], capture_output=True, text=True)
    assert done.returncode == status, done.stderr
    return done.stderr if status else json.loads(done.stdout)["phases"]


def of_shards(phase, key):
    return sorted(shard[key] for shard in phase["shards"])


class Grow(unittest.TestCase):
    def test_it_ends_as_inserts_do(self):
        for release in ("4.2", "8.0"):
            for key in ({"_id": 1}, {"_id": "hashed"}, {"at": 1}, {"user": 1, "_id": 1}):
                with self.subTest(release=release, key=key):
                    grown, inserted = (
                        run(
                            key,
                            [{"do": "settle"}, {"duration": "1d", "rate": 5, **how}, {"do": "settle"}],
                            mongodb=release,
                        )
                        for how in ({"do": "grow"}, {"do": "insert", "batch": 50})
                    )
                    self.assertEqual(sum(of_shards(grown[2], "documents")), 50000 + 5 * DAY)
                    for own, other in zip(of_shards(grown[2], "documents"), of_shards(inserted[2], "documents")):
                        self.assertAlmostEqual(own / other, 1, delta=0.2)
                    self.assertAlmostEqual(
                        grown[1]["moved_bytes"], inserted[1]["moved_bytes"], delta=0.15 * 5 * DAY * 1024
                    )

    def test_it_stops_when_a_disk_is_full(self):
        """Twice the rate, or half the shards, fill the disks in half the time."""

        def days(rate, shards):
            (grown,) = run(
                {"_id": "hashed"},
                [{"do": "grow", "duration": "365d", "rate": rate}],
                preloaded=0,
                shards=shards,
                chunk_size="128MiB",
                hardware={"disk": "100GiB"},
            )
            self.assertAlmostEqual(grown["disk_fill"], 1.005, delta=0.005)
            return grown["seconds"] / DAY

        usual = days(50, 4)
        self.assertAlmostEqual(days(100, 4) / usual, 0.5, 2)
        self.assertAlmostEqual(days(50, 2) / usual, 0.5, 2)

    def test_other_phases_see_the_new_documents(self):
        phases = run(
            {"user": 1, "_id": 1},
            [
                {"do": "insert", "documents": 1000},
                {"do": "grow", "duration": "1d", "rate": 100},
                {"do": "mix", "operations": 3000, "of": [{"do": "insert"}, {"do": "delete", "match": ["_id"]}]},
                {"do": "reshard_collection", "shard_key": {"_id": "hashed"}},
                {"do": "delete_many", "filter": {}},
            ],
        )
        self.assertAlmostEqual(phases[4]["command"]["documents"], 51000 + 100 * DAY, delta=300)
        self.assertEqual(of_shards(phases[4], "documents"), [0] * 4)

    def test_mistakes(self):
        grow = {"do": "grow", "duration": "1d"}
        self.assertIn("no growth has been measured", run({"_id": 1}, [grow], 2))
        self.assertIn(
            "only with add_shard",
            run({"_id": 1}, [{"do": "together", "of": [{**grow, "rate": 1}, {"do": "insert", "documents": 1}]}], 2),
        )


unittest.main()
