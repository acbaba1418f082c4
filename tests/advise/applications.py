"""Made-up applications whose right shard key is known. Each docstring gives the reason."""

from itertools import accumulate
from random import Random

from application import (Application, aggregate, date, delete, find, find_and_modify, instant, object_id, update)

APPLICATIONS = {}


def application(describe):
    APPLICATIONS[describe.__name__] = describe
    return describe


def make(name):
    rng = Random(name)
    return APPLICATIONS[name](rng).populate(rng)


def skewed(rng, values):
    sums = list(accumulate(1 / rank for rank in range(1, values + 1)))
    labels = rng.sample(range(values), values)
    return lambda: rng.choices(labels, cum_weights=sums)[0]


def pick(document, *names):
    return {name: document[name] for name in names}


def fields(best):
    return list(best["shard_key"])


def leads(name):
    """The key starts with the field, works, and breaks nothing."""
    return lambda best: fields(best)[0] == name and bool(best["command"]) and not best["failing_writes"]


def spreads_inserts(best):
    return "monotonic" not in best["findings"] and best["hottest_insert_share"] < 0.5


def impossible(best):
    return best["command"] is None and "refused" in best["findings"]


@application
def chat(rng):
    """Busy channels outgrow a chunk, so something must follow the channel."""
    channel = skewed(rng, 3000)
    return Application(lambda n: {"channel": channel(), "sent": date(n)},
                       [(7, lambda d: find(pick(d, "channel"), sort={"sent": -1}, limit=50))],
                       lambda best: leads("channel")(best) and not best["jumbo_chunks"],
                       inserts=3, indexes=[{"key": {"channel": 1, "sent": -1}}])


@application
def logins(rng):
    """Before 7.1, findAndModify needs the key. So the token leads, though most reads name the person."""
    return Application(lambda n: {"token": f"{rng.getrandbits(96):024x}", "person": rng.randrange(4000)},
                       [(7, lambda d: find(pick(d, "person"))),
                        (2, lambda d: find_and_modify(pick(d, "token"), {"$inc": {"uses": 1}}))],
                       leads("token"), release="7.0")


@application
def job_queue(rng):
    """Workers claim a job by its state, which no usable key can serve on 6.0. The advice must say so."""
    return Application(lambda n: {"state": rng.choice(["ready", "running", "done"]), "due": date(n)},
                       [(3, lambda d: find_and_modify({"state": "ready"}, {"$set": {"state": "running"}})),
                        (3, lambda d: update(pick(d, "_id"), {"$set": {"state": "done"}}))],
                       lambda best: best["shard_key"] == {"_id": "hashed"} and "breaks_writes" in best["findings"]
                       and "findOneAndUpdate" in best["explanation"].replace("findAndModify", "findOneAndUpdate"),
                       inserts=3, release="6.0")


