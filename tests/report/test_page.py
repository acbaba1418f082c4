"""What report.html says, in Chromium and in Firefox, against result.json."""

import json
import subprocess
import tempfile
import unittest
from pathlib import Path

import browsers
from support import AWKWARD, NO_GNUPLOT, PROGRAM, ROOT, ProgramTest, awkward, chunks_after, hot_spot, resharded, small


def setUpModule():
    global FOLDER, RESULTS
    FOLDER = Path(unittest.enterModuleContext(tempfile.TemporaryDirectory()))
    scenarios = {"hot": hot_spot("fodo", shards=12), "phone": resharded(),
                 "awkward": awkward(sweep={"description": [AWKWARD, "plain"]}, repeat=2)}
    commands = {"advice": ["advise", ROOT / "scenarios/data/orders.json.gz", "--only", "--key", '{"customer": 1}']}
    for name, scenario in scenarios.items():
        (FOLDER / f"{name}.json").write_text(json.dumps(scenario))
        commands[name] = ["run", f"{name}.json"]
    for name, command in commands.items():
        subprocess.run([PROGRAM, *command, "--out", name], cwd=FOLDER, env=NO_GNUPLOT, capture_output=True, check=True)
    RESULTS = {name: json.loads((FOLDER / name / "result.json").read_text()) for name in commands}
    # A measured run differs for the page by its `server`, and no test here may start one.
    (FOLDER / "measured").mkdir()
    page = (FOLDER / "hot/report.html").read_text()
    (FOLDER / "measured/report.html").write_text(page.replace('"run":{', '"run":{"server":"7.0.34",', 1))
    RESULTS["measured"] = RESULTS["hot"]


def seconds(clock):
    minutes, rest = clock.split(":")
    return 60 * int(minutes) + float(rest)


def number(text):
    return float(text.replace(",", "").removesuffix("/s"))


def chunk_titles(result, time, collection=None):
    table = chunks_after(result, sum(each["at"] <= time for each in result["decisions"]), collection)
    keys = ["{%s: %s}" % (name, "MinKey" if isinstance(value, dict) else value)
            for key, _ in table for name, value in key.items()]
    return [f"{shard}: {low} to {high}" for (_, shard), low, high in zip(table, keys, [*keys[1:], "MaxKey"])]


