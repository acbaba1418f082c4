"""What is made of a file's order and of the part of its collection that it is."""

import json
import re
import sys
import unittest
import uuid
from datetime import datetime, timedelta
from pathlib import Path
from random import Random

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "study"))
from program import ProgramTest  # noqa: E402
from shapes import START, date  # noqa: E402

COUNT, ROWS, PACE = 60000, 600, 60  # a document a minute
HEAD, EVERY_100TH, TAIL = range(ROWS), range(0, COUNT, 100), range(COUNT - 1, COUNT - 1 - ROWS, -1)
SHUFFLED = Random(1).sample(range(COUNT), ROWS)


def seconds(i):
    return START + PACE * i


def written(pattern):
    return lambda i: (datetime(1970, 1, 1) + timedelta(seconds=seconds(i))).strftime(pattern)


def noise(i, bits):
    return Random(i).getrandbits(bits)


def uuid7(i):
    return str(uuid.UUID(int=1000 * seconds(i) << 80 | 7 << 76 | noise(i, 76)))


def ulid(i):
    number = 1000 * seconds(i) << 80 | noise(i, 80)
    return "".join("0123456789ABCDEFGHJKMNPQRSTVWXYZ"[number >> shift & 31] for shift in range(125, -1, -5))


def object_id(i):
    return f"{seconds(i):08x}{i % 3 + 7:010x}{(i // 3 + 0xffff00) % 2 ** 24:06x}"


TIMES = {
    "date": lambda i: date(seconds(i)),
    "ISO text": written("%Y-%m-%dT%H:%M:%S.000Z"),
    "text with an offset": written("%Y-%m-%d %H:%M:%S+08:00"),
    "compact text": written("%Y%m%d%H%M%S"),
    "seconds": seconds,
    "real seconds": lambda i: seconds(i) + 0.25,
    "milliseconds": lambda i: 1000 * seconds(i),
    "nanoseconds as text": lambda i: str(10 ** 9 * seconds(i)),
    "timestamp": lambda i: {"$timestamp": {"t": seconds(i), "i": 1}},
    "ObjectId": lambda i: {"$oid": object_id(i)},
    "ObjectId as text": object_id,
    "UUID 7": lambda i: {"$uuid": uuid7(i)},
    "UUID 7 as text": uuid7,
    "ULID": lambda i: "evt_" + ulid(i),
}
COUNTERS = {"counter": lambda i: i, "label": lambda i: f"ORD-{i:07}", "sevens": lambda i: 500 + 7 * i}
UNSORTED_TIMES = [written(pattern) for pattern in ("%m/%d/%Y %I:%M %p", "%d.%m.%Y %H:%M", "%a, %d %b %Y %H:%M:%S GMT")]


def random_id(i):
    return f"{noise(i, 128):032x}"


def birthday(i):
    return date(noise(i, 14) * 86400 - 10 ** 8)


