"""A twin has the cluster's own routing table and sizes, whatever its keys are, and keeps what must stay private."""

import base64
import gzip
import json
import random
import stat
import unittest

from dumps import HIGH, LOW, MIB, Dump, date
from program import ProgramTest

SHARDS = ["rs-a", "rs-b", "rs-c"]
GROW = json.dumps([{"do": "insert", "documents": 3000, "batch": 100}, {"do": "add_shard"}, {"do": "settle"}])

# Each makes a value from a number below 2**40, and gives back something that sorts as MongoDB sorts the value.
KINDS = {
    "integer": (lambda n: n - 2**39, lambda value: value),
    "real": (lambda n: n // 2**20 / 8 + 0.0625, lambda value: float(value["$numberDouble"]) if isinstance(value, dict)
             else value),
    "text": (lambda n: f"user{n:x}", str.encode),
    "quoted": (lambda n: "é\"'\\日本" + "".join("aZ é日~"[n // 6**i % 6] for i in range(n % 9)), str.encode),
    "object_id": (lambda n: {"$oid": f"65{n:010x}{n:012x}"}, lambda value: value["$oid"]),
    "uuid": (lambda n: {"$binary": {"base64": base64.b64encode((n * 2**88 + n).to_bytes(16, "big")).decode(),
                                    "subType": "04"}},
             lambda value: base64.b64decode(value["$binary"]["base64"])),
}


def order_of(kind, value):
    return (0,) if value == LOW else (1,) if value is None else (3,) if value == HIGH else (2, KINDS[kind][1](value))


def cluster(key=None, bounds=(LOW, "secret-1", "secret-2"), **options):
    dump = Dump(**options)
    dump.sharded("shop.orders", key or {"k": 1},
                 [(bound, SHARDS[i % 3], 12 * MIB / len(bounds)) for i, bound in enumerate(bounds)])
    return dump


class TwinTest(ProgramTest):
    def snapshot(self, dump, *options, status=0):
        return self.shardsim("snapshot", dump.write(self.folder / "dump"), "--out", "twin", *options, status=status)

    def grow(self):
        return self.result("twin/scenario.json", "--set", "check_invariants=true", "--set", f"phases={GROW}")

    def test_random_tables_are_kept_and_cut_in_order(self):
        for seed in range(24):
            draw = random.Random(seed)
            kinds = [list(KINDS)[seed % len(KINDS)], *draw.sample(list(KINDS), draw.choice([0, 0, 1, 2]))]
            leads = [draw.randrange(2**40) for _ in range(draw.choice([1, 2, 6]))]
            keys = [(KINDS[kinds[0]][0](draw.choice(leads)),
                     *(draw.choice([LOW, KINDS[kind][0](draw.randrange(2**40))]) for kind in kinds[1:]))
                    for _ in range(5)]
            ordered = {tuple(map(order_of, kinds, key)): key for key in keys}
            dump = cluster({f"f{i}": 1 for i in range(len(kinds))}, [LOW, *(ordered[key] for key in sorted(ordered))])
            with self.subTest(seed=seed, kinds=kinds):
                self.snapshot(dump)
                result = self.grow()
                self.assertEqual([(chunk["min"], chunk["shard"]) for chunk in result["initial_chunks"]],
                                 [(chunk["min"], chunk["shard"]) for chunk in dump.config["chunks"]])
                for owned in dump.sizes[0]["shards"]:
                    self.assertEqual(sum(chunk["bytes"] for chunk in result["initial_chunks"]
                                         if chunk["shard"] == owned["shardName"]), owned["ownedSizeBytes"])
                bounds = [tuple(map(order_of, kinds, chunk["min"].values())) for chunk in result["chunks"]]
                self.assertEqual(bounds, sorted(set(bounds)))
                self.assertGreater(result["phases"][2]["shards"][3]["data_bytes"], MIB)

    def test_keys_between_which_nothing_can_be_made_up_still_move(self):
        for bounds in ([LOW, {"a": 1, "b": "x"}, {"a": 2, "b": "x"}], [LOW, None, 5, "text", date(5)], [LOW]):
            self.snapshot(cluster(bounds=bounds))
            self.assertGreater(self.grow()["phases"][2]["shards"][3]["data_bytes"], MIB, bounds)

    def test_an_id_at_the_end_of_a_key_differs_in_each_document(self):
        for last in (LOW, 5):
            self.snapshot(cluster({"k": 1, "_id": 1}, [LOW, (10, last), (20, LOW)]))
            phases = 'phases=[{"do": "reshard_collection", "shard_key": {"_id": "hashed"}}]'
            result = self.result("twin/scenario.json", "--set", phases)
            self.assertEqual(len(result["chunks"]), 90)
            self.assertLess(max(chunk["documents"] for chunk in result["chunks"]), 1200)

    def test_neighbouring_numbers_leave_no_key_to_cut_at(self):
        for options in ([], ["--no-values"]):
            self.snapshot(cluster(bounds=[LOW, 7, 8]), *options)
            settle = self.result("twin/scenario.json", "--set",
                                 'phases=[{"do": "add_shard"}, {"do": "settle"}]')["phases"][1]
            self.assertEqual(settle["shards"][1]["documents"], 4 * MIB // 1000)

    def test_no_values_leaves_none_and_predicts_the_same(self):
        dump = cluster()
        dump.shard("rs-b")["tags"] = ["eu"]
        dump.config["tags"].append({"ns": "shop.orders", "tag": "eu", "min": {"k": "secret-1"},
                                    "max": {"k": "secret-2"}})
        shares = []
        for options in ([], ["--no-values"]):
            output = self.snapshot(dump, *options)
            everything = output.encode() + b"".join(self.files("twin").values())
            self.assertEqual(b"secret" in everything, not options)
            self.assertNotIn(b".example", everything)
            settle = self.result("twin/scenario.json", "--set",
                                 'phases=[{"do": "add_shard"}, {"do": "settle"}]')["phases"][1]
            shares.append([shard["documents"] for shard in settle["shards"]])
        self.assertEqual(*shares)

    def test_only_the_owner_can_read_the_files(self):
        self.snapshot(cluster())
        for path in [self.folder / "twin", *(self.folder / "twin").rglob("*")]:
            self.assertEqual(stat.S_IMODE(path.stat().st_mode) & 0o77, 0, path)

    def test_a_measured_speed_sets_the_time_of_a_move(self):
        dump = cluster(chunk_size=2)
        for milliseconds in (9000, 20050, 80000):
            dump.moved("shop.orders", "rs-a", 2 * MIB, milliseconds)
        self.snapshot(dump)
        phases = 'phases=[{"do": "move", "find": {"k": "a"}, "to": "rs-b"}]'
        self.assertAlmostEqual(self.result("twin/scenario.json", "--set", phases)["phases"][0]["seconds"], 40,
                               delta=0.5)

    def test_other_forms_of_a_dump_give_the_same_twin(self):
        dump = cluster()
        self.snapshot(dump)
        twin = self.files("twin")
        for path in (self.folder / "dump/config").iterdir():
            path.with_suffix(".json.gz").write_bytes(gzip.compress(path.read_bytes()))
            path.unlink()
        owned = {shard["shardName"]: {"count": shard["numOwnedDocuments"], "size": shard["ownedSizeBytes"]}
                 for shard in dump.sizes[0]["shards"]}
        self.write("stats.json", [{"ns": "shop.orders", "shards": owned}])
        self.shardsim("snapshot", "dump/config", "--sizes", "stats.json", "--out", "twin")
        self.assertEqual(self.files("twin"), twin)

    def test_a_size_that_the_server_left_null_is_noted(self):
        dump = cluster()
        dump.sizes[0]["shards"][0].update(numOwnedDocuments=None, ownedSizeBytes=None)
        self.assertIn("no count for shop.orders", self.snapshot(dump))

    def test_mistakes_are_named_and_leave_no_twin(self):
        for change, message in [
            (lambda dump: dump.config["chunks"].pop(1), "the chunks of shop.orders leave gaps"),
            (lambda dump: dump.config["shards"].pop(), '"rs-c", is not in config.shards'),
            (lambda dump: dump.sizes[0].update(ns="other.orders"), "the size of none of the dump's collections"),
            (lambda dump: dump.sizes[0]["shards"][1].update(ownedSizeBytes="5"),
             "line 1: its ownedSizeBytes is no count"),
            (lambda dump: dump.sizes[0].pop("shards"), "expected the output of $shardedDataDistribution"),
            (lambda dump: dump.config["chunks"][0].update(min={"other": LOW}),
             "does not have the fields of its shard key"),
        ]:
            dump = cluster()
            change(dump)
            self.snapshot(dump, status=2)
            self.assertIn(message, self.messages)
            self.assertFalse((self.folder / "twin/scenario.json").exists())

    def test_a_password_reaches_no_message(self):
        uri = "mongodb://me:hunter2@"
        for arguments in ([uri], [f"--url={uri}"], ["--uri", uri, "dump"], ["--sizes", uri, "dump"]):
            self.shardsim("snapshot", *arguments, "--out", "twin", status=2)
            self.assertNotIn("hunter2", self.messages)


if __name__ == "__main__":
    unittest.main()
