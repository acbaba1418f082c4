"""report.html, in headless Chromium."""

import html
import json
import os
import re
import shutil
import subprocess
import unittest

from support import AWKWARD, NO_GNUPLOT, ProgramTest, awkward, small

CHROMIUM = shutil.which("chromium")
FLAGS = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-component-update --disable-sync"
WATCH = """<script>
const problems = [];
addEventListener("error", (event) => problems.push(event.message));
addEventListener("securitypolicyviolation", (event) => problems.push(event.blockedURI));
const all = (selector) => [...document.querySelectorAll(selector)];
const texts = (selector) => all(selector).map((node) => node.textContent);
const set = (selector, property, value, event) => {
  all(selector)[0][property] = value;
  all(selector)[0].dispatchEvent(new Event(event));
};
</script>"""


@unittest.skipUnless(CHROMIUM, "chromium is not installed")
class Page(ProgramTest):
    def ask(self, scenario, question):
        """Opens the scenario's page, and returns what the JavaScript function body `question` does."""
        self.simulate(scenario, "--out", "out", env=NO_GNUPLOT)
        answer = f"<script>document.title = JSON.stringify([(() => {{ {question} }})(), problems]);</script>"
        page = (self.out / "report.html").read_text()
        (self.folder / "asked.html").write_text(page.replace("<body>", "<body>" + WATCH).replace("</body>", answer + "</body>"))
        command = [CHROMIUM, *FLAGS.split(), f"--user-data-dir={self.folder / 'profile'}", "--dump-dom"]
        command += ["--no-sandbox"] * (os.geteuid() == 0) + [(self.folder / "asked.html").as_uri()]
        dom = subprocess.run(command, capture_output=True, text=True, check=True).stdout
        value, problems = json.loads(html.unescape(re.search("<title>(.*?)</title>", dom)[1]))
        self.assertEqual(problems, [])
        return value

    def test_a_run_with_awkward_text(self):
        seen = self.ask(awkward(), """
            const lanes = (frame) => {
              set("input[type=range]", "value", frame, "input");
              return all(".bin").map((bin) => bin.title.slice(0, 7));
            };
            set("#key-space select", "selectedIndex", 1, "change");
            return {
              sections: all("section").map((node) => node.id), description: texts("#description")[0], images: all("img").length,
              lines: all("#shards path").length, first: lanes(0), last: lanes(999), log: all("#log tr").length,
              keys: texts("#log td:last-child")[0], scenario: texts("pre")[0],
            };""")
        result = self.result()
        self.assertEqual(seen["sections"], ["shards", "key-space", "speed", "log", "scenario"])
        self.assertEqual((seen["description"], seen["images"], seen["lines"]), (AWKWARD, 0, 2 * 3))
        self.assertIn(AWKWARD, seen["keys"])
        self.assertEqual(seen["log"], len(result["decisions"]) + 1)
        self.assertEqual(json.loads(seen["scenario"]), result["scenario"])
        for end, frame in (("first", 0), ("last", -1)):
            self.assertEqual(seen[end], [f"shard{owner + 1:02}" for owner in result["key_space"]["frames"][frame]["owner"]])
        self.assertNotEqual(seen["first"], seen["last"])

    def test_a_sweep_up_to_200_shards(self):
        seen = self.ask(small(sweep={"cluster.shards": [200, 3], "description": [AWKWARD, "plain"]}, repeat=2), """
            const lines = all("#shards path").length;
            set("#one-run select", "selectedIndex", 3, "change");
            return {
              labels: texts("#comparison td:first-child"), intervals: all(".interval").length,
              lines: [lines, all("#shards path").length], images: all("img").length,
            };""")
        self.assertEqual(seen["labels"], [f"shards = {shards}, {text}" for shards in (200, 3) for text in (AWKWARD, "plain")])
        self.assertGreaterEqual(seen["intervals"], 4 * 5)
        self.assertEqual((seen["lines"], seen["images"]), ([2 * 200, 2 * 3], 0))


class Size(ProgramTest):
    def test_a_thousand_runs_can_be_mailed(self):
        scenario = small(sweep={"phases.0.documents": list(range(100, 600))}, repeat=2)
        scenario["phases"][2]["rate"] = 1
        self.simulate(scenario, "--out", "out", env=NO_GNUPLOT)
        self.assertLess((self.out / "report.html").stat().st_size, 5 << 20)
        self.assertEqual(len(self.rows("phases.csv")), 3000)


if __name__ == "__main__":
    unittest.main()
