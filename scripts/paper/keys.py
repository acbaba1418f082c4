"""Figures 3 to 7: the paper's three shard keys, from 1 to 7 million documents."""

from dataclasses import dataclass, replace

from claims import BATCH_TOLERANCE, KEYS, SHARE_POINTS, Claim, Key, listed, span
from tools import Json, Studio

SHARE_SIZE = 1_500_000
SIZES = (1_000_000, SHARE_SIZE, *range(2_000_000, 7_000_001, 1_000_000))


@dataclass(frozen=True)
class Setting:
    suffix: str  # of the files' names
    words: str
    changes: dict[str, Json]


THEN = Setting("", "", {})
TODAY = Setting(
    "-mongodb-8.0",
    ", on MongoDB 8.0 with today's hardware",
    {"cluster.mongodb": "8.0", "cluster.hardware": "default", "cluster.chunk_size": "128MiB", "cluster.orphan_cleanup_delay": "15min"},
)


def sweep(studio: Studio, setting: Setting, key: Key, changes: dict[str, Json] | None = None) -> list[Json]:
    """The phases of a run for each size. The largest starts first, so that the cores end together."""
    sizes = {"sweep": {"phases.0.documents": SIZES[::-1]}, "expect": []}
    result = studio.simulate(f"paper/{key.name}.json", {**setting.changes, **(changes or {}), **sizes})
    return [run["phases"] for run in reversed(result["runs"])]


def rate_claim(figure: int, what: str, rates: list[float], paper: tuple[int, int]) -> Claim:
    return Claim(str(figure), what, span(paper), span(rates), paper[0] <= min(rates) and max(rates) <= paper[1])


def draw_inserts(studio: Studio, setting: Setting, key: Key, runs: list[Json]) -> list[Claim]:
    shards = runs[SIZES.index(SHARE_SIZE)][0]["shards"]
    shares = [100 * shard["documents"] / SHARE_SIZE for shard in shards]
    rates = [phases[0]["throughput"] for phases in runs]
    studio.draw(
        f"figure-{key.figure}{setting.suffix}",
        "inserts.gp",
        {
            "shares": (["shard", "paper", "simulated"], zip([shard["name"] for shard in shards], key.shares, shares)),
            "rates": (
                ["documents", "inserts_per_second", "paper_low", "paper_high"],
                [(size, rate, *key.inserts) for size, rate in zip(SIZES, rates)],
            ),
        },
        heading=f"Figure {key.figure}: inserts with the {key.name} key{setting.words}",
    )
    near = all(abs(ours - paper) <= SHARE_POINTS for ours, paper in zip(shares, key.shares))
    return [
        Claim(str(key.figure), f"{key.name}: % on each shard", listed(key.shares, ".1f"), listed(shares, ".1f"), near),
        rate_claim(key.figure, f"{key.name}: inserts/s", rates, key.inserts),
    ]


def draw_batches(studio: Studio, setting: Setting, batched_runs: list[Json]) -> Claim:
    single = [phases[0]["seconds"] for phases in sweep(studio, setting, KEYS[-1], {"phases.0.batch": 1})]
    batched = [phases[0]["seconds"] for phases in batched_runs]
    low, high = 1 - BATCH_TOLERANCE, 1 + BATCH_TOLERANCE
    studio.draw(
        f"figure-6{setting.suffix}",
        "batches.gp",
        {
            "times": (
                ["documents", "one_by_one_seconds", "batched_seconds", "paper_low", "paper_high"],
                [(size, one, many, low * many, high * many) for size, one, many in zip(SIZES, single, batched)],
            )
        },
        heading=f"Figure 6: single and batched inserts with the optimized key{setting.words}",
    )
    ratios = [one / many for one, many in zip(single, batched)]
    return Claim("6", "time one by one / in batches", "about 1", span(ratios, ".2f"), low <= min(ratios) and max(ratios) <= high)


def draw_queries(studio: Studio, setting: Setting, runs: dict[Key, list[Json]]) -> list[Claim]:
    rates = {key: [phases[-1]["throughput"] for phases in runs[key]] for key in KEYS}
    heading = [f"{key.name}_{column}" for key in KEYS for column in ("per_second", "paper_low", "paper_high")]
    rows = [[size, *(cell for key in KEYS for cell in (rates[key][i], *key.queries))] for i, size in enumerate(SIZES)]
    studio.draw(
        f"figure-7{setting.suffix}",
        "queries.gp",
        {"rates": (["documents", *heading], rows)},
        heading=f"Figure 7: queries with each key{setting.words}",
    )
    return [rate_claim(7, f"{key.name}: queries/s", rates[key], key.queries) for key in KEYS]


def draw_setting(studio: Studio, setting: Setting) -> list[Claim]:
    runs = {key: sweep(studio, setting, key) for key in KEYS}
    claims = [claim for key in KEYS for claim in draw_inserts(studio, setting, key, runs[key])]
    return [*claims, draw_batches(studio, setting, runs[KEYS[-1]]), *draw_queries(studio, setting, runs)]


def draw_keys(studio: Studio) -> list[Claim]:
    """Figures 3 to 7, in the paper's setting and on MongoDB 8.0"""
    return [replace(then, today=today.ours) for then, today in zip(draw_setting(studio, THEN), draw_setting(studio, TODAY))]