@application
def page_counters(rng):
    """Upserts give the page and the day, so on 6.0 the key may hold nothing else."""
    return Application(lambda n: {"page": f"/p/{n % 300 * 7919 % 1000}", "day": date(n // 300 * 86400)},
                       [(8, lambda d: update(pick(d, "page", "day"), {"$inc": {"hits": 1}}, upsert=True)),
                        (2, lambda d: find({"page": d["page"], "day": {"$gte": d["day"]}}, limit=30))],
                       lambda best: leads("page")(best) and fields(best) == ["page", "day"],
                       inserts=0, release="6.0", flags=("--size", "500GiB"))


def baskets(rng, **more):
    return Application(lambda n: {"shopper": rng.randrange(5000)},
                       [(85, lambda d: find(pick(d, "shopper"), limit=5)),
                        (10, lambda d: update(pick(d, "_id"), {"$set": {"total": 3}}, upsert=True))], inserts=5, **more)


@application
def baskets_on_7(rng):
    """An upsert by _id fails under any other key."""
    return baskets(rng, right=leads("_id"), release="7.0")


@application
def baskets_on_8(rng):
    """The same upserts work here, so the reads decide."""
    return baskets(rng, right=leads("shopper"))


@application
def help_desk(rng):
    """Tickets change queue by _id alone, which 7.0 refuses for a field of the key."""
    return Application(lambda n: {"queue": rng.randrange(900), "reporter": rng.randrange(4000)},
                       [(5, lambda d: find(pick(d, "queue"), limit=20)), (3, lambda d: find(pick(d, "reporter"))),
                        (1, lambda d: update(pick(d, "_id"), {"$set": {"queue": (d["queue"] + 1) % 900}}))],
                       leads("reporter"), release="7.0")


def accounts(rng, **more):
    collation = {"locale": "en", "strength": 2}
    return Application(lambda n: {"login": f"{rng.getrandbits(40):x}", "team": rng.randrange(900)},
                       [(9, lambda d: find(pick(d, "team"), limit=10))],
                       indexes=[{"key": {"login": 1}, "unique": True, "collation": collation}, {"key": {"team": 1}}],
                       **more)


@application
def caseless_logins_on_8(rng):
    """A unique index with a collation allows no key at all."""
    return accounts(rng, right=impossible)


@application
def caseless_logins_on_6(rng):
    """6.0 still allows one, once it has an index without the collation."""
    return accounts(rng, right=lambda best: leads("login")(best) and "createIndex" in best["command"], release="6.0")


@application
def staff(rng):
    """Two unique indexes share only their first field, so that is the whole key."""
    return Application(lambda n: {"employer": rng.randrange(2500), "mail": f"{n * 7919 % 100003}@example.org",
                                  "badge": n * 31 % 100003},
                       [(6, lambda d: find(pick(d, "mail"))), (3, lambda d: find(pick(d, "employer", "badge")))],
                       lambda best: leads("employer")(best) and len(fields(best)) == 1,
                       indexes=[{"key": {"employer": 1, "mail": 1}, "unique": True}, {"key": {"mail": 1}},
                                {"key": {"employer": 1, "badge": -1}, "unique": True}])


@application
def partly_unique(rng):
    """A partial unique index binds the key as a whole one does, but cannot serve as its index."""
    return Application(lambda n: {"plate": f"{rng.getrandbits(40):x}", "active": n % 3 > 0,
                                  "owner": rng.randrange(4000)},
                       [(9, lambda d: find(pick(d, "owner")))],
                       lambda best: leads("plate")(best) and "createIndex" in best["command"],
                       indexes=[{"key": {"plate": 1}, "unique": True, "partialFilterExpression": {"active": True}},
                                {"key": {"owner": 1}}], release="7.0")


@application
def unique_with_text(rng):
    """A unique index binds the key even if it ends in a text field."""
    return Application(lambda n: {"slug": f"{rng.getrandbits(40):x}", "title": "a title",
                                  "editor": rng.randrange(4000)},
                       [(9, lambda d: find(pick(d, "editor")))], leads("slug"),
                       indexes=[{"key": {"slug": 1, "title": "text"}, "unique": True}, {"key": {"editor": 1}}])


def price_bands(rng, index, **more):
    return Application(lambda n: {"cell": rng.randrange(10**7), "tags": ["a", "b"]},
                       [(9, lambda d: find({"cell": {"$gte": d["cell"], "$lt": d["cell"] + 500}}, limit=10))],
                       lambda best: leads("cell")(best) and best["shard_key"]["cell"] == 1
                       and best["command"].count("\n") > 0, indexes=[index], **more)


@application
def sparse_index(rng):
    """Ranges want a ranged key. Its index is sparse, and has the name that a new one would get."""
    return price_bands(rng, {"key": {"cell": 1}, "sparse": True})


@application
def sparse_index_on_4(rng):
    """The same, where no second index may have the same fields, and the database must be enabled."""
    return price_bands(rng, {"key": {"cell": 1}, "sparse": True}, release="4.2")


@application
def hidden_index(rng):
    """A hidden index serves no key."""
    return price_bands(rng, {"key": {"cell": 1}, "hidden": True})


@application
def multikey_index(rng):
    """Nor does one that goes on with an array."""
    return price_bands(rng, {"key": {"cell": 1, "tags": 1}}, release="6.0")


@application
def meters(rng):
    """A time series whose meta field is a plain value. Reads by reading cannot shape the key."""
    return Application(lambda n: {"at": date(n // 5), "meter": f"m{n % 400}", "reading": rng.randrange(10**6)},
                       [(2, lambda d: find({"meter": d["meter"], "at": {"$gte": d["at"]}}, limit=10)),
                        (3, lambda d: find(pick(d, "reading"), limit=1))],
                       lambda best: leads("meter")(best) and set(fields(best)) <= {"meter", "at"}, inserts=5, batch=20,
                       indexes=[{"key": {"reading": 1}}], release="7.0",
                       options={"timeseries": {"timeField": "at", "metaField": "meter"}})


@application
def ticks(rng):
    """A time series without a meta field can only be keyed on its time, which rises."""
    return Application(lambda n: {"at": date(n), "symbol": rng.randrange(900)},
                       [(1, lambda d: find({"symbol": d["symbol"], "at": {"$gte": d["at"]}}, limit=10))],
                       lambda best: best["shard_key"] == {"at": 1} and "monotonic" in best["findings"],
                       indexes=[], options={"timeseries": {"timeField": "at"}})


@application
def french_members(rng):
    """Under a default collation a router cannot target by a string, so the number leads."""
    collation = {"locale": "fr", "strength": 1}
    return Application(lambda n: {"surname": f"{rng.getrandbits(30):x}", "number": rng.randrange(10**8)},
                       [(4, lambda d: find(pick(d, "surname", "number"))), (4, lambda d: find(pick(d, "surname"))),
                        (1, lambda d: find(pick(d, "number")))],
                       lambda best: leads("number")(best) and best["command"].count("simple") == 2,
                       indexes=[{"key": {name: 1}, "collation": collation} for name in ("surname", "number")],
                       options={"collation": collation})


@application
def expressions(rng):
    """A router targets by $expr, with its variables."""
    return Application(lambda n: {"ledger": rng.randrange(4000), "clerk": rng.randrange(4000)},
                       [(7, lambda d: find({"$expr": {"$eq": ["$ledger", "$$l"]}}, let={"l": d["ledger"]})),
                        (2, lambda d: find(pick(d, "clerk")))], leads("ledger"))


@application
def reviews(rng):
    """Product pages reach the reviews through a $lookup with a pipeline."""
    join = {"from": "records", "let": {"p": "$_id"}, "as": "reviews",
            "pipeline": [{"$match": {"$expr": {"$eq": ["$product", "$$p"]}}}, {"$limit": 5}]}
    return Application(lambda n: {"product": rng.randrange(4000), "writer": rng.randrange(4000)},
                       [(8, lambda d: aggregate({"$match": {"_id": d["product"]}}, {"$lookup": join}, on="products")),
                        (1, lambda d: find(pick(d, "writer")))], leads("product"),
                       indexes=[{"key": {"product": 1}}, {"key": {"writer": 1}}])


@application
def patients(rng):
    """Most reads go through a view, which renames the ward."""
    return Application(lambda n: {"ward": rng.randrange(3000), "doctor": rng.randrange(3000)},
                       [(8, lambda d: {**find({"unit": d["ward"]}), "find": "summary"}),
                        (1, lambda d: find(pick(d, "doctor")))], leads("ward"),
                       views={"summary": [{"$project": {"unit": "$ward", "doctor": 1}}]})


def clicks(rng, spell, export):
    def recent(d):
        return find({"when": {"$gte": d["when"]}}, limit=10)

    return Application(lambda n: {"_id": f"{rng.getrandbits(96):x}", "when": spell(n), "site": rng.randrange(2000)},
                       [(2, recent)], spreads_inserts, inserts=8, export=export)


@application
def clicks_sorted_by_site(rng):
    """Times are text, and the export follows an index. They rise all the same."""
    return clicks(rng, lambda n: instant(n * 20).strftime("%Y-%m-%d %H:%M:%S"),
                  lambda documents: sorted(documents, key=lambda d: (d["site"], d["_id"])))


@application
def clicks_sampled(rng):
    """Times are milliseconds in a number, and the export is a random sample."""
    return clicks(rng, lambda n: int(instant(n * 20).timestamp() * 1000), lambda documents: rng.sample(documents, 3000))


@application
def articles(rng):
    """Most reads are by tag, but no key may hold an array."""
    return Application(lambda n: {"tags": rng.sample(range(900), 3), "author": rng.randrange(3000)},
                       [(6, lambda d: find({"tags": d["tags"][0]}, limit=10)), (3, lambda d: find(pick(d, "author")))],
                       leads("author"))


@application
def vouchers(rng):
    """Few documents have a voucher. The rest would share one chunk if it were the whole key."""
    return Application(lambda n: {"voucher": rng.getrandbits(30)} if n % 10 == 0 else {},
                       [(9, lambda d: find({"voucher": d.get("voucher", rng.getrandbits(30))}, limit=1))],
                       lambda best: leads("voucher")(best) and not best["jumbo_chunks"])


@application
def regions(rng):
    """Every filter names one of four regions, and most a subscriber: the subscriber is in the key."""
    return Application(lambda n: {"region": rng.choice("NESW"), "subscriber": rng.randrange(10**6)},
                       [(80, lambda d: find(pick(d, "region", "subscriber"))),
                        (1, lambda d: find(pick(d, "region"), limit=5)),
                        (9, lambda d: delete(pick(d, "region", "subscriber"), 1))],
                       lambda best: "subscriber" in fields(best) and not best["failing_writes"]
                       and best["shards_asked"] < 1.1, inserts=10, release="5.0")


@application
def awkward_names(rng):
    """Quotes and other marks in names stay text in the statements."""
    name = "o'\"`;\\ é"
    return Application(lambda n: {name: rng.randrange(4000)}, [(9, lambda d: find(pick(d, name)))], leads(name),
                       name='a.b");quit();("', indexes=[])


@application
def clustered(rng):
    """Lookups by a rising _id: only hashing spreads the inserts."""
    return Application(lambda n: {}, [(1, lambda d: find({"_id": object_id(rng.randrange(6000))}))],
                       lambda best: best["shard_key"] == {"_id": "hashed"} and "createIndex" in best["command"],
                       indexes=[], options={"clusteredIndex": {"key": {"_id": 1}, "unique": True}})


@application
def ring_buffer(rng):
    """MongoDB shards no capped collection."""
    return Application(lambda n: {"host": rng.randrange(900)}, [(1, lambda d: find(pick(d, "host")))], impossible,
                       indexes=[], options={"capped": True, "size": 1 << 26})


@application
def daily_sales(rng):
    """All of today's sales have one date, so hashing the date spreads nothing. The export is a thin sample."""
    return Application(lambda n: {"_id": object_id(n * 997), "day": date(n // 100 * 86400),
                                  "till": rng.randrange(10**6)},
                       [(1, lambda d: find(pick(d, "day"), limit=10))],
                       lambda best: spreads_inserts(best) and not best["jumbo_chunks"], inserts=4,
                       export=lambda documents: rng.sample(documents, len(documents)))


@application
def invoices(rng):
    """Invoice numbers count up and are looked up one by one: hashed, on a cluster of any size."""
    return Application(lambda n: {"number": 100000 + n}, [(9, lambda d: find(pick(d, "number")))],
                       lambda best: best["shard_key"] == {"number": "hashed"}, flags=("--shards", "12"))


@application
def nested_identity(rng):
    """_id is an object, and reads give its first part."""
    return Application(lambda n: {"_id": {"fleet": rng.randrange(3000), "trip": n}},
                       [(9, lambda d: find({"_id.fleet": d["_id"]["fleet"]}, limit=20))], leads("_id.fleet"))


@application
def addresses(rng):
    """An updateMany replaces the whole address, and so the postcode inside it."""
    return Application(lambda n: {"address": {"postcode": rng.randrange(4000)}, "household": rng.randrange(4000)},
                       [(6, lambda d: find({"address.postcode": d["address"]["postcode"]})),
                        (2, lambda d: find(pick(d, "household"))),
                        (1, lambda d: update(pick(d, "household"), {"$set": {"address": {"postcode": 4001}}},
                                             multi=True))],
                       leads("household"))


@application
def scores(rng):
    """Scores are fractions that are read by range, and never change."""
    return Application(lambda n: {"score": rng.random()},
                       [(9, lambda d: find({"score": {"$gte": d["score"], "$lt": d["score"] + 0.001}}, limit=10))],
                       lambda best: next(iter(best["shard_key"].items())) == ("score", 1))


@application
def feeds(rng):
    """A feed asks for fifty authors at once, which is every shard under any key. Profiles decide."""
    return Application(lambda n: {"author": rng.randrange(5000), "thread": rng.randrange(5000)},
                       [(6, lambda d: find({"author": {"$in": rng.sample(range(5000), 50)}}, limit=20)),
                        (3, lambda d: find(pick(d, "thread"), limit=20))], leads("thread"))


@application
def transfers(rng):
    """Statements ask for either party, which no key narrows. Lookups by reference can be targeted."""
    return Application(lambda n: {"payer": rng.randrange(4000), "payee": rng.randrange(4000),
                                  "reference": rng.getrandbits(50)},
                       [(5, lambda d: find({"$or": [pick(d, "payer"), {"payee": d["payer"]}]}, limit=20)),
                        (4, lambda d: find(pick(d, "reference")))], leads("reference"))


@application
def telemetry(rng):
    """Nearly all of the work is large batches. The few reads decide among keys that spread them."""
    return Application(lambda n: {"vehicle": rng.randrange(1500), "at": date(n)},
                       [(1, lambda d: find(pick(d, "vehicle"), sort={"at": -1}, limit=1))],
                       lambda best: leads("vehicle")(best) and spreads_inserts(best), batch=100)


@application
def scans(rng):
    """Large documents fill a chunk with a few hundred, so the archive alone is too coarse."""
    return Application(lambda n: {"archive": rng.randrange(150), "page": n * 7919 % 10007, "note": "n" * 20000},
                       [(9, lambda d: find(pick(d, "archive", "page")))],
                       lambda best: best["shards_asked"] < 1.05 and not best["jumbo_chunks"], count=1500,
                       flags=("--size", "2TiB"))


@application
def nightly_purge(rng):
    """A rare deleteMany by date must not outweigh the reads by visitor."""
    return Application(lambda n: {"visitor": rng.randrange(4000), "seen": date(n)},
                       [(80, lambda d: find(pick(d, "visitor"), limit=20)),
                        (0.5, lambda d: delete({"seen": {"$lt": date(20)}}, 0))], leads("visitor"), inserts=20)


@application
def profiles(rng):
    """Whole documents are saved by _id. On 6.0 the router follows the new document's key, so the handle can lead."""
    return Application(lambda n: {"handle": f"{rng.getrandbits(40):x}"},
                       [(8, lambda d: find(pick(d, "handle"))), (1, lambda d: update(pick(d, "_id"), d))],
                       leads("handle"), release="6.0")


@application
def stock(rng):
    """Single updates by warehouse and article need the whole key on 7.0, so _id may not be added to it."""
    return Application(lambda n: {"warehouse": n % 12, "article": n // 12 * 7919 % 100003},
                       [(5, lambda d: update(pick(d, "warehouse", "article"), {"$inc": {"count": -1}})),
                        (4, lambda d: find(pick(d, "article")))],
                       lambda best: leads("article")(best) and "_id" not in fields(best), release="7.0")
