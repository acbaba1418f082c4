"""The paper's numbers, and how near to them counts as the same."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Key:
    name: str
    figure: int
    shares: tuple[float, float, float]  # per cent of SHARE_SIZE documents on each shard
    inserts: tuple[int, int]  # a second, from 1 to 7 million documents
    queries: tuple[int, int]


ASCENDING = Key("ascending", 3, (81.94, 0, 18.06), (7000, 9000), (4000, 6000))
HASHED = Key("hashed", 4, (30.42, 37.94, 31.64), (3000, 4000), (800, 1250))  # "about 1000" queries
OPTIMIZED = Key("optimized", 5, (32.45, 35.34, 32.21), (3000, 4000), (10000, 12000))
KEYS = (ASCENDING, HASHED, OPTIMIZED)

SHARE_SIZE = 1_500_000
SIZES = (1_000_000, SHARE_SIZE, *range(2_000_000, 7_000_001, 1_000_000))
SHARE_POINTS = 5
BATCH_RATIOS = (0.75, 1.25)  # what we take "about equal" to mean
LOADS = (400, 300, 700)
LOAD_TOLERANCE = 0.05
FILE_MIB = (64, 128, 256, 512, 1024, 2048)
