"""Simulates the paper's three shard keys. Every table here has a row for each seed."""

import itertools
from dataclasses import dataclass

from published import SHARE_SIZE, SIZES, Key
from spread import Rows
from studio import Json, Studio, read_scenario

QUERY_OPERATIONS = 20_000
BY_LABEL = {"match": ["Month", "Label"]}
SAME_QUERIES: dict[str, Json] = {
    "newest by _id": {"match": ["_id"], "pick": read_scenario("paper/ascending.json")["phases"][-1]["pick"]},
    "any by _id": {"match": ["_id"]},
    "Month, Label": BY_LABEL,
}
INDEXED_QUERY = "with an index"


@dataclass(frozen=True)
class Setting:
    changes: dict[str, Json]
    share_seeds: int
    rate_seeds: int
    single_seeds: int  # for inserts one by one, which take longest


THEN = Setting({}, 32, 8, 4)
TODAY = Setting({"cluster.mongodb": "8.0", "cluster.hardware": "default", "cluster.chunk_size": "128MiB"}, 3, 3, 3)


@dataclass(frozen=True)
class KeyRuns:
    shares: Rows  # a column for each shard
    same_queries: dict[str, list[float]]  # queries a second, at SHARE_SIZE
    insert_seconds: Rows  # a column for each of SIZES
    queries: Rows  # a second, likewise

    @property
    def inserts(self) -> Rows:
        return [[size / seconds for size, seconds in zip(SIZES, row)] for row in self.insert_seconds]


@dataclass(frozen=True)
class Simulator:
    studio: Studio
    setting: Setting

    def phases(self, key: Key, seeds: int, phases: list[Json], changes: dict[str, Json]) -> list[Json]:
        settings = {**self.setting.changes, **changes, "phases": phases}
        return [run["phases"] for run in self.studio.simulate(f"paper/{key.name}.json", seeds, settings)]

    def load_and_ask(self, key: Key, seeds: int, queries: list[Json], changes: dict[str, Json]) -> list[Json]:
        insert, query = read_scenario(f"paper/{key.name}.json")["phases"]
        common = {"do": "query", "clients": query["clients"], "operations": QUERY_OPERATIONS}
        return self.phases(key, seeds, [insert, *({**common, **each} for each in queries)], changes)

    def grow(self, key: Key, seeds: int, insert_changes: dict[str, Json]) -> tuple[Rows, Rows]:
        """One collection grows through all sizes, and is queried at each: the seconds of inserting, and the rates."""
        insert, query = read_scenario(f"paper/{key.name}.json")["phases"]
        phases = []
        for before, size in zip((0, *SIZES), SIZES):
            phases.append({**insert, **insert_changes, "documents": size - before})
            phases.append({**query, "operations": QUERY_OPERATIONS})
        runs = self.phases(key, seeds, phases, {})
        return ([list(itertools.accumulate(phase["seconds"] for phase in run[::2])) for run in runs],
                [[phase["throughput"] for phase in run[1::2]] for run in runs])

    def run_key(self, key: Key) -> KeyRuns:
        loaded = self.load_and_ask(key, self.setting.share_seeds, list(SAME_QUERIES.values()), {})
        indexed = self.load_and_ask(key, self.setting.rate_seeds, [BY_LABEL],
                                    {"collection.indexes": [{"Month": 1, "Label": 1}]})
        same = {name: [run[1 + i]["throughput"] for run in loaded] for i, name in enumerate(SAME_QUERIES)}
        same[INDEXED_QUERY] = [run[1]["throughput"] for run in indexed]
        return KeyRuns(shares_of(loaded), same, *self.grow(key, self.setting.rate_seeds, {}))


def shares_of(runs: list[Json]) -> Rows:
    return [[100 * shard["documents"] / SHARE_SIZE for shard in phases[0]["shards"]] for phases in runs]
