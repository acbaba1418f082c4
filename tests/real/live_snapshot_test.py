"""`snapshot --uri` on a cluster that demands a password and offers TLS."""

import contextlib
import json
import os
import secrets
import subprocess
import threading
import time
import unittest

import pymongo
from live_cluster import NamedCluster, named_cluster
from program import ProgramTest

PASSWORD = "p@ss-" + secrets.token_hex(6)
READS = {"aggregate", "getMore", "listCollections", "dbStats", "buildInfo", "explain", "isMaster", "ismaster", "hello",
         "saslStart", "saslContinue", "endSessions", "killCursors"}


class GuardedCluster(NamedCluster):
    """The test's own clients log in as the servers do to each other."""

    def __init__(self, programs, folder, stack):
        self.key, self.certificate = secrets.token_hex(16), folder / "server.pem"
        (folder / "key").touch(0o600)
        (folder / "key").write_text(self.key)
        self.certificate.write_bytes(subprocess.check_output(
            ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-keyout", "-", "-subj", "/CN=127.0.0.1",
             "-addext", "subjectAltName=IP:127.0.0.1"], stderr=subprocess.DEVNULL))
        super().__init__(programs, folder, stack, [
            "--keyFile", folder / "key", "--tlsMode", "allowTLS", "--tlsCertificateKeyFile", self.certificate,
            "--tlsCAFile", self.certificate, "--tlsAllowConnectionsWithoutCertificates",
            "--setParameter", "enableTestCommands=1"])

    def spawn(self, name, program, *flags):
        _, address = super().spawn(name, program, *flags)
        client = pymongo.MongoClient(address, directConnection=True, username="__system", password=self.key,
                                     authSource="admin" if program == "mongos" else "local",
                                     uuidRepresentation="standard")
        self.stack.callback(client.close)
        return client, address


