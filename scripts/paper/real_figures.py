"""Real MongoDB on shards with a CPU limit, beside what the simulator predicts. scripts/measure-capped and
scripts/measure-accuracy take the measurements."""

import json
import statistics
import subprocess
from collections.abc import Iterable
from dataclasses import dataclass

from studio import ROOT, Json, Studio

FOLDER = ROOT / "tests/real/capped"
POLICIES = ("data_size", "fodo", "adaptive")
KEYS = ("integer", "string")
LOADS = ("targeted", "scattered", "hot spot")
SHARDS = (1, 2, 4, 6)
FINAL_LOADS = 6


@dataclass(frozen=True)
class Pair:
    real: float
    simulated: float

    def over(self, other: "Pair") -> "Pair":
        return Pair(self.real / other.real, self.simulated / other.simulated)

    def __str__(self) -> str:
        return f"{self.real:.2f} x, predicted {self.simulated:.2f} x ({self.simulated / self.real - 1:+.0%})"


def median(pairs: list[Pair]) -> Pair:
    return Pair(statistics.median(pair.real for pair in pairs), statistics.median(pair.simulated for pair in pairs))


def columns(pairs: Iterable[Pair]) -> list[float]:
    return [value for pair in pairs for value in (pair.real, pair.simulated)]


def compared(studio: Studio, name: str) -> list[tuple[Json, list[Pair]]]:
    """Each scenario in the file, with the throughput of each of its phases."""
    path = FOLDER / f"{name}.measured.json"
    rows = json.loads(subprocess.check_output([studio.program, "compare", path, "--json"]))["comparison"]
    throughputs: dict[str, list[Pair]] = {}
    for row in rows:
        throughputs.setdefault(row["scenario"], []).append(Pair(*map(row["throughput"].get, ("measured", "simulated"))))
    stored = json.loads(path.read_text())
    runs = [stored] if "scenario" in stored else stored["runs"]
    scenarios = {json.dumps({**run["scenario"], "seed": None}): run["scenario"] for run in runs}
    return list(zip(scenarios.values(), throughputs.values(), strict=True))


def draw_hot_spot(studio: Studio) -> list[str]:
    courses = {}
    for scenario, throughputs in compared(studio, "hot-spot"):
        key = scenario["collection"]["fields"]["k"].get("type", "integer")
        courses[key, scenario["balancer"]["policy"]] = throughputs
    seconds = float(scenario["phases"][0]["duration"].removesuffix("s"))
    heading = ["seconds", *(f"{policy} {side}" for policy in POLICIES for side in ("real", "simulated"))]
    tables, gains = {}, {}
    for key in KEYS:
        own = [courses[key, policy] for policy in POLICIES]
        tables[key] = (heading, [[(i + 0.5) * seconds, *columns(pairs)] for i, pairs in enumerate(zip(*own))])
        baseline, *finals = (median(course[-FINAL_LOADS:]) for course in own)
        gains[key] = [f"{policy}, {key} keys: {final.over(baseline)}" for policy, final in zip(POLICIES[1:], finals)]
    studio.draw("real-hot-spot", "real-hot-spot.gp", {**tables},
                heading="A hot spot on four shards with a tenth of a core each",
                left_text="\n".join(gains[KEYS[0]]), right_text="\n".join(gains[KEYS[1]]))
    return [line for key in KEYS for line in gains[key]]


def draw_scaling(studio: Studio) -> list[str]:
    (scenario, throughputs), = compared(studio, "scaling")
    turns: dict[tuple[str, str], list[Pair]] = {}
    for phase, throughput in list(zip(scenario["phases"], throughputs))[1:]:
        load = "hot spot" if "pick" in phase else "targeted" if phase["match"] == ["user"] else "scattered"
        turns.setdefault((load, phase["collection"]), []).append(throughput)
    rates = {(load, shards): median(turns[load, f"on{shards}.users"]) for load in LOADS for shards in SHARDS}
    gains = {(load, shards): rate.over(rates[load, 1]) for (load, shards), rate in rates.items()}
    heading = ["shards", *(f"{load} {side}" for load in LOADS for side in ("real", "simulated"))]

    tables = {name: (heading, [[shards, *columns(pairs[load, shards] for load in LOADS)] for shards in SHARDS])
              for name, pairs in (("gain", gains), ("throughput", rates))}
    studio.draw("real-scaling", "real-scaling.gp", {**tables},
                heading="More shards, with a tenth of a core each", right_text="",
                left_text="\n".join(f"{load}, 6 shards: {gains[load, 6]}" for load in LOADS))
    return [f"{load}, {shards} shards: {gain}" for (load, shards), gain in gains.items() if shards > 1]


def draw_real(studio: Studio) -> None:
    print("Gains measured on real MongoDB:", *draw_hot_spot(studio), *draw_scaling(studio), sep="\n  ", end="\n\n")
