"""What the paper claims, and the table that holds our results against it."""

import csv
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Key:
    name: str
    figure: int
    shares: tuple[float, float, float]  # per cent of 1.5 million documents on each shard
    inserts: tuple[int, int]  # a second, from 1 to 7 million documents
    queries: tuple[int, int]


KEYS = (
    Key("ascending", 3, (81.94, 0, 18.06), (7000, 9000), (4000, 6000)),
    Key("hashed", 4, (30.42, 37.94, 31.64), (3000, 4000), (800, 1250)),  # "about 1000" queries
    Key("optimized", 5, (32.45, 35.34, 32.21), (3000, 4000), (10000, 12000)),
)
SHARE_POINTS = 5  # how far a share may be from the paper's
BATCH_TOLERANCE = 0.25  # what we take "about equal" to mean
LOADS = (400, 300, 700)
LOAD_TOLERANCE = 0.05
FILE_MIB = (64, 128, 256, 512, 1024, 2048)


@dataclass(frozen=True)
class Claim:
    figure: str
    what: str
    paper: str
    ours: str
    holds: bool
    today: str = ""  # our value on MongoDB 8.0 with today's hardware


def span(values: Sequence[float], form: str = ",.0f") -> str:
    return f"{min(values):{form}} to {max(values):{form}}"


def listed(values: Sequence[float], form: str = ".0f") -> str:
    return ", ".join(f"{value:{form}}" for value in values)


def judge(claims: Sequence[Claim], path: Path) -> bool:
    """Prints the table and stores it. Returns whether every claim holds."""
    rows = [["Figure", "Claim", "Paper", "Ours", "Verdict", "On 8.0 today"]]
    rows += [[c.figure, c.what, c.paper, c.ours, "reproduced" if c.holds else "BROKEN", c.today] for c in claims]
    with open(path, "w", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows(rows)
    widths = [max(map(len, column)) for column in zip(*rows)]
    for row in rows:
        print("  ".join(cell.ljust(width) for cell, width in zip(row, widths)).rstrip())
    return all(claim.holds for claim in claims)
