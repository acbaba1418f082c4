"""Tries other assumptions for the shares of the two ranged keys, which are the paper's main result."""

from dataclasses import dataclass

from key_claims import near_paper
from key_runs import Setting, Simulator, shares_of
from published import ASCENDING, OPTIMIZED, Key
from spread import column_spans, listed
from studio import Json, Studio
from verdicts import NEARLY_ALWAYS, NEARLY_NEVER, Chance, Claim

SEEDS = {ASCENDING: 40, OPTIMIZED: 8}


@dataclass(frozen=True)
class Assumption:
    name: str
    changes: dict[str, Json]
    chances: dict[Key, Chance]


ASSUMPTIONS = (
    Assumption("3.2, MMAPv1", {"cluster.mongodb": "3.2", "cluster.storage": "mmapv1"},
               {ASCENDING: NEARLY_NEVER, OPTIMIZED: NEARLY_ALWAYS}),
    Assumption("4.0, MMAPv1", {"cluster.mongodb": "4.0", "cluster.storage": "mmapv1"},
               {ASCENDING: NEARLY_NEVER, OPTIMIZED: (0.0, 0.2)}),
    Assumption("4.4, 64 MiB, 150 B",
               {"cluster.mongodb": "4.4", "cluster.chunk_size": "64MiB", "collection.document_size": "150B"},
               {ASCENDING: (0.12, 0.35), OPTIMIZED: NEARLY_NEVER}),
    Assumption("orphan delay 65 s", {"cluster.orphan_cleanup_delay": "65s"}, {ASCENDING: (0.02, 0.15)}),
)


def try_other_assumptions(studio: Studio) -> list[Claim]:
    """other assumptions for Figures 3 and 5"""
    claims = []
    for assumption in ASSUMPTIONS:
        simulator = Simulator(studio, Setting(assumption.changes, 0, 0, 0))
        for key, chance in assumption.chances.items():
            # Which shard is the primary is arbitrary, so here the shares may come in any order.
            shares = [sorted(row) for row in shares_of(simulator.load_and_ask(key, SEEDS[key], [], {}))]
            paper = sorted(key.shares)
            claims.append(Claim(str(key.figure), f"{key.name}, sorted ({assumption.name})", listed(paper, ".1f"),
                                column_spans(shares), near_paper(paper, shares), chance))
    return claims
