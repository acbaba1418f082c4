#!/usr/bin/env python3
"""How a run starts and settles, and what it says of itself: test_outcomes.py SHARDSIM"""

import math
import unittest

from test_model import BY_ID, SETTLE, SEQUENCE, Case, column, insert, logged, run, uniform

POLICIES = ["chunk_count", "data_size", "stripes", "fodo", "slicer", "dicer", "cockroach", "pd_hot", "adaptive"]
ADD = {"do": "add_shard"}
DAY = {"do": "wait", "duration": "1d"}


def remove(shard):
    return {"do": "remove_shard", "shard": shard}


def spread(phases, balancer=None, **cluster):
    """Random keys, in chunks so small that there is much to move."""
    return run({"k": 1}, phases, fields={"k": uniform(10**9)}, top={"balancer": balancer or {}},
               **{"chunk_size": "256KiB", **cluster})


class Settling(Case):
    def test_nothing_moves_after_a_settle(self):
        load = [insert(40000, batch=100, rate=2000), {"do": "query", "match": ["k"], "operations": 3000, "rate": 300}]
        for policy in POLICIES:
            for hours in ({}, {"active_hours": {"start": "22:00", "stop": "23:30"}}):
                with self.subTest(policy=policy, **hours):
                    patient = {**SETTLE, "limit": "5d"}
                    *_, filled, _, drained, later = spread(
                        load + [patient, ADD, patient, remove("shard02"), patient, DAY], {"policy": policy, **hours},
                        mongodb="5.0" if policy == "chunk_count" else "8.0")["phases"]
                    self.assertEqual((filled["settled"], drained["settled"]), (True, True))
                    self.assertGreater(column(filled)[3], 4000)
                    self.assertEqual(column(drained)[1], 0)
                    self.assertEqual(later["migrations"], 0)

    def test_a_drain_waits_for_the_orphans_that_the_last_settle_left(self):
        for release, policy in [("4.2", "chunk_count"), ("7.0", "data_size"), ("7.0", "fodo")]:
            phases = [insert(20000), {"do": "shard_collection"}, SETTLE, remove("shard02"), SETTLE]
            last = spread(phases, {"policy": policy}, mongodb=release, shards=2,
                          orphan_cleanup_delay="2h")["phases"][-1]
            self.assertEqual((last["settled"], column(last)), (True, [20000, 0]))
            self.assertNear(last["seconds"], 7200, 0.02)

    def test_quiet_ends_a_stalled_settle_and_says_that_work_is_left(self):
        for release in ("4.2", "7.0"):
            quiet = {**SETTLE, "quiet": "40s"}
            result = spread([insert(20000), {"do": "shard_collection"}, quiet, remove("shard02"), quiet],
                            mongodb=release, shards=2)
            self.assertEqual([result["phases"][i]["settled"] for i in (2, 4)], [True, False])
            self.assertEqual(result["phases"][4]["elapsed"], 40)
            self.assertFinds(result, "Phase 4 (settle) ended after 40 s with work left")

    def test_closed_hours_delay_only_a_cluster_that_has_work(self):
        hours = {"active_hours": {"start": "03:00", "stop": "04:00"}}
        even, uneven = (run({"_id": key}, [insert(40000), {**SETTLE, "limit": "1h"}], chunk_size="1MiB",
                            top={"balancer": hours})["phases"][1] for key in ("hashed", 1))
        self.assertEqual((even["settled"], even["elapsed"]), (True, 25))
        self.assertEqual((uneven["settled"], uneven["elapsed"]), (False, 3600))

    def test_work_that_no_wait_would_do_ends_it_unsettled(self):
        stopped = spread([{"do": "stop_balancer"}, insert(20000), SETTLE])
        never = spread([insert(20000), remove("shard01"), SETTLE], {"policy": "none"})
        for result in (stopped, never):
            self.assertEqual((result["phases"][2]["settled"], result["phases"][2]["elapsed"]), (False, 25))

    def test_a_drain_forces_an_oversized_chunk_from_4_4_on(self):
        def left(release):
            result = run({"k": 1}, [remove("shard01"), SETTLE], fields={"k": uniform(1)},
                         collection={"preloaded": 30000}, mongodb=release, chunk_size="2MiB")
            return column(result["phases"][1])[0], result["phases"][1]["settled"]
        self.assertEqual([left(release) for release in ("4.2", "4.4", "5.0", "8.0")],
                         [(30000, False)] + [(0, True)] * 3)


