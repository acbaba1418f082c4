"""Small scenarios that between them give every setting something to act on."""

SETTLE = {"do": "settle"}
FIELDS = {
    "_id": {"generator": "sequence"},
    "k": {"generator": "uniform", "values": 100000},
    "few": {"generator": "uniform", "values": 7},
}
FILTER = {"match": ["few"], "range": {"field": "k", "width": 20000}}
OPERATIONS = [
    {"do": "insert", "batch": 5},
    {"do": "query", **FILTER, "limit": 30},
    {"do": "update", **FILTER, "limit": 0},
    {"do": "delete", **FILTER},
]
ORDERS = {"source": "orders.json", "shard_key": {"customer": "hashed"}, "preloaded": 1000}
FAILURES = [
    {"do": "stop_router", "at": "1s", "duration": "1s"},
    {"do": "lose_config_servers", "at": "3s", "duration": "1s"},
    {"do": "fail_over", "shard": "shard01", "at": "5s", "duration": "1s"},
    {"do": "slow_shard", "shard": "shard01", "at": "7s", "duration": "1s"},
]


def scenario(phases, collection=None, cluster=None, **top):
    return {"cluster": {"chunk_size": "64KiB", **(cluster or {})}, "phases": phases, **top,
            "collection": {"shard_key": {"k": 1}, "fields": FIELDS, **(collection or {})}}


def loads():
    """Each kind of load alone, by count and by time, on documents that are spread over the shards."""
    spread = {"shard_key": {"k": "hashed"}, "preloaded": 1000}
    for load in [*OPERATIONS, {"do": "mix", "of": OPERATIONS}, {"do": "replay", "log": "two-collections.log"}]:
        count = {"documents" if load["do"] == "insert" else "operations": 200}
        paced = {"duration": "2s", "rate": 100, "cycle": {"period": "3s"}}
        for length in (count, paced):
            if load["do"] == "replay":
                yield {"collection": ORDERS, "phases": [{**load, **length, "namespace": "shop.orders"}]}
            else:
                yield scenario([{**load, **length}], spread)


def described():
    """Collections that a file or an option says more about."""
    yield scenario([SETTLE], {"shard_key": {"few": 1}, "preloaded": 100})
    yield {"collection": {**ORDERS, "preloaded": 5000}, "phases": [SETTLE]}
    yield {"collection": ORDERS, "phases": [{"do": "replay", "log": "batches.log", "sample": {}}]}
    yield {"collection": {"shard_key": {"_id": "hashed"}}, "phases": [
        {"do": "replay", "log": "trace.csv", "trace": {"key": 2, "time": 1, "operation": 3}}]}
    yield scenario([{"do": "replay", "log": "trace.csv", "trace": {"key": 2}}], {"preloaded": 100})
    yield {"cluster": {"mongodb": "7.0"}, "collection": {**ORDERS, "shard_key": {"status": 1}},
           "phases": [{"do": "replay", "log": "batches.log", "sample": {}}]}
    yield scenario([SETTLE], {"shard_key": {"k": 1, "at": 1}, "timeseries": {"timeField": "at", "metaField": "k"},
                              "fields": {**FIELDS, "at": {"generator": "sequence", "type": "date"}}})


def picks():
    for distribution in ("uniform", "zipf", "latest", "hotspot"):
        yield scenario([{"do": "query", "match": ["k"], "duration": "2s", "rate": 100,
                         "pick": {"distribution": distribution}}], {"shard_key": {"k": "hashed"}, "preloaded": 1000})


def generators():
    """Each generator as the shard key, whose values then show in the chunks' bounds."""
    others = {"a": FIELDS["k"], "b": FIELDS["few"]}
    numbers = [{"generator": "sequence"}, FIELDS["k"], {"generator": "zipf", "values": 1000}, {"generator": "unique"}]
    for field in [*({**number, "type": "string"} for number in numbers), {"generator": "compose", "parts": ["a", "b"]},
                  {"generator": "clock"}]:
        yield scenario([SETTLE], {"fields": {"k": field, **others}, "preloaded": 1000}, {"mongodb": "4.2"})


