"""Sums up what many seeds gave. `by_seed` always has a row for each seed."""

import statistics
from collections.abc import Iterable, Sequence
from typing import NamedTuple

Rows = Sequence[Sequence[float]]


class Spread(NamedTuple):
    median: float
    least: float
    most: float


def spread(values: Iterable[float]) -> Spread:
    ordered = sorted(values)
    return Spread(statistics.median(ordered), ordered[0], ordered[-1])


def spreads(by_seed: Rows) -> list[Spread]:
    """One for each column."""
    return [spread(column) for column in zip(*by_seed)]


def spread_heading(*names: str) -> list[str]:
    return [f"{name}_{part}" for name in names for part in Spread._fields]


def span(values: Iterable[float], form: str = ",.0f", joint: str = " to ") -> str:
    """One number if the ends read alike."""
    _, least, most = spread(values)
    return joint.join(dict.fromkeys([f"{least:{form}}", f"{most:{form}}"]))


def whole_span(by_seed: Rows, form: str = ",.0f") -> str:
    return span((value for row in by_seed for value in row), form)


def listed(values: Iterable[float], form: str = ".0f") -> str:
    return ", ".join(f"{value:{form}}" for value in values)


def column_spans(by_seed: Rows, form: str = ".0f") -> str:
    return ", ".join(span(column, form, "-") for column in zip(*by_seed))