class Start(Case):
    def test_a_preloaded_hashed_collection_lies_as_if_it_had_been_inserted(self):
        for release in ("4.2", "8.0"):
            loaded, inserted = (run({"_id": "hashed"}, phases, collection={"preloaded": count}, mongodb=release,
                                    chunk_size="1MiB", top={"balancer": {"policy": "none"}})
                                for count, phases in [(90000, [SETTLE]), (0, [insert(90000)])])
            self.assertEqual(column(loaded["phases"][0]), column(inserted["phases"][0]))
            largest = max(chunk["bytes"] for chunk in loaded["initial_chunks"])
            self.assertEqual(largest < 2**20, release == "4.2")

    def test_a_full_collection_that_a_phase_shards_starts_on_the_primary(self):
        result = run({"_id": "hashed"}, [{"do": "shard_collection"}, SETTLE], collection={"preloaded": 300000},
                     chunk_size="1MiB")
        self.assertEqual(column(result["phases"][0]), [300000, 0, 0])
        self.assertNear(result["phases"][1]["moved_bytes"], 300000 * 256 * 2 / 3, 0.05)

    def test_initial_chunks_are_cut_on_every_release_and_start(self):
        for release in ("3.2", "4.4", "8.0"):
            for preloaded, phases in [(0, [insert(10)]), (5000, [{**BY_ID, "operations": 1}]),
                                      (5000, [{"do": "shard_collection"}])]:
                result = run({"_id": "hashed"}, phases, collection={"initial_chunks": 30, "preloaded": preloaded},
                             mongodb=release)
                self.assertEqual((len(result["chunks"]), logged(result, "split")), (30, []))

    def test_a_disk_that_is_too_small_from_the_start(self):
        result = run({"_id": 1}, [SETTLE], collection={"preloaded": 50000}, hardware={"disk": "5MiB"})
        self.assertFinds(result, "too small for the preloaded documents")
        self.assertFinds(result, "started on shard01")


class Loads(Case):
    def test_a_cycle_keeps_its_mean_rate_and_its_shape(self):
        for amplitude, batch, arrivals in [(1, 500, "even"), (1, 1, "poisson"), (0.9, 2000, "even")]:
            result = run({"_id": 1}, [{"do": "insert", "duration": "200s", "rate": 2000, "batch": batch, "clients": 8,
                                       "arrivals": arrivals, "cycle": {"amplitude": amplitude, "period": "20s"}}])
            self.assertNear(result["phases"][0]["throughput"], 2000, 0.01)
            crest, trough = result["series"]["shards"][0]["inserts"][:2]
            self.assertNear((crest - trough) / (crest + trough), amplitude * 2 / math.pi, 0.15)

    def test_a_missed_rate_is_reported_under_a_cycle_too(self):
        for rate, missed in [(500, False), (50000, True)]:
            result = run({"_id": 1}, [insert(10), {**BY_ID, "duration": "15s", "rate": rate,
                                                   "cycle": {"amplitude": 1, "period": "10s"}}])
            self.assertEqual("asked for" in " ".join(result["findings"]), missed)

    def test_deletes_leave_other_ranges_as_full_as_they_were(self):
        for field, width in [(SEQUENCE, 2000), (uniform(10**9), 10**7)]:
            scan = {"do": "query", "operations": 300, "range": {"field": "k", "width": width}, "limit": 0,
                    "pick": {"distribution": "hotspot", "position": 0.9, "fraction": 0.05, "share": 1}}
            purge = {"do": "delete", "operations": 3500, "match": ["k"], "pick": {
                "distribution": "hotspot", "position": 0, "fraction": 0.02, "share": 1, "slide": "100s"}, "rate": 1000}
            purges = [{**purge, "pick": {**purge["pick"], "position": i / 50}} for i in range(30)]
            before, *_, after = run({"k": 1}, [scan, *purges, scan], fields={"k": field},
                                    collection={"preloaded": 200000})["phases"]
            self.assertEqual(sum(column(after)), 95000)
            self.assertNear(after["seconds"], before["seconds"], 0.05 if field is SEQUENCE else 0.3)

    def test_a_backlog_that_was_caught_up_is_reported(self):
        result = run({"_id": 1}, [insert(10), {**BY_ID, "duration": "40s", "rate": 1700,
                                               "cycle": {"amplitude": 0.9, "period": "40s"}}])
        self.assertNear(result["phases"][1]["throughput"], 1700, 0.01)
        self.assertFinds(result, "fell behind their schedule for a time at the cycle's peak")

    def test_a_wider_rising_field_does_not_narrow_a_filter(self):
        def seconds(match):
            scan = {"do": "query", "operations": 100, "match": match, "limit": 0}
            fields = {"year": {**SEQUENCE, "every": 20000}, "week": {**SEQUENCE, "every": 2000}}
            return run({"week": 1}, [scan], fields=fields, collection={"preloaded": 200000})["phases"][0]["seconds"]
        self.assertNear(seconds(["week", "year"]), seconds(["week"]), 0.02)

    def test_even_deletes_thin_every_range(self):
        scan = {"do": "query", "operations": 300, "range": {"field": "_id", "width": 20000}, "limit": 0}
        before, _, after = run({"_id": 1}, [scan, {"do": "delete", "operations": 150000, "match": ["_id"]}, scan],
                               collection={"preloaded": 200000})["phases"]
        self.assertNear(after["seconds"], before["seconds"] / 4, 0.12)

    def test_a_distant_shard_costs_the_way_there_and_back(self):
        for operation in (BY_ID, {"do": "update", "match": ["_id"]}, {"do": "insert"}):
            near, far = (run({"_id": 1}, [insert(10), {**operation, "duration": "5s"}], shards=[{"hardware": own}]
                             )["phases"][1]["latency_ms"]["mean"] for own in ({}, {"network": "15.05ms"}))
            self.assertAlmostEqual(far - near, 30, delta=0.5)


