"""What a made-up application is, and the files that its owner would give to `shardsim advise`."""

import json
import random
import subprocess
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime, timezone

DATABASE = "firm"
EPOCH = 1_790_000_000


def instant(seconds):
    return datetime.fromtimestamp(EPOCH + seconds, timezone.utc)


def date(seconds):
    return {"$date": instant(seconds).strftime("%Y-%m-%dT%H:%M:%S.%f")[:-3] + "Z"}


def object_id(number):
    return {"$oid": f"{EPOCH + number:08x}5566778899{number:06x}"}


# Operations are the commands that a driver sends. THIS stands for the collection's name.
THIS = "$this"


def find(where, **options):
    return {"find": THIS, "filter": where, **options}


def aggregate(*stages, on=THIS, **options):
    return {"aggregate": on, "pipeline": list(stages), "cursor": {}, **options}


def update(where, change, **options):
    return {"update": THIS, "updates": [{"q": where, "u": change, **options}]}


def delete(where, limit):
    return {"delete": THIS, "deletes": [{"q": where, "limit": limit}]}


def find_and_modify(where, change, **options):
    return {"findAndModify": THIS, "query": where, "update": change, **options}


@dataclass
class Application:
    fields: Callable[[int], dict]  # of the document with this number
    traffic: list[tuple[float, Callable]]  # weights; each maker is given a stored document
    right: Callable[[dict], bool]  # is given the best key's entry
    inserts: float = 1  # their weight
    batch: int = 1
    count: int = 6000
    export: Callable[[list], list] = list  # from the documents in their order of insertion
    indexes: list[dict] | None = None  # besides _id's; None if the owner does not give them
    options: dict = field(default_factory=dict)
    views: dict = field(default_factory=dict)  # from name to pipeline
    name: str = "records"
    release: str = "8.0"
    flags: tuple = ()

    def populate(self, rng: random.Random, operations=600):
        self.documents = [self.document(number) for number in range(self.count)]
        makers = rng.choices([*(maker for _, maker in self.traffic), None],
                             [*(weight for weight, _ in self.traffic), self.inserts], k=operations)
        self.operations, fresh = [], self.count
        for maker in makers:
            if maker:
                command = maker(rng.choice(self.documents))
            else:
                command = {"insert": THIS, "documents": [self.document(fresh + i) for i in range(self.batch)]}
                fresh += self.batch
            self.operations.append({key: self.name if value == THIS else value for key, value in command.items()})
        return self

    def document(self, number):
        return {"_id": object_id(number), "note": "n" * 200, **self.fields(number)}

    def log_entries(self):
        """As a server logs them: a write's statement stands alone, and an insert has only a count."""
        for number, command in enumerate(self.operations):
            verb, target = next(iter(command.items()))
            entry = {"type": "command", "ns": f"{DATABASE}.{target}", "command": {**command, "$db": DATABASE}}
            if verb == "insert":
                entry["ninserted"] = len(entry["command"].pop("documents"))
            elif verb in ("update", "delete"):
                entry |= {"type": {"delete": "remove"}.get(verb, verb), "command": command[verb + "s"][0]}
            elif target in self.views:
                entry["resolvedViews"] = [{"viewNamespace": entry["ns"], "dependencyChain": [target, self.name],
                                           "resolvedPipeline": self.views[target]}]
            yield {"t": date(self.count + number / 50), "s": "I", "c": "COMMAND", "id": 51803, "ctx": "conn7",
                   "msg": "Slow query", "attr": entry}

    def metadata(self):
        indexes = [{"key": {"_id": 1}, "name": "_id_"}, *self.indexes]
        return {"collectionName": self.name, "options": self.options,
                "indexes": [{"v": 2, "name": index_name(index["key"]), **index} for index in indexes]}

    def advise(self, program, folder, log=None, metadata=None):
        """`log` and `metadata` may be those of a real server."""
        def write(name, records):
            (folder / name).write_text("".join(json.dumps(record) + "\n" for record in records))
            return folder / name

        command = [program, "advise", write("export.json", self.export(self.documents)), "--json",
                   "--queries", log or write("server.log", self.log_entries()),
                   "--namespace", f"{DATABASE}.{self.name}", "--set", f"cluster.mongodb={self.release}", *self.flags]
        if self.indexes is not None:
            command += ["--indexes", write("metadata.json", [metadata or self.metadata()])]
        return json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)


def index_name(key):
    return "_".join(f"{name}_{kind}" for name, kind in key.items())
