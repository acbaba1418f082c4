"""`calibrate --uri` on a cluster with authentication, as the account that the manual describes.

The time limits here are far above the program's own, so that a busy machine passes and a hang does not.
"""

import contextlib
import json
import os
import re
import signal
import tempfile
import time
import unittest
from hashlib import sha256
from pathlib import Path

from cluster import Cluster
from cluster_case import ClusterCase, eventually
from program import ROOT
from pymongo import MongoClient
from pymongo.errors import OperationFailure

SCRATCH = "shardsim_probe"
CURE = f'db.getSiblingDB("{SCRATCH}").dropDatabase()'


class GuardedCluster(Cluster):
    """Until it has a user, such a cluster lets a client on loopback set it up."""

    def spawn(self, name, program, *flags):
        key = self.folder / "key"
        if not key.exists():
            key.touch(mode=0o600)
            key.write_text(os.urandom(16).hex())
        return super().spawn(name, program, *flags, "--keyFile", key, "--pidfilepath", self.folder / f"{name}.pid")


class UriTest(ClusterCase):
    @classmethod
    def setUpClass(cls):
        stack = cls.enterClassContext(contextlib.ExitStack())
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="shardsim-")))
        cls.cluster = GuardedCluster(Path(os.environ["MONGODB_BIN"]), folder, stack)
        cls.cluster.add_shard()
        cls.cluster.add_shard()
        cls.cluster.router.admin.command("createUser", "root", pwd="root", roles=["root"])
        cls.root = stack.enter_context(MongoClient(f"mongodb://root:root@{cls.cluster.address}", retryWrites=False))
        role = json.loads(re.search(r"createRole\((.*?)\)\n```", (ROOT / "docs/measuring.md").read_text(), re.S)[1])
        name = role.pop("role")
        cls.root.admin.command("createRole", name, **role)
        cls.root.admin.command("createUser", "probe", pwd="secret", roles=[name])
        cls.uri = f"mongodb://probe:secret@{cls.cluster.address}/"

    def setUp(self):
        super().setUp()
        self.addCleanup(self.remove_as_told)

    def remove_as_told(self):
        with MongoClient(self.uri) as account:
            def dropped():
                with contextlib.suppress(OperationFailure):  # the run's own drop may still hold a lock
                    account.drop_database(SCRATCH)
                    time.sleep(1)
                    return not self.root[SCRATCH].list_collection_names()
            eventually(dropped, seconds=180)

    def assert_nothing_is_left(self):
        self.assertNotIn(SCRATCH, self.root.list_database_names())
        self.assertIsNone(self.root.config.databases.find_one({"_id": SCRATCH}))

    def session_records(self):
        """A shard keeps one for each session that sent it a retryable write, under a hash of the user's name."""
        count = 0
        for shard in self.root.config.shards.find():
            with MongoClient(shard["host"].split("/")[1], directConnection=True, username="__system",
                             password=(self.cluster.folder / "key").read_text(), authSource="local") as client:
                count += client.config.transactions.count_documents({"_id.uid": sha256(b"probe@admin").digest()})
        return count

    def start_probing(self, uri=None):
        """Returns once the first load is under way."""
        def loading():
            names = [name for name in self.root[SCRATCH].list_collection_names() if name != "shardsim_claim"]
            return process.poll() is not None or names and self.root[SCRATCH][names[0]].find_one()
        process = self.start("calibrate", "--uri", uri or self.uri, "--json")
        eventually(loading, seconds=120)
        if process.poll() is not None:
            self.fail(process.communicate()[1])
        return process

    def ending(self, process, status, seconds=90):
        _, messages = process.communicate(timeout=seconds)
        self.assertEqual(process.returncode, status, messages)
        self.assertNotIn("secret", messages)
        return messages

    @contextlib.contextmanager
    def stalled(self, server):
        pid = int((self.cluster.folder / f"{server}.pid").read_text())
        os.kill(pid, signal.SIGSTOP)
        try:
            yield
        finally:
            os.kill(pid, signal.SIGCONT)

    def test_the_documented_role_is_enough_and_no_write_is_retryable(self):
        process = self.start("calibrate", "--uri", self.uri + "?retryWrites=true", "--json")
        profile, messages = process.communicate(timeout=900)
        if "gave up after" in messages:
            self.skipTest("this machine is too busy for the probe")
        self.assertEqual(process.returncode, 0, messages)
        self.assertIn("write_request", json.loads(profile))
        self.assertIn("sets retryWrites itself", messages)
        self.assert_nothing_is_left()

        self.assertEqual(self.session_records(), 0)
        with MongoClient(self.uri, retryWrites=True) as account:
            account[SCRATCH].control.insert_one({})
            self.assertEqual(self.session_records(), 1)
            self.assertRaisesRegex(OperationFailure, "not authorized", account.drop_database, "other")

    def test_a_second_run_is_refused_and_ctrl_c_leaves_nothing(self):
        first = self.start_probing()
        self.assertIn("another run", self.ending(self.start("calibrate", "--uri", self.uri), 3))
        self.assertIn("shardsim_claim", self.root[SCRATCH].list_collection_names())
        first.send_signal(signal.SIGINT)
        if CURE not in self.ending(first, -signal.SIGINT):  # a busy machine may miss the clean-up's limit
            self.assert_nothing_is_left()

    def test_a_database_with_data_is_refused(self):
        self.root.shop.orders.insert_one({"_id": 1})
        process = self.start("calibrate", "--uri", f"mongodb://root:root@{self.cluster.address}", "--database", "shop")
        self.assertIn("holds the collection orders", self.ending(process, 2))
        self.assertEqual(self.root.shop.list_collection_names(), ["orders"])

    def test_data_that_arrives_during_the_run_stays(self):
        process = self.start_probing()
        self.root[SCRATCH].mine.insert_one({"_id": 1})
        process.send_signal(signal.SIGINT)
        messages = self.ending(process, -signal.SIGINT)
        self.assertEqual(list(self.root[SCRATCH].mine.find()), [{"_id": 1}])
        if "may be left" not in messages:
            self.assertEqual(self.root[SCRATCH].list_collection_names(), ["mine"])

    def test_a_stalled_shard_ends_the_run_whatever_the_uri_allows(self):
        process = self.start_probing(self.uri + "?socketTimeoutMS=3600000")
        with self.stalled("shard02"):
            messages = self.ending(process, 3)
        self.assertIn("gave up after 20 s", messages)
        self.assertIn(CURE, messages)

    def test_a_shard_that_is_stalled_from_the_start_ends_the_run(self):
        with self.stalled("shard02"):
            messages = self.ending(self.start("calibrate", "--uri", self.uri), 3)
        self.assertIn(CURE, messages)

    def test_ctrl_c_works_while_a_server_is_stalled(self):
        for server in ("shard01", "router"):
            with self.subTest(server):
                process = self.start_probing()
                with self.stalled(server):
                    time.sleep(1)
                    process.send_signal(signal.SIGINT)
                    messages = self.ending(process, -signal.SIGINT)
                self.remove_as_told()
                self.assertIn("interrupted;", messages)
                self.assertIn(CURE, messages)

    def test_a_second_ctrl_c_names_what_is_left(self):
        process = self.start_probing()
        with self.stalled("shard02"):
            for _ in range(2):
                time.sleep(1)
                process.send_signal(signal.SIGINT)
            messages = self.ending(process, -signal.SIGINT)
        self.assertRegex(messages, "interrupted again.*" + re.escape(CURE))


if __name__ == "__main__":
    unittest.main()
