"""What --out writes, and what it leaves alone."""

import json
import os
import resource
import shutil
import subprocess
import unittest
from xml.etree import ElementTree

from support import AWKWARD, NO_GNUPLOT, PROGRAM, ProgramTest, awkward, small


class Tables(ProgramTest):
    def test_a_row_for_each_run_and_phase(self):
        self.simulate(small(sweep={"cluster.shards": [2, 4]}, repeat=2), "--out", "out", env=NO_GNUPLOT)
        runs, rows = self.result()["runs"], self.rows("phases.csv")
        self.assertEqual(len(rows), 4 * 3)
        for row in rows:
            run = runs[int(row["run"])]
            phase = run["phases"][int(row["phase"])]
            self.assertEqual((row["do"], int(row["seed"])), (phase["do"], run["seed"]))
            self.assertEqual(int(row["cluster.shards"]), len(phase["shards"]))
            if phase["do"] == "settle":
                self.assertEqual(row["latency_ms_p99"], "")
            else:
                self.assertEqual(float(row["latency_ms_p99"]), phase["latency_ms"]["p99"])
        summary = self.result()["summary"][1]["phases"][2]
        self.assertEqual(float(self.rows("summary.csv")[-1]["p99_ms_high"]), summary["p99_ms"]["high"])

    def test_every_table_accounts_for_the_documents(self):
        self.simulate(small(), "--out", "out", env=NO_GNUPLOT)
        end = self.rows("series.csv")[-1]["time"]
        for rows in (
            self.rows("chunks.csv"),
            [row for row in self.rows("shards.csv") if row["phase"] == "2"],
            [row for row in self.rows("shard-series.csv") if row["time"] == end],
        ):
            self.assertEqual(sum(int(row["documents"]) for row in rows), 30000)

    def test_awkward_text_stays_text(self):
        self.simulate(awkward(sweep={"description": [AWKWARD, "plain"]}), "--out", "out", env=NO_GNUPLOT)
        self.assertEqual(self.rows("phases.csv")[0]["description"], "'" + AWKWARD)
        [(name, value)] = json.loads(self.rows("chunks.csv")[1]["min"]).items()
        self.assertEqual((name, value[: len(AWKWARD)]), (AWKWARD, AWKWARD))


class Folder(ProgramTest):
    def test_without_gnuplot_only_the_plots_are_missing(self):
        done = self.simulate(small(), "--out", "out", env=NO_GNUPLOT)
        self.assertIn("apt install gnuplot", done.stderr)
        self.assertLessEqual({"result.json", "report.html", "series.csv"}, set(self.files()))
        self.assertFalse((self.out / "plots").exists())

    def test_a_foreign_file_stops_the_run_before_it_starts(self):
        self.out.mkdir()
        (self.out / "report.html").write_text("mine")
        done = self.simulate(small(), "--out", "out", "--set", "phases.2.duration=1000d", status=2, timeout=60)
        self.assertIn("report.html", done.stderr)
        self.assertEqual(self.files(), {"report.html": b"mine"})

    def test_files_of_an_earlier_report_go(self):
        self.simulate(small(repeat=2), "--out", "out", env=NO_GNUPLOT)
        self.assertIn("summary.csv", self.files())
        self.simulate(small(), "--out", "out", env=NO_GNUPLOT)
        self.assertNotIn("summary.csv", self.files())

    def test_a_full_disk_leaves_the_earlier_result(self):
        self.simulate(small(), "--out", "out", env=NO_GNUPLOT)
        before = self.files()
        room = max(map(len, before.values())) * 9 // 10
        limit = lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))
        done = self.simulate(small(seed=2), "--out", "out", env=NO_GNUPLOT, preexec_fn=limit, status=3)
        self.assertIn("make room", done.stderr)
        self.assertEqual(self.files(), before)

    def test_a_read_only_folder_leaves_the_earlier_result(self):
        self.simulate(small(), "--out", "out", env=NO_GNUPLOT)
        before = self.files()
        self.folder.chmod(0o755)
        self.out.chmod(0o555)
        self.addCleanup(self.out.chmod, 0o755)
        # Permissions do not bind root, so root runs a copy of the program as nobody.
        command = [shutil.copy(PROGRAM, self.folder), "run", "scenario.json", "--out", "out", "--seed", "2"]
        done = subprocess.run(command, cwd=self.folder, capture_output=True, text=True, user=65534 if os.geteuid() == 0 else None)
        self.assertEqual(done.returncode, 3, done.stderr)
        self.assertIn("Permission denied", done.stderr)
        self.assertEqual(self.files(), before)


@unittest.skipUnless(shutil.which("gnuplot"), "gnuplot is not installed")
class Plots(ProgramTest):
    def texts(self, name):
        root = ElementTree.parse(self.out / "plots" / f"{name}.svg").getroot()
        return ["".join(text.itertext()).strip().replace("\u200b", "") for text in root.iter("{http://www.w3.org/2000/svg}text")]

    def test_three_formats_with_the_same_bytes_each_time(self):
        self.simulate(small(), "--out", "out")
        first = self.files()
        self.assertTrue(first["plots/load.png"].startswith(b"\x89PNG"))
        self.assertTrue(first["plots/load.pdf"].startswith(b"%PDF"))
        self.assertLessEqual({"shard03", "Documents", "Simulated time (s)"}, set(self.texts("documents")))
        self.simulate(small(), "--out", "out")
        self.assertEqual(self.files(), first)

    def test_awkward_text_stays_text(self):
        sweeps = {"description": [AWKWARD, "plain"]}, {"description": [AWKWARD, "plain"], "cluster.shards": [2, 3, 4]}
        for sweep in sweeps:
            self.simulate(awkward(sweep=sweep), "--out", "out")
            for name in ("latency", "compare-latency"):
                self.assertTrue(any(AWKWARD.replace("\n", " ") in text for text in self.texts(name)), self.texts(name))
            self.assertFalse((self.folder / "ran").exists())


if __name__ == "__main__":
    unittest.main()
