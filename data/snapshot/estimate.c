#include "data/snapshot/estimate.h"

#include "base/numbers.h"
#include "data/catalog/bounds.h"
#include "data/snapshot/sampled.h"

#include <math.h>
#include <stdlib.h>

/* A row has about so many sampled keys. A key that was sampled COMMON_KEY times gets its own. */
enum { ROW_SAMPLES = 32, COMMON_KEY = 8, DEVIATIONS = 3 };

#define USUAL_FILL 0.75 /* of the chunk size */

struct guess {
    double documents;
    bool fixed; /* by the changelog, or by the sample */
    size_t first_sample, samples;
};

/* Over the chunks of one shard. */
struct tally {
    double fixed, loose, jumbos, samples;
    double documents_so_far; /* as they are handed out */
    int64_t documents, bytes;
};

struct estimator {
    struct snapshot *snapshot;
    struct seen_collection *collection;
    size_t fields;
    struct sampled_keys sample;
    struct guess *guesses;
    struct tally *tallies;
    size_t row_capacity;
};

static int compare_moves(const void *left, const void *right, void *fields)
{
    const struct seen_move *a = left, *b = right;
    int order = bounds_compare(a->min, b->min, *(const size_t *)fields);
    return order ? order : (a->order < b->order) - (a->order > b->order);
}

/* The documents of the latest moves that tile the chunk, which may have been merged from them
 * since; negative if none do. `next` is the first move that no earlier chunk has passed. */
static double moved_documents(const struct estimator *self, const struct seen_chunk *chunk,
                              size_t *next)
{
    const struct seen_collection *collection = self->collection;
    const struct value *reached = chunk->min;
    double documents = 0;
    for (; *next < collection->move_count; ++*next) {
        const struct seen_move *move = &collection->moves[*next];
        if (bounds_compare(move->min, chunk->max, self->fields) >= 0) {
            break;
        }
        if (!bounds_compare(move->min, reached, self->fields) &&
            bounds_compare(move->max, chunk->max, self->fields) <= 0) {
            reached = move->max;
            documents += (double)move->documents;
        }
    }
    return bounds_compare(reached, chunk->max, self->fields) ? -1 : documents;
}

static double hash_position(const struct value *bound)
{
    return bound->type == VALUE_INTEGER ? (double)bound->integer
                                        : ldexp(bound->type == VALUE_MIN_KEY ? -1 : 1, 63);
}

/* Hashes lie evenly. Where chunks split as they grow, all are much alike; elsewhere one keeps about
 * the size at which it last moved, unless it is the top one. */
static void guess_from_catalog(struct estimator *self)
{
    struct seen_collection *collection = self->collection;
    bool hashed = collection->key.fields->hashed;
    bool splits = self->snapshot->release->auto_split != AUTO_SPLIT_NEVER;
    if (collection->move_count) {
        qsort_r(collection->moves, collection->move_count, sizeof *collection->moves, compare_moves,
                &self->fields);
    }
    size_t next_move = 0;
    for (size_t i = 0; i < collection->chunk_count; i++) {
        const struct seen_chunk *chunk = &collection->chunks[i];
        double moved = moved_documents(self, chunk, &next_move);
        bool fixed =
            moved >= 0 && !hashed && !splits && !chunk->jumbo && i + 1 < collection->chunk_count;
        self->guesses[i] =
            (struct guess){fixed    ? moved
                           : hashed ? fmax(1, hash_position(chunk->max) - hash_position(chunk->min))
                                    : 1,
                           .fixed = fixed};
    }
}

static void tally_guesses(struct estimator *self)
{
    memset(self->tallies, 0, self->snapshot->shard_count * sizeof *self->tallies);
    for (size_t i = 0; i < self->collection->chunk_count; i++) {
        const struct guess *guess = &self->guesses[i];
        struct tally *tally = &self->tallies[self->collection->chunks[i].shard];
        *(guess->fixed ? &tally->fixed : &tally->loose) += guess->documents;
        tally->samples += (double)guess->samples;
        tally->jumbos += self->collection->chunks[i].jumbo;
    }
}

/* Scales the guesses to each shard's documents. The loose ones take what the fixed ones leave. */
static void fit_to_shards(struct estimator *self)
{
    tally_guesses(self);
    for (size_t i = 0; i < self->collection->chunk_count; i++) {
        struct guess *guess = &self->guesses[i];
        int32_t shard = self->collection->chunks[i].shard;
        const struct seen_portion *portion = &self->collection->portions[shard];
        const struct tally *tally = &self->tallies[shard];
        double all = (double)portion->documents;
        double fixed = tally->loose > 0 ? fmin(all, tally->fixed) : all;
        double part = guess->fixed ? tally->fixed : tally->loose;
        guess->documents = tally->fixed + tally->loose <= 0 ? all / (double)portion->chunks
                           : part > 0
                               ? guess->documents / part * (guess->fixed ? fixed : all - fixed)
                               : 0;
    }
}

/* A jumbo chunk is at least too big to move, and has all that the shard's other chunks cannot hold.
 * Where chunks split as they grow, only the top one can outrun that without being flagged. */
