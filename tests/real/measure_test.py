"""What `measure` refuses, and how it cleans up. Shell scripts stand in for the servers."""

import os
import shutil
import signal
import unittest
from pathlib import Path

from cluster_case import CPU_GROUPS, ClusterCase, eventually
from program import PROGRAM

SCENARIO = {"cluster": {"shards": 2}, "collection": {"shard_key": {"_id": 1}}, "phases": [{"do": "insert", "documents": 10}]}
IDLE = "exec sleep 600"
needs_driver = unittest.skipUnless(os.environ.get("HAS_DRIVER") == "true", "built without libmongoc")


class MeasureTest(ClusterCase):
    def command(self, server=IDLE, version="8.0.1"):
        for name in ("mongod", "mongos"):
            self.write(f"bin/{name}", f'#!/bin/sh\n[ "$1" = --version ] && exec echo "db version v{version}"\n{server}\n')
            (self.folder / "bin" / name).chmod(0o755)
        return "measure", self.write("scenario.json", SCENARIO), "--local", "bin"

    def test_what_only_a_simulation_can_do_is_refused_by_its_path(self):
        for path, *settings in [
            ("cluster.storage", "cluster.storage=mmapv1"),
            ("cluster.chunk_size", 'cluster.chunk_size={"start": "64MiB"}'),
            ("cluster.chunk_size", "cluster.chunk_size=1500KiB"),
            ("cluster.orphan_cleanup_delay", "cluster.orphan_cleanup_delay=1500ms"),
            ("cluster.first_round", "cluster.first_round=1min"),
            ("cluster", "cluster.hardware.shard_cpu=0.001"),
            ("phases[0].clients", "phases.0.clients=5000"),
            ("phases[0].failures", 'phases.0.failures=[{"do": "slow_shard", "shard": "shard01", "at": "1s", "duration": "1s", "factor": 2}]'),
            ("phases[1].limit", 'phases.1={"do": "update", "operations": 1, "match": ["_id"], "limit": 5}'),
        ]:
            with self.subTest(settings):
                self.shardsim(*self.command(), *(f"--set={setting}" for setting in settings), status=2)
                self.assertIn(f"scenario.json: {path}: cannot be measured", self.messages)
                self.assertEqual(self.leftovers(), [])

    def test_another_release_is_refused(self):
        self.shardsim(*self.command(version="4.2.15"), status=2)
        self.assertIn("cluster.mongodb: the scenario is for 8.0, but bin has MongoDB 4.2.15", self.messages)

    def test_a_folder_without_servers_is_refused(self):
        self.shardsim(*self.command()[:-1], "nowhere", status=2)
        self.assertIn("nowhere: no program mongod", self.messages)
        self.assertEqual(self.leftovers(), [])

    def test_a_sweep_is_checked_whole_before_it_starts(self):
        self.shardsim(*self.command(), '--set=sweep={"cluster.storage": ["wiredtiger", "mmapv1"]}', status=2)
        self.assertNotIn("run 1 of", self.messages)

    @needs_driver
    def test_a_server_that_dies_gives_its_reason(self):
        self.shardsim(*self.command("echo 'no room for a journal'; exit 14"), status=3)
        self.assertIn("ended with status 14: no room for a journal", self.messages)
        self.assertEqual(self.leftovers(), [])

    @needs_driver
    def test_a_cluster_too_big_for_the_memory_is_refused(self):
        self.shardsim(*self.command(), "--set=cluster.shards=4096", "--set=cluster.replicas=7", status=2)
        self.assertIn("use fewer shards", self.messages)

    def interrupt(self, number):
        process = self.start(*self.command())
        eventually(lambda: sum(command[0] == "sleep" for command in self.servers()) == 3)
        process.send_signal(number)
        self.assertEqual(process.wait(timeout=60), -number)

    @needs_driver
    def test_nothing_is_left_once_an_interrupted_run_has_ended(self):
        for number in (signal.SIGINT, signal.SIGTERM):
            self.interrupt(number)
            self.assertEqual(self.leftovers(), [])

    @needs_driver
    def test_nothing_is_left_soon_after_a_kill(self):
        self.interrupt(signal.SIGKILL)
        eventually(lambda: not self.leftovers())

    def test_a_share_of_a_core_is_a_number_up_to_one(self):
        for share in ("0", "0.001", "2", "20%", "nan", ""):
            self.shardsim(*self.command(), f"--shard-cpu={share}", status=2)
            self.assertIn("a share of one core", self.messages)

    @needs_driver
    @unittest.skipUnless(os.access(CPU_GROUPS, os.W_OK), "may not make control groups")
    def test_each_shard_alone_is_in_a_control_group_that_goes_however_the_run_ends(self):
        for number in (signal.SIGINT, signal.SIGKILL):
            process = self.start(*self.command(), "--shard-cpu=0.2")
            eventually(lambda: sum(command[0] == "sleep" for command in self.servers()) == 3)
            groups = self.cpu_groups(process)
            self.assertEqual([group.name[-7:] for group in groups], ["shard01", "shard02"])
            eventually(lambda: all(len((group / "cgroup.procs").read_text().split()) == 1 for group in groups))
            process.send_signal(number)
            eventually(lambda: not self.leftovers() and not any(map(Path.exists, groups)))

    @needs_driver
    @unittest.skipUnless(os.geteuid() == 0, "cannot become another user")
    def test_a_user_who_may_not_limit_the_cpu_is_told_how(self):
        command = self.command()
        self.folder.chmod(0o755)
        self.scratch.chmod(0o777)
        process = self.start(*command, "--shard-cpu=0.2", program=shutil.copy(PROGRAM, self.folder), user=65534)
        self.assertIn("a CPU limit for shards needs control groups", process.communicate(timeout=60)[1])
        self.assertEqual((process.returncode, self.leftovers()), (3, []))

    @needs_driver
    def test_a_password_is_not_mistaken_for_a_host(self):
        self.shardsim("calibrate", "--uri", "mongodb://127.0.0.1:1/hunter2@127.0.0.1", status=2)
        self.assertIn("percent-encoded", self.messages)

    def test_a_password_is_never_shown(self):
        for arguments in (["--url=mongodb://me:hunter2@127.0.0.1"], ["mongodb://me:hunter2@127.0.0.1"],
                          ["--uri", "mongodb://me:hunter2@@:x"], ["--uri=me:hunter2"]):
            with self.subTest(arguments):
                process = self.start("calibrate", *arguments)
                self.assertNotIn("hunter2", "".join(process.communicate(timeout=60)))
                self.assertNotEqual(process.returncode, 0)


if __name__ == "__main__":
    unittest.main()
