"""The claims of Figures 3 to 7, each held against the runs."""

from collections.abc import Sequence

from key_runs import KeyRuns
from published import ASCENDING, BATCH_RATIOS, HASHED, KEYS, OPTIMIZED, SHARE_POINTS, Key
from spread import Rows, column_spans, listed, span, whole_span
from verdicts import NEARLY_ALWAYS, NEARLY_NEVER, Basis, Claim

# Each range of chance in this folder brackets what the seeds gave.
SHARE_CHANCES = {ASCENDING: NEARLY_NEVER, HASHED: (0.65, 0.85), OPTIMIZED: (0.55, 0.85)}
SHARE_PROVISOS = {ASCENDING: "", HASHED: "as equal thirds pass", OPTIMIZED: "with chunks chosen small"}


def near_paper(published: Sequence[float], shares: Rows) -> list[bool]:
    return [all(abs(ours - paper) <= SHARE_POINTS for ours, paper in zip(row, published)) for row in shares]


def within(by_seed: Rows, limits: Sequence[float]) -> list[bool]:
    return [limits[0] <= min(row) and max(row) <= limits[1] for row in by_seed]


def share_claim(key: Key, shares: Rows) -> Claim:
    return Claim(str(key.figure), f"{key.name} key's shares, %", listed(key.shares, ".1f"), column_spans(shares),
                 near_paper(key.shares, shares), SHARE_CHANCES[key], proviso=SHARE_PROVISOS[key])


def fullest_shard_claim(shares: Rows) -> Claim:
    fullest = [max(row) for row in shares]
    return Claim("3", "one shard has over 60%", f"{max(ASCENDING.shares):.1f}", span(fullest),
                 [share > 60 for share in fullest])


def evenness_claim(hashed: Rows, optimized: Rows) -> Claim:
    gaps = [[max(row) - min(row) for row in pair] for pair in zip(optimized, hashed)]
    paper = listed((max(key.shares) - min(key.shares) for key in (OPTIMIZED, HASHED)), ".1f")
    return Claim("5", "more even than hashed (gaps)", paper, column_spans(gaps),
                 [ours < theirs for ours, theirs in gaps], (0.15, 0.45))


def insert_claim(key: Key, runs: KeyRuns) -> Claim:
    return Claim(str(key.figure), f"{key.name} key's inserts/s", span(key.inserts), whole_span(runs.inserts),
                 within(runs.inserts, key.inserts), basis=Basis.FITTED)


def batch_claim(ratios: Rows) -> Claim:
    return Claim("6", "time one by one / in batches", "about 1", whole_span(ratios, ".2f"),
                 within(ratios, BATCH_RATIOS), NEARLY_NEVER, proviso="nor on a real server")


def query_claim(key: Key, runs: KeyRuns) -> Claim:
    return Claim("7", f"{key.name} key's queries/s", span(key.queries), whole_span(runs.queries),
                 within(runs.queries, key.queries), (0.7, 1.0) if key == OPTIMIZED else NEARLY_ALWAYS,
                 Basis.FITTED, "own query")


def same_query_claims(runs: dict[Key, KeyRuns]) -> list[Claim]:
    claims = []
    for query, winner in zip(runs[ASCENDING].same_queries, (HASHED, HASHED, OPTIMIZED, OPTIMIZED), strict=True):
        others = zip(*(runs[key].same_queries[query] for key in KEYS if key != winner))
        leads = [rate / max(rest) for rate, rest in zip(runs[winner].same_queries[query], others)]
        claims.append(Claim("7", f"{winner.name} leads ({query})", "", f"{span(leads, '.1f')} times",
                            [lead > 1 for lead in leads], basis=Basis.OURS))
    return claims
