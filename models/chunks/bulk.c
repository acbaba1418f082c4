#include "models/chunks/bulk.h"

#include "models/chunks/survey.h"

#include <assert.h>
#include <stdlib.h>

enum { SAMPLE_MIN = 2048, SAMPLE_MAX = 1 << 20, EXACT_KEYS_PER_SAMPLE = 32 };

enum change { ADD, REMOVE, GROW };

static void change_document(struct chunk_table *table, enum change change, shardsim_key key,
                            int32_t size_bytes, int64_t bytes_each)
{
    struct chunk *chunk = chunks_find(table, key);
    if (change == ADD) {
        chunks_add_document(table, chunk, key, size_bytes);
    } else if (change == REMOVE) {
        int64_t removed_bytes;
        chunks_remove_document(table, chunk, key, size_bytes, &removed_bytes);
    } else {
        chunks_grow_document(table, chunk, key, size_bytes, (int32_t)bytes_each);
    }
}

static int64_t change_each(struct chunk_table *table, const struct selection *selection,
                           enum change change, int64_t bytes_each)
{
    enum { BLOCK = 256 };
    int64_t changed = 0;
    for (int64_t first = selection->first; first < selection->end; first += BLOCK) {
        int64_t documents[BLOCK];
        shardsim_key keys[BLOCK];
        int32_t sizes[BLOCK];
        size_t count = (size_t)min64(BLOCK, selection->end - first);
        for (size_t i = 0; i < count; i++) {
            documents[i] = first + (int64_t)i;
        }
        count = selection_documents(selection, documents, count);
        shard_key_of_documents(selection->key, documents, count, keys);
        documents_sizes(selection->documents, documents, count, sizes);
        for (size_t i = 0; i < count && (change == ADD || table->documents); i++, changed++) {
            change_document(table, change, keys[i], sizes[i], bytes_each);
        }
    }
    return changed;
}

/* Enough to show every value that fills a good part of a chunk. */
static int64_t sample_size(const struct chunk_table *table, int64_t documents, int64_t least)
{
    int64_t wanted = documents / max64(1, table->bucket_size_max);
    return min64(max64(wanted, max64(least, SAMPLE_MIN)), SAMPLE_MAX);
}

int64_t chunks_fill(struct chunk_table *table, const struct selection *selection)
{
    assert(table->documents == 0);
    int64_t positions = selection->end - selection->first;
    int64_t size = sample_size(table, positions, table->entry_budget / EXACT_KEYS_PER_SAMPLE);
    if (positions <= max64(table->entry_budget, size)) {
        return change_each(table, selection, ADD, 0);
    }
    struct survey survey = survey_make(selection, size);
    chunks_summarise_for(table, survey.documents);
    struct chunk *chunk = table->first;
    for (size_t i = 0; i < survey.bucket_count; i++) {
        for (struct key_bucket rest = survey.buckets[i]; rest.count;) {
            while (chunk->view.max <= rest.lowest) {
                chunk = chunk->next;
            }
            struct key_bucket own = rest;
            rest = key_bucket_cut(&own, chunk->view.max);
            keyset_append(&table->store, &chunk->keys, own);
            chunks_count(table, chunk, own.count, own.weight);
            chunk->changes += own.count;
        }
    }
    free(survey.buckets);
    return survey.documents;
}

static int64_t documents_within(struct chunk_table *table, struct chunk *chunk,
                                const struct key_bucket *range)
{
    return chunks_documents_below(table, chunk, range->highest + 1) -
           chunks_documents_below(table, chunk, range->lowest);
}

/* Few new documents lie as the old ones of their range do. Many are taken to lie evenly. */
static void add_bucket(struct chunk_table *table, struct chunk *chunk, struct key_bucket bucket)
{
    int64_t held = documents_within(table, chunk, &bucket);
    if (held >= bucket.count) {
        keyset_rescale(&table->store, &chunk->keys, bucket.lowest, bucket.highest, held,
                       held + bucket.count);
    } else {
        keyset_overlay(&table->store, &chunk->keys, bucket);
    }
    chunks_count(table, chunk, bucket.count, bucket.weight);
    chunk->changes += bucket.count;
}

