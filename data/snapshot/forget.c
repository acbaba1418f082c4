/* Replaces each key value by its rank among the values of its field, which keeps every order. */
#include "data/catalog/bounds.h"
#include "data/snapshot/snapshot.h"
#include "models/documents/landscape.h"
#include "models/values/line.h"

#include <stdlib.h>

/* Ranks lie far enough apart for a simulation to cut between them. */
#define RANK_STEP (INT64_C(1) << 32)

/* A row that has room for one key alone must say so, as its ranks will not show it. */
static void mark_narrow_rows(struct census_collection *census)
{
    size_t last = census->key.field_count - 1;
    for (struct census_row *row = census->rows; row + 1 < census->rows + census->row_count; row++) {
        const struct value *low = row[0].min.values, *high = row[1].min.values;
        struct line line;
        row->one_key |= !bounds_compare(low, high, last) &&
                        line_through(&low[last], &high[last], &line) && line.high - line.low <= 1;
    }
}

static void rank_field(struct value **bounds, size_t count, size_t part, bool hashed)
{
    struct value *values = memory_allocate(count + LANDSCAPE_SPARE, sizeof *values);
    for (size_t i = 0; i < count; i++) {
        values[i] = bounds[i][part];
    }
    struct landscape known = landscape_of(values, count);
    uint64_t step = hashed ? UINT64_MAX / (known.count + 1) : RANK_STEP;
    for (size_t i = 0; i < count; i++) {
        struct value *value = &bounds[i][part];
        if (value->type != VALUE_MIN_KEY && value->type != VALUE_MAX_KEY) {
            uint64_t place = (landscape_anchor_from(&known, value) + 1) * step;
            *value = (struct value){
                VALUE_INTEGER, .integer = (int64_t)(place + (hashed ? (uint64_t)INT64_MIN : 0))};
        }
    }
    free(values);
}

static void forget_collection(struct snapshot *snapshot, struct seen_collection *collection)
{
    struct census_collection *census = &collection->census;
    size_t count = census->row_count + 2 * collection->zone_count;
    size_t size = collection->key.field_count * sizeof(struct value);
    struct value **bounds = memory_allocate(count, sizeof *bounds), **next = bounds;
    mark_narrow_rows(census);
    for (struct census_row *row = census->rows; row < census->rows + census->row_count; row++) {
        row->min.values = *next++ = pool_copy(&snapshot->pool, row->min.values, size);
    }
    for (size_t i = 0; i < collection->zone_count; i++) {
        struct seen_zone *zone = &collection->zones[i];
        zone->min = *next++ = pool_copy(&snapshot->pool, zone->min, size);
        zone->max = *next++ = pool_copy(&snapshot->pool, zone->max, size);
    }
    for (size_t part = 0; part < collection->key.field_count; part++) {
        rank_field(bounds, count, part, collection->key.fields[part].hashed);
    }
    free(bounds);
}

void snapshot_forget_values(struct snapshot *snapshot)
{
    for (size_t i = 0; i < snapshot->collection_count; i++) {
        struct seen_collection *collection = snapshot->collections[i];
        if (collection->sharded) {
            forget_collection(snapshot, collection);
        }
        while (collection->sample_count) {
            bson_destroy(collection->samples[--collection->sample_count]);
        }
    }
    snapshot->has_values = false;
}
