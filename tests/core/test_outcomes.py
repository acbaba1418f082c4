#!/usr/bin/env python3
"""How a run starts and settles, and what it says of itself: test_outcomes.py SHARDSIM"""

import unittest

from test_model import BY_ID, SETTLE, Case, column, insert, logged, run, uniform

POLICIES = ["chunk_count", "data_size", "fodo", "slicer", "dicer", "cockroach", "pd_hot", "adaptive"]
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


if __name__ == "__main__":
    unittest.main()