void chunks_add(struct chunk_table *table, const struct selection *selection, chunk_gain *gained,
                void *context)
{
    int64_t positions = selection->end - selection->first;
    if (chunks_are_exact(table) && positions > SAMPLE_MIN) {
        chunks_summarise(table);
    }
    if (chunks_are_exact(table) || positions <= SAMPLE_MIN) {
        for (int64_t document = selection->first; document < selection->end; document++) {
            shardsim_key key;
            int32_t size_bytes;
            shard_key_of_documents(selection->key, &document, 1, &key);
            documents_sizes(selection->documents, &document, 1, &size_bytes);
            struct chunk *chunk = chunks_find(table, key);
            chunks_add_document(table, chunk, key, size_bytes);
            gained(context, chunk, 1, size_bytes);
        }
        return;
    }
    struct survey survey = survey_make(selection, sample_size(table, positions, 0));
    for (size_t i = 0; i < survey.bucket_count; i++) {
        struct key_bucket rest = survey.buckets[i];
        for (struct chunk *chunk = chunks_find(table, rest.lowest); rest.count;
             chunk = chunk->next) {
            struct key_bucket own = rest;
            rest = key_bucket_cut(&own, chunk->view.max);
            if (own.count) {
                add_bucket(table, chunk, own);
                gained(context, chunk, own.count, own.weight);
            }
        }
    }
    free(survey.buckets);
}

/* Changes the same share of the documents in each chunk of a range, and adds `weight` bytes in all.
 * Returns how many it changed, which is fewer than `count` if the range has no more. */
static int64_t change_range(struct chunk_table *table, enum change change, struct key_bucket range)
{
    struct chunk *first = chunks_find(table, range.lowest);
    int64_t held = 0;
    for (struct chunk *chunk = first; chunk && chunk->view.min <= range.highest;
         chunk = chunk->next) {
        held += documents_within(table, chunk, &range);
    }
    int64_t wanted = min64(range.count, held), changed = 0, passed = 0, bytes_so_far = 0;
    /* Rounding at random, or a series of small changes would always fall on the same chunks. */
    uint64_t rounding = random_below(random_next(&table->store.random), (uint64_t)held);
    for (struct chunk *chunk = first; changed < wanted; chunk = chunk->next) {
        int64_t own = documents_within(table, chunk, &range);
        passed += own;
        int64_t count = (int64_t)(((uint128)passed * wanted + rounding) / held) - changed;
        if (!count) {
            continue;
        }
        changed += count;
        int64_t bytes = (int64_t)((__int128_t)range.weight * changed / range.count) - bytes_so_far;
        bytes_so_far += bytes;
        if (change == REMOVE) {
            keyset_rescale(&table->store, &chunk->keys, range.lowest, range.highest, own,
                           own - count);
            int64_t left = chunk->view.documents - count;
            bytes = left ? min64(bytes, chunk->view.bytes - left) : chunk->view.bytes;
            chunks_count(table, chunk, -count, -bytes);
        } else {
            chunks_count(table, chunk, 0, bytes);
        }
        chunk->changes += count;
    }
    return changed;
}

/* Changes a bucket's documents and those that are `owed` from before, and leaves owing the rest. */
static void change_bucket(struct chunk_table *table, enum change change, struct key_bucket bucket,
                          struct key_bucket *owed)
{
    bucket.count += owed->count;
    bucket.weight += owed->weight;
    if (bucket.count) {
        int64_t changed = change_range(table, change, bucket);
        owed->count = bucket.count - changed;
        owed->weight =
            bucket.weight - (int64_t)((__int128_t)bucket.weight * changed / bucket.count);
    }
}

