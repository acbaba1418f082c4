"""Known answers for the rules of single policies."""

import math
import statistics
import unittest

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


class Slicer(unittest.TestCase):
    def test_a_hot_chunk_that_cannot_be_cut_keeps_its_documents(self):
        collection = {"shard_key": {"c": "hashed"}, "document_size": "8KiB",
                      "fields": {"c": {"generator": "sequence", "type": "object_id"}}}
        two_values = {"c": {"generator": "zipf", "values": 2, "start": 0, "step": 1}}
        result = run({"seed": 6194, "cluster": {"chunk_size": "1MiB"}, "collections": {"one.c0": collection},
                      "phases": [{"do": "insert", "documents": 3000, "fields": two_values}]}, "slicer")
        self.assertEqual(sum(column(result["phases"][0], "documents")), 3000)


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


def saturated(pick, duration="3min", field="_id", **keys):
    """Four shards that each serve about 500 queries a second, under more clients than that needs."""
    load = {"do": "query", "duration": duration, "clients": 64, "match": [field], "pick": pick, **keys}
    scenario = laid_out([1] * 4, "8.0", [load], 16000)
    scenario["cluster"]["hardware"] = {"shard_cores": 1, "read_request": "2ms"}
    return scenario


def terabytes(*phases):
    scenario = laid_out([1] * 4, "8.0", list(phases), 30000000)
    scenario["cluster"].update(chunk_size="128MiB", hardware={"shard_cores": 1, "read_request": "5ms"})
    scenario["collection"]["document_size"] = "16KiB"
    return {**scenario, "exact_keys": 10000, "check_invariants": False}


def planned(load):
    """Terabytes on a key other than _id, whose queries take 20 ms to plan. A shard serves 200 a second."""
    scenario = terabytes(load)
    scenario["cluster"]["hardware"] = {"shard_cores": 4, "plan": "20ms"}
    chunks = [{**chunk, "min": {"k": chunk["min"]["_id"]}} for chunk in scenario["collection"]["chunks"]]
    scenario["collection"].update(shard_key={"k": 1}, fields={"k": {"generator": "sequence"}}, chunks=chunks)
    return scenario


SPOT = {"distribution": "hotspot", "fraction": 0.02, "share": 0.9, "position": 0.1}


class RealSize(unittest.TestCase):
    def test_load_balancers_cut_only_what_they_move(self):
        scenario = terabytes(query("6min", 160, pick={**SPOT, "fraction": 0.0005}))
        for policy in ("fodo", "slicer", "dicer", "pd_hot", "adaptive"):
            with self.subTest(policy):
                phase = run(scenario, policy)["phases"][0]
                self.assertLess(phase["splits"], 70 + 2 * phase["migrations"])
                if policy != "pd_hot":  # no chunk's worth is hot by its absolute bar
                    self.assertGreater(phase["migrations"], 0)
                for move in migrations(run(scenario, policy))[:3]:
                    self.assertTrue(12000000 <= move["min"]["_id"] <= 12060000, move)


class Signals(unittest.TestCase):
    def test_samples_cost_the_shard_work(self):
        scenario = laid_out([1], "8.0", [query("20s", 1000)])
        use = [column(run({**scenario, "balancer": {"samples": samples}}, "fodo")["phases"][0], "utilization")[0]
               for samples in (1, 100, 1000)]
        self.assertAlmostEqual((use[2] - use[0]) / (use[1] - use[0]), 10, delta=2.5)

    def test_samples_take_little_of_a_very_small_shard(self):
        scenario = laid_out([1], "8.0", [query("5min", 100)])
        scenario["cluster"]["hardware"] = {"read_request": "2ms", "shard_cores": 1}
        use = [column(run(scenario, policy)["phases"][0], "utilization")[0] for policy in ("none", "fodo")]
        self.assertAlmostEqual(use[1] - use[0], 0.04, delta=0.01)


class Stripes(unittest.TestCase):
    def test_spreads_a_hot_spot_before_it_comes(self):
        result = run(laid_out([1] * 4, "8.0", [SETTLE, query("20s", 2000, pick={**SPOT, "fraction": 0.1})], 16000),
                     "stripes")
        self.assertLess(result["phases"][1]["load_imbalance"], 1.2)
        self.assertEqual(result["phases"][1]["migrations"], 0)


