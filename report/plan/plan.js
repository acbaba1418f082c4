// Splits, moves and merges chunks until a cluster is as a run of shardsim left its twin.
// Read it, and then run it through a router, with the role clusterManager:
//
//     mongosh URI plan.js
//
// - It first compares the routing table with the twin's, and changes nothing if they differ.
//   Chunks that have merged on one shard since, as the auto-merger does, are no difference.
// - It moves one range at a time. After an interruption, run it again: it skips what is done.
// - It turns MongoDB's balancer off for the collections below, and for no others. It turns it on
//   again for those with "balance_after": true. The others are not even by size, so the balancer
//   would undo the plan; sh.enableBalancing(NAMESPACE) hands one back.
// - It adds and removes no shard, and never forces a jumbo chunk.
/* global db, sh, EJSON, MaxKey, sleep */

// Set this if chunks have split on their own since the snapshot, as they do up to MongoDB 5.0.
const ALLOW_NEW_SPLITS = false;

// Each range runs from its "min" to the next one's. It is "on" a shard, may move "to" another, and
// "joins" the range before it if the two end as one chunk. Add the shards of "new_shards" first,
// with the balancer stopped; if you give them other names, write those after the colons.
const PLAN = {/* plan */};

const CHUNK_TOO_BIG = 153;
// A busy lock or shard, a recipient that still has orphans of the range, or an election.
const WORTH_RETRYING = [46, 50, 91, 96, 117, 189, 200, 262, 11602];
const RETRY_SECONDS = 5;
const RETRIES = 240;

const config = db.getSiblingDB("config");
const shown = (value) => EJSON.stringify(value instanceof Map ? Object.fromEntries(value) : value);

function realName(shard) {
    return Object.keys(PLAN.new_shards).includes(shard) ? PLAN.new_shards[shard] : shard;
}

// A Map keeps the order of fields whose names are numbers, which an object would not.
function keyOf(collection, values) {
    return new Map(collection.key.map(([field], i) =>
        [field, values ? EJSON.deserialize({v: values[i]}, {relaxed: false}).v : MaxKey()]));
}

function prepare(collection) {
    const entry = config.collections.findOne(
        {_id: collection.namespace, dropped: {$ne: true}, key: {$eq: new Map(collection.key)}});
    if (!entry) {
        throw new Error(`${shown(collection.namespace)} is not sharded on the twin's key here. ` +
                        "Nothing was changed.");
    }
    collection.filter = entry.timestamp ? {uuid: entry.uuid} : {ns: collection.namespace};
    let max = keyOf(collection, null);
    for (const range of [...collection.ranges].reverse()) {
        range.to = realName(range.to ?? range.on);
        range.max = max;
        max = range.min = keyOf(collection, range.min);
    }
}

// The server compares the keys, as only it knows their order.
function chunksIn(collection, min, max) {
    const first = config.chunks.find({...collection.filter, min: {$lte: min}}).sort({min: -1}).limit(1);
    const rest = config.chunks.find({...collection.filter, min: {$gt: min, $lt: max}}).sort({min: 1});
    return first.toArray().concat(rest.toArray());
}

function check(collection) {
    for (const range of collection.ranges) {
        const chunks = chunksIn(collection, range.min, range.max);
        const stray = chunks.find((chunk) => chunk.shard !== range.on && chunk.shard !== range.to);
        // A move of ours may have been cut into pieces.
        const split = chunks.length > 1 && range.on === range.to && !ALLOW_NEW_SPLITS;
        if (stray || split || chunks.length === 0) {
            throw new Error(`The routing table of ${shown(collection.namespace)} has changed: the ` +
                            `range from ${shown(range.min)} is ` +
                            (stray ? `on ${shown(stray.shard)}` : `in ${chunks.length} chunks`) +
                            ". Nothing was changed. Take a new snapshot, and make the plan again.");
        }
    }
}

function checkRecipients() {
    const recipients = new Set(PLAN.collections.flatMap((collection) =>
        collection.ranges.filter((range) => range.to !== range.on).map((range) => range.to)));
    for (const shard of recipients) {
        if (!config.shards.findOne({_id: shard, draining: {$ne: true}})) {
            throw new Error(`The shard ${shown(shard)} is missing or draining. Nothing was changed.`);
        }
    }
}

