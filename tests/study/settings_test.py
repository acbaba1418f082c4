"""No setting is accepted and then ignored.

The keys come from `shardsim schema`, once for each kind of phase, operation, generator, pick, failure and policy
that takes them. Each must change the figures of one of the scenarios in settings_scenarios.py. A new key fails this
test until one of those gives it something to act on; if its value is no flag, choice or quantity with a default, it
also needs an entry in EXAMPLES.
"""

import copy
import gzip
import json
import re
import unittest

from program import ROOT, SMALL, ProgramTest
from settings_scenarios import FAILURES, OPERATIONS, SETTLE, scenarios

DATA = ROOT / "scenarios/data"

# These are for people and editors, and the last one only looks.
NOTES = {"description", "$schema", "hardware.calibration", "chunk.documents", "chunk.bytes", "chunk.position",
         "scenario.check_invariants",
         # These are for `what-if` and for plans.
         "collection.census_values", "collection.measured",
         *(f"measured.{rate}" for rate in ("query", "insert", "update", "delete", "growth"))}

# These change only what MongoDB would refuse, so a refusal or a finding is all that can show.
RULES = {"collection.unique", "collection.timeseries", "timeseries.timeField", "timeseries.metaField"}

# These map names to objects of a section.
BY_NAME = {"fields", "collections", "databases"}

OTHER_KEYS = {"k": {"generator": "uniform", "values": 5}}

# Values to try, by KEY or SECTION.KEY, besides other multiples of the value that a scenario has.
EXAMPLES = {
    "scenario.cluster": [{"shards": 2}], "scenario.balancer": [{"policy": "fodo"}],
    "scenario.collection": [{"shard_key": {"k": 1}, "fields": {"k": {"generator": "unique"}}}],
    "scenario.phases": [[{"do": "settle"}]], "monitor": [{"interval": "1ms"}], "exact_keys": [1024],
    "expect": [[{"path": "phases.0.splits", "min": 5}]], "sweep": [{"seed": [1, 2]}], "repeat": [2],
    "mongodb": ["4.2"], "first_round": ["1s"], "chunk_size": ["1MiB"], "hardware": [{"shard_cores": 1}],
    "shard_cpu": [0.001], "file_cache": ["1GiB"], "disk_iops": [50],
    "census": ["other-census.json"], "orphans": [{"shard01": 5}], "draining": [True],
    "migration_speed": ["1KiB"], "balancer_stopped": [True], "auto_split_stopped": [True],
    "shard_key": [{"_id": 1}], "indexes": [[{"few": 1}]], "source": ["reversed.json"], "initial_chunks": [12],
    "fields": [{"k": {"generator": "unique"}}], "collection.chunks": [None], "collection.zones": [None],
    "zones": [["hot"]], "name": ["cold"], "min": [{"k": 20000}], "max": [{"k": 50000}],
    "shard": ["shard02", "shard03"], "to": ["shard01"], "find": [{"k": 70000}], "phase.at": [{"k": 500}],
    "values": [50], "start": [7, "2025-01-01"], "step": [3], "prefix": ["p"], "parts": [["b", "a"]], "separator": ["+"],
    "policy": ["fodo"], "active_hours": [{"start": "12:00", "stop": "13:00"}],
    "active_hours.start": ["00:05"], "active_hours.stop": ["06:00"],
    "cycle": [{"period": "1s"}], "warmup": ["10ms"], "match": [["_id"]], "range": [None], "field": ["_id"],
    "sort": ["_id"], "limit": [0, "1s"], "limit_min": [2], "quiet": ["1s"], "pick": [{"distribution": "latest"}],
    "position": [0.5], "shift_every": ["100ms"], "slide": ["1s"], "of": [OPERATIONS[:1], [SETTLE]],
    "failures": [FAILURES[:1]],
    "log": ["short.log"], "namespace": ["shop.returns"], "router": [2], "path": ["phases.0.merges"],
    "base": ["paper"], "disk": ["1KiB"], "shared_cores": [2], "window": ["1min"], "collated": [True],
    "timeseries": [{"timeField": "few"}], "timeField": ["few"], "metaField": ["few"], "insert_share": [0.9],
    "trace": [{"key": 1}], "trace.key": [1], "trace.time": [2], "trace.operation": [None], "trace.size": [2],
    "trace.count": [2], "reads": [["set"]], "writes": [["get"]], "deletes": [["get"]], "ignored": [["get"]],
    "time_unit": ["1ms"],
    "sample": [{"insert_share": 0.9}], "source_part": ["sample", "start"],
    "scenario.databases": [None], "rounds_up": [True], "primary": ["shard02"], "database": ["b"],
    "collection": ["b.returns", "b.drafts", "shop.returns"], "balance": [False], "history": ["1d"],
    "phase.shard_key": [{"k": 1, "_id": 1}], "middle": [{"k": 500}], "filter": [{}], "grow": ["100B"],
    "scenario.collections": [{"shop.orders": {"source": "reversed.json"}}],
    "phase.zones": [["hot"], None], "phase.fields": [OTHER_KEYS], "operation.fields": [OTHER_KEYS],
}


