"""Draws Figures 3 to 7, in the paper's setting and on MongoDB 8.0."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import key_claims
from key_runs import THEN, TODAY, KeyRuns, Simulator
from published import ASCENDING, BATCH_RATIOS, HASHED, KEYS, OPTIMIZED, SHARE_POINTS, SIZES, Key
from spread import Rows, spread, spread_heading, spreads
from studio import Studio, Table, caption
from verdicts import Basis, Claim


@dataclass(frozen=True)
class Figures:
    studio: Studio
    today: bool

    def draw(self, figure: int, heading: str, script: str, tables: dict[str, Table],
             claims: Sequence[Sequence[Claim]], **variables: str | float) -> None:
        """`claims` has a list for each of the two panels."""
        left, right = map(caption, claims)
        name = f"figure-{figure}"
        if self.today:
            name, heading = f"{name}-mongodb-8.0", f"{heading}, on MongoDB 8.0 with today's hardware"
            left, right = (f"{Basis.OURS.value} ({len(panel[0].outcomes)} seeds): the paper did not run this"
                           if panel else "" for panel in claims)
        self.studio.draw(name, script, tables, heading=f"Figure {figure}: {heading}",
                         left_text=left, right_text=right, **variables)

    def inserts(self, key: Key, runs: KeyRuns, more: list[Claim]) -> list[Claim]:
        placing, speed = [key_claims.share_claim(key, runs.shares), *more], [key_claims.insert_claim(key, runs)]
        seeds = [(self.studio.first_seed + i, *row, int(near))
                 for i, (row, near) in enumerate(zip(runs.shares, placing[0].outcomes))]
        rates = [(size, *rate, *key.inserts) for size, rate in zip(SIZES, spreads(runs.inserts))]
        self.draw(key.figure, f"inserts with the {key.name} key", "inserts.gp", {
            "shares": (["seed", "shard01", "shard02", "shard03", "near_paper"], seeds),
            "rates": (["documents", *spread_heading("inserts_per_second"), "paper_low", "paper_high"], rates),
        }, (placing, speed), paper=" ".join(map(str, key.shares)), tolerance=SHARE_POINTS)
        return placing + speed

    def batches(self, single: Rows, batched: Rows) -> list[Claim]:
        ratios = [[one / many for one, many in zip(*pair)] for pair in zip(single, batched)]
        claims = [key_claims.batch_claim(ratios)]
        rows = [(size, *one, *many, *ratio, *BATCH_RATIOS)
                for size, one, many, ratio in zip(SIZES, spreads(single), spreads(batched), spreads(ratios))]
        heading = ["documents", *spread_heading("one_by_one_seconds", "batched_seconds", "ratio"),
                   "paper_low", "paper_high"]
        self.draw(6, "single and batched inserts with the optimized key", "batches.gp", {"times": (heading, rows)},
                  ([], claims))
        return claims

    def queries(self, runs: dict[Key, KeyRuns]) -> list[Claim]:
        own, same = [key_claims.query_claim(key, runs[key]) for key in KEYS], key_claims.same_query_claims(runs)
        rates = {key: spreads(runs[key].queries) for key in KEYS}
        heading = [column for key in KEYS
                   for column in (*spread_heading(key.name), f"{key.name}_paper_low", f"{key.name}_paper_high")]
        by_size = [[size, *(cell for key in KEYS for cell in (*rates[key][i], *key.queries))]
                   for i, size in enumerate(SIZES)]
        by_query = [[query, *(cell for key in KEYS for cell in spread(runs[key].same_queries[query]))]
                    for query in runs[ASCENDING].same_queries]
        self.draw(7, "queries with each key", "queries.gp", {
            "rates": (["documents", *heading], by_size),
            "like-for-like": (["query", *spread_heading(*(key.name for key in KEYS))], by_query),
        }, (own, same))
        return own + same


def draw_setting(studio: Studio, today: bool) -> list[Claim]:
    simulator, figures = Simulator(studio, TODAY if today else THEN), Figures(studio, today)
    runs = {key: simulator.run_key(key) for key in KEYS}
    single, _ = simulator.grow(OPTIMIZED, simulator.setting.single_seeds, {"batch": 1})
    more: dict[Key, list[Claim]] = {
        ASCENDING: [key_claims.fullest_shard_claim(runs[ASCENDING].shares)],
        HASHED: [],
        OPTIMIZED: [key_claims.evenness_claim(runs[HASHED].shares, runs[OPTIMIZED].shares)],
    }
    return [*(claim for key in KEYS for claim in figures.inserts(key, runs[key], more[key])),
            *figures.batches(single, runs[OPTIMIZED].insert_seconds), *figures.queries(runs)]


def draw_keys(studio: Studio) -> list[Claim]:
    """Figures 3 to 7"""
    today = {claim.what: claim.ours for claim in draw_setting(studio, today=True)}
    return [replace(claim, today=today.get(claim.what, "")) for claim in draw_setting(studio, today=False)]