class Evidence(ProgramTest):
    def export(self, numbers, **fields):
        documents = ({"_id": random_id(i), **{name: make(i) for name, make in fields.items()}} for i in numbers)
        return self.write("export.json", "".join(json.dumps(document) + "\n" for document in documents))

    def run_with(self, phases=({"do": "wait", "duration": "1s"},), **collection):
        collection = {"source": "export.json", "shard_key": {"x": 1}, "preloaded": COUNT, **collection}
        return self.result(self.write("scenario.json", {"collection": collection, "phases": phases}))

    def note(self, **options):
        return re.search(r'The file is [^"]*', json.dumps(self.run_with(**options)))[0]

    def rising(self, numbers, **fields):
        self.export(numbers, **fields)
        note = self.note(shard_key={"_id": 1}, indexes=[{name: 1} for name in fields])
        found = re.search(r"keep rising: (.*?)\.", note)
        return set(found[1].split(", ")) if found else set()

    def replay(self, filters):
        entries = ({"op": "query", "ns": "d.c", "command": {"find": "c", "filter": each}} for each in filters)
        log = self.write("reads.log", "".join(json.dumps(entry) + "\n" for entry in entries))
        return {"do": "replay", "log": log, "paced": False, "clients": 1, "operations": len(filters)}

    def shares(self, value, figure, **options):
        """Of shards that own the first fifth of the collection, the next half, and the rest."""
        bounds = [{"$minKey": 1}, value(COUNT // 5), value(COUNT * 7 // 10)]
        chunks = [{"min": {"x": bound}, "shard": f"shard0{i + 1}"} for i, bound in enumerate(bounds)]
        counts = [shard[figure] for shard in self.run_with(chunks=chunks, **options)["phases"][-1]["shards"]]
        return [100 * count / sum(counts) for count in counts]

    def assert_near(self, got, expected, points):
        self.assertLessEqual(max(abs(a - b) for a, b in zip(got, expected)), points, got)

    def test_time_rises_in_any_spelling_and_takes_counters_with_it(self):
        for time in [*TIMES.values(), *UNSORTED_TIMES]:
            with self.subTest(time(0)):
                self.assertEqual(self.rising(SHUFFLED, born=birthday, x=time, n=lambda i: i), {"x", "n"})

    def test_an_exports_order_makes_nothing_rise(self):
        for other in (random_id, birthday, lambda i: noise(i, 20), lambda i: f"C{noise(i, 7):03}"):
            with self.subTest(other(0)):
                order = sorted(HEAD, key=lambda i: noise(i, 14) if other is birthday else other(i))
                self.assertEqual(self.rising(order, other=other, created=TIMES["date"]), {"created"})
        self.assertEqual(self.rising(sorted(HEAD, key=random_id), word=random_id), set())
        self.assertEqual(self.rising(reversed(HEAD), x=TIMES["date"]), {"x"})

    def test_only_dates_that_go_with_creation_rise(self):
        dates = {"anniversary": birthday, "joined": lambda i: date(START - noise(i, 26)),
                 "due": lambda i: date(seconds(i) + noise(i, 21)), "created": TIMES["date"], "day": written("%Y-%m-%d")}
        for numbers in (HEAD, SHUFFLED):
            self.assertEqual(self.rising(numbers, **dates), {"created", "due", "day"})
        self.assertEqual(self.rising(SHUFFLED, anniversary=birthday), set())
        self.assertEqual(self.rising(HEAD, _id=lambda i: i, created=lambda i: date(START + noise(i, 24))), {"_id"})

    def test_every_part_reaches_the_chunks_of_the_whole(self):
        for name, value in {**TIMES, **COUNTERS}.items():
            for part, numbers in {"head": HEAD, "every 100th": EVERY_100TH, "shuffled": SHUFFLED, "tail": TAIL}.items():
                with self.subTest(f"{name}, {part}"):
                    self.export(numbers, x=value, at=TIMES["date"])
                    self.assert_near(self.shares(value, "documents"), [20, 50, 30], 4 if part == "shuffled" else 0.5)

    def test_a_head_within_one_day_goes_on_by_the_clock(self):
        for day in (written("%Y-%m-%d"), lambda i: int(written("%Y%m%d")(i)),
                    lambda i: date(seconds(i) // 86400 * 86400)):
            with self.subTest(day(0)):
                self.export(HEAD, _id=lambda i: i, x=day, at=TIMES["date"])
                self.assert_near(self.shares(day, "documents"), [19.2, 50.4, 30.4], 2.5)

    def test_a_log_shows_how_fast_a_collection_filled_after_its_head(self):
        def time(i):
            return date(START + 600 * i if i < ROWS else START + 600 * ROWS + 60 * (i - ROWS))

        self.export(HEAD, x=time)
        reads = self.replay([{"x": time(i)} for i in range(50, COUNT, 100)])
        self.assert_near(self.shares(time, "documents", phases=[reads]), [20, 50, 30], 1)
        self.assert_near(self.shares(time, "operations", phases=[reads]), [20, 50, 30], 1)

    def test_the_note_names_the_part_and_the_evidence(self):
        ids, time = TIMES["ObjectId"], TIMES["date"]
        inserts = {"preloaded": 0, "phases": [{"do": "insert", "documents": COUNT, "batch": 1000}]}
        within = {"phases": [self.replay([{"x": time(i)} for i in range(7, COUNT, 1000)])]}
        for numbers, fields, options, expected in [
            (HEAD, {"_id": ids, "x": time}, {}, "the start of the collection, as _id counts on without gaps"),
            (EVERY_100TH, {"_id": ids, "x": time}, inserts, "all over 60,000 .* _id counts in steps of about 100"),
            (EVERY_100TH, {"x": lambda i: i}, {"preloaded": 3 * COUNT}, "all over 60,000 .* filled in and continued"),
            (SHUFFLED, {"x": time}, inserts, "a sample .* not in the order of their age.* in the order of x"),
            (EVERY_100TH, {"x": time}, within, "a sample .* lacks most logged values of x"),
            (HEAD, {"x": time}, within, "the start .* lie far outside it"),
            (TAIL, {"x": time}, within, "the end of the collection"),
            (HEAD, {"x": lambda i: 3 * i}, {}, "the start of the collection, and"),
            (EVERY_100TH, {"x": lambda i: date(START + 600 * i)}, {}, "a sample .* decades"),
            (EVERY_100TH, {"x": time}, {"source_part": "sample"}, "a sample .* the scenario says so"),
            (SHUFFLED, {"x": time}, {"source_part": "start"}, "the start .* the scenario says so"),
        ]:
            with self.subTest(expected):
                self.export(numbers, **fields)
                self.assertRegex(self.note(**options), expected)

    def test_values_that_no_document_has(self):
        """A few go to the chunk that owns them. A log full of them speaks of documents that the file lacks."""
        def shares(values):
            return self.shares(lambda i: i, "operations", phases=[self.replay([{"x": value} for value in values])])

        self.export(HEAD, x=lambda i: noise(i, 32) % COUNT)
        self.assert_near(shares([None, -5, 10 ** 9, "text"]), [50, 0, 50], 0)
        self.assert_near(shares([str(i) for i in range(500)]), [20, 50, 30], 7)
        self.assert_near(shares(range(10 ** 9, 10 ** 9 + 500)), [20, 50, 30], 7)


if __name__ == "__main__":
    unittest.main()