def multiples(value):
    """Other values of the same kind as a flag, a number, or a quantity such as "10s"."""
    if isinstance(value, bool):
        return [not value]
    quantity = re.fullmatch(r"([\d.]+)([a-zA-Z]+)", value) if isinstance(value, str) else None
    if not quantity and not isinstance(value, (int, float)):
        return []
    number = float(quantity[1]) if quantity else value
    numbers = [4 * number or 1, number / 4, number / 50, 0, 1, 50 * number or 50]
    return [f"{other:f}{quantity[2]}" if quantity else other for other in numbers + [int(number / 50) + 2]]


def section_named(schema):
    """The section that a key's value, or each entry of it, belongs to; None if there is none."""
    found = re.search(r'"#/\$defs/(\w+)"', json.dumps(schema))
    return found and found[1]


def kinds_of(section):
    """The key that picks a section's kind, and the keys of each kind. A section without kinds has one, None."""
    common = section["properties"]
    selector, kinds = None, {}
    for rule in section.get("allOf", []):
        (selector, choice), = rule["if"]["properties"].items()
        own = {key: common[key] if schema is True else schema for key, schema in rule["then"]["properties"].items()}
        kinds[choice["const"]] = own
    return selector, kinds or {None: common}


class SettingsTest(ProgramTest):
    def setUp(self):
        super().setUp()
        schema = json.loads(self.shardsim("schema"))
        self.sections = {name: kinds_of(section) for name, section in {**schema["$defs"], "scenario": schema}.items()}
        lines = gzip.decompress((DATA / "orders.log.gz").read_bytes()).decode().splitlines(keepends=True)
        others = [line.replace("orders", "returns") for line in lines[300:400]]
        self.write("two-collections.log", "".join(lines[:300] + others))
        self.write("trace.csv", "1,500,get\n2,90,set\n4,90,get\n")
        for name, shard in [("census.json", "shard01"), ("other-census.json", "shard02")]:
            row = {"collection": "a.b", "shard": shard, "documents": 900, "bytes": 90000}
            self.write(name, [{**row, "min": {"k": bound}} for bound in ({"$minKey": 1}, 1000)])
        self.write("short.log", "".join(lines[:50]))
        documents = gzip.decompress((DATA / "orders.json.gz").read_bytes()).decode().splitlines()
        self.write("orders.json", "\n".join(documents[:1200]))
        self.write("reversed.json", "\n".join(documents[:2800:-1]))
        batch = {"msg": "Slow query", "attr": {"type": "command", "ns": "shop.orders", "ninserted": 20,
                                               "command": {"insert": "orders", "ordered": True, "$db": "shop"}}}
        self.write("batches.log", "".join(lines[:50]) + json.dumps({**json.loads(lines[50]), **batch}))

    def run_scenario(self, scenario):
        """The result; None if the scenario is refused."""
        process = self.start("run", self.write("trial.json", scenario), "--json")
        output, self.messages = process.communicate(timeout=120)
        self.assertIn(process.returncode, (0, 1, 2), self.messages)
        return json.loads(output) if output else None

    @staticmethod
    def figures(result):
        """A result without what merely repeats the scenario."""
        return {**result, "scenario": None, "findings": None,
                "expect": [expectation["passed"] for expectation in result.get("expect", [])]}

    def objects(self, value, name="scenario", path=()):
        """Each object in a resolved scenario, as (section, kind, path)."""
        selector, kinds = self.sections[name]
        kind = value.get(selector)
        yield name, kind, path
        for key, schema in kinds[kind].items():
            inner, child = section_named(schema), value.get(key)
            if inner and isinstance(child, dict) and key not in BY_NAME:
                yield from self.objects(child, inner, (*path, key))
            elif inner and isinstance(child, (list, dict)):
                for place, entry in child.items() if key in BY_NAME else enumerate(child):
                    yield from self.objects(entry, inner, (*path, key, place))

    def changed(self, result, path, key, value):
        scenario = owner = copy.deepcopy(result["scenario"])
        for step in path:
            owner = owner[step]
        owner.pop(key, None)
        if key == "base":
            owner.clear()
        owner.update({} if value is None else {key: value})
        return scenario

    def has_effect(self, name, kind, key, places):
        for result, path in places:
            owner = result["scenario"]
            for step in path:
                owner = owner[step]
            values = [*EXAMPLES.get(f"{name}.{key}", EXAMPLES.get(key, [])), *multiples(owner.get(key)),
                      *self.sections[name][1][kind][key].get("enum", [])]
            for value in values:
                if value == owner.get(key):
                    continue
                other = self.run_scenario(self.changed(result, path, key, value))
                if other and self.figures(other) != self.figures(result):
                    return True
                if f"{name}.{key}" in RULES and (other["findings"] != result["findings"] if other
                                                 else "MongoDB refuses" in self.messages):
                    return True
                if other and kind == "none" and f"no effect from balancer.{key}" in " ".join(other["findings"]):
                    return True
        return False

    def test_every_key_changes_a_result(self):
        places = {}
        for scenario in scenarios(self.sections["balancer"][1]):
            result = self.run_scenario(scenario)
            self.assertTrue(result, self.messages)
            for name, kind, path in self.objects(result["scenario"]):
                places.setdefault((name, kind), []).append((result, path))
        idle = []
        for name, (selector, kinds) in self.sections.items():
            for kind, keys in kinds.items():
                self.assertIn((name, kind), places, "no scenario has one")
                idle += [(name, kind, key) for key in keys
                         if key != selector and not NOTES & {key, f"{name}.{key}"}
                         and (kind, key) != ("together", "at")  # always refused, as togethers do not nest
                         and keys[key].get("minimum", 0) != keys[key].get("maximum")
                         and not self.has_effect(name, kind, key, places[name, kind])]
        self.assertFalse(idle, idle)

    def test_a_shards_own_hardware_changes_the_result_or_is_reported(self):
        bases = [self.run_scenario({**scenario, "cluster": {**scenario["cluster"], "shards": [{}, {}, {}]}})
                 for scenario in scenarios([])[:2]]

        def shows(result, key, value):
            other = self.run_scenario(self.changed(result, ("cluster", "shards", 0), "hardware", {key: value}))
            if other and f"no effect from shard01's own {key}:" in " ".join(other["findings"]):
                self.assertEqual(self.figures(other), self.figures(result), key)
                return True
            return other and self.figures(other) != self.figures(result)

        for key, usual in bases[0]["scenario"]["cluster"]["hardware"].items():
            values = [*EXAMPLES.get(key, []), *multiples(usual)]
            self.assertTrue(any(shows(result, key, value) for result in bases for value in values), key)

    def test_a_setting_that_others_leave_idle_is_reported(self):
        query = {"do": "query", "operations": 5, "pick": {"distribution": "zipf"}}
        for changes, setting in [
            ({"cluster": {"hardware": {"base": "8.0", "shard_cores": 32}}}, "shard_cores"),
            ({"cluster": {"hardware": {"wake": "1ms"}}}, "wake"),
            ({"cluster": {"shards": [{"zones": ["north"]}, {}]}}, 'the zone "north"'),
            ({"phases": [{"do": "stop_balancer", "auto_split": True}]}, "the auto_split of phase 0"),
            ({"phases": [*SMALL["phases"], query]}, "a query's pick in phase 2"),
        ]:
            self.assertIn(f"no effect from {setting}:", " ".join(self.result(self.scenario(**changes))["findings"]))
        self.assertNotIn("no effect", " ".join(self.result(self.scenario(cluster={"hardware": "8.0"}))["findings"]))

    def test_the_command_line_cannot_set_a_key_that_its_own_choice_drops(self):
        for settings in (["balancer.policy=fodo", "balancer.stripes=4"],
                         ["collection.fields.user.exponent=2", "collection.fields.user.generator=unique"]):
            self.shardsim("run", self.scenario(), *(f"--set={setting}" for setting in settings), status=2)
            self.assertIn("takes no", self.messages)


if __name__ == "__main__":
    unittest.main()
