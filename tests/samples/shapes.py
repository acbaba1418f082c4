"""Made-up collections, each with a rising, a random and a skewed field."""

import math
import time
import uuid
from collections.abc import Callable
from dataclasses import dataclass
from itertools import accumulate
from random import Random

START = 1735689600  # 2025-01-01


@dataclass
class Shape:
    documents: Callable[[int, Random], list[dict]]  # oldest first
    time: str  # the field that logged ranges are on
    keys: list[dict]


def skewed(count, values, rng, exponent=1.0):
    """Numbers by Zipf's law, with the common ones anywhere in the range."""
    names = rng.sample(range(values), values)
    return rng.choices(names, cum_weights=list(accumulate((k + 1) ** -exponent for k in range(values))), k=count)


def arrivals(count, mean_seconds, rng):
    return accumulate((rng.expovariate(1 / mean_seconds) for _ in range(count - 1)), initial=START)


def date(seconds):
    return {"$date": {"$numberLong": str(int(1000 * seconds))}}


def orders(count, rng):
    """ObjectIds from one client, an order number, and arrivals at random."""
    return [{"_id": {"$oid": f"{int(at):08x}0a1b2c3d4e{i:06x}"}, "number": i, "at": date(at),
             "token": f"{rng.getrandbits(64):016x}", "customer": f"C{customer:05}"}
            for i, (at, customer) in enumerate(zip(arrivals(count, 30, rng), skewed(count, 5000, rng)))]


def events(count, rng):
    """No counter, random ids and times as text. Traffic has a daily cycle, and triples over the collection's life."""
    documents, at = [], START
    for i, device in enumerate(skewed(count, 50000, rng, 0.8)):
        at += rng.expovariate((1 + 2 * i / count) * (1 + 0.7 * math.sin(at / 86400 * math.tau)) / 10)
        documents.append({"_id": str(uuid.UUID(int=rng.getrandbits(128), version=4)), "device": device,
                          "seen": time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(at)),
                          "kind": rng.choices("abcdefgh", range(8, 0, -1))[0], "text": "x" * rng.randrange(80)})
    return documents


def readings(count, rng):
    """An integer _id of which a tenth were deleted, milliseconds, a day, and sensors at sites."""
    numbers = sorted(rng.sample(range(count * 10 // 9), count))
    return [{"_id": number, "ms": 1000 * START + 5000 * number + rng.randrange(5000),
             "day": time.strftime("%Y-%m-%d", time.gmtime(START + 5 * number)), "site": f"s{site:02}",
             "sensor": rng.randrange(400), "serial": rng.getrandbits(40)}
            for number, site in zip(numbers, skewed(count, 60, rng))]


def tickets(count, rng):
    """Twelve clients share their ObjectId counters with other collections, and tenants join as time goes on."""
    clients = [[rng.getrandbits(40), rng.getrandbits(24)] for _ in range(12)]
    tenants = [f"{rng.getrandbits(32):08x}" for _ in range(3000)]
    documents = []
    for i, at in enumerate(arrivals(count, 60, rng)):
        client = rng.choice(clients)
        client[1] = (client[1] + rng.randint(1, 5)) % 2 ** 24
        documents.append({"_id": {"$oid": f"{int(at):08x}{client[0]:010x}{client[1]:06x}"}, "opened": date(at),
                          "tenant": tenants[int((300 + 2700 * i / count) ** rng.random()) - 1],
                          "email": f"{rng.getrandbits(36):x}@example.org"})
    return documents


SHAPES = {
    "orders": Shape(orders, "at", [{"at": 1}, {"number": 1}, {"_id": "hashed"}, {"token": 1}, {"customer": 1},
                                   {"customer": "hashed"}, {"customer": 1, "at": 1}]),
    "events": Shape(events, "seen", [{"seen": 1}, {"_id": 1}, {"device": "hashed"}, {"kind": 1, "seen": 1}]),
    "readings": Shape(readings, "ms", [{"_id": 1}, {"day": 1, "sensor": 1}, {"serial": 1}, {"site": 1, "sensor": 1}]),
    "tickets": Shape(tickets, "opened", [{"_id": 1}, {"email": 1}, {"tenant": 1}, {"tenant": "hashed", "_id": 1}]),
}
