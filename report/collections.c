#include "report/collections.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { LAYERS_MAX = 8, STACKS_MAX = 24 };

static int largest_first(const void *a, const void *b)
{
    const struct holding *left = a, *right = b;
    return left->bytes != right->bytes ? (left->bytes < right->bytes ? 1 : -1)
                                       : strverscmp(left->name, right->name);
}

static struct holding read_holding(struct arena *arena, const json_t *run, const char *name)
{
    const json_t *phases = json_object_get(run, "phases");
    const json_t *last = json_object_get(read_value(read_last(phases), "collections"), name);
    const json_t *shards = json_object_get(last, "shards");
    size_t shard_count = json_array_size(json_object_get(read_last(phases), "shards"));
    struct holding holding = {
        .name = name,
        .shard_key = json_object_get(json_object_get(run, "shard_keys"), name),
        .collections = 1,
        .documents = metric_sum(shards, M_DOCUMENTS),
        .bytes = metric_sum(shards, M_DATA_BYTES),
        .chunks = metric_sum(shards, M_CHUNKS),
        .shard_bytes = arena_allocate(arena, shard_count + 1, sizeof(double)),
    };
    holding.sharded = holding.chunks > 0;
    for (size_t i = 0; i < shard_count; i++) {
        holding.shard_bytes[i] = fmax(0, metric_get(json_array_get(shards, i), M_DATA_BYTES));
    }
    for (size_t i = 0; i < json_array_size(phases); i++) {
        const json_t *all = json_object_get(json_array_get(phases, i), "collections");
        holding.migrations += fmax(0, metric_get(json_object_get(all, name), M_MIGRATIONS));
    }
    return holding;
}

static void absorb(struct holding *sum, const struct holding *part, size_t shard_count)
{
    sum->collections++;
    sum->documents += part->documents;
    sum->bytes += part->bytes;
    sum->chunks += part->chunks;
    sum->migrations += part->migrations;
    for (size_t i = 0; i < shard_count; i++) {
        sum->shard_bytes[i] += part->shard_bytes[i];
    }
}

static void sum_the_rest(struct arena *arena, struct holdings *holdings, size_t kept)
{
    struct holding sums[2] = {0};
    for (const struct holding *part = holdings->each + kept;
         part < holdings->each + holdings->count; part++) {
        if (sums[!part->sharded].collections) {
            absorb(&sums[!part->sharded], part, json_array_size(holdings->shards));
        } else {
            sums[!part->sharded] = *part;
        }
    }
    holdings->count = kept;
    for (struct holding *sum = sums; sum < sums + 2; sum++) {
        if (sum->collections > 1) {
            sum->name =
                arena_format(arena, "the other %s", format_count((double)sum->collections).text);
            sum->shard_key = NULL;
        }
        if (sum->collections) {
            holdings->each[holdings->count++] = *sum;
        }
    }
}

struct holdings holdings_of(struct arena *arena, const json_t *run, size_t count_max)
{
    const json_t *last = read_last(json_object_get(run, "phases"));
    json_t *collections = json_object_get(last, "collections"), *unused;
    struct holdings holdings = {.collections = json_object_size(collections),
                                .shards = json_object_get(last, "shards")};
    size_t shard_count = json_array_size(holdings.shards);
    holdings.each = arena_allocate(arena, holdings.collections + 1, sizeof *holdings.each);
    holdings.unsharded_bytes = arena_allocate(arena, shard_count + 1, sizeof(double));
    const char *name;
    json_object_foreach(collections, name, unused)
    {
        struct holding *holding = &holdings.each[holdings.count++];
        *holding = read_holding(arena, run, name);
        for (size_t i = 0; !holding->sharded && i < shard_count; i++) {
            holdings.unsharded_bytes[i] += holding->shard_bytes[i];
        }
    }
    qsort(holdings.each, holdings.count, sizeof *holdings.each, largest_first);
    if (holdings.count > count_max) {
        sum_the_rest(arena, &holdings, count_max - 2);
    }
    return holdings;
}

json_t *holdings_stacks(const json_t *run)
{
    struct arena arena = {0};
    struct holdings holdings = holdings_of(&arena, run, LAYERS_MAX);
    if (holdings.count < 2 || metric_sum(holdings.shards, M_DATA_BYTES) == 0) {
        arena_finish(&arena);
        return NULL;
    }
    json_t *layers = json_array(), *stacks = json_array();
    for (const struct holding *layer = holdings.each; layer < holdings.each + holdings.count;
         layer++) {
        json_array_append_new(layers, json_sprintf("%s%s", layer->name,
                                                   !layer->sharded          ? " (unsharded)"
                                                   : layer->collections > 1 ? " (sharded)"
                                                                            : ""));
    }
    size_t count = json_array_size(holdings.shards);
    const size_t *order =
        read_shard_order(&arena, holdings.shards, M_DATA_BYTES, count > STACKS_MAX);
    for (size_t i = 0; i < count && i < STACKS_MAX; i++) {
        json_t *bytes = json_array();
        for (size_t layer = 0; layer < holdings.count; layer++) {
            json_array_append_new(
                bytes, json_integer(llround(holdings.each[layer].shard_bytes[order[i]])));
        }
        json_array_append_new(
            stacks, json_pack("{ssso}", "name",
                              read_text(json_array_get(holdings.shards, order[i]), "name"), "bytes",
                              bytes));
    }
    json_t *chart =
        json_pack("{sososs}", "layers", layers, "shards", stacks, "title",
                  count > STACKS_MAX
                      ? arena_format(&arena, "Data at the end, on the fullest %d of %zu shards",
                                     STACKS_MAX, count)
                      : "Data on each shard at the end");
    arena_finish(&arena);
    return chart;
}
