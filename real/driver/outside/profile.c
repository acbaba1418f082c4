#include "real/driver/outside/profile.h"

#include "base/numbers.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A profile keeps 1 MiB, which is fewer entries than the first of these. */
enum { ENTRIES_MAX = 2000, KEYS_OF_A_BATCH = 8 };

struct entry {
    struct mirror *mirror;
    enum operation_kind kind;
    bson_t *document;
};

struct reading {
    struct signals *signals;
    int32_t shard;
    int64_t now_ns;
};

/* Counts an operation for the shard's chunks among those that its filter admits. False if it went
 * to every shard. */
static bool count_filter(const struct reading *reading, struct mirror *mirror, const bson_t *filter,
                         double weight)
{
    struct chunk_table *table = &mirror->table;
    struct key_range keys;
    if (!keys_admitted(&mirror->keys, filter, &keys)) {
        return false;
    }
    struct chunk *chunk = key_map_ceiling(&table->holdings[reading->shard].chunks,
                                          chunks_find(table, keys.first)->view.min);
    /* A key that has moved away meanwhile takes its load along. */
    if (!chunk || chunk->view.min > keys.last) {
        chunk = chunks_find(table, keys.first);
    }
    chunks_sample(table, chunk,
                  (struct shardsim_operation){keys.first, keys.last, reading->now_ns, weight});
    return true;
}

/* A few of an array's documents, or of their members at `path`, stand for all. */
static void count_documents(const struct reading *reading, struct mirror *mirror,
                            const bson_t *owner, const char *array, const char *path, double weight)
{
    struct batch batch;
    batch_open(&batch, owner, array);
    uint32_t count = bson_count_keys(&batch.array);
    uint32_t stride = 1 + count / KEYS_OF_A_BATCH, taken = (count + stride - 1) / stride;
    for (uint32_t i = 0; batch_next(&batch); i++) {
        bson_t member;
        if (path) {
            member_document(&batch.document, path, &member);
        }
        if (i % stride == 0) {
            count_filter(reading, mirror, path ? &member : &batch.document, weight / taken);
        }
    }
}

/* The profiler cuts off a batch of over 50 KiB, so the oplog's latest inserts stand in for it. From
 * 8.0 on, one entry there has a whole batch. */
static void count_from_oplog(const struct reading *reading, struct mirror *mirror, double weight)
{
    const char *namespace = mirror->names->namespace;
    bson_t reply;
    link_ask(mirror->link, reading->shard, "local",
             BCON_NEW("find", "oplog.rs", "filter", "{", "fromMigrate", "{", "$ne", BCON_BOOL(true),
                      "}", "$or", "[", "{", "op", "i", "ns", BCON_UTF8(namespace), "}", "{",
                      "o.applyOps.ns", BCON_UTF8(namespace), "o.applyOps.op", "i", "}", "]", "}",
                      "sort", "{", "$natural", BCON_INT32(-1), "}", "limit",
                      BCON_INT32(KEYS_OF_A_BATCH), "singleBatch", BCON_BOOL(true)),
             &reply);
    if (*member_text(&reply, "cursor.firstBatch.0.o.applyOps.0.ns")) {
        count_documents(reading, mirror, &reply, "cursor.firstBatch.0.o.applyOps", "o", weight);
    } else {
        count_documents(reading, mirror, &reply, "cursor.firstBatch", "o", weight);
    }
    bson_destroy(&reply);
}

/* `cut_off` gathers the weight of the inserts whose documents the entry lacks. False if the request
 * went to every shard. */
static bool count_entry(const struct reading *reading, const struct entry *entry, double requests,
                        double *cut_off)
{
    const bson_t *document = entry->document;
    double weight =
        requests * reading->signals->link->cluster->scenario->balancer.weights[entry->kind];
    if (weight == 0 || member_number(document, "errCode")) { /* a router sends it again */
        return true;
    }
    if (entry->kind != OPERATION_INSERT) {
        bson_t filter;
        member_document(document, entry->kind == OPERATION_QUERY ? "command.filter" : "command.q",
                        &filter);
        return count_filter(reading, entry->mirror, &filter, weight);
    }
    weight *= (double)member_number(document, "ninserted");
    *cut_off += *member_text(document, "command.$truncated") ? weight : 0;
    count_documents(reading, entry->mirror, document, "command.documents", NULL, weight);
    return true;
}

static void count_entries(const struct reading *reading, struct mirror *mirror,
                          const struct entry *entries, size_t count)
{
    struct requests *requests =
        &reading->signals->shards[reading->shard].requests[mirror->spec->number];
    int64_t *unsampled = requests->unsampled;
    bool wanted = mirror->standing.sharded && !mirror->held &&
                  mirror->table.holdings[reading->shard].sampled.most_per_second > 0;
    double samples[OPERATION_KINDS] = {0}, keyless[OPERATION_KINDS] = {0}, cut_off = 0;
    for (size_t i = 0; i < count; i++) {
        samples[entries[i].kind] += entries[i].mirror == mirror;
    }
    for (size_t i = count; wanted && i-- > 0;) {
        enum operation_kind kind = entries[i].kind;
        if (entries[i].mirror == mirror && unsampled[kind]) {
            keyless[kind] += !count_entry(reading, &entries[i],
                                          (double)unsampled[kind] / samples[kind], &cut_off);
        }
    }
    if (cut_off > 0) {
        count_from_oplog(reading, mirror, cut_off);
    }
    for (int kind = 0; kind < OPERATION_KINDS; kind++) {
        if (samples[kind] > 0) {
            unsampled[kind] = 0;
            requests->keyless[kind] = keyless[kind] / samples[kind];
        }
    }
}