static void swell_chunks(struct estimator *self)
{
    const struct seen_collection *collection = self->collection;
    const struct release *release = self->snapshot->release;
    double chunk_bytes = (double)snapshot_chunk_size(self->snapshot, collection);
    for (size_t i = 0; i < collection->chunk_count; i++) {
        const struct seen_chunk *chunk = &collection->chunks[i];
        const struct seen_portion *portion = &collection->portions[chunk->shard];
        double jumbos = self->tallies[chunk->shard].jumbos, all = (double)portion->documents;
        double full = chunk_bytes * all / fmax(1, (double)portion->bytes);
        double limit = full * (release->move_limit_percent + 1) / 100;
        bool outran = release->auto_split != AUTO_SPLIT_NEVER && !collection->key.fields->hashed &&
                      i + 1 == collection->chunk_count && jumbos == 0 &&
                      all > limit * (double)portion->chunks;
        if (chunk->jumbo || outran) {
            double swollen = fmax(1, jumbos);
            double rest = all - USUAL_FILL * full * ((double)portion->chunks - swollen);
            self->guesses[i] = (struct guess){fmax(limit, rest / swollen), .fixed = true};
        }
    }
    fit_to_shards(self);
}

/* A sample is noisy, so it overrules a guess only where chance cannot explain the difference. */
static void correct_by_sample(struct estimator *self)
{
    const struct seen_collection *collection = self->collection;
    for (size_t i = 0, next = 0; i < collection->chunk_count; i++) {
        self->guesses[i].first_sample = next;
        while (next < self->sample.count &&
               bounds_compare(self->sample.each[next].key, collection->chunks[i].max,
                              self->fields) < 0) {
            next++;
        }
        self->guesses[i].samples = next - self->guesses[i].first_sample;
    }
    tally_guesses(self);
    for (size_t i = 0; i < collection->chunk_count; i++) {
        struct guess *guess = &self->guesses[i];
        int32_t shard = collection->chunks[i].shard;
        double documents = (double)collection->portions[shard].documents;
        double taken = self->tallies[shard].samples / fmax(1, documents),
               seen = (double)guess->samples;
        double expected = guess->documents * taken;
        guess->fixed =
            taken > 0 && fabs(seen - expected) >=
                             DEVIATIONS * sqrt(fmax(1, fmax(seen, expected)) * fmax(0, 1 - taken));
        guess->documents = guess->fixed ? seen / taken : guess->documents;
    }
    fit_to_shards(self);
}

/* Rounds so that the shard's rows add up. */
static void add_row(struct estimator *self, int32_t shard, const struct value *min,
                    double documents, bool one_key)
{
    struct census_collection *census = &self->collection->census;
    const struct seen_portion *portion = &self->collection->portions[shard];
    struct tally *tally = &self->tallies[shard];
    tally->documents_so_far += documents;
    int64_t documents_end = min64(portion->documents, llround(tally->documents_so_far));
    int64_t bytes_end =
        (int64_t)((__int128_t)portion->bytes * documents_end / max64(1, portion->documents));
    census->rows = memory_reserve(census->rows, &self->row_capacity, census->row_count + 1,
                                  sizeof *census->rows);
    census->rows[census->row_count++] = (struct census_row){
        {min}, documents_end - tally->documents, bytes_end - tally->bytes, one_key};
    tally->documents = documents_end;
    tally->bytes = bytes_end;
}

/* Cuts a chunk into rows at sampled keys. The lowest and the highest key of all start rows too, as
 * they show where the values end. */
static void add_sampled_rows(struct estimator *self, const struct seen_chunk *chunk,
                             const struct guess *guess)
{
    const struct sampled_key *keys = self->sample.each;
    double each = guess->documents / (double)guess->samples;
    const struct value *min = chunk->min;
    size_t held = 0, end = guess->first_sample + guess->samples;
    bool one_key = false;
    for (size_t at = guess->first_sample, next; at < end; at = next) {
        for (next = at + 1;
             next < end && !bounds_compare(keys[at].key, keys[next].key, self->fields);) {
            next++;
        }
        bool common = next - at >= COMMON_KEY || (chunk->jumbo && next - at == guess->samples);
        bool extreme = at == 0 || next == self->sample.count;
        if ((common || one_key || extreme || held >= ROW_SAMPLES) &&
            bounds_compare(min, keys[at].key, self->fields)) {
            add_row(self, chunk->shard, min, each * (double)held, one_key);
            min = keys[at].key;
            held = 0;
        }
        one_key = common;
        held += next - at;
    }
    add_row(self, chunk->shard, min, each * (double)held, one_key);
}

void estimate_census(struct snapshot *snapshot, struct seen_collection *collection)
{
    struct estimator self = {
        snapshot,
        collection,
        collection->key.field_count,
        sampled_keys_of(snapshot, collection),
        memory_allocate(collection->chunk_count, sizeof *self.guesses),
        .tallies = memory_allocate(snapshot->shard_count, sizeof *self.tallies),
    };
    guess_from_catalog(&self);
    fit_to_shards(&self);
    swell_chunks(&self);
    correct_by_sample(&self);
    struct census_collection *census = &collection->census;
    *census = (struct census_collection){
        collection->namespace, collection->key,
        .chunks = arena_allocate(&snapshot->arena, collection->chunk_count, sizeof *census->chunks),
        .chunk_count = collection->chunk_count};
    for (size_t i = 0; i < collection->chunk_count; i++) {
        const struct seen_chunk *chunk = &collection->chunks[i];
        census->chunks[i] = (struct census_chunk){
            census->row_count, snapshot->shards[chunk->shard].name, chunk->jumbo};
        if (self.guesses[i].samples) {
            add_sampled_rows(&self, chunk, &self.guesses[i]);
        } else {
            add_row(&self, chunk->shard, chunk->min, self.guesses[i].documents, chunk->jumbo);
        }
    }
    collection->rising = key_rises(collection, self.sample);
    free(self.guesses);
    free(self.tallies);
}