static bool spans_more_than(const struct chunk_table *table, struct key_bucket bucket,
                            int64_t chunks)
{
    const struct chunk *chunk = chunks_find(table, bucket.lowest);
    for (; chunks && chunk->view.max <= bucket.highest; chunks--) {
        chunk = chunk->next;
    }
    return !chunks;
}

/* Changes only one chunk in each of so many strips of a bucket. Successive changes step through the
 * strips by the golden ratio, so that a series of them falls evenly. */
static void change_strips(struct chunk_table *table, enum change change, struct key_bucket rest,
                          int64_t strips, struct key_bucket *owed)
{
    double place = random_unit(table->strip_place += RANDOM_STRIDE);
    for (; rest.count; strips--) {
        struct key_bucket strip = rest;
        shardsim_key last = (rest.highest - rest.lowest) / (uint64_t)strips;
        rest = key_bucket_cut(&strip, strip.lowest + last + 1);
        const struct shardsim_chunk *view =
            &chunks_find(table, strip.lowest + (shardsim_key)(place * (double)last))->view;
        strip.lowest = view->min > strip.lowest ? view->min : strip.lowest;
        strip.highest = view->max <= strip.highest ? view->max - 1 : strip.highest;
        change_bucket(table, change, strip, owed);
    }
}

static int64_t change_stored(struct chunk_table *table, const struct selection *selection,
                             enum change change, int64_t bytes_each)
{
    /* Under a key such as {device, time} the documents of one age lie in a small part of each
     * device's range, so the sample must show the devices however few documents it is about. */
    const struct shard_key *key = selection->key;
    bool layered = key->part_count > 1 && !key->parts[0].field->monotonic;
    int64_t positions = selection->end - selection->first;
    int64_t size = sample_size(table, layered ? table->documents : positions, 0);
    size = selection->sample_max ? min64(size, selection->sample_max) : size;
    if (chunks_are_exact(table) || positions <= size) {
        return change_each(table, selection, change, bytes_each);
    }
    struct survey survey = survey_make(selection, size);
    struct key_bucket owed = {0};
    for (size_t i = 0; i < survey.bucket_count; i++) {
        struct key_bucket bucket = survey.buckets[i];
        bucket.weight = change == GROW ? bucket.count * bytes_each : bucket.weight;
        /* A change large enough to fill the chunks that it may visit pays for a whole walk. */
        bool thin = selection->sample_max && bucket.count < size * table->bucket_size_max;
        if (thin && spans_more_than(table, bucket, size)) {
            change_strips(table, change, bucket, size, &owed);
        } else {
            change_bucket(table, change, bucket, &owed);
        }
    }
    /* The table's estimates and the survey's differ a little, so some may be left over. */
    if (survey.bucket_count) {
        struct key_bucket all = {survey.buckets[0].lowest,
                                 survey.buckets[survey.bucket_count - 1].highest, 0, 0};
        change_bucket(table, change, all, &owed);
        change_bucket(table, change, (struct key_bucket){.highest = KEY_MAX - 1}, &owed);
    }
    free(survey.buckets);
    return survey.documents - owed.count;
}

int64_t chunks_remove(struct chunk_table *table, const struct selection *selection)
{
    return change_stored(table, selection, REMOVE, 0);
}

int64_t chunks_grow(struct chunk_table *table, const struct selection *selection,
                    int64_t bytes_each)
{
    return change_stored(table, selection, GROW, bytes_each);
}

void chunks_correct(struct chunk_table *table, struct chunk *chunk, int64_t documents,
                    int64_t bytes)
{
    const struct shardsim_chunk *view = &chunk->view;
    if (documents != view->documents) {
        if (chunks_are_exact(table)) {
            chunks_summarise_for(table, table->documents);
        }
        if (view->documents) {
            keyset_rescale(&table->store, &chunk->keys, view->min, view->max - 1, view->documents,
                           documents);
        } else {
            keyset_append(&table->store, &chunk->keys,
                          (struct key_bucket){view->min, view->min, documents, bytes});
        }
    }
    chunks_count(table, chunk, documents - view->documents, bytes - view->bytes);
}
