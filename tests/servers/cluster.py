"""A throw-away sharded cluster on loopback, for the scripts that let a real server judge.

It needs Debian's python3-pymongo (`scripts/install-packages servers`), and so Debian's Python.
"""

import contextlib
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from pymongo import MongoClient

INSTALLER = Path(__file__).resolve().parents[2] / "scripts" / "install-mongodb"


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class Cluster:
    """`router` and each of `shards` is a client. Each server writes NAME.log in `folder`."""

    def __init__(self, programs, folder, stack):
        self.programs, self.folder, self.stack = programs, folder, stack
        self.shards = {}
        _, config = self.replica_set("config", "--configsvr")
        self.router, self.address = self.spawn("router", "mongos", "--configdb", f"config/{config}")

    def spawn(self, name, program, *flags):
        port = free_port()
        process = subprocess.Popen(
            [self.programs / program, "--bind_ip", "127.0.0.1", "--nounixsocket", "--port", str(port),
             "--logpath", self.folder / f"{name}.log", "--setParameter", "diagnosticDataCollectionEnabled=false",
             *flags], stdout=subprocess.DEVNULL)
        self.stack.callback(process.wait)
        self.stack.callback(process.kill)
        address = f"127.0.0.1:{port}"
        client = MongoClient(address, directConnection=True, serverSelectionTimeoutMS=180_000,
                             uuidRepresentation="standard")
        self.stack.callback(client.close)
        client.admin.command("ping")
        return client, address

    def replica_set(self, name, role):
        (self.folder / name).mkdir()
        client, address = self.spawn(name, "mongod", role, "--replSet", name, "--dbpath", self.folder / name,
                                     "--wiredTigerCacheSizeGB", "0.5", "--oplogSize", "200")
        client.admin.command("replSetInitiate", {"_id": name, "members": [{"_id": 0, "host": address}]})
        deadline = time.monotonic() + 120
        while not client.admin.command("isMaster")["ismaster"]:
            if time.monotonic() > deadline:
                raise TimeoutError(f"{name} elected no primary")
            time.sleep(0.1)
        return client, address

    def add_shard(self):
        name = f"shard{len(self.shards) + 1:02}"
        self.shards[name], address = self.replica_set(name, "--shardsvr")
        self.router.admin.command("addShard", f"{name}/{address}", name=name)


@contextlib.contextmanager
def running_cluster(release, shards=3) -> Iterator[Cluster]:
    """Installs the release, such as "8.0", if need be. The servers and their files go at the end."""
    programs = Path(subprocess.check_output([INSTALLER, release], text=True).strip())
    with tempfile.TemporaryDirectory(prefix="shardsim-") as folder, contextlib.ExitStack() as stack:
        cluster = Cluster(programs, Path(folder), stack)
        for _ in range(shards):
            cluster.add_shard()
        yield cluster
