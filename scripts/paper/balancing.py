"""The figures for what the paper describes and does not measure: uneven load, storage and FODO."""

from claims import FILE_MIB, LOAD_TOLERANCE, LOADS, Claim, listed, span
from tools import Json, Studio, Table

MIB = 1 << 20
CLEARLY_LOWER = 0.75  # at most this share of the other balancer's figure


def draw_loads(studio: Studio) -> list[Claim]:
    """Figure 2"""
    phases = [run["phases"][-1] for run in studio.simulate("uneven-load.json")["runs"]]
    names = [shard["name"] for shard in phases[0]["shards"]]
    by_size, by_load = ([shard["operations"] / phase["seconds"] for shard in phase["shards"]] for phase in phases)
    documents = [[shard["documents"] for shard in phase["shards"]] for phase in phases]
    shares = [[100 * count / sum(counts) for count in counts] for counts in documents]
    studio.draw(
        "figure-2",
        "loads.gp",
        {
            "loads": (["shard", "paper", "data_size", "fodo"], zip(names, LOADS, by_size, by_load)),
            "shares": (["shard", "data_size", "fodo"], zip(names, *shares)),
        },
        heading="Figure 2: shards of equal size carry unequal loads, which FODO evens out",
    )
    near = all(abs(ours / paper - 1) <= LOAD_TOLERANCE for ours, paper in zip(by_size, LOADS))
    return [
        Claim("2", "loads, balanced by size", listed(LOADS), listed(by_size), near),
        Claim("2", "loads, balanced by FODO", "more even", listed(by_load), max(by_load) <= 0.8 * max(by_size)),
    ]


def draw_storage(studio: Studio) -> list[Claim]:
    """the growth of storage"""
    series = studio.simulate("storage-growth.json")["series"]
    shard = series["shards"][0]
    allocated = shard["allocated_bytes"]
    newest: list[int] = []
    for before, after in zip([0, *allocated], allocated):
        newest.append(after - before or newest[-1])
    documents = map(sum, zip(*(each["documents"] for each in series["shards"])))
    heading = ["documents", "data_bytes", "allocated_bytes", "newest_file_bytes", "chunk_size_bytes"]
    studio.draw(
        "storage",
        "storage.gp",
        {"sizes": (heading, zip(documents, shard["data_bytes"], allocated, newest, series["chunk_size_bytes"]))},
        heading="Files and chunks double from 64 MiB to 2 GiB",
    )
    sizes = list(dict.fromkeys(size / MIB for size in newest))
    # MMAPv1's largest file is 1 MiB short of 2 GiB.
    same = len(sizes) == len(FILE_MIB) and all(abs(ours - paper) <= 1 for ours, paper in zip(sizes, FILE_MIB))
    return [Claim("storage", f"{len(FILE_MIB)} doubling file sizes, MiB", span(FILE_MIB), span(sizes), same)]


def over_time(run: Json) -> Table:
    columns = ["time", "load_imbalance", "p99_ms"]
    return columns, zip(*(run["series"][column] for column in columns))


def draw_fodo(studio: Studio) -> list[Claim]:
    """FODO against balancing by size"""
    result = studio.simulate("fodo.json")
    by_size, by_load = result["runs"][:: result["summary"][0]["runs"]]
    starts = {phase["do"]: phase["start"] for phase in by_size["phases"]}
    studio.draw(
        "fodo",
        "fodo.gp",
        {"data-size": over_time(by_size), "fodo": over_time(by_load)},
        heading="When a tenth of the keys gets 80% of the queries, balancing by load beats balancing by size",
        added=starts["add_shard"],
        removed=starts["remove_shard"],
        end=by_size["series"]["time"][-1],
        height=600,
    )
    queries = [index for index, phase in enumerate(by_size["phases"]) if phase["do"] == "query"]
    claims = []
    for metric, words in (("load_imbalance", "load imbalance"), ("p99_ms", "p99")):
        size, load = ([entry["phases"][index][metric]["mean"] for index in queries] for entry in result["summary"])
        ratios = [ours / theirs for ours, theirs in zip(load, size)]
        claims.append(Claim("fodo", f"{words}, FODO / by size", "below 1", listed(ratios, ".2f"), max(ratios) <= CLEARLY_LOWER))
    return claims
