"""Recomputes the figures of docs/hardware.md from the stored measurements, with no server."""

import itertools
import json
import unittest
from collections import defaultdict
from statistics import median

from program import ROOT, ProgramTest

RELEASES = ("4.2", "8.0")
RIVALS = (("hashed", "ascending", "compound"), ("four-*",), ("two-*",))  # the same phases with other keys


def measured(release, pattern):
    return sorted((ROOT / "tests/real/measured" / release).glob(f"{pattern}.json"))


class AccuracyTest(ProgramTest):
    def compare(self, release, names):
        files = [path for name in names for path in measured(release, f"check-{name}")]
        return json.loads(self.shardsim("compare", *files, "--hardware", release, "--json"))

    def test_throughput_is_predicted_for_phases_that_the_fit_never_saw(self):
        for release in RELEASES:
            with self.subTest(release):
                comparison = self.compare(release, ("*",))
                self.assertGreaterEqual(len(comparison["comparison"]), 30)
                self.assertEqual({row["runs"] for row in comparison["comparison"]}, {3})
                self.assertLessEqual(comparison["errors"]["throughput"]["median"], 0.15)
                self.assertLessEqual(comparison["errors"]["throughput"]["p90"], 0.30)
                self.assertLessEqual(comparison["errors"]["p99_ms"]["median"], 0.20)

    def test_tails_are_predicted_for_loads_written_after_the_model(self):
        rows = self.compare("7.0", ("fresh-*",))["comparison"]
        self.assertEqual({row["runs"] for row in rows}, {3})
        for paced, metric, most in ((False, "throughput", 0.10), (False, "p99_ms", 0.20), (True, "p99_ms", 0.35)):
            errors = [abs(row[metric]["error"]) for row in rows if row["paced"] == paced]
            self.assertGreaterEqual(len(errors), 20)
            self.assertLessEqual(median(errors), most, (paced, metric))
        too_high = [row["p99_ms"]["error"] > 0 for row in rows if row["paced"]]
        self.assertAlmostEqual(sum(too_high) / len(too_high), 1 / 2, delta=1 / 6)

    def test_the_gains_from_more_capped_shards_are_predicted(self):
        path = ROOT / "tests/real/capped/scaling.measured.json"
        phases = json.loads(path.read_text())["scenario"]["phases"]
        rates = defaultdict(list)
        for row in json.loads(self.shardsim("compare", path, "--json"))["comparison"][1:]:
            self.assertEqual(row["runs"], 3)
            phase = phases[row["phase"]]
            rates["hot spot" if "pick" in phase else phase["match"][0], phase["collection"]].append(row["throughput"])
        self.assertEqual(len(rates), 12)
        ratios = {key: median(rate["simulated"] for rate in turns) / median(rate["measured"] for rate in turns)
                  for key, turns in rates.items()}
        misses = {(load, collection): ratio / ratios[load, "on1.users"] - 1 for (load, collection), ratio in ratios.items()}
        self.assertLessEqual(max(map(abs, misses.values())), 0.15, misses)

    def test_the_gains_of_load_policies_on_capped_shards_are_predicted(self):
        rows = json.loads(self.shardsim("compare", ROOT / "tests/real/capped/hot-spot.measured.json", "--json"))["comparison"]
        self.assertEqual({row["runs"] for row in rows}, {3})
        late = [[row["throughput"] for row in rows[end - 6:end]] for end in range(12, len(rows) + 1, 12)]
        real, simulated = ([median(rate[side] for rate in rates) for rates in late] for side in ("measured", "simulated"))
        for reference, policy in ((0, 1), (0, 2), (3, 4), (3, 5)):  # data_size, fodo and adaptive, for each kind of key
            gain = real[policy] / real[reference]
            self.assertGreater(gain, 2)
            self.assertAlmostEqual(simulated[policy] / simulated[reference] / gain, 1, delta=0.2)

    def test_majority_writes_replicas_and_a_small_cache_are_roughly_predicted(self):
        for release in RELEASES:
            errors = self.compare(release, ("majority", "replicas", "cache"))["errors"]
            self.assertLessEqual(errors["throughput"]["median"], 0.30, release)

    def test_keys_that_really_differ_are_ranked_the_same_way(self):
        for release, rivals in itertools.product(RELEASES, RIVALS):
            pairs = [(a, b) for a, b in itertools.permutations(self.compare(release, rivals)["comparison"], 2)
                     if a["phase"] == b["phase"] and a["throughput"]["measured"] > 1.3 * b["throughput"]["measured"]]
            self.assertGreaterEqual(len(pairs), 10)
            for a, b in pairs:
                with self.subTest((release, a["phase"], a["scenario"], b["scenario"])):
                    self.assertGreater(a["throughput"]["simulated"], b["throughput"]["simulated"])

    def test_the_shipped_profiles_fit_the_stored_probes(self):
        for release in (*RELEASES, "7.0"):
            comparison = json.loads(self.shardsim("compare", *measured(release, "probe-*"), "--hardware", release, "--json"))
            self.assertLessEqual(comparison["errors"]["throughput"]["median"], 0.10, release)

    def test_the_stored_probes_are_the_built_in_ones(self):
        for source in (ROOT / "real/probes").glob("*.json"):
            stored = json.loads(measured("7.0", f"probe-{source.stem}")[0].read_text())["scenario"]
            del stored["cluster"]["mongodb"]
            self.assertEqual(stored, json.loads(source.read_text()))


if __name__ == "__main__":
    unittest.main()