// `next` looks at the routing table and gives the command that is due, or nothing. After an error
// only the table says what happened, so it is asked again.
function repeat(next) {
    let tooBig = false;
    for (let command, failures = 0; (command = next(tooBig));) {
        try {
            db.adminCommand(command);
            failures = 0;
            tooBig = tooBig && !command.split;
        } catch (error) {
            if (error.code === CHUNK_TOO_BIG && command.moveChunk) {
                tooBig = true;
            } else if (WORTH_RETRYING.includes(error.code) && ++failures <= RETRIES) {
                print(`    waiting: ${shown(error.message)}`);
                sleep(1000 * RETRY_SECONDS);
            } else {
                print("The plan is unfinished, and the balancer stays off for its collections. " +
                      "Mend the cause, and run it again.");
                throw error;
            }
        }
    }
}

function cut(collection, key) {
    repeat(() => !config.chunks.findOne({...collection.filter, min: {$eq: key}}) &&
                 {split: collection.namespace, middle: key});
}

// The bounds of a chunk as the server has them, which a query would turn into plain numbers.
function boundsOf(collection, condition) {
    const chunk = config.chunks.find({...collection.filter, ...condition}, {}, {promoteValues: false, bsonRegExp: true})
        .sort({min: 1}).limit(1).toArray()[0];
    return chunk && [chunk.min, chunk.max].map((key) =>
        new Map(collection.key.map(([field]) => [field, key[field]])));
}

function move(collection, range) {
    if (chunksIn(collection, range.min, range.max).every((chunk) => chunk.shard === range.to)) {
        return;
    }
    print(`Moving ${shown(collection.namespace)} from ${shown(range.min)} to ${shown(range.to)}`);
    cut(collection, range.min);
    if (range !== collection.ranges[collection.ranges.length - 1]) {
        cut(collection, range.max);
    }
    repeat((tooBig) => {
        const bounds = boundsOf(collection, {min: {$gte: range.min, $lt: range.max}, shard: {$ne: range.to}});
        if (!bounds || !tooBig) {
            return bounds && {moveChunk: collection.namespace, bounds, to: range.to};
        }
        // From 6.0 the donor takes a chunk's worth off the front. Before, the chunk is halved.
        return parseInt(db.version()) >= 6 ? {moveRange: collection.namespace, min: bounds[0], toShard: range.to}
                                           : {split: collection.namespace, bounds};
    });
}

// The chunks that the collection ends with.
function finalChunks(collection) {
    const chunks = [];
    for (const range of collection.ranges) {
        if (range.joins) {
            chunks[chunks.length - 1].max = range.max;
        } else {
            chunks.push({min: range.min, max: range.max, to: range.to});
        }
    }
    return chunks;
}

function apply(collection) {
    for (const range of collection.ranges.filter((range) => range.to !== range.on)) {
        move(collection, range);
    }
    const planned = finalChunks(collection);
    for (const chunk of planned) {
        cut(collection, chunk.min);
    }
    for (const {min, max, to} of planned) {
        repeat(() => {
            const chunks = chunksIn(collection, min, max);
            if (chunks.some((chunk) => chunk.shard !== to)) {
                throw new Error(`Something else has moved ${shown(collection.namespace)} from ` +
                                `${shown(min)}. Take a new snapshot, and make the plan again.`);
            }
            return chunks.length > 1 && {mergeChunks: collection.namespace, bounds: [min, max]};
        });
    }
}

if (db.runCommand({isMaster: 1}).msg !== "isdbgrid") {
    throw new Error("This is no router. Connect to a mongos.");
}
db.getMongo().setReadPref("primary");
for (const collection of PLAN.collections) {
    prepare(collection);
    check(collection);
}
checkRecipients();
for (const collection of PLAN.collections) {
    sh.disableBalancing(collection.namespace);
}
for (const collection of PLAN.collections) {
    apply(collection);
}
for (const collection of PLAN.collections) {
    if (collection.balance_after) {
        sh.enableBalancing(collection.namespace);
    }
    print(`${shown(collection.namespace)} is as planned, and the balancer is ` +
          `${collection.balance_after ? "on" : "off"} for it.`);
}
for (const step of PLAN.left_to_you) {
    print(`The run also had this step, which is left to you: ${shown(step)}`);
}
