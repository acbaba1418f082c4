"""Starts `shardsim measure` with a TMPDIR of its own, and checks that nothing outlives it."""

import os
import subprocess
import time
from pathlib import Path

from program import PROGRAM, ProgramTest

# The root of the CPU's control groups, in version 1 or else in version 2.
CPU_GROUPS = Path("/sys/fs/cgroup/cpu" if os.path.isdir("/sys/fs/cgroup/cpu") else "/sys/fs/cgroup")


def eventually(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            raise AssertionError("it did not happen in time")
        time.sleep(0.02)


class ClusterCase(ProgramTest):
    def setUp(self):
        super().setUp()
        self.scratch = self.folder / "tmp"
        self.scratch.mkdir()

    def start(self, *arguments, program=PROGRAM, **options):
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options}
        process = subprocess.Popen([program, *map(str, arguments)], cwd=self.folder, text=True,
                                   env={**os.environ, "TMPDIR": str(self.scratch)}, **options)
        self.addCleanup(process.communicate)
        self.addCleanup(process.kill)
        return process

    def servers(self):
        """The command lines of the processes that write their log into this test's folder."""
        found = []
        for process in Path("/proc").glob("[0-9]*"):
            try:
                if os.readlink(process / "fd/1").startswith(str(self.scratch.resolve())):
                    found.append((process / "cmdline").read_text().split("\0"))
            except OSError:
                pass  # it ended, or is another user's
        return found

    def cpu_groups(self, process):
        return sorted(CPU_GROUPS.resolve().rglob(f"shardsim-cluster-*-{process.pid}-*"))

    def leftovers(self):
        return self.servers() + list(self.scratch.iterdir())
