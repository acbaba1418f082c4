"""What-ifs, plans and advice on the twins of made-up dumps."""

import json
import random
import re
import unittest

from dumps import LOW, MIB, Dump
from program import ROOT, ProgramTest

NAME = 'shop.it\'s "x"\u2028*/ `y`'
TEXT = '"]}); `${process.exit()}` \\ \n\u2028'


class WhatIfTest(ProgramTest):
    def twin(self, *options, dump=None):
        if not dump:
            dump = Dump()
            dump.sharded(
                NAME,
                {"k": 1},
                [(LOW, "rs-a", 12 * MIB), ("h" + TEXT, "rs-b", 12 * MIB), ("p" + TEXT, "rs-c", 12 * MIB)],
            )
            dump.even("shop.users", 36 * MIB)
            dump.unsharded("shop.notes", "rs-a", 2 * MIB)
        self.shardsim("snapshot", dump.write(self.folder / "dump"), "--out", "twin", *options)

    def ask(self, *questions, status=0):
        output = self.shardsim("what-if", "twin", *questions, "--json", status=status)
        return json.loads(output) if output else None

    def plan(self):
        script = (self.folder / "out/plan.js").read_bytes().decode("ascii")
        return json.loads(re.sub(r",\n *([]}])", r"\1", re.search(r"^const PLAN = (.*?\n});$", script, re.S | re.M)[1]))

    def test_a_question_is_only_phases(self):
        self.twin()
        asked = self.ask("--add-shards", 2)
        phases = [{"do": "add_shard"}, {"do": "add_shard"}, {"do": "settle", "limit": "365d"}]
        self.assertEqual(
            asked["phases"], self.result("twin/scenario.json", "--set", f"phases={json.dumps(phases)}")["phases"]
        )
        self.assertRegex(
            asked["findings"][0], f"^Adding 2 shards takes .* moves {asked['phases'][2]['moved_bytes'] / MIB:.3g} MiB"
        )

    def test_each_run_of_a_sweep_is_answered(self):
        self.twin()
        runs = self.ask("--add-shards", 2, "--set", "repeat=2")["runs"]
        alone = [self.ask("--add-shards", 2, "--seed", run["seed"])["findings"] for run in runs]
        self.assertEqual([run["findings"] for run in runs], alone)
        self.assertIn("Adding 2 shards takes", self.shardsim("what-if", "twin", "--add-shards", 2, "--set", "repeat=2"))

    def test_a_drain_takes_the_unsharded_data_too(self):
        self.twin()
        asked = self.ask("--drain", "rs-a", "--set", "cluster.balancer_stopped=true")
        self.assertEqual(asked["phases"][-1]["shards"][0]["documents"], 0)
        self.assertIn("balancer is stopped", asked["findings"][1])

    def test_new_keys(self):
        self.twin()
        asked = self.ask(
            "--reshard",
            NAME + '={"_id": "hashed"}',
            "--refine",
            'shop.users={"_id": "hashed", "k": 1}',
            "--set",
            'collections.shop.users.fields={"k": {"generator": "unique"}}',
            "--out",
            "out",
        )
        self.assertEqual(asked["shard_keys"][NAME], {"_id": "hashed"})
        self.assertEqual([finding.split()[0] for finding in asked["findings"][:2]], ["Resharding", "Refining"])
        self.assertFalse((self.folder / "out/plan.js").exists())

    def test_growth_fills_a_disk(self):
        """Three shards have about 900 MiB free each, and 10 documents a second take 0.86 GiB a day."""
        self.twin()
        asked = self.ask(
            "--grow",
            "365d",
            "--set",
            "collections.shop.users.measured.growth=10",
            "--set",
            "cluster.hardware.disk=1GiB",
        )
        self.assertAlmostEqual(asked["phases"][0]["seconds"] / 86400, 3.5, delta=0.5)
        self.assertIn("a disk is full after", asked["findings"][0])

    def test_fewest_shards_may_be_more_or_fewer(self):
        """A shard serves just under 1,000 operations a second."""
        self.twin()
        slow = [
            "--set",
            'cluster.hardware={"shard_cores": 1, "read_request": "1ms"}',
            "--p99",
            "100ms",
            "--set",
            "cluster.chunk_size=256KiB",
            "--set",
            "collections.shop.users.measured.query=1",
        ]
        for rate, shards in ((1500, 2), (4200, 5)):
            found = self.ask(*slow, "--rate", rate)
            self.assertEqual((found["best"]["value"], found["best"]["bottleneck"]["resource"]), (shards, "shard_cores"))
            self.assertAlmostEqual(found["best"]["headroom"], 1000 * shards / rate, delta=0.2)

    def test_a_plan_leads_from_the_first_table_to_the_last(self):
        self.twin()
        result, plan = self.ask("--add-shards", 1, "--drain", "rs-b", "--out", "out"), self.plan()
        self.assertEqual((plan["new_shards"], plan["left_to_you"][0]["shard"]), ({"shard04": "shard04"}, "rs-b"))
        self.assertEqual({collection["namespace"] for collection in plan["collections"]}, {NAME, "shop.users"})
        for collection in plan["collections"]:

            def table(key):
                return [
                    (*chunk["min"].values(), chunk["shard"])
                    for chunk in result[key]
                    if chunk["collection"] == collection["namespace"]
                ]

            rows = [
                (int(row["min"][0]["$numberLong"]) if "$numberLong" in row["min"][0] else row["min"][0], row)
                for row in collection["ranges"]
            ]
            self.assertEqual(
                [(key, row.get("to", row["on"])) for key, row in rows if not row.get("joins")], table("chunks")
            )
            self.assertEqual(
                [(key, row["on"]) for i, (key, row) in enumerate(rows) if not i or row["on"] != rows[i - 1][1]["on"]],
                table("initial_chunks"),
            )
            self.assertTrue(collection["balance_after"])
        self.ask("--out", "out")
        self.assertFalse((self.folder / "out/plan.js").exists())

    def test_new_shards_get_their_share_of_a_hashed_collection(self):
        self.shardsim("snapshot", ROOT / "scenarios/dump", "--out", "twin")
        shards = self.ask("--add-shards", 2)["phases"][-1]["collections"]["shop.users"]["shards"]
        for shard in shards:
            self.assertAlmostEqual(shard["documents"] / sum(each["documents"] for each in shards), 1 / 6, delta=0.01)

    def test_the_pages_answer_the_question_first(self):
        self.twin()
        sized = self.ask("--rate", 1000, "--p99", "1s", "--out", "out")
        self.assertEqual(sized["findings"][0], f"It takes {sized['best']['value']} shard to serve 1,000 operations a "
                                               "second with a p99 within 1 s. The cluster has 3 now.")
        self.assertIn("rest on assumed hardware", (self.folder / "out/report.html").read_text())
        self.assertRegex(self.ask("--rate", 1000, "--p99", "1us", status=1)["findings"][0], "^No number of shards")
        self.ask("--add-shards", 2, "--out", "out")
        self.assertIn('mongosh \\"${URI:?}\\" plan.js', (self.folder / "out/report.html").read_text())

    def test_a_dump_s_twin_gets_the_indexes_that_a_log_needs(self):
        log = ROOT / "scenarios/data/orders.log.gz"
        self.shardsim("snapshot", ROOT / "scenarios/dump", "--queries", log, "--out", "twin")
        asked = self.ask("--replay", log, "--rate", 2)
        self.assertIn("those that the log's filters need are assumed", asked["findings"][1])
        self.assertLess(asked["phases"][1]["latency_ms"]["p99"], 100)
        told = self.ask("--replay", log, "--rate", 2, "--set", "collections.shop.orders.indexes=[]")
        self.assertGreater(told["phases"][1]["latency_ms"]["p99"], 60000)

    def test_a_log_and_a_load_policy_spread_a_hot_range(self):
        dump, draw = Dump(), random.Random(1)
        dump.sharded(
            "shop.orders",
            {"k": 1},
            [(LOW, "rs-a", MIB), (1000, "rs-a", 11 * MIB), (12000, "rs-b", 12 * MIB), (24000, "rs-c", 12 * MIB)],
        )
        self.twin(dump=dump)
        self.write(
            "log",
            "".join(
                json.dumps(
                    {
                        "op": "query",
                        "ns": "shop.orders",
                        "command": {"find": "orders", "filter": {"k": draw.randrange(2000, 6000)}},
                    }
                )
                + "\n"
                for _ in range(2000)
            ),
        )
        self.ask("--replay", "log", status=2)
        self.assertIn("give --rate", self.messages)
        asked = self.ask("--replay", "log", "--rate", 300, "--set", "balancer.policy=fodo", "--out", "out")
        self.assertEqual(asked["phases"][1]["load_imbalance"], 3)
        self.assertLess(asked["phases"][-1]["load_imbalance"], 1.6)
        self.assertFalse(self.plan()["collections"][0]["balance_after"])

    def test_an_import_in_a_short_log_is_pointed_out(self):
        """Ten documents of 1,000 B a second, for three half hours, are 51.5 MiB."""
        dump = Dump()
        dump.sharded("shop.orders", {"k": 1}, [(LOW, "rs-a", 12 * MIB), (12000, "rs-b", 12 * MIB)])
        self.twin(dump=dump)
        query = {"op": "query", "ns": "shop.orders", "command": {"find": "orders", "filter": {"k": 5}}}
        insert = {"op": "insert", "ns": "shop.orders", "command": {"insert": "orders"}, "ninserted": 1}
        growth = ["--grow", "1d", "--set", "collections.shop.orders.measured.growth=1"]
        self.write("log", json.dumps(query))
        self.assertNotIn("its inserts", " ".join(self.ask("--replay", "log", "--rate", 20, *growth)["findings"]))
        self.write("log", json.dumps(query) + "\n" + json.dumps(insert))
        findings = " ".join(self.ask("--replay", "log", "--rate", 20)["findings"])
        added = re.search(r"its inserts added ([\d.]+) MiB to 24 MiB", findings)
        self.assertAlmostEqual(float(added[1]), 51.5, delta=1)

    def test_no_plan_without_values(self):
        self.twin("--no-values")
        self.ask("--add-shards", 1, "--out", "out")
        self.assertIn("needs real keys", self.messages)
        self.assertFalse((self.folder / "out/plan.js").exists())

    def advise(self, key, bound):
        dump = Dump(chunk_size=64)
        dump.sharded("shop.orders", key, [(LOW, "rs-a", 900 * MIB), (bound, "rs-b", 900 * MIB)], each=300)
        self.twin(dump=dump)
        data = ROOT / "scenarios/data"
        self.shardsim("advise", "twin", status=2)
        self.assertIn("--documents", self.messages)
        return json.loads(
            self.shardsim(
                "advise",
                "twin",
                "--documents",
                data / "orders.json.gz",
                "--queries",
                data / "orders.log.gz",
                "--only",
                "--key",
                '{"customer": "hashed"}',
                "--key",
                '{"_id": 1}',
                "--json",
            )
        )

    def test_advice_prices_a_better_key(self):
        advice = self.advise({"_id": 1}, {"$oid": "67c28cba5ca1ab1e00000217"})
        best, present = advice["keys"]
        self.assertEqual((present["present"], present["command"]), (True, ""))
        self.assertEqual(
            best["command"], 'db.adminCommand({reshardCollection: "shop.orders", key: {"customer": "hashed"}})'
        )
        self.assertAlmostEqual(best["change"]["bytes"] / (1800 * MIB), 1.1, delta=0.11)
        self.assertRegex(advice["findings"][0], r"The present key, \{\"_id\": 1\}, has rank 2 .* Resharding takes")

    def test_advice_keeps_a_good_key(self):
        self.assertRegex(
            self.advise({"customer": "hashed"}, {"$numberLong": "0"})["findings"][0], "^Keep the present key"
        )

    def test_mistakes(self):
        self.twin()
        for questions, message in (
            (["--drain", "rs-x"], 'unknown shard "rs-x"'),
            (["--grow", "1d"], "measured.growth="),
            (["--rate", 5], "goes with --p99"),
            (["--p99", "5ms"], "give --rate"),
            (["--reshard", "shop.users=k"], "in quotes"),
            (["--replay", "absent"], "--replay"),
            (["--reshard", 'shop.user={"_id": 1}'], 'did you mean "shop.users"'),
            (["--set", "phases.0.limit=1h"], "replace a twin's phases"),
        ):
            self.ask(*questions, status=2)
            self.assertIn(message, self.messages)


if __name__ == "__main__":
    unittest.main()
