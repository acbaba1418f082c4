#include "real/driver/outside/index.h"

#include "real/driver/encode.h"

#include <stdlib.h>

void index_init(struct index *index, struct link *link, const struct target_collection *names,
                const struct keys *keys)
{
    size_t shards = (size_t)link->cluster->scenario->cluster.shard_total;
    *index =
        (struct index){link, names, keys, .finds = memory_allocate(shards, sizeof *index->finds),
                       .counts = memory_allocate(INDEX_COUNTS_MAX, sizeof *index->counts)};
}

void index_finish(struct index *index)
{
    free(index->finds);
    free(index->counts);
}

/* Sends a command about a stretch of the index, which it names as `member`. The server refuses
 * bounds that are the same, so those get an empty reply here. */
static bool scan(struct index *index, struct shardsim_chunk stretch, bson_t *command,
                 const char *member, bson_t *reply)
{
    if (keys_round_up(index->keys, stretch.min) >= keys_round_up(index->keys, stretch.max)) {
        bson_destroy(command);
        bson_init(reply);
        return false;
    }
    encode_pattern(command, member, index->keys->pattern);
    keys_append(index->keys, command, "min", stretch.min);
    keys_append(index->keys, command, "max", stretch.max);
    return link_ask(index->link, stretch.shard, index->names->database, command, reply);
}

static struct shardsim_chunk *counts_end(const struct index *index)
{
    return index->counts +
           (index->count_total < INDEX_COUNTS_MAX ? index->count_total : INDEX_COUNTS_MAX);
}

/* The longest counted start of the stretch that has at most so many documents. */
static struct shardsim_chunk known_start(const struct index *index, struct shardsim_chunk stretch,
                                         int64_t documents)
{
    struct shardsim_chunk best = {stretch.min, stretch.min, .shard = stretch.shard};
    for (const struct shardsim_chunk *known = index->counts; known < counts_end(index); known++) {
        if (known->shard == stretch.shard && known->min == stretch.min && known->max > best.max &&
            known->max <= stretch.max && known->documents <= documents) {
            best = *known;
        }
    }
    return best;
}

/* An estimate reads no documents, and takes each to have the shard's mean size. */
struct shardsim_chunk index_count(struct index *index, struct shardsim_chunk stretch)
{
    struct shardsim_chunk whole = known_start(index, stretch, INT64_MAX);
    stretch.min = whole.max;
    whole.max = stretch.max;
    bson_t reply;
    if (scan(index, stretch,
             BCON_NEW("dataSize", BCON_UTF8(index->names->namespace), "estimate", BCON_BOOL(true)),
             "keyPattern", &reply)) {
        whole.documents += member_number(&reply, "numObjects");
        whole.bytes += member_number(&reply, "size");
        index->counts[index->count_total++ % INDEX_COUNTS_MAX] = whole;
    }
    bson_destroy(&reply);
    return whole;
}

shardsim_key index_key_at(struct index *index, struct shardsim_chunk stretch, int64_t rank)
{
    struct shardsim_chunk passed = known_start(index, stretch, rank);
    stretch.min = passed.max;
    bson_t reply;
    index->finds[stretch.shard] +=
        scan(index, stretch,
             BCON_NEW("find", BCON_UTF8(index->names->name), "skip",
                      BCON_INT64(rank - passed.documents), "limit", BCON_INT32(1), "singleBatch",
                      BCON_BOOL(true), "returnKey", BCON_BOOL(true)),
             "hint", &reply);
    struct arena arena = {0};
    struct key_literal found = decode_key(&reply, "cursor.firstBatch.0", &arena);
    shardsim_key key = found.values ? keys_encode(index->keys, found) : stretch.max;
    arena_finish(&arena);
    bson_destroy(&reply);
    return key;
}

void index_note_cut(struct index *index, struct shardsim_chunk lower)
{
    for (struct shardsim_chunk *known = index->counts; known < counts_end(index); known++) {
        if (known->shard == lower.shard && known->min == lower.min && known->max > lower.max) {
            known->min = lower.max;
            known->documents -= lower.documents;
            known->bytes -= lower.bytes;
        }
    }
}