/* False unless it is a client's request to one of the scenario's collections. */
static bool recognise(const struct signals *signals, const bson_t *document, struct entry *entry)
{
    static const char *const names[OPERATION_KINDS] = {[OPERATION_QUERY] = "query",
                                                       [OPERATION_INSERT] = "insert",
                                                       [OPERATION_UPDATE] = "update",
                                                       [OPERATION_DELETE] = "remove"};
    int kind = 0;
    while (kind < OPERATION_KINDS && strcmp(member_text(document, "op"), names[kind]) != 0) {
        kind++;
    }
    if (kind == OPERATION_KINDS || member_number(document, "command.returnKey")) {
        return false;
    }
    const char *namespace = member_text(document, "ns");
    for (size_t i = 0; i < signals->link->target->collection_count; i++) {
        if (strcmp(namespace, signals->mirrors[i].names->namespace) == 0) {
            *entry = (struct entry){&signals->mirrors[i], kind, bson_copy(document)};
            return true;
        }
    }
    return false;
}

/* Reads the newest entries first, so that the server need not pass the old ones. */
static void read_database(const struct reading *reading, const struct mirror *first, int64_t limit)
{
    struct signals *signals = reading->signals;
    size_t database = first->spec->database;
    int64_t *latest_ms = &signals->shards[reading->shard].profiled_ms[database],
            since_ms = *latest_ms;
    bson_t reply;
    link_ask(signals->link, reading->shard, first->names->database,
             BCON_NEW("find", "system.profile", "sort", "{", "$natural", BCON_INT32(-1), "}",
                      "limit", BCON_INT64(limit), "batchSize", BCON_INT64(limit), "singleBatch",
                      BCON_BOOL(true)),
             &reply);
    struct entry *entries = memory_allocate((size_t)limit, sizeof *entries);
    size_t count = 0;
    struct batch batch;
    for (batch_open(&batch, &reply, "cursor.firstBatch");
         (int64_t)count < limit && batch_next(&batch);) {
        int64_t at_ms = member_number(&batch.document, "ts");
        *latest_ms = max64(*latest_ms, at_ms);
        count += at_ms > since_ms && recognise(signals, &batch.document, &entries[count]);
    }
    bson_destroy(&reply);
    for (size_t i = 0; i < signals->link->target->collection_count; i++) {
        if (signals->mirrors[i].spec->database == database) {
            count_entries(reading, &signals->mirrors[i], entries, count);
        }
    }
    for (size_t i = 0; i < count; i++) {
        bson_destroy(entries[i].document);
    }
    free(entries);
}

/* The first of a database's collections; NULL if it has none. */
static const struct mirror *first_of(const struct signals *signals, size_t database)
{
    for (size_t i = 0; i < signals->link->target->collection_count; i++) {
        if (signals->mirrors[i].spec->database == database) {
            return &signals->mirrors[i];
        }
    }
    return NULL;
}

void profile_follow(struct signals *signals, int32_t shard, double requests, int64_t now_ns)
{
    const struct scenario *scenario = signals->link->cluster->scenario;
    struct shard_signals *own = &signals->shards[shard];
    const struct reading reading = {signals, shard, now_ns};
    double expected = requests * own->sample_rate;
    int64_t limit = (int64_t)fmin(ENTRIES_MAX, expected + 3 * sqrt(expected) + 10);
    double per_second = 0;
    for (size_t i = 0; i < scenario->collection_count; i++) {
        per_second += signals->mirrors[i].table.holdings[shard].sampled.most_per_second;
        if (own->sample_rate == 0) { /* later samples say nothing of these requests */
            memset(own->requests[i].unsampled, 0, sizeof own->requests[i].unsampled);
        }
    }
    per_second = fmin(per_second, scenario->balancer.samples_per_second);
    double wanted = per_second * (double)(now_ns - own->read_ns) / SECOND_NS;
    double rate = requests > wanted ? wanted / requests : per_second > 0;
    bool retunes = fabs(rate - own->sample_rate) > rate / 4;
    for (size_t i = 0; i < scenario->database_count; i++) {
        const struct mirror *first = first_of(signals, i);
        if (first && expected > 0) {
            read_database(&reading, first, limit);
        }
        if (first && retunes) {
            bson_t reply;
            link_ask(signals->link, shard, first->names->database,
                     BCON_NEW("profile", BCON_INT32(rate > 0), "slowms", BCON_INT32(0),
                              "sampleRate", BCON_DOUBLE(rate)),
                     &reply);
            bson_destroy(&reply);
        }
    }
    own->sample_rate = retunes ? rate : own->sample_rate;
}