class Page:
    @classmethod
    def setUpClass(cls):
        folder = FOLDER / cls.__name__
        folder.mkdir()
        pages = {name: (FOLDER / name / "report.html", 390 if name == "phone" else 1280) for name in RESULTS}
        cls.answers = browsers.ask(cls.browser, folder, pages)

    def read(self, name):
        self.assertEqual(self.answers[name]["problems"], [])
        return self.answers[name], RESULTS[name]

    def assertShows(self, text, figure):
        self.assertAlmostEqual(number(text), figure, delta=0.005 * figure)

    def test_the_top_names_the_file_and_has_the_findings(self):
        seen, result = self.read("hot")
        self.assertEqual(seen["title"], "hot.json – shardsim")
        self.assertEqual(seen["findings"][:len(result["findings"])], result["findings"])

    def test_the_replay_has_the_real_chunks(self):
        seen, result = self.read("hot")
        for shown, time in zip(seen["chunks"], (45, 200, 1e9), strict=True):
            self.assertCountEqual(shown, chunk_titles(result, time))
        seen, result = self.read("phone")
        for shown, time in zip(seen["chunks"], (50, 150), strict=True):
            self.assertCountEqual(shown, chunk_titles(result, time, result["key_space"]["collection"]))

    def test_the_hot_shard_is_named(self):
        seen, result = self.read("hot")
        loads = {shard["name"]: [sum(pair) for pair in zip(shard["reads"], shard["writes"])]
                 for shard in result["series"]["shards"]}
        point = next(i for i, time in enumerate(result["series"]["time"]) if time >= 165)
        name, load = seen["busiest"].split()
        self.assertEqual(name, max(loads, key=lambda shard: loads[shard][point]))
        self.assertShows(load, loads[name][point])
        peaks = sorted(map(max, loads.values()), reverse=True)
        self.assertEqual([max(loads[row[0]]) for row in seen["shards"]], peaks)
        for row in seen["shards"]:
            self.assertShows(row[2], max(loads[row[0]]))

    def test_the_log_has_every_decision_and_filters_them(self):
        seen, result = self.read("hot")
        for row, each in zip(seen["log"], result["decisions"], strict=True):
            self.assertAlmostEqual(seconds(row[0]), each["at"], delta=0.00051)
            self.assertEqual(row[1:3], [each["kind"], " → ".join(each[key] for key in ("shard", "to") if key in each)])
            self.assertIn(each["reason"], row[4])

        def bound(key):
            return key["k"] if isinstance(key["k"], int) else float("inf" if "$maxKey" in key["k"] else "-inf")

        times = [row[0] for row, each in zip(seen["log"], result["decisions"])
                 if "shard01" in (each["shard"], each.get("to")) and bound(each["min"]) <= 8e11 < bound(each["max"])]
        self.assertEqual(seen["filtered"], times)
        self.assertTrue(times)

    def test_a_marker_leads_to_its_decision_and_figures(self):
        seen, result = self.read("hot")
        move = [each for each in result["decisions"] if each["kind"] == "migration"][-1]
        heading, sides = seen["card"]
        self.assertIn(f"migration, {move['shard']} → {move['to']}: {move['reason']}", heading)
        for row, side in zip(sides, (move["donor"], move["recipient"]), strict=True):
            self.assertShows(row[1], side["load"])
            self.assertEqual(number(row[3]), side["chunks"])
        self.assertAlmostEqual(seconds(seen["opened"]), move["at"], delta=0.00051)

    def test_charts_and_the_log_zoom_together(self):
        seen, result = self.read("hot")
        axes, rows = seen["zoomed"]
        self.assertEqual((len(axes) > 5, len(set(axes))), (True, 1))
        self.assertLess(seconds(axes[0].split(",")[-1]), 46)
        self.assertEqual(rows, sum(each["at"] <= 1.5 * result["phases"][0]["elapsed"] for each in result["decisions"]))

    def test_a_phone_has_every_event_on_every_chart(self):
        seen, result = self.read("phone")
        self.assertLessEqual(seen["width"], 390)
        events = ["refine_shard_key shop.items", "reshard_collection shop.orders", "shard02 has no primary"]
        self.assertEqual(seen["events"], [events] * 8)
        self.assertEqual((seen["phases"][-1][4], result["phases"][-1]["elapsed"]), ("25 s", 25))

    def test_text_stays_text_in_a_sweep(self):
        seen, result = self.read("awkward")
        self.assertEqual((seen["labels"], seen["images"]), ([AWKWARD, "plain"], 0))
        self.assertIn(AWKWARD, seen["keys"])
        self.assertIn(AWKWARD, seen["legend"])
        self.assertEqual(json.loads(seen["scenario"]), result["runs"][2]["scenario"])
        p99 = result["summary"][0]["phases"][2]["p99_ms"]
        self.assertIn(f"±{1000 * (p99['high'] - p99['mean']):.3g} us", seen["intervals"])

    def test_a_measured_run_shows_only_its_last_chunks(self):
        seen, result = self.read("measured")
        self.assertEqual(seen["maps"], 0)
        self.assertCountEqual(seen["chunks"], chunk_titles(result, 1e9))

    def test_the_command_comes_first(self):
        seen, result = self.read("advice")
        self.assertEqual(seen["command"], result["keys"][0]["command"])
        self.assertLess(seen["top"], 400)


@unittest.skipUnless(browsers.CHROMIUM, "chromium is not installed")
class Chromium(Page, unittest.TestCase):
    browser = browsers.chromium


@unittest.skipUnless(browsers.FIREFOX, "firefox-esr is not installed")
class Firefox(Page, unittest.TestCase):
    browser = browsers.firefox


class Size(ProgramTest):
    def test_a_thousand_runs_can_be_mailed(self):
        scenario = small(sweep={"phases.0.documents": list(range(100, 600))}, repeat=2)
        scenario["phases"][2]["rate"] = 1
        self.simulate(scenario, "--out", "out", env=NO_GNUPLOT)
        self.assertLess((self.out / "report.html").stat().st_size, 5 << 20)
        self.assertEqual(len(self.rows("phases.csv")), 3000)


if __name__ == "__main__":
    unittest.main()
