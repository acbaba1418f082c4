"""Known answers for the rules of single policies."""

import unittest
from statistics import median

from harness import SEQUENCE, SETTLE, column, insert, query, run, total


def laid_out(counts, mongodb, phases, documents_per_chunk=100):
    """Shard i starts with counts[i] neighbouring chunks."""
    owners = [f"shard{shard + 1:02}" for shard, count in enumerate(counts) for _ in range(count)]
    chunks = [{"min": {"_id": place * documents_per_chunk if place else {"$minKey": 1}}, "shard": owner}
              for place, owner in enumerate(owners)]
    return {"cluster": {"mongodb": mongodb, "shards": len(counts), "chunk_size": "1MiB"}, "phases": phases,
            "collection": {**SEQUENCE, "chunks": chunks, "preloaded": len(owners) * documents_per_chunk}}


def migrations(result):
    return [decision for decision in result["decisions"] if decision["kind"] == "migration"]


class ChunkCount(unittest.TestCase):
    def settled(self, counts, mongodb):
        return sorted(column(run(laid_out(counts, mongodb, [SETTLE]), "chunk_count")["phases"][0], "chunks"))

    def test_moves_only_from_above_the_ideal_to_below_it(self):
        self.assertEqual(self.settled([4, 4, 2], "4.2"), [3, 3, 4])
        self.assertEqual(self.settled([5, 3, 3, 3, 3], "4.2"), [3, 3, 3, 3, 5])
        self.assertEqual(self.settled([4, 4, 4, 4, 2], "4.2"), [2, 4, 4, 4, 4])

    def test_the_old_thresholds_grow_with_the_collection_and_fall_once_it_moves(self):
        self.assertEqual(self.settled([5, 3], "3.2"), [4, 4])
        self.assertEqual(self.settled([13, 10], "3.2"), [10, 13])
        self.assertEqual(self.settled([47, 40], "3.2"), [40, 47])
        self.assertEqual(self.settled([48, 40], "3.2"), [44, 44])

    def test_gives_the_lowest_chunk_that_is_not_jumbo(self):
        scenario = laid_out([3, 1], "4.2", [SETTLE])
        scenario["collection"]["chunks"][0]["jumbo"] = True
        self.assertEqual([move["min"] for move in migrations(run(scenario, "chunk_count"))], [{"_id": 100}])


class DataSize(unittest.TestCase):
    def test_starts_at_a_gap_of_three_chunk_sizes(self):
        for chunks, moves in [(3, 0), (4, 1)]:
            result = run(laid_out([chunks, 1], "8.0", [SETTLE], documents_per_chunk=4096), "data_size")
            self.assertEqual(total(result, "migrations"), moves)


class Fodo(unittest.TestCase):
    def test_moves_the_chunk_that_narrows_the_gap_most(self):
        # The loads are 60, 25 and 5 against 10: the second chunk leaves a gap of 30, the first of 40.
        of = [{"do": "query", "share": share, "match": ["_id"],
               "pick": {"distribution": "hotspot", "fraction": 0.25, "share": 1, "position": place / 4}}
              for place, share in enumerate([0.6, 0.25, 0.05, 0.1])]
        result = run(laid_out([3, 1], "8.0", [{"do": "mix", "duration": "10s", "rate": 3000, "of": of}]), "fodo")
        self.assertEqual(migrations(result)[0]["min"], {"_id": 100})

    def test_counts_no_writes_unless_they_are_given_a_weight(self):
        scenario = laid_out([4, 0], "8.0", [{**query("1min", 200), "do": "update"}])
        self.assertEqual(total(run(scenario, "fodo"), "migrations"), 0)
        self.assertEqual(total(run({**scenario, "balancer": {"update_weight": 1}}, "fodo"), "migrations"), 2)


class Adaptive(unittest.TestCase):
    def test_spreads_a_hot_spot_in_seconds_by_moving_little_else(self):
        pick = {"distribution": "hotspot", "fraction": 0.02, "share": 0.9, "position": 0.1}
        scenario = laid_out([4] * 4, "8.0", [query("1min", 4000, pick=pick, warmup="10s")], 4000)
        results = [run({**scenario, "seed": seed}, "adaptive") for seed in range(1, 10)]
        self.assertLess(max(result["phases"][0]["load_imbalance"] for result in results), 1.05)
        # A donor that gave too much by chance is topped up with cold data, so some seeds move more.
        self.assertLess(median(total(result, "moved_bytes") for result in results), 0.02 * 64000 * 256)

    def test_gives_a_dominant_key_a_shard_of_its_own(self):
        pick = {"distribution": "zipf", "exponent": 1.5}
        result = run(laid_out([1] * 4, "8.0", [query("3min", 2000, pick=pick, warmup="2min")], 3000), "adaptive")
        self.assertLess(result["phases"][0]["load_imbalance"] - result["phases"][0]["load_floor"], 0.06)

    def test_deals_rising_inserts_to_the_shards_without_moving_them(self):
        result = run({"cluster": {"shards": 4}, "collection": SEQUENCE,
                      "phases": [insert(400000, batch=1, rate=1000)]}, "adaptive")
        self.assertLess(result["phases"][0]["size_imbalance"], 1.3)
        self.assertLess(total(result, "moved_bytes"), 0.05 * 400000 * 256)

    def test_does_not_chase_the_newest_documents_of_a_hashed_key(self):
        of = [{"do": "insert", "share": 0.05},
              {"do": "query", "share": 0.95, "match": ["_id"], "pick": {"distribution": "latest"}}]
        result = run({"cluster": {"shards": 4}, "collection": {**SEQUENCE, "shard_key": {"_id": "hashed"}},
                      "phases": [insert(100000), {"do": "mix", "duration": "3min", "rate": 3000, "clients": 16, "of": of}]},
                     "adaptive")
        self.assertLess(total(result, "migrations"), 20)

    def test_sees_that_a_load_has_ended_after_long_rounds_of_moves(self):
        fields = {"month": {"generator": "sequence", "every": 400000}, "label": {"generator": "uniform", "values": 100000}}
        result = run({"cluster": {"shards": 200, "chunk_size": "1MiB"},
                      "collection": {"shard_key": {"month": 1, "label": 1}, "fields": fields},
                      "phases": [insert(3000000, batch=10000, clients=16, rate=100000), SETTLE]}, "adaptive")
        self.assertLess(result["phases"][1]["size_imbalance"], 3)

    def test_joins_fragments_to_keep_the_chunks_bounded(self):
        pick = {"distribution": "hotspot", "fraction": 0.002, "share": 0.9, "shift_every": "30s"}
        scenario = laid_out([1] * 3, "8.0", [query("1h", 100, pick=pick)], 20000)
        scenario["cluster"].update(chunk_size="128MiB", orphan_cleanup_delay="1s")
        result = run({**scenario, "balancer": {"max_chunks": 20}}, "adaptive")
        self.assertGreater(total(result, "splits"), 300)
        self.assertLess(len(result["chunks"]), 2 * 3 * 20)


if __name__ == "__main__":
    unittest.main()
