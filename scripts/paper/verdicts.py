"""What a claim's runs amount to, and whether their count is one that the model is known to give."""

import csv
import math
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum
from pathlib import Path

# The chance, on each side, that other seeds alone take a claim out of its bounds.
FALSE_ALARM = 1e-4

Chance = tuple[float, float]  # the least and the most that a claim's chance in one seed is known to be
NEARLY_ALWAYS = (0.95, 1.0)
NEARLY_NEVER = (0.0, 0.01)


class Basis(Enum):
    """Why agreement would be no evidence for the paper. Only a prediction is usual or possible."""

    PREDICTED = ""
    FITTED = "fitted"
    ILLUSTRATION = "an illustration"
    OURS = "ours alone"


def accepted_counts(seeds: int, chance: Chance) -> range:
    """Leaves out the counts in either binomial tail of less than FALSE_ALARM."""
    def probability(counts: range, each: float) -> float:
        return sum(math.comb(seeds, count) * each**count * (1 - each)**(seeds - count) for count in counts)

    counts = range(seeds + 1)
    least = next(count for count in counts if probability(counts[:count + 1], chance[0]) >= FALSE_ALARM)
    most = next(count for count in reversed(counts) if probability(counts[count:], chance[1]) >= FALSE_ALARM)
    return range(least, most + 1)


@dataclass(frozen=True)
class Claim:
    figure: str
    what: str
    paper: str
    ours: str  # the range over the seeds
    outcomes: Sequence[bool]  # whether it holds, for each seed
    chance: Chance = NEARLY_ALWAYS
    basis: Basis = Basis.PREDICTED
    proviso: str = ""
    today: str = ""  # our range on MongoDB 8.0 with today's hardware

    @property
    def holding(self) -> int:
        return sum(self.outcomes)

    @property
    def accepted(self) -> range:
        return accepted_counts(len(self.outcomes), self.chance)

    @property
    def verdict(self) -> str:
        seeds = len(self.outcomes)
        frequency = "usual" if 2 * self.holding > seeds else "possible" if self.holding else "not seen"
        words = f"{self.basis.value or frequency} ({self.holding} of {seeds} seeds)"
        return f"{words}, {self.proviso}" if self.proviso else words


def judge(claims: Sequence[Claim], path: Path) -> bool:
    """Prints the table and stores it. Returns whether every claim holds about as often as it is known to."""
    rows = [["Figure", "Claim", "Paper", "Ours", "Verdict", "On 8.0 today", "Check accepts"]]
    rows += [[claim.figure, claim.what, claim.paper, claim.ours, claim.verdict, claim.today,
              f"{claim.accepted[0]} to {claim.accepted[-1]}"] for claim in claims]
    with path.open("w", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows(rows)
    widths = [max(map(len, column)) for column in zip(*rows)]
    for row in rows:
        print("  ".join(cell.ljust(width) for cell, width in zip(row, widths)).rstrip(), flush=True)
    drifted = [claim for claim in claims if claim.holding not in claim.accepted]
    for claim in drifted:
        print(f'The model has changed: "{claim.what}" holds in {claim.holding} of {len(claim.outcomes)} seeds, and '
              f"chance explains {claim.accepted[0]} to {claim.accepted[-1]}.", file=sys.stderr)
    return not drifted