class SnapshotTest(ProgramTest):
    """The last test by name stops a shard."""

    @classmethod
    def setUpClass(cls):
        stack = contextlib.ExitStack()
        cls.addClassCleanup(stack.close)
        cluster = cls.cluster = stack.enter_context(named_cluster(os.environ["MONGODB_RELEASE"], 2, GuardedCluster))
        admin = cluster.router.admin
        admin.command("balancerStop")
        for user, roles in [("reader", ["clusterMonitor", "readAnyDatabase"]), ("monitor", ["clusterMonitor"]),
                            ("nobody", [])]:
            admin.command("createUser", user, pwd=PASSWORD, roles=roles)
        for shard in cluster.shards.values():
            shard.admin.command("createUser", "reader", pwd=PASSWORD, roles=["clusterMonitor"])
        cluster.create("shop.orders", {"k": 1})
        cluster.collection("shop.orders").create_index([("who.city", 1), ("at", -1)])
        for middle in (1000, 1500):
            admin.command("split", "shop.orders", middle={"k": middle})
        admin.command("moveChunk", "shop.orders", find={"k": 1500}, to="rs-b")
        cluster.fill("shop.orders", 2000, lambda i: {"k": 7 * i % 2000, "who": {"city": "Lyon", "name": "Nemo"}}, 100)
        cluster.fill("shop.prices", 300, lambda i: {"price": i}, 100)

    def snapshot(self, *options, user="reader", password=PASSWORD, address=None, trusted=True, status=0):
        uri = (f"mongodb://{user}:{password.replace('@', '%40')}@{address or self.cluster.address}"
               "/?appName=snap&tls=true" + (f"&tlsCAFile={self.cluster.certificate}" if trusted else ""))
        output = self.shardsim("snapshot", "--uri", uri, "--watch", "0s", "--out", "twin", "--json", *options,
                               status=status)
        self.written = b"".join(self.files("twin").values()).decode()
        self.assertNotIn(password[5:], output + self.messages + self.written)
        return output and json.loads(output)

    def twin(self):
        return json.loads((self.folder / "twin/scenario.json").read_text())

    def oplog_sizes(self):
        return [shard.local["oplog.rs"].count_documents({"op": {"$ne": "n"}, "ns": {"$not": {"$regex": "^config"}}})
                for shard in self.cluster.shards.values()]

    def test_a_reader_gets_the_whole_twin_and_writes_nothing(self):
        before = self.oplog_sizes()
        self.cluster.router.admin.command("profile", 0, slowms=-1)
        diagnosis = self.snapshot("--fields", "price")
        self.assertEqual(self.oplog_sizes(), before)
        entries = map(json.loads, (self.cluster.folder / "router.log").read_text().splitlines())
        commands = {next(iter(entry["attr"]["command"])) for entry in entries
                    if entry["msg"] == "Slow query" and entry["attr"].get("appName") == "snap"}
        self.assertTrue({"aggregate"} <= commands <= READS, commands)
        self.assertEqual(diagnosis["notes"], [])
        twin = self.twin()
        self.assertEqual((twin["cluster"]["hardware"]["cache"], twin["cluster"]["orphan_cleanup_delay"]),
                         ("512MiB", "1s"))
        self.assertIn({"key": {"who.city": 1, "at": -1}}, twin["collections"]["shop.orders"]["indexes"])
        self.assertEqual([word in self.written for word in ("Lyon", '"price"', "Nemo", "xxx")],
                         [True, True, False, False])
        self.assertEqual([(chunk["shard"], chunk["documents"])
                          for chunk in self.result("twin/scenario.json")["initial_chunks"]],
                         [("rs-a", 1000), ("rs-a", 500), ("rs-b", 500)])
        self.snapshot("--no-values")
        self.assertNotIn("Lyon", self.written)

    def test_a_monitor_is_told_what_it_could_not_see(self):
        diagnosis = self.snapshot(user="monitor")
        self.assertRegex(" ".join(diagnosis["notes"]), "could not be asked directly.*could not see documents")
        self.assertEqual([shard["documents"] for shard in diagnosis["shards"]], [1800, 500])

    def test_rates_are_those_of_the_traffic(self):
        done = threading.Event()

        def traffic():
            start, sent = time.monotonic(), 0
            while not done.wait(max(0, start + sent / 20 - time.monotonic())):
                self.cluster.collection("busy.events").insert_many([{}, {}, {}])
                self.cluster.collection("busy.events").find_one()
                sent += 1

        self.cluster.create("busy.events", None)
        self.cluster.collection("busy.events").insert_one({})
        sender = threading.Thread(target=traffic)
        sender.start()
        try:
            self.snapshot("--watch", "3s")
        finally:
            done.set()
            sender.join()
            self.cluster.router.drop_database("busy")
        collections = self.twin()["collections"]
        self.assertAlmostEqual(collections["busy.events"]["measured"]["query"], 20, delta=6)
        self.assertAlmostEqual(collections["busy.events"]["measured"]["growth"], 60, delta=18)
        self.assertEqual({rate: value for rate, value in collections["shop.orders"]["measured"].items() if value}, {})

    def test_a_range_in_mid_migration_counts_once(self):
        donor = self.cluster.shards["rs-a"]
        donor.admin.command("configureFailPoint", "moveChunkHangAtStep4", mode="alwaysOn")
        mover = threading.Thread(target=self.cluster.router.admin.command, args=("moveChunk", "shop.orders"),
                                 kwargs={"find": {"k": 1000}, "to": "rs-b"})
        mover.start()
        try:
            deadline = time.monotonic() + 60
            while self.cluster.holdings("shop.orders")[1]["documents"] < 1000 and time.monotonic() < deadline:
                time.sleep(0.1)
            shards = self.snapshot()["shards"]
        finally:
            donor.admin.command("configureFailPoint", "moveChunkHangAtStep4", mode="off")
            mover.join()
            self.cluster.router.admin.command("moveChunk", "shop.orders", find={"k": 1000}, to="rs-a",
                                              _waitForDelete=True)
        self.assertEqual([shard["documents"] for shard in shards], [1800, 500])
        self.assertEqual(self.twin()["collections"]["shop.orders"]["orphans"], {"rs-b": 500})

    def test_a_wrong_way_in_is_named(self):
        for way, status, message in [
            ({"password": "wrong-guess"}, 2, "the login was refused"),
            ({"user": "nobody"}, 2, "the role clusterMonitor"),
            ({"address": "%s:%d" % self.cluster.shards["rs-a"].address}, 2, "leads to a replica set"),
            ({"trusted": False}, 3, "tlsCAFile"),
        ]:
            self.snapshot(status=status, **way)
            self.assertIn(message, self.messages)
            self.assertEqual(self.written, "")

    def test_with_a_dead_shard_there_is_no_twin(self):
        with contextlib.suppress(pymongo.errors.AutoReconnect):
            self.cluster.shards["rs-b"].admin.command("shutdown", force=True, timeoutSecs=0)
        self.snapshot(status=3)
        self.assertIn("the shard rs-b does not answer", self.messages)
        self.assertEqual(self.written, "")


if __name__ == "__main__":
    unittest.main()
