"""Seeded random collections, and the reads and writes to try on each. It needs pymongo's bson."""

import copy
import hashlib
import struct
from datetime import datetime, timedelta

from bson import Binary, Int64, MaxKey, MinKey, ObjectId, Regex

VALUES = 40  # of a field, in order; documents hold only some of the middle ones
START = datetime(2024, 3, 1)
TYPES = {
    "int": lambda i: 3 * i - 20,
    "double": lambda i: i * 0.75 - 6,
    "string": lambda i: f"{'kmpt'[i // 10]}{i % 10 // 3}{i:02}",
    "date": lambda i: START + timedelta(minutes=25 * i),
    "objectId": lambda i: ObjectId(f"{0x65e00000 + 977 * i:08x}{i:016x}"),
    "binData": lambda i: Binary(bytes([6 * i] * 5), 0),
    "mixed": lambda i: TYPES[("int", "string", "objectId", "date")[i // 10]](i),
}
KEYS = ["a", "a", "a#", "a b", "a b", "a# b", "a b#", "o.x", "o.x#", "a o.x b", "o.x o.y", "_id", "_id#", "a _id"]
SERIES_KEYS = ["o.x", "o.x#", "o.x t", "o.x# t", "t"]
ODD_VALUES = [None, None, True, "", "zz", -1e9, 10**12, 2.5, Int64(7), MinKey(), MaxKey(), {"x": 1}, START,
              float("nan"), float("inf")]
CASE_BLIND = {"locale": "en", "strength": 2}
COMPARISONS = ["$gt", "$gte", "$lt", "$lte"]


def get(document, path):
    for name in path.split("."):
        document = document[name]
    return document


def put(document, path, value):
    *outer, last = path.split(".")
    for name in outer:
        document = document.setdefault(name, {})
    document[last] = value


def hash_of(value, rng):
    """MongoDB's hash of an integer or a string, so that a cut can fall inside one value's documents."""
    if isinstance(value, int):
        payload = struct.pack("<iq", 10, value)
    elif isinstance(value, str):
        payload = struct.pack("<ii", 15, len(value) + 1) + value.encode() + b"\0"
    else:
        return rng.getrandbits(64) - 2**63
    return struct.unpack("<q", hashlib.md5(bytes(4) + payload).digest()[:8])[0]


class Collection:
    """A key such as "a b#" is {a: 1, b: "hashed"}. A time series has its time in t and its metadata in o."""

    def __init__(self, rng, key, shards, collated=False, series=False):
        self.rng, self.collated, self.series = rng, collated, series
        self.key = {name.rstrip("#"): "hashed" if name.endswith("#") else 1 for name in key.split()}
        kinds = ["string", "string", "int", "mixed"] if collated else [*TYPES, "int", "string"]
        self.types = {name: rng.choice(kinds) for name in ("a", "b", "o.x", "o.y")}
        self.types.update({"z": "int", "t": "date", "_id": rng.choice(["int", "string", "objectId"])})
        held = {name: rng.sample(range(3, VALUES - 3), 14) for name in self.types}
        self.documents = []
        for number in range(3, VALUES - 3):
            document = {"_id": self.value_at("_id", number), "serial": number, "tags": [1, 2]}
            for name in ("a", "b", "o.x", "o.y", "z", "t"):
                put(document, name, self.value_at(name, rng.choice(held[name])))
            self.documents.append(document)
        self.cuts = self.make_cuts(held)
        owners = range(shards - (rng.random() < 0.2))
        self.owners = [rng.choice(owners) for _ in range(len(self.cuts) + 1)]

    def value_at(self, name, place):
        return TYPES[self.types[name]](place)

    def make_cuts(self, held):
        """In order. Several share a first value, and a later field may be MinKey."""
        rng = self.rng
        first = rng.sample(held[next(iter(self.key))], 4) + rng.sample(range(VALUES), 1 if len(self.key) > 1 else 4)
        cuts = {}
        for place in first * min(len(self.key), 2):
            places = [place] + [rng.choice([None, *rng.sample(range(VALUES), 4)]) for _ in list(self.key)[1:]]
            order, cut = [], {}
            for (name, kind), at in zip(self.key.items(), places):
                value = MinKey() if at is None else self.value_at(name, at)
                if kind == "hashed" and at is not None:
                    value = at = Int64(hash_of(value, rng))
                order.append(-2**64 if at is None else at)
                cut[name] = value
            cuts[tuple(order)] = cut
        return [cuts[order] for order in sorted(cuts)]

    # Filters

    def field(self):
        names = list(self.key)
        return self.rng.choice([names[0]] * 5 + names * 2 + ["z", "b"])

    def value(self, name):
        rng, chance = self.rng, self.rng.random()
        if chance < 0.08 and not (self.series and name == "t"):
            return rng.choice(ODD_VALUES)
        if chance < 0.3 and self.key.get(name) == 1:
            return rng.choice(self.cuts)[name]
        return get(rng.choice(self.documents), name) if chance < 0.7 else self.value_at(name, rng.randrange(VALUES))

    def pattern(self):
        text = TYPES["string"](self.rng.randrange(VALUES))[:self.rng.randint(1, 4)]
        form, options = self.rng.choice([
            ("^%s", ""), ("^%s", ""), ("^%s.*", ""), ("^%s$", ""), ("%s", ""), ("^%s", "i"), ("^%s", "m"), ("^%s", "s"),
            (r"\A%s", "m"), (r"^\Q%s\E", ""), ("^%s?", ""), ("^%s*", ""), ("^%s+", ""), ("^%s|t", ""), ("^(%s)", ""),
            ("^%s[0-9]", ""), (r"^%s\d", ""), (r"^%s\.", ""), ("^ %s # note", "x"), ("^%s{0,2}", "")])
        return Regex(form % text, options)

    def values(self, name):
        rng = self.rng
        values = [self.value(name) for _ in range(rng.choice([0, 1, 1, 2, 2, 2, 3, 3, 4, 6]))]
        return values + rng.choice([[]] * 12 + [[None], [self.pattern()], [[self.value(name)]]])

    def interval(self, name):
        low = self.rng.randrange(VALUES)
        high = max(0, min(VALUES - 1, low + self.rng.randint(-1, 12)))
        return {self.rng.choice(COMPARISONS[:2]): self.value_at(name, low),
                self.rng.choice(COMPARISONS[2:]): self.value_at(name, high)}

    def operators(self, name):
        rng, value = self.rng, self.value(name)
        pattern = self.pattern()
        return self.pick(
            (4, lambda: {"$eq": value}), (14, lambda: {"$in": self.values(name)}), (14, lambda: self.interval(name)),
            (10, lambda: {rng.choice(COMPARISONS): value}), (2, lambda: {"$ne": value}),
            (2, lambda: {"$nin": self.values(name)}), (3, lambda: {"$exists": rng.random() < 0.3}),
            (2, lambda: {"$all": [self.value(name) for _ in range(rng.choice([0, 1, 1, 1, 2]))]}),
            (3, lambda: {"$not": rng.choice([pattern, self.operators(name), self.operators(name)])}),
            (3, lambda: {"$type": rng.choice(["string", "number", "int", "date", "null", "objectId", "array", "bool",
                                              2, 1, ["string", "date"]])}),
            (1, lambda: {"$mod": [4, 1]}), (1, lambda: {"$size": 2}), (1, lambda: {"$eq": pattern}),
            (2, lambda: {"$elemMatch": rng.choice([{"$eq": value}, self.interval(name), {"q": 1}])}),
            (3, lambda: {"$regex": pattern.pattern, "$options": rng.choice(["", "", "i", "s"])}),
            (4, lambda: {**self.operators(name), **self.operators(name)}))

    def pick(self, *choices):
        return self.rng.choices([make for _, make in choices], [weight for weight, _ in choices])[0]()

    def expression(self, depth=0):
        rng, name = self.rng, self.field()
        operand = self.pick((8, lambda: {"$literal": self.value(name)} if rng.random() < 0.2 else self.value(name)),
                            (2, lambda: self.variable(name)), (1, lambda: "$z"))
        sides = ["$" + name, operand][::rng.choice([1, 1, 1, -1])]
        return self.pick(
            (8, lambda: {"$eq": sides}), (4, lambda: {rng.choice(COMPARISONS): sides}), (1, lambda: {"$ne": sides}),
            (1, lambda: {"$in": ["$" + name, [self.value(name), self.value(name)]]}),
            (4 * (depth < 2), lambda: {rng.choice(["$and", "$or"]): [self.expression(depth + 1) for _ in range(2)]}))

    def variable(self, name):
        variable = f"v{len(self.variables)}"
        self.variables[variable] = self.value(name)
        return "$$" + variable

    def term(self, depth):
        rng, name = self.rng, self.field()
        nested = 1 if depth < 2 else 0
        return self.pick(
            (30, lambda: {name: self.value(name)}), (45, lambda: {name: self.operators(name)}),
            (4, lambda: {name: self.pattern()}), (1, lambda: {name: rng.choice([[], [self.value(name)]])}),
            (6 if "o.x" in self.key else 1, lambda: {"o": rng.choice([
                rng.choice(self.documents)["o"], {"x": self.value("o.x")}, {"$eq": rng.choice(self.documents)["o"]},
                {"$elemMatch": {"x": self.value("o.x")}}])}),
            (7, lambda: {"$expr": self.expression()}),
            (12 * nested, lambda: {"$or": [self.filter(depth + 1) for _ in range(rng.choice([1, 2, 2, 2, 3]))]}),
            (5 * nested, lambda: {"$and": [self.filter(depth + 1) for _ in range(rng.choice([1, 2, 2, 3]))]}),
            (2 * nested, lambda: {"$nor": [self.filter(depth + 1) for _ in range(rng.choice([1, 2]))]}))

    def filter(self, depth=0):
        rng, found = self.rng, {}
        if rng.random() < 0.2:
            document = rng.choice(self.documents)
            found = {name: get(document, name) for name in list(self.key)[:rng.randint(1, len(self.key))]}
        for _ in range(rng.choice([1, 1, 2, 2, 3] if not depth else [1, 1, 1, 2]) - bool(found)):
            found.update(self.term(depth))
        return found

    # Reads

    def stage(self):
        """A stage, and the names that it gives to fields."""
        rng, name = self.rng, self.field()
        top = name.split(".")[0]
        return self.pick(
            (3, lambda: ({"$project": {other: 1 for other in rng.sample(["a", "b", "o", "z", "t"], 4)}}, {})),
            (1, lambda: ({"$project": {name: 1, "z": 1}}, {})),
            (2, lambda: ({"$project": {rng.choice([name, "tags", "tags", "o.y"]): 0}}, {})),
            (2, lambda: ({rng.choice(["$project", "$set"]): {"n": "$" + name}}, {name: "n"})),
            (1, lambda: ({"$addFields": {"n": "$" + top}}, {name: "n" + name[len(top):]})),
            (4, lambda: ({rng.choice(["$addFields", "$set"]): {
                rng.choice(["w", "w", "w", "z", "o.w", name]): rng.choice([1, {"$size": "$tags"}])}}, {})),
            (2, lambda: ({"$unset": rng.choice(["tags", ["tags", "z"], name])}, {})),
            (3, lambda: ({"$unwind": rng.choice(["$tags", "$tags", "$" + name, {
                "path": "$tags", "preserveNullAndEmptyArrays": True, "includeArrayIndex": "z"}])}, {})),
            (3, lambda: ({"$sort": {rng.choice(["z", name]): -1}}, {})),
            (3, lambda: ({"$lookup": {"from": "other", "localField": "z", "foreignField": "_id",
                                      "as": rng.choice(["j", "j", "j", top])}}, {})),
            (3, lambda: ({"$group": {"_id": "$" + name, "z": {"$sum": 1}}}, {name: "_id"})),
            (1, lambda: ({"$group": {"_id": {"k": "$" + name, "l": "$z"}}}, {name: "_id.k"})),
            (1, lambda: ({"$group": {"_id": {"k": "$" + name}}}, {name: "_id.k"})),
            (1, lambda: ({"$sortByCount": "$" + name}, {name: "_id"})),
            (1, lambda: ({"$replaceRoot": {"newRoot": "$o"}}, {"o.x": "x"})),
            (2, lambda: (rng.choice([{"$limit": 5}, {"$skip": 2}, {"$sample": {"size": 3}}, {"$count": "z"}]), {})),
            (2, lambda: (rng.choice([
                {"$graphLookup": {"from": "other", "startWith": "$z", "connectFromField": "z", "connectToField": "_id",
                                  "as": "j"}},
                {"$setWindowFields": {"partitionBy": "$" + name, "output": {"w": {"$sum": 1}}}},
                {"$redact": "$$KEEP"}, {"$facet": {"j": [{"$limit": 1}]}}]), {})),
            (2, lambda: ({"$match": self.filter(1)}, {})))

    def renamed(self, part, names):
        if isinstance(part, dict):
            return {names.get(name, name): self.renamed(inner, names) for name, inner in part.items()}
        if isinstance(part, list):
            return [self.renamed(inner, names) for inner in part]
        return "$" + names.get(part[1:], part[1:]) if isinstance(part, str) and part.startswith("$") else part

    def pipeline(self):
        stages, names = [], {}
        for _ in range(self.rng.choice([0, 1, 1, 1, 2, 2, 3])):
            stage, renames = self.stage()
            stages.append(stage)
            names.update(renames)
        stages.append({"$match": self.renamed(self.filter(), names)})
        return stages + [self.stage()[0] for _ in range(self.rng.choice([0, 0, 1]))]

    def collation(self):
        return self.pick((17, dict), (2, lambda: {"collation": CASE_BLIND}),
                         (6 if self.collated else 1, lambda: {"collation": {"locale": "simple"}}))

    def read(self):
        self.variables = {}
        command = self.pick((10, lambda: {"find": "c", "filter": self.filter()}),
                            (1, lambda: {"count": "c", "query": self.filter()}),
                            (1, lambda: {"distinct": "c", "key": "z", "query": self.filter()}),
                            (7, lambda: {"aggregate": "c", "pipeline": self.pipeline(), "cursor": {}}))
        if self.variables and "query" in command:
            return self.read()
        return {**command, **self.collation(), **({"let": self.variables} if self.variables else {})}

    # Writes. Each matches a document, as a shard finds some faults only then.

    def matching(self, document):
        rng, key = self.rng, list(self.key)
        names = rng.choice([key, key, key, key + ["_id"], key[:1], key[-1:] + ["z"], ["_id"], ["_id", "z"], ["z"], []])
        if self.series and rng.random() < 0.7:
            names = rng.choice([["o.x"], ["o.x"], ["o.y"], ["o.x", "o.y"], []])
        found = {}
        for name in names:
            value, other = get(document, name), get(rng.choice(self.documents), name)
            found.update(self.pick(
                (20, lambda: {name: value}), (2, lambda: {name: {"$eq": value}}), (1, lambda: {name: {"$in": [value]}}),
                (3, lambda: {name: {"$in": [value, other]}}), (1, lambda: {name: {"$gte": value, "$lte": value}}),
                (1, lambda: {name: {"$gte": value}}), (1, lambda: {"$and": [{name: value}]}),
                (1, lambda: {"$or": [{name: value}, {name: other}]}),
                (3 * (name == "o.x" and "o.y" not in names), lambda: {"o": document["o"]})))
        return found

    def change(self, document, query, replaces):
        """A field of the key gets a new value, or else the one that the filter gives it."""
        rng, name = self.rng, self.rng.choice([*self.key, "b"])
        name = "a" if name == "_id" else name
        fresh, given = "fresh", query.get(name) == get(document, name)
        whole = copy.deepcopy(document)
        if replaces:
            if given and rng.random() < 0.3:
                put(whole, name, fresh)
            elif rng.random() < 0.2:
                del whole[name.split(".")[0]]
            return {**whole, "w": 1}
        return self.pick(
            (12, lambda: rng.choice([{"$set": {"w": 1}}, {"$inc": {"z": 1}}, {"$push": {"tags": 3}}])),
            (1, lambda: {"$set": {"o.w": 1}}), (4, lambda: {"$set": {name: fresh}}),
            (1, lambda: {"$unset": {name: ""}}), (1, lambda: {"$rename": {name: "w"}}),
            (1, lambda: {"$set": {"o": {"x": fresh, "y": fresh}}}),
            (1, lambda: {"$setOnInsert": {name: fresh}, "$set": {"w": 1}}),
            (4 * given, lambda: {"$set": {name: get(document, name), "w": 1}}),
            (2, lambda: [{"$set": {rng.choice(["w", name]): fresh}}]), (1, lambda: [{"$unset": ["tags", name]}]),
            (1, lambda: [{"$project": {"a": 1, "z": 1}}]))

    def write(self):
        rng, document = self.rng, self.rng.choice(self.documents)
        query, upsert, replaces = self.matching(document), rng.random() < 0.25, rng.random() < 0.2
        multi = rng.random() < (0.8 if self.series else 0.35)
        if replaces and query.get("_id") != document["_id"]:
            query["serial"] = document["serial"]  # Another match would have its _id changed, which no key allows.
        update, collation = self.change(document, query, replaces), self.collation()
        if self.series and rng.random() < 0.8:
            update, upsert, replaces = {"$set": {rng.choice(["o.w", "o.y", "o.x"]): "fresh"}}, False, False
        statement = {"q": query, "u": update, "upsert": upsert, "multi": multi and not replaces, **collation}
        return self.pick(
            (6, lambda: {"update": "c", "updates": [statement]}),
            (2, lambda: {"delete": "c", "deletes": [{"q": query, "limit": int(not multi), **collation}]}),
            (2, lambda: {"findAndModify": "c", "query": query, **collation,
                         **rng.choice([{"update": update, "upsert": upsert}] * 3 + [{"remove": True}])}))


def collections(rng, shards):
    for key in KEYS * 2:
        yield Collection(rng, key, shards)
    for key in ("a", "a#", "a b", "_id#"):
        yield Collection(rng, key, shards, collated=True)
    for key in SERIES_KEYS:
        yield Collection(rng, key, shards, series=True)
