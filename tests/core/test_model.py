#!/usr/bin/env python3
"""The model's mechanisms, each against an answer known beforehand: test_model.py SHARDSIM"""

import json
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

PROGRAM = sys.argv.pop(1)
MIB = 1 << 20
SEQUENCE = {"generator": "sequence"}
SETTLE = {"do": "settle"}


def uniform(values, **more):
    return {"generator": "uniform", "values": values, **more}


def insert(documents, **more):
    return {"do": "insert", "documents": documents, "batch": 1000, "ordered": False, **more}


def output(scenario):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "scenario.json")
        path.write_text(json.dumps(scenario))
        done = subprocess.run([PROGRAM, "run", path, "--json"], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def run(key, phases, size="256B", fields=None, collection=None, top=None, **cluster):
    return json.loads(output({
        "check_invariants": True, "cluster": cluster, "phases": phases, **(top or {}),
        "collection": {"shard_key": key, "document_size": size, "fields": {"_id": SEQUENCE, **(fields or {})},
                       **(collection or {})}}))


def column(phase, name="documents"):
    return [shard[name] for shard in phase["shards"]]


def logged(result, kind):
    return [entry for entry in result["decisions"] if entry["kind"] == kind]


class Case(unittest.TestCase):
    def assertNear(self, actual, expected, share):
        self.assertAlmostEqual(actual, expected, delta=abs(expected) * share)

    def assertFinds(self, result, words):
        self.assertIn(words, " ".join(result["findings"]))


class PublicReports(Case):
    def test_a_small_load_on_4_2_moves_only_its_lowest_chunk(self):
        result = run({"code": 1}, [{"do": "insert", "documents": 5001}], "244B",
                     {"code": uniform(36**6, type="string")}, mongodb="4.2", shards=2, chunk_size="1MiB")
        self.assertEqual([chunk["shard"] for chunk in result["chunks"]], ["shard02", "shard01", "shard01"])
        self.assertLessEqual(result["chunks"][0]["documents"], 4)

    def test_8_0_moves_ranges_of_4451_documents_in_turn_and_keeps_orphans(self):
        result = run({"_id": 1}, [insert(55000, batch=100), {"do": "shard_collection"}, SETTLE], "30145B")
        moves = logged(result, "migration")
        self.assertEqual({move["documents"] for move in moves}, {4451})
        self.assertEqual([{a["to"], b["to"]} for a, b in zip(moves[::2], moves[1::2])], [{"shard02", "shard03"}] * 3)
        last = result["phases"][-1]
        self.assertEqual(sum(column(last)) + sum(column(last, "orphans")), 86157)

    def test_a_tutorial_load_spreads_on_3_2_and_stays_put_on_later_releases(self):
        for release, shards_used in [("3.2", 3), ("4.2", 1), ("8.0", 1)]:
            result = run({"_id": 1}, [{"do": "insert", "documents": 100000}, SETTLE], "56B",
                         mongodb=release, chunk_size="64MiB")
            self.assertEqual(sum(count > 0 for count in column(result["phases"][-1])), shards_used, release)
        self.assertFinds(result, "smaller than one chunk")

    def test_adding_four_shards_together_saves_migrations(self):
        def grow(steps):
            return run({"_id": "hashed"}, [insert(4000)] + steps, collection={"initial_chunks": 400},
                       mongodb="4.2", shards=4, orphan_cleanup_delay="1s")
        add = {"do": "add_shard"}
        together, apart = grow([add] * 4 + [SETTLE]), grow([add, SETTLE] * 4)
        self.assertEqual(len(logged(together, "migration")), 200)
        self.assertNear(len(logged(apart, "migration")), 250, 0.03)
        ends = [move["at"] for move in logged(together, "migration")]
        self.assertEqual(max(sum(abs(end - other) < 0.5 for other in ends) for end in ends), 4)

    def test_3_2_flags_chunks_of_many_small_documents_jumbo(self):
        def jumbo(release):
            chunks = [{"min": {"k": {"$minKey": 1}}, "shard": "shard01"}]
            chunks += [{"min": {"k": 1000 * i}, "shard": "shard01"} for i in range(1, 4)]
            result = run({"k": 1}, [SETTLE], "200B", {"k": uniform(4000)}, {"chunks": chunks, "preloaded": 1040000},
                         mongodb=release, routers=4)
            self.assertLess(max(chunk["bytes"] for chunk in result["chunks"]), 64 * MIB)
            return sum(chunk["jumbo"] for chunk in result["chunks"])
        self.assertEqual((jumbo("3.2"), jumbo("4.2")), (4, 0))


class Placement(Case):
    def test_initial_hashed_chunks(self):
        result = run({"_id": "hashed"}, [insert(1)], mongodb="5.0", shards=2)
        self.assertEqual([(chunk["min"]["_id"], chunk["shard"]) for chunk in result["initial_chunks"]],
                         [({"$minKey": 1}, "shard01"), (-4611686018427387902, "shard01"), (0, "shard02"),
                          (4611686018427387902, "shard02")])

    def test_4_4_splits_at_half_the_size_that_4_2_needs(self):
        def chunks(release):
            return len(run({"_id": "hashed"}, [insert(18000, batch=100, rate=9000)], mongodb=release, chunk_size="1MiB",
                           top={"balancer": {"policy": "none"}})["chunks"])
        self.assertEqual((chunks("4.2"), chunks("4.4")), (6, 12))

    def test_a_range_is_cut_whole_in_half_or_to_size(self):
        for documents, moved in [(5000, 5000), (7000, 3499), (7500, 4095), (20000, 4095)]:
            result = run({"_id": 1}, [insert(documents), {"do": "remove_shard", "shard": "shard01"}, SETTLE],
                         shards=2, chunk_size="1MiB")
            self.assertEqual(logged(result, "migration")[0]["documents"], moved)

    def test_zones_pull_their_ranges_to_their_shards(self):
        zones = [{"name": "eu", "min": {"k": 0}, "max": {"k": 30}}, {"name": "us", "min": {"k": 30}, "max": {"k": 100}}]
        for phases in ([insert(20000)], [insert(20000), {"do": "shard_collection"}, SETTLE]):
            result = run({"k": 1}, phases, fields={"k": {**SEQUENCE, "values": 100}}, collection={"zones": zones},
                         shards=[{}, {"zones": ["eu"]}, {"zones": ["us"]}])
            self.assertEqual(column(result["phases"][-1]), [0, 6000, 14000])

    def test_manual_splits_and_moves(self):
        result = run({"_id": 1}, [{"do": "split", "at": [{"_id": 700}, {"_id": 5000000}]},
                                  {"do": "move", "find": {"_id": 900}, "to": "shard03"}, insert(1000)])
        self.assertEqual([(chunk["min"]["_id"], chunk["documents"]) for chunk in result["chunks"][1:]],
                         [(700, 300), (5000000, 0)])
        self.assertEqual(column(result["phases"][-1]), [700, 0, 300])

    def test_moves_wait_for_the_active_hours(self):
        result = run({"_id": 1}, [insert(40000), {"do": "wait", "duration": "1d"}], chunk_size="1MiB",
                     top={"balancer": {"active_hours": {"start": "03:00", "stop": "04:00"}}})
        self.assertAlmostEqual(logged(result, "migration")[0]["at"], 3 * 3600 + 5, delta=6)

    def test_the_auto_merger_joins_neighbours_from_7_0_on(self):
        def chunks(release):
            return len(run({"_id": "hashed"}, [insert(100), {"do": "wait", "duration": "61min"}], mongodb=release)["chunks"])
        self.assertEqual((chunks("6.0"), chunks("7.0")), (6, 3))

    def test_a_move_back_meets_the_orphans(self):
        def back(release):
            moves = [{"do": "move", "find": {"_id": 0}, "to": shard} for shard in ("shard02", "shard01")]
            phase = run({"_id": 1}, [insert(100)] + moves, mongodb=release)["phases"][-1]
            return round(phase["seconds"]), phase["migrations"]
        self.assertEqual((back("4.2"), back("8.0")), ((900, 1), (10, 0)))

    def test_settle_gives_up_at_its_limit(self):
        result = run({"_id": 1}, [insert(400000), {"do": "settle", "limit": "30s"}], chunk_size="1MiB")
        self.assertFalse(result["phases"][1]["settled"])
        self.assertFinds(result, "gave up at its limit of 30 s")

    def test_a_jumbo_chunk_blocks_a_drain_and_the_summary_says_so(self):
        result = run({"k": 1}, [insert(20000, rate=5000), {"do": "remove_shard", "shard": "shard01"}, SETTLE],
                     fields={"k": uniform(1)}, mongodb="4.2", chunk_size="1MiB")
        self.assertEqual(column(result["phases"][-1], "jumbo"), [1, 0, 0])
        self.assertFinds(result, "shard01 is not drained")

    def test_mmapv1_files_double_and_the_chunk_size_grows(self):
        result = run({"_id": 1}, [insert(count, batch=10) for count in (50, 50, 300, 5600)], "1MiB", shards=1,
                     storage="mmapv1", chunk_size={"start": "64MiB", "max": "2GiB", "chunks_per_shard": 2})
        self.assertEqual([column(phase, "allocated_bytes")[0] // MIB for phase in result["phases"]],
                         [64, 192, 448, 1984 + 2 * 2047])
        self.assertEqual([phase["chunk_size_bytes"] // MIB for phase in result["phases"]], [64, 64, 256, 2048])

    def test_summaries_of_the_keys_place_data_as_all_of_them_do(self):
        def shares(key, exact_keys):
            result = run(key, [insert(2000000, rate=20000), SETTLE], fields={"a": uniform(25), "b": uniform(10**5)},
                         chunk_size="8MiB", top={"exact_keys": exact_keys})
            return result["key_sampling"], [count / 20000 for count in column(result["phases"][-1])]
        for key in ({"b": 1}, {"a": 1, "b": 1}):
            (exact_rate, exact), (rate, summarised) = shares(key, 10**7), shares(key, 200000)
            self.assertEqual((exact_rate, rate), (1, 64))
            for a, b in zip(exact, summarised):
                self.assertAlmostEqual(a, b, delta=0.1)


# Only a shard's request costs anything, so queueing theory knows the answers.
BARE = {**dict.fromkeys(["client_request", "client_document", "router_request", "router_target", "router_merge",
                         "router_document", "router_kibibyte", "client_kibibyte", "plan", "scan_key", "scan_document",
                         "return_document", "return_kibibyte", "write_document", "write_key", "scatter_key", "kibibyte"], "0us"),
        "network": "1us", "variability": 1, "shard_cores": 1, "read_request": "1ms", "write_request": "1ms"}
BY_ID = {"do": "query", "match": ["_id"]}


class Traffic(Case):
    def test_poisson_arrivals_at_one_shard_are_an_m_m_1_queue(self):
        phase = run({"_id": 1}, [insert(1000), {**BY_ID, "operations": 500000, "rate": 600, "arrivals": "poisson",
                                                 "clients": 200}], shards=1, hardware=BARE)["phases"][1]
        self.assertNear(phase["latency_ms"]["mean"], 2.5, 0.03)
        self.assertNear(phase["latency_ms"]["p99"], 2.5 * 4.605, 0.05)

    def test_a_closed_loop_over_equal_shards(self):
        phase = run({"_id": "hashed"}, [insert(200000), {**BY_ID, "operations": 300000, "clients": 5}],
                    shards=4, hardware=BARE)["phases"][1]
        self.assertNear(phase["throughput"], 1000 * 4 * 5 / (5 + 4 - 1), 0.015)
        self.assertNear(phase["throughput"] * phase["latency_ms"]["mean"] / 1000, 5, 0.001)

    def test_a_shard_with_a_cpu_limit_runs_at_full_speed_until_its_share_of_a_period_is_spent(self):
        """A hundredth of a core goes to the idle server."""
        for shared_cores in (0, 2):
            _, closed, paced = run(
                {"_id": 1}, [insert(100), {**BY_ID, "duration": "1min"}, {**BY_ID, "duration": "1min", "rate": 100}],
                shards=1, hardware={**BARE, "variability": 0, "shard_cpu": 0.21, "shared_cores": shared_cores})["phases"]
            self.assertNear(closed["throughput"], 200, 0.01)
            self.assertNear(closed["latency_ms"]["p99"], 81, 0.03)
            self.assertNear(paced["latency_ms"]["p50"], 1, 0.03)

    def test_an_ordered_batch_takes_a_round_for_each_change_of_shard(self):
        def batch_ms(key, ordered):
            return run(key, [insert(30000, batch=100, ordered=ordered)], write_concern="1",
                       hardware={**BARE, "variability": 0})["phases"][0]["latency_ms"]["mean"]
        self.assertNear(batch_ms({"_id": "hashed"}, True), 1 + 99 * 2 / 3, 0.02)
        self.assertNear(batch_ms({"_id": "hashed"}, False), 1, 0.05)
        self.assertNear(batch_ms({"_id": 1}, True), 1, 0.06)

    def test_on_a_shared_host_a_shard_that_follows_another_is_cold(self):
        def mean_ms(shards, cores, match, do="query"):
            return run({"_id": "hashed"}, [insert(30000), {"do": do, "operations": 20000, "match": [match]}],
                       shards=shards, write_concern="1", fields={"k": uniform(10)},
                       hardware={**BARE, "variability": 0, "shared_cores": cores, "cold_request": "1ms", "cold_write": "2ms",
                                 "change_document": "0s"}
                       )["phases"][1]["latency_ms"]["mean"]
        self.assertNear(mean_ms(4, 8, "_id"), 1 + 3 / 4, 0.02)
        self.assertNear(mean_ms(4, 8, "_id", "update"), 1 + 3 * 3 / 4, 0.02)
        self.assertNear(mean_ms(4, 8, "k"), 2, 0.02)
        for warm in [(1, 8, "_id"), (4, 0, "_id")]:
            self.assertNear(mean_ms(*warm), 1, 0.02)

    def test_on_a_shared_host_an_insert_that_waits_behind_another_shard_is_crowded(self):
        def batch_ms(shards, clients):
            return run({"_id": "hashed"}, [insert(300000, batch=300, ordered=False, clients=clients)], shards=shards,
                       write_concern="1", hardware={**BARE, "variability": 0, "shared_cores": 2, "crowded_entry": "2.5us",
                                                    "network_bandwidth": "1TiB"})["phases"][0]["latency_ms"]["mean"]
        self.assertNear(batch_ms(2, 1), 1, 0.05)
        self.assertNear(batch_ms(3, 1), 2 + 100 * 4 * 0.0025, 0.05)
        self.assertNear(batch_ms(1, 4), 2, 0.05)

    def test_shards_that_their_limit_stopped_share_the_work_of_warming_the_host(self):
        def requests_a_period(shards, wake):
            hardware = {**BARE, "variability": 0, "shared_cores": 8, "shard_cpu": 0.11, "read_request": "0.2ms",
                        "router_request": "0.4ms", "time_slice": "1s", "housekeeping": "0s", "wake": wake}
            query = {"do": "query", "match": ["k"], "duration": "20s", "clients": 30}
            return run({"_id": "hashed"}, [query], shards=shards, fields={"k": uniform(10**9)}, hardware=hardware,
                       collection={"preloaded": 1000})["phases"][0]["throughput"] / 10
        self.assertNear(requests_a_period(1, "0s"), 10 / 0.2, 0.02)
        # A third of a request's work is the shard's, and so is a third of the warming.
        self.assertNear(requests_a_period(1, "6ms"), (10 - 2) / 0.2, 0.02)
        self.assertNear(requests_a_period(4, "6ms"), (10 - 2 / 4) / 0.2, 0.02)

    def test_an_answer_of_over_101_documents_takes_each_tier_a_second_request(self):
        def mean_ms(limit):
            query = {"do": "query", "operations": 50, "range": {"field": "k", "width": 1}, "limit": limit, "warmup": "50ms"}
            return run({"k": 1}, [query], shards=1, fields={"k": uniform(2)}, collection={"preloaded": 1000},
                       hardware={**BARE, "variability": 0, "network_bandwidth": "1TiB", "router_request": "2ms",
                                 "client_request": "4ms"})["phases"][0]["latency_ms"]["mean"]
        self.assertNear(mean_ms(101), 7, 0.01)
        self.assertNear(mean_ms(102), 14, 0.01)

    def test_a_sort_with_a_limit_takes_the_index_that_ends_sooner(self):
        def examined(width, indexes):
            query = {"do": "query", "operations": 300, "range": {"field": "_id", "width": width}, "sort": "k", "limit": 10}
            phase = run({"_id": 1}, [insert(100000), query], shards=1, fields={"k": uniform(10**9)},
                        collection={"indexes": indexes},
                        hardware={**BARE, "variability": 0, "read_request": "1ns", "sort_document": "0s", "scan_document": "1ms"})
            return phase["phases"][1]["latency_ms"]["p50"]
        self.assertNear(examined(100, [{"k": 1}]), 100, 0.03)
        self.assertNear(examined(5000, [{"k": 1}]), 10 * 100000 / 5000, 0.03)
        self.assertNear(examined(5000, []), 5000, 0.03)

    def test_a_journal_whose_flushes_vary_has_an_exponential_tail(self):
        phase = run({"_id": 1}, [{"do": "insert", "documents": 100000}], shards=1, replicas=1, write_concern="majority",
                    hardware={**BARE, "write_request": "1ns", "journal_work": "0s", "journal": "1ms", "journal_variability": 1})
        self.assertNear(phase["phases"][0]["latency_ms"]["mean"], 1, 0.02)
        self.assertNear(phase["phases"][0]["latency_ms"]["p99"], 4.605, 0.04)

    def test_a_stall_counts_from_when_requests_were_due(self):
        phase = run({"_id": 1}, [insert(10), {**BY_ID, "duration": "100s", "rate": 100, "failures": [
            {"do": "fail_over", "shard": "shard01", "at": "10s", "duration": "5s"}]}], replicas=3)["phases"][1]
        self.assertNear(phase["latency_ms"]["p99"], 4000, 0.06)
        self.assertEqual((phase["operations"], phase["failed_operations"]), (10000, 0))

    def test_targeting(self):
        def targeting(**query):
            result = run({"a": 1, "b": 1}, [{"do": "query", "operations": 100, **query}],
                         fields={"a": uniform(1), "b": uniform(100)}, collection={"preloaded": 1000, "chunks": [
                             {"min": {"a": {"$minKey": 1}}, "shard": "shard01"},
                             {"min": {"a": 0, "b": 50}, "shard": "shard02"}, {"min": {"a": 1}, "shard": "shard03"}]})
            return sum(column(result["phases"][0], "operations"))
        self.assertEqual([targeting(match=match) for match in (["a", "b"], ["a"], ["b"])], [100, 200, 300])
        self.assertAlmostEqual(targeting(match=["a"], range={"field": "b", "width": 25}), 125, delta=15)

    def test_each_router_refreshes_once_after_a_move(self):
        phase = run({"_id": 1}, [insert(100), {"do": "move", "find": {"_id": 0}, "to": "shard02"},
                                 {**BY_ID, "operations": 1000, "clients": 4}], routers=4)["phases"][2]
        self.assertEqual((phase["refreshes"], phase["retries"], column(phase, "operations")), (4, 4, [0, 1000, 0]))

    def test_a_missing_index_and_an_outgrown_cache_show(self):
        def throughput(indexes, cache, **pick):
            return run({"_id": "hashed"}, [insert(300000), {"do": "query", "operations": 3000, "match": ["k"],
                                                            "pick": {"distribution": "uniform", **pick}}], "2KiB",
                       {"k": {"generator": "unique"}}, {"indexes": indexes},
                       hardware={"cache": cache, "disk_read": "5ms"})["phases"][1]["throughput"]
        fast, cold = throughput([{"k": 1}], "8GiB"), throughput([{"k": 1}], "32MiB")
        self.assertLess(throughput([], "8GiB"), fast / 20)
        self.assertLess(cold, fast / 4)
        self.assertGreater(throughput([{"k": 1}], "32MiB", distribution="latest"), 2 * cold)

    def test_deletes_remove_stored_documents_once(self):
        result = run({"_id": "hashed"}, [insert(5000)] + [
            {"do": "delete", "match": ["_id"], "operations": 3000, "pick": {"distribution": "zipf"}}] * 2)
        self.assertEqual([sum(column(phase)) for phase in result["phases"]], [5000, 2000, 0])

    def test_even_deletes_fall_evenly_on_old_and_new_documents(self):
        spread = [{"do": "split", "at": {"_id": 15000}}, {"do": "move", "find": {"_id": 15000}, "to": "shard02"}]
        phase = run({"_id": 1}, [insert(20000), *spread, {"do": "delete", "operations": 10000, "match": ["_id"]}],
                    top={"balancer": {"policy": "none"}}, shards=2)["phases"][-1]
        self.assertEqual(sum(column(phase)), 10000)
        self.assertNear(column(phase)[1], 2500, 0.05)

    def test_deleted_keys_do_not_count_against_the_exact_ones(self):
        churn = [insert(9000), {"do": "delete", "operations": 8000, "match": ["_id"]}] * 3
        self.assertEqual(run({"_id": 1}, churn, top={"exact_keys": 12000})["key_sampling"], 1)
        self.assertGreater(run({"_id": 1}, [insert(13000)], top={"exact_keys": 12000})["key_sampling"], 1)

    def test_very_many_clients_reach_the_same_shards_as_a_few(self):
        for filter_ in ({"match": ["other"]}, {"range": {"field": "_id", "width": 12000}}):
            cuts = [step for i in range(1, 40) for step in (
                {"do": "split", "at": {"_id": 500 * i}}, {"do": "move", "find": {"_id": 500 * i}, "to": f"shard{i + 1:02}"})]
            warm = {"do": "query", "operations": 4, "clients": 4, "match": ["other"]}
            few, many = (column(run(
                {"_id": 1}, [*cuts, insert(20000), warm, {"do": "query", "operations": 140000, "clients": clients, **filter_}],
                fields={"other": uniform(1000)}, top={"balancer": {"policy": "none"}}, shards=40)["phases"][-1], "operations")
                for clients in (8, 140000))
            self.assertEqual(many, few)

    def test_a_hot_spot_gets_its_share(self):
        phase = run({"_id": 1}, [{**BY_ID, "operations": 50000, "pick": {
            "distribution": "hotspot", "fraction": 0.1, "share": 0.8, "position": 0}}], shards=2, collection={
            "preloaded": 1000, "chunks": [{"min": {"_id": {"$minKey": 1}}, "shard": "shard01"},
                                          {"min": {"_id": 100}, "shard": "shard02"}]})["phases"][0]
        self.assertNear(phase["load_imbalance"], 1.6, 0.01)

    def test_a_narrow_hot_spot_on_a_rising_key_spreads_over_all_its_documents(self):
        pick = {"distribution": "hotspot", "fraction": 1e-6, "share": 1, "position": 0}
        chunks = [{"min": {"_id": 250 * i or {"$minKey": 1}}, "shard": f"shard0{i + 1}"} for i in range(4)]
        phase = run({"_id": 1}, [{"do": "stop_balancer"}, {**BY_ID, "operations": 50000, "pick": pick}], shards=4,
                    collection={"preloaded": 10**9, "chunks": chunks})["phases"][1]
        self.assertNear(phase["load_imbalance"], 1, 0.03)

    def test_the_resolved_scenario_gives_the_same_bytes(self):
        first = output({"cluster": {"mongodb": "4.2", "chunk_size": "1MiB"}, "collection": {"shard_key": {"_id": 1}},
                        "phases": [insert(50000, batch=1, clients=8), SETTLE]})
        self.assertEqual(output(json.loads(first)["scenario"]), first)


class WritingOut(Case):
    """Writing a document of a KiB costs 10 us, and writing it out as much again, and 150 us for each page. The shard has one core."""
    HARDWARE = {"variability": 0, "shard_cores": 1, "write_request": "1ns", "change_document": "0s", "write_document": "10us",
                "write_key": "0s", "scan_key": "0s", "scan_document": "0s", "kibibyte": "0s", "write_out": 1}

    def busy_seconds(self, load, preloaded=0, **hardware):
        phase = run({"_id": 1}, [load], "1KiB", collection={"preloaded": preloaded}, shards=1, write_concern="1",
                    hardware={**self.HARDWARE, **hardware})["phases"][0]
        return phase["shards"][0]["utilization"] * phase["seconds"]

    def test_eviction_writes_out_what_exceeds_a_fortieth_of_the_cache(self):
        load = insert(400000, rate=10000)
        self.assertNear(self.busy_seconds(load, cache="100GiB"), 4, 0.01)
        kept = 100 * MIB / (1024 + 3 * 96) / 400000
        self.assertNear(self.busy_seconds(load, cache="4000MiB"), 4 + (4 + 400000 / 112 * 150e-6) * (1 - kept), 0.02)

    def test_a_checkpoint_writes_the_pages_that_updates_touched(self):
        def seconds(duration):
            return self.busy_seconds({"do": "update", "match": ["_id"], "rate": 200, "duration": duration}, 100000)
        self.assertNear(seconds("59s"), 59 * 200 * 10e-6, 0.01)
        self.assertNear(seconds("70s"), (70 * 200 + 60 * 200) * 10e-6 + (100000 + 60 * 200) / 112 * 150e-6, 0.01)

    def test_updates_to_more_pages_than_may_be_dirty_write_back_those_that_were_clean(self):
        load = {"do": "update", "match": ["_id"], "rate": 1000, "duration": "50s"}
        clean = 1 - (0.05 * 4096 - 5) / 1000  # eviction goes 10 MiB at a time
        self.assertNear(self.busy_seconds(load, 1024000, cache="4GiB"), 50000 * 20e-6 + 48000 * clean * 150e-6, 0.03)


class Migrations(Case):
    """A chunk of 20,000 documents moves in 0.2 s. Each write to it costs the recipient 1 ms more."""
    HARDWARE = {"variability": 0, "write_document": "10us", "write_key": "0s", "scatter_key": "0s", "kibibyte": "0s",
                "scan_document": "0s", "return_document": "0s", "return_kibibyte": "0s", "catch_up": "990us",
                "read_request": "1ns", "network": "1ns", "network_bandwidth": "1TiB"}

    def move(self, release, rate, seconds, **hardware):
        """Returns the result, the writes and the move."""
        result = run({"_id": 1}, [{"do": "stop_balancer"}, {"do": "together", "of": [
            {"do": "update", "match": ["_id"], "rate": rate, "duration": f"{seconds}s", "clients": 64},
            {"do": "move", "find": {"_id": 0}, "to": "shard02"}]}],
            collection={"preloaded": 20000, "chunks": [{"min": {"_id": {"$minKey": 1}}, "shard": "shard01"}]},
            mongodb=release, shards=2, write_concern="1", hardware={**self.HARDWARE, **hardware})
        return result, *result["phases"][1]["of"]

    def test_the_catch_up_takes_as_long_as_its_rounds_add_up_to(self):
        idle = self.move("4.0", 1, 5)[2]["seconds"]
        self.assertNear(self.move("4.0", 750, 5)[2]["seconds"] - idle, 0.2 * 0.75 / (1 - 0.75), 0.1)

    def test_before_4_2_writes_that_outrun_the_recipient_put_the_commit_off(self):
        _, writes, move = self.move("4.0", 2000, 5)
        self.assertNear(move["seconds"], 0.2 + 5 * 2000 * 0.001, 0.05)
        self.assertLess(writes["latency_ms"]["p999"], 10)

    def test_from_4_2_on_the_donor_blocks_them_after_a_second(self):
        _, writes, move = self.move("4.2", 2000, 5)
        self.assertNear(move["seconds"], 0.2 + 1 * 2000 * 0.001, 0.05)
        self.assertNear(writes["latency_ms"]["p999"], 1200, 0.05)

    def test_a_move_fails_once_writes_have_been_blocked_for_30_s(self):
        result, writes, _ = self.move("4.2", 500, 2, catch_up="100ms")
        self.assertIn("did not catch up in the 30 s", logged(result, "refusal")[0]["reason"])
        self.assertNear(writes["latency_ms"]["p999"], 30000, 0.02)

    def test_requests_pass_the_donors_count_of_keys(self):
        _, writes, move = self.move("8.0", 50, 0.8, shard_cores=1, scan_key="40us")
        self.assertGreater(move["seconds"], 20000 * 40e-6)
        self.assertLess(writes["latency_ms"]["p99"], 3)

    def test_the_copy_takes_longer_by_its_cost_for_bytes(self):
        plain, costly = (self.move("4.0", 1, 1, copy_kibibyte=cost)[2]["seconds"] for cost in ("0s", "40us"))
        self.assertNear(costly - plain, 20000 * 256 / 1024 * 40e-6, 0.02)

    def test_on_a_shared_host_a_commit_queues_with_the_requests(self):
        def blocked_ms(clients):
            busy = {"do": "query", "collection": "a.busy", "match": ["_id"], "duration": "3s", "clients": clients}
            watch = {"do": "query", "collection": "a.moved", "match": ["_id"], "duration": "3s", "rate": 100, "clients": 50}
            move = {"do": "move", "collection": "a.moved", "find": {"_id": 0}, "to": "shard02", "at": "100ms"}
            collection = {"shard_key": {"_id": 1}, "fields": {"_id": SEQUENCE}, "preloaded": 10,
                          "chunks": [{"min": {"_id": {"$minKey": 1}}, "shard": "shard01"}]}
            return json.loads(output({
                "cluster": {"mongodb": "4.0", "shards": 2, "hardware": {**BARE, "variability": 0, "shared_cores": 1}},
                "collections": {"a.busy": collection, "a.moved": collection},
                "phases": [{"do": "stop_balancer"}, {"do": "together", "of": [busy, watch, move]}],
            }))["phases"][1]["of"][1]["latency_ms"]["p999"]
        # Each of its 30 messages waits for two further clients, whose requests take 1 ms at one tier in three.
        self.assertNear(blocked_ms(3) - blocked_ms(1), 30 * 2 / 3, 0.2)

    def test_before_6_0_a_refresh_takes_longer_the_more_chunks_there_are(self):
        def refresh_ms(release, chunks):
            result = run({"_id": "hashed"}, [
                {"do": "stop_balancer"}, {"do": "query", "operations": 1},
                {"do": "move", "find": {"_id": -2**63}, "to": "shard02"}, {"do": "query", "operations": 1}],
                collection={"initial_chunks": chunks, "preloaded": 1}, mongodb=release, shards=2, hardware={"variability": 0})
            return result["phases"][3]["latency_ms"]["mean"]
        self.assertNear(refresh_ms("4.2", 16000) - refresh_ms("4.2", 4), 5, 0.05)
        self.assertEqual(refresh_ms("7.0", 16000), refresh_ms("7.0", 4))

    def test_orphans_go_at_the_pace_of_their_cost(self):
        result = run({"_id": 1}, [{"do": "stop_balancer"}, {"do": "move", "find": {"_id": 0}, "to": "shard02"},
                                  {"do": "wait", "duration": "1s"}],
                     collection={"preloaded": 20000, "chunks": [{"min": {"_id": {"$minKey": 1}}, "shard": "shard01"}]},
                     mongodb="7.0", shards=2, orphan_cleanup_delay="0s", hardware={**self.HARDWARE, "delete_orphan": "190us"})
        self.assertNear(column(result["phases"][2], "orphans")[0], 20000 - 1 / 200e-6, 0.01)


class Failures(Case):
    def load(self, *failures, **cluster):
        return run({"_id": 1}, [insert(100000, batch=10, rate=500, clients=4, failures=list(failures))],
                   chunk_size="1MiB", orphan_cleanup_delay="1s", replicas=3, **cluster)

    def test_clients_turn_to_another_router(self):
        stop = {"do": "stop_router", "router": 1, "at": "10s", "duration": "100s"}
        self.assertEqual(self.load(stop, routers=2)["phases"][0]["failed_operations"], 0)
        self.assertEqual(self.load(stop, routers=1)["phases"][0]["failed_operations"], 4 * 3 * 10)

    def test_without_a_config_majority_traffic_goes_on_and_chunks_stay(self):
        def changes(servers):
            result = self.load({"do": "lose_config_servers", "servers": servers, "at": "20s", "duration": "150s"}, mongodb="4.2")
            self.assertEqual(result["phases"][0]["failed_operations"], 0)
            return sum(21 < entry["at"] < 170 for entry in logged(result, "split") + logged(result, "migration"))
        self.assertGreater(changes(1), 10)
        self.assertEqual(changes(2), 0)

    def test_a_restarted_router_cannot_route_without_config_servers(self):
        result = self.load({"do": "lose_config_servers", "servers": 3, "at": "1s", "duration": "150s"},
                           {"do": "stop_router", "router": 1, "at": "2s", "duration": "1s"}, mongodb="4.2")
        self.assertGreater(result["phases"][0]["failed_operations"], 0)

    def test_a_running_router_needs_config_servers_only_on_8_0(self):
        def failed(release):
            return self.load({"do": "lose_config_servers", "servers": 3, "at": "1s", "duration": "150s"},
                             mongodb=release)["phases"][0]["failed_operations"]
        self.assertEqual((failed("7.0"), failed("8.0")), (0, 4 * 10))

    def test_a_fail_over_aborts_a_migration_and_the_balancer_tries_again(self):
        result = run({"_id": 1}, [{"do": "wait", "duration": "2min", "failures": [
            {"do": "fail_over", "shard": "shard01", "at": "6s", "duration": "10s"}]}],
            collection={"preloaded": 1700000}, shards=2, replicas=3, first_round="5s")
        self.assertIn("lost its primary", logged(result, "refusal")[0]["reason"])
        self.assertEqual([move["at"] > 16 for move in logged(result, "migration")], [True])
        self.assertEqual(column(result["phases"][0], "orphans")[1], 0)


if __name__ == "__main__":
    unittest.main()