def commands():
    zoned = {"preloaded": 2000, "zones": [{"name": "hot", "min": {"k": 0}, "max": {"k": 30000}}], "chunks": [
        {"min": {"k": {"$minKey": 1}}, "shard": "shard02"}, {"min": {"k": 90000}, "shard": "shard02"}]}
    yield scenario([
        {"do": "split", "at": {"k": 60000}}, {"do": "move", "find": {"k": 90000}, "to": "shard03"},
        {"do": "stop_balancer"}, {"do": "insert", "documents": 2000, "batch": 100}, {"do": "start_balancer"},
        {"do": "add_shard"}, SETTLE, {"do": "remove_shard", "shard": "shard03"}, SETTLE,
        {"do": "wait", "duration": "10s"},
    ], zoned, {"mongodb": "4.2", "shards": [{"zones": ["hot"]}, {"zones": ["cold"]}, {}]},
        expect=[{"path": "phases.0.splits", "min": 0.5, "max": 3}])
    yield scenario([SETTLE], {"preloaded": 1500}, {"mongodb": "4.2", "shards": 5})
    yield scenario([{"do": "insert", "documents": 8000, "batch": 100, "rate": 50}, {"do": "shard_collection"}, SETTLE],
                   cluster={"chunk_size": {"start": "16KiB", "max": "64KiB"}},
                   balancer={"active_hours": {"start": "00:00", "stop": "00:02"}})


def clusters():
    """Several collections, with a load or a command for one of them."""
    def cluster(phases, **orders):
        ranged = {"shard_key": {"k": 1}, "fields": FIELDS, "preloaded": 1000}
        return {"cluster": {"chunk_size": "64KiB", "replicas": 3, "resharding_minimum": "5s",
                            "shards": [{"zones": ["hot"]}, {"zones": ["cold"]}, {}]},
                "databases": {"a": {"primary": "shard03"}, "b": {"primary": "shard03"}}, "phases": phases,
                "collections": {"a.orders": {**ranged, **orders}, "b.returns": {**ranged, "preloaded": 1500},
                                "a.notes": {"fields": FIELDS, "preloaded": 300}, "b.drafts": {"preloaded": 100}}}

    commands = [
        {"do": "reshard_collection", "shard_key": {"few": 1, "k": 1}, "initial_chunks": 6},
        {"do": "reshard_collection", "shard_key": {"k": 1}, "initial_chunks": 6,
         "zones": [{"name": "hot", "min": {"k": 0}, "max": {"k": 30000}}]},
        {"do": "refine_shard_key", "shard_key": {"k": 1, "few": 1}},
        {"do": "delete_many", "filter": {"few": 1}}, {"do": "update_many", "filter": {"few": 1}, "grow": "1KiB"},
        {"do": "split", "middle": {"k": 60000}}, {"do": "move", "find": {"k": 90000}, "to": "shard02"},
        {"do": "grow", "duration": "10s", "rate": 20},
        {"do": "shard_collection"}, {"do": "move_collection", "collection": "a.notes", "to": "shard02"},
        *({**load, "duration": "1s", "rate": 50} for load in [*OPERATIONS, {"do": "mix", "of": OPERATIONS}]),
        {"do": "update", "match": ["k"], "operations": 20}, {"do": "mix", "of": [{"do": "update"}], "operations": 20},
    ]
    others = [{"do": "move_primary", "database": "a", "to": "shard02"}, {"do": "wait", "duration": "1s"}, SETTLE,
              {"do": "stop_balancer"}, {"do": "start_balancer"}, {"do": "add_shard"},
              {"do": "remove_shard", "shard": "shard03"}]
    for phase in [*({"collection": "a.orders", **command} for command in commands), *others]:
        yield cluster([phase, SETTLE])
        yield cluster([{"do": "together", "of": [{**phase, "at": "20s"}]}])
    yield {"collections": {"shop.orders": ORDERS, "shop.returns": ORDERS}, "phases": [{"do": "together", "of": [
        {"do": "replay", "log": "two-collections.log", "collection": "shop.orders", "at": "1s"}]}]}