class Adaptive(unittest.TestCase):
    def test_uses_every_shard_for_a_hot_spot_by_moving_little_else(self):
        for seed in range(1, 4):
            phase = run({**saturated(SPOT, "90s", warmup="60s"), "seed": seed}, "adaptive")["phases"][0]
            self.assertGreater(phase["throughput"], 0.85 * 4 * 500)
            self.assertLess(phase["moved_bytes"], 0.05 * 64000 * 256)

    def test_relays_a_small_hot_spot_through_its_recipients(self):
        scenario = laid_out([1] * 10, "8.0", [{"do": "query", "duration": "40s", "clients": 40, "match": ["_id"],
                                               "pick": {**SPOT, "share": 1, "position": 0.01}}], 16000)
        scenario["cluster"]["hardware"] = {"shard_cores": 1, "read_request": "5ms"}
        moves = migrations(run(scenario, "adaptive"))
        until_all_have_some = next(i for i in range(len(moves)) if len({move["to"] for move in moves[:i + 1]}) == 9)
        self.assertLess(sum(move["shard"] == "shard01" for move in moves[:until_all_have_some + 1]), 7)

    def test_spends_no_move_of_a_saturated_donor_on_a_sliver(self):
        load = {"do": "query", "duration": "2min", "clients": 64, "match": ["_id"], "pick": {**SPOT, "fraction": 0.001}}
        sizes = [move["bytes"] for move in migrations(run(terabytes(load), "adaptive"))[1:5]]
        self.assertGreater(min(sizes), max(sizes) / 4)

    def test_follows_a_hot_spot_that_jumps(self):
        phase = run(saturated({**SPOT, "shift_every": "1min"}, "4min"), "adaptive")["phases"][0]
        self.assertGreater(phase["throughput"], 0.75 * 4 * 500)

    def test_does_not_chase_a_hot_spot_that_outruns_its_moves(self):
        load = {"do": "query", "duration": "3min", "clients": 32, "match": ["_id"],
                "pick": {**SPOT, "fraction": 0.002, "slide": "2h"}}
        self.assertLess(total(run(terabytes(load), "adaptive"), "migrations"), 5)

    def test_moves_the_newest_keys_off_a_shard_that_has_other_load_too(self):
        scenario = saturated({}, "1min")
        of = [{"do": "insert", "share": 0.3},
              {"do": "query", "share": 0.7, "match": ["_id"], "pick": {**SPOT, "share": 0.4, "position": 0.8}}]
        scenario["phases"] = [{"do": "mix", "duration": "1min", "clients": 64, "of": of}]
        scenario["cluster"]["hardware"]["write_request"] = "2ms"
        result = run(scenario, "adaptive")
        self.assertIn("the newest keys", [move["reason"] for move in migrations(result)])
        self.assertNotEqual(result["chunks"][-1]["shard"], "shard04")

    def test_hands_on_the_latest_documents_and_keeps_the_end_of_their_key_in_place(self):
        of = [{"do": "insert", "share": 0.1},
              {"do": "query", "share": 0.9, "match": ["k"], "pick": {"distribution": "latest", "exponent": 1}}]
        result = run(planned({"do": "mix", "duration": "10min", "warmup": "1min", "rate": 180, "clients": 64, "of": of}),
                     "adaptive")
        self.assertEqual([move["max"] for move in migrations(result)].count({"k": {"$maxKey": 1}}), 1)
        self.assertIn([move["reason"] for move in migrations(result)].count("the latest documents"), range(10, 61))
        # The newest n of 120 million documents get (ln n + 0.58) / 19.2 of the reads, and 20 s bring 360.
        self.assertLess(result["phases"][0]["load_imbalance"], 4 * (0.1 + 0.9 * (math.log(360) + 0.58) / 19.2))

    def test_moves_ahead_of_a_drifting_hot_spot(self):
        scenario = planned({"do": "query", "duration": "6min", "warmup": "2min", "clients": 128, "match": ["k"],
                            "pick": {**SPOT, "fraction": 0.00002, "slide": "2000h"}})
        results = [run({**scenario, "seed": seed}, "adaptive") for seed in range(1, 5)]
        self.assertIn("ahead of a drifting load", [move["reason"] for move in migrations(results[0])])
        self.assertGreater(statistics.mean(result["phases"][0]["throughput"] for result in results), 0.83 * 4 * 200)

    def test_spares_quick_requests_on_a_nearly_full_shard(self):
        scenario = terabytes(query("40s", 8000, pick={**SPOT, "fraction": 0.0005}, arrivals="poisson", clients=128))
        scenario["cluster"]["hardware"] = {"shard_cores": 1, "cache": "4TiB"}
        own, reference = (run(scenario, policy)["phases"][0] for policy in ("adaptive", "data_size"))
        self.assertGreater(max(column(reference, "utilization")), 0.88)
        self.assertLess(own["latency_ms"]["p99"], 1.2 * reference["latency_ms"]["p99"])

    def test_gives_a_dominant_key_a_shard_of_its_own(self):
        phase = run(saturated({"distribution": "zipf", "exponent": 1.5}, warmup="2min"), "adaptive")["phases"][0]
        self.assertLess(phase["load_imbalance"] - phase["load_floor"], 0.15)

    def test_gives_a_slower_shard_less(self):
        scenario = saturated({}, warmup="2min")
        scenario["cluster"]["shards"] = [{"hardware": {"read_request": "4ms"}}, {}, {}, {}]
        self.assertGreater(run(scenario, "adaptive")["phases"][0]["throughput"], 0.85 * 3.5 * 500)

    def test_fills_shards_by_their_cores_and_keeps_the_queue_off_the_small_ones(self):
        scenario = saturated(SPOT, "90s", warmup="10s")
        scenario["cluster"]["shards"] = [{"hardware": {"shard_cores": cores}} for cores in (1, 4, 1, 4)]
        own, reference = (run(scenario, policy)["phases"][0] for policy in ("adaptive", "data_size"))
        self.assertGreater(own["throughput"], 0.85 * 10 * 500)
        self.assertLess(own["latency_ms"]["p99"], 1.2 * reference["latency_ms"]["p99"])

    def test_gives_no_load_to_a_shard_that_is_further_away_than_the_queue_is_long(self):
        scenario = saturated(SPOT, "1min", clients=4)
        scenario["cluster"]["shards"] = [{}, {}, {}, {"hardware": {"network": "40ms"}}]
        self.assertEqual({move["to"] for move in migrations(run(scenario, "adaptive"))} & {"shard03", "shard04"},
                         {"shard03"})

    def test_keeps_the_documents_of_one_query_together(self):
        scenario = saturated({**SPOT, "fraction": 0.2, "position": 0}, field="tenant", limit=20, warmup="2min")
        scenario["collection"].update(
            shard_key={"tenant": 1, "_id": 1},
            fields={"_id": {"generator": "sequence"}, "tenant": {"generator": "uniform", "values": 200}},
            chunks=[{"min": {"tenant": 50 * i or {"$minKey": 1}, "_id": {"$minKey": 1}}, "shard": f"shard0{i + 1}"}
                    for i in range(4)])
        phase = run(scenario, "adaptive")["phases"][0]
        self.assertGreater(phase["throughput"], 0.75 * 4 * 500)
        self.assertLess(phase["targeting"]["multi_shard"], 0.02 * phase["operations"])

    def test_says_that_the_keys_of_0_1_0_have_no_effect(self):
        result = run({**laid_out([1, 1], "8.0", [SETTLE]), "balancer": {"stripes": 8, "move_burst": 60}}, "adaptive")
        self.assertIn("no effect from the balancer's move_burst, stripes", " ".join(result["findings"]))

    def test_moves_no_gigabytes_for_a_shard_that_is_not_busy(self):
        self.assertLess(total(run(terabytes(query("20min", 40, pick=SPOT)), "adaptive"), "moved_bytes"), 1 << 30)

    def test_does_not_chase_the_newest_documents(self):
        for key in (1, "hashed"):
            of = [{"do": "insert", "share": 0.05},
                  {"do": "query", "share": 0.95, "match": ["_id"], "pick": {"distribution": "latest"}}]
            result = run({"cluster": {"shards": 4}, "collection": {**SEQUENCE, "shard_key": {"_id": key}},
                          "phases": [insert(100000),
                                     {"do": "mix", "duration": "3min", "rate": 3000, "clients": 16, "of": of}]},
                         "adaptive")
            self.assertLess(total(result, "migrations"), 20)

    def test_sees_that_a_load_has_ended_after_long_rounds_of_moves(self):
        fields = {"month": {"generator": "sequence", "every": 400000}, "label": {"generator": "uniform", "values": 100000}}
        result = run({"cluster": {"shards": 200, "chunk_size": "1MiB"},
                      "collection": {"shard_key": {"month": 1, "label": 1}, "fields": fields},
                      "phases": [insert(3000000, batch=10000, clients=16, rate=100000), SETTLE]}, "adaptive")
        self.assertLess(result["phases"][1]["size_imbalance"], 3)


if __name__ == "__main__":
    unittest.main()