class Findings(Case):
    def placed(self, cuts, **cluster):
        """A thousand documents, in one chunk on each shard."""
        chunks = [{"min": {"_id": cut}, "shard": f"shard0{i + 1}"} for i, cut in enumerate([{"$minKey": 1}, *cuts])]
        return run({"_id": 1}, [SETTLE], collection={"preloaded": 1000, "chunks": chunks}, shards=4, **cluster)

    def test_even_means_within_a_tenth(self):
        self.assertFinds(self.placed([260, 500, 760]), "spread evenly")
        self.assertFinds(self.placed([280, 560, 840]), "uneven: shard01 holds 28.0% of it and shard04 16.0%")

    def test_empty_chunks_explain_even_counts_over_uneven_data(self):
        self.assertFinds(self.placed([500, 2000, 3000], mongodb="4.2"), "2 of the 4 chunks are empty")
        self.assertNotIn("empty", " ".join(self.placed([250, 500, 750], mongodb="4.2")["findings"]))

    def test_orphans_are_named_until_they_are_deleted(self):
        phases = [insert(700), {"do": "move", "find": {"_id": 0}, "to": "shard02"}]
        self.assertFinds(run({"_id": 1}, phases), "shard01 still stores 700 orphans")
        self.assertNotIn("orphan", " ".join(run({"_id": 1}, phases + [DAY])["findings"]))

    def test_a_move_that_failed_is_named(self):
        moves = [{"do": "move", "find": {"_id": 0}, "to": shard} for shard in ("shard02", "shard01")]
        self.assertFinds(run({"_id": 1}, [insert(100)] + moves), "Phase 2 (move) failed: the recipient has yet")

    def test_an_unfinished_drain_is_not_called_even(self):
        findings = " ".join(run({"_id": "hashed"}, [insert(9000), remove("shard03")])["findings"])
        self.assertIn("shard03 is not drained", findings)
        self.assertNotIn("evenly", findings)

    def test_an_empty_collection_has_no_hot_key(self):
        result = run({"_id": "hashed"}, [insert(100), {"do": "delete", "match": ["_id"], "operations": 2000}])
        self.assertFinds(result, "ran out of documents")
        self.assertNotIn("one key alone", " ".join(result["findings"]))

    def test_many_full_disks_do_not_crowd_out_other_warnings(self):
        outage = {"do": "stop_router", "at": "1ms", "duration": "2min"}
        result = run({"_id": "hashed"}, [insert(50000, failures=[outage])], shards=40, hardware={"disk": "8KiB"})
        self.assertFinds(result, "39 other shards ran out of space")
        self.assertFinds(result, "operations failed")

    def test_duplicates_under_a_unique_key_and_a_failure_that_came_too_late(self):
        result = run({"k": 1}, [insert(500, failures=[{"do": "stop_router", "at": "1h"}])],
                     fields={"k": uniform(100)}, collection={"unique": True})
        self.assertFinds(result, "only 100 possible keys for 500 documents")
        self.assertFinds(result, "missed the failure that was due at")


if __name__ == "__main__":
    unittest.main()