def servers():
    """Busy servers of every kind: on their own hosts, on one host, and failing."""
    mix = {"do": "mix", "of": [*OPERATIONS, {"do": "query", "match": ["_id"]}, {**OPERATIONS[1], "sort": "_id"}],
           "operations": 400, "clients": 32}
    moves = [{"do": "together", "of": [{"do": "update", "match": ["k"], "duration": "1100ms", "rate": 500},
                                       {"do": "move", "find": {"k": -2**63}, "to": to}]}
             for to in ("shard02", "shard01")]
    checkpoint = {"do": "update", "match": ["k"], "duration": "61s", "rate": 2}
    phases = [mix, {"do": "split", "at": {"k": 5}}, {"do": "split", "at": {"k": 6}}, SETTLE, *moves, checkpoint]
    spread = {"shard_key": {"k": "hashed"}, "preloaded": 1000, "indexes": [{"few": 1}]}
    for hardware in ({"cache": "64KiB", "disk_queue": 2, "router_cores": 2, "client_cores": 2, "disk": "100MiB",
                      "time_slice": "2ms"},
                     {"shared_cores": 2}):
        yield scenario(phases, spread, {"mongodb": "7.0", "orphan_cleanup_delay": "0s", "replicas": 3, "routers": 8,
                                        "hardware": hardware})
    yield scenario([{"do": "insert", "duration": "10s", "rate": 50, "clients": 3, "failures": FAILURES}],
                   cluster={"replicas": 3, "routers": 2})


def twins():
    yield {"cluster": {"mongodb": "4.2", "chunk_size": "16KiB", "shards": [{}, {}]},
           "collections": {"a.b": {"shard_key": {"k": 1}, "census": "census.json", "rising": True, "measured": {}},
                           "a.c": {"preloaded": 10}},
           "phases": [SETTLE, {"do": "insert", "collection": "a.b", "documents": 300}]}


def policies(names):
    """A hot spot that jumps, under each policy: first slowly over random keys, then briskly over rising ones."""
    hot = {"match": ["k"], "pick": {"distribution": "hotspot", "fraction": 0.1, "shift_every": "4min"}}
    mix = [{"do": "query", "share": 8, **hot}, {"do": "update", **hot}, {"do": "delete", "share": 0.1, **hot},
           {"do": "insert"}]
    # Thresholds in proportion to these small loads.
    tuning = {"cockroach": {"min_excess": 1, "min_gap": 1, "split_load": 3},
              "pd_hot": {"hot_load": 0.2, "min_load": 0.1},
              "slicer": {"round": "1min", "pause": "1min", "min_slices": 8, "max_slices": 16},
              "dicer": {"min_slices": 4, "max_slices": 8}}
    for name in names:
        for key, duration, rate in [("k", "12min", 20), ("_id", "70s", 300)]:
            yield scenario([{"do": "mix", "of": mix, "duration": duration, "rate": rate, "clients": 8},
                            {"do": "wait", "duration": "15min"}, {"do": "add_shard"}, SETTLE],
                           {"shard_key": {key: 1}, "preloaded": 10000}, {"chunk_size": "128KiB"},
                           balancer={"policy": name, **tuning.get(name, {})}, monitor={"interval": "1h"})
    # Only a busy shard brings out all of adaptive, and only many small slices all of slicer.
    for balancer in ({"policy": "adaptive"}, {"policy": "slicer", **tuning["slicer"], "min_slices": 2}):
        yield scenario([{"do": "query", "duration": "12min", "rate": 20, "clients": 8, "match": ["k"],
                         "pick": {**hot["pick"], "fraction": 0.2, "share": 1}}],
                       {"shard_key": {"k": "hashed"}, "preloaded": 10000, "initial_chunks": 150},
                       {"hardware": {"shard_cores": 1, "plan": "45ms"}}, balancer=balancer, monitor={"interval": "1h"})
    yield scenario([{"do": "query", "duration": "3min", "rate": 40, "clients": 8, **hot}],
                   {"preloaded": 10000}, {"chunk_size": "16KiB", "hardware": {"shard_cores": 1, "plan": "30ms"}},
                   balancer={"policy": "adaptive"}, monitor={"interval": "1h"})
    yield scenario([{"do": "query", "duration": "20s", "rate": 1000, "arrivals": "poisson", "clients": 32, **hot}],
                   {"preloaded": 10000}, {"chunk_size": "1MiB", "hardware": {"shard_cores": 1, "plan": "0.7ms"}},
                   balancer={"policy": "adaptive"}, monitor={"interval": "1h"})


def scenarios(policy_names):
    return [*servers(), *generators(), *described(), *commands(), *loads(), *picks(), *clusters(), *twins(),
            *policies(policy_names)]
