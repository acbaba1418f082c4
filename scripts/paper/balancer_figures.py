"""The figures for what the paper describes and does not measure: uneven load, storage and FODO."""

from collections.abc import Sequence

from published import FILE_MIB, LOAD_TOLERANCE, LOADS
from spread import Rows, column_spans, listed, span, spread_heading, spreads, whole_span
from studio import Json, Studio, Table, caption
from verdicts import Basis, Claim

SEEDS = 8
MIB = 1 << 20
POLICIES = ("data_size", "fodo")
CLEARLY_LOWER = 0.8  # at most this share of the other balancer's figure


def under_each_policy(studio: Studio, scenario: str) -> list[list[Json]]:
    return [studio.simulate(scenario, SEEDS, {"balancer.policy": policy}) for policy in POLICIES]


def side_by_side(first: dict[str, Sequence[object]], by_seed: dict[str, Rows]) -> Table:
    """The `first` columns as they are, then the spread of each quantity."""
    cells = ([cell for each in row for cell in each] for row in zip(*map(spreads, by_seed.values())))
    return [*first, *spread_heading(*by_seed)], [[*start, *rest] for start, rest in zip(zip(*first.values()), cells)]


def draw_loads(studio: Studio) -> list[Claim]:
    """Figure 2"""
    loads, shares = {}, {}
    for policy, runs in zip(POLICIES, under_each_policy(studio, "uneven-load.json")):
        phases = [run["phases"][-1] for run in runs]
        loads[policy] = [[shard["operations"] / phase["seconds"] for shard in phase["shards"]] for phase in phases]
        documents = [[shard["documents"] for shard in phase["shards"]] for phase in phases]
        shares[policy] = [[100 * count / sum(counts) for count in counts] for counts in documents]
    names = [shard["name"] for shard in phases[0]["shards"]]
    by_size, by_load = loads.values()
    near = [all(abs(ours / paper - 1) <= LOAD_TOLERANCE for ours, paper in zip(row, LOADS)) for row in by_size]
    lower = [max(ours) <= CLEARLY_LOWER * max(theirs) for ours, theirs in zip(by_load, by_size)]
    claims = [
        Claim("2", "loads, balanced by size", listed(LOADS), column_spans(by_size), near, basis=Basis.ILLUSTRATION,
              proviso="as they are the input"),
        Claim("2", "FODO evens them out", "", column_spans(by_load), lower, basis=Basis.OURS),
    ]
    studio.draw("figure-2", "loads.gp", {
        "loads": side_by_side({"shard": names, "paper": LOADS}, dict(loads)),
        "shares": side_by_side({"shard": names}, dict(shares)),
    }, heading="Figure 2: shards of equal size can carry unequal loads",
        left_text=caption(claims), right_text="")
    return claims


def newest_files(allocated: Sequence[float]) -> list[float]:
    sizes: list[float] = []
    for before, after in zip([0, *allocated], allocated):
        sizes.append(after - before or sizes[-1])
    return sizes


def draw_storage(studio: Studio) -> list[Claim]:
    """the growth of storage"""
    series = [run["series"] for run in studio.simulate("storage-growth.json", SEEDS, {})]
    shard = {name: [each["shards"][0][name] for each in series] for name in ("data_bytes", "allocated_bytes")}
    newest = [newest_files(allocated) for allocated in shard["allocated_bytes"]]
    files = [list(dict.fromkeys(size / MIB for size in row)) for row in newest]
    # MMAPv1's largest file is 1 MiB short of 2 GiB.
    same = [len(row) == len(FILE_MIB) and all(abs(ours - paper) <= 1 for ours, paper in zip(row, FILE_MIB))
            for row in files]
    claims = [Claim("storage", "doubling file sizes, MiB", span(FILE_MIB), whole_span(files), same,
                    basis=Basis.ILLUSTRATION, proviso="as the rule is the input")]
    documents = [sum(counts) for counts in zip(*(each["documents"] for each in series[0]["shards"]))]
    sizes = {**shard, "newest_file_bytes": newest, "chunk_size_bytes": [each["chunk_size_bytes"] for each in series]}
    studio.draw("storage", "storage.gp", {"sizes": side_by_side({"documents": documents}, dict(sizes))},
                heading="Files and chunks double from 64 MiB to 2 GiB", left_text="", right_text=caption(claims))
    return claims


def over_time(runs: list[Json]) -> Table:
    columns = ("load_imbalance", "p99_ms")
    return side_by_side({"time": runs[0]["series"]["time"]},
                        {column: [run["series"][column] for run in runs] for column in columns})


def fodo_claim(what: str, by_size: Rows, by_load: Rows) -> Claim:
    ratios = [[ours / theirs for ours, theirs in zip(*pair)] for pair in zip(by_load, by_size)]
    return Claim("fodo", f"FODO lowers {what} (ratio)", "", whole_span(ratios, ".2f"),
                 [max(row) <= CLEARLY_LOWER for row in ratios], basis=Basis.OURS)


def draw_fodo(studio: Studio) -> list[Claim]:
    """FODO against balancing by size"""
    by_size, by_load = under_each_policy(studio, "fodo.json")
    loads = [[[phase for phase in run["phases"] if phase["do"] == "query"] for run in runs]
             for runs in (by_size, by_load)]
    claims = [
        fodo_claim("imbalance", *([[phase["load_imbalance"] for phase in run] for run in runs] for runs in loads)),
        fodo_claim("p99", *([[phase["latency_ms"]["p99"] for phase in run] for run in runs] for runs in loads)),
    ]
    starts = {phase["do"]: phase["start"] for phase in by_size[0]["phases"]}
    studio.draw("fodo", "fodo.gp", {"data-size": over_time(by_size), "fodo": over_time(by_load)},
                heading="Our FODO, when a tenth of the keys gets 80% of the queries. The paper never measured it",
                left_text=caption(claims[:1]), right_text=caption(claims[1:]), added=starts["add_shard"],
                removed=starts["remove_shard"], end=by_size[0]["series"]["time"][-1])
    return claims
