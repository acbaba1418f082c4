#include "models/workload/replay_ranges.h"

#include "models/documents/logged.h"
#include "models/workload/key_filter.h"

#include <math.h>
#include <stdlib.h>

enum { BUCKET_SPAN_MS = 3600000 }; /* of a time series with the default granularity */

/* An operation's ranges, if it has several. */
struct kept_ranges {
    struct key_range *ranges;
    uint32_t count, capacity;
};

struct replay_ranges {
    struct keyed_log keyed;
    const struct shard_key *key;
    struct kept_ranges *kept; /* for each operation */
    struct key_range *found;  /* for the one in hand */
    size_t found_count, found_capacity;
};

/* One operation at one moment. */
struct question {
    const struct replay_operation *logged;
    int64_t stored;
    shardsim_key anywhere; /* the key of some stored document, another for each operation */
};

struct replay_ranges *replay_ranges_create(const struct replay *replay,
                                           const struct scenario *scenario,
                                           const struct collection_spec *collection,
                                           const struct shard_key *shard_key)
{
    struct replay_ranges *self = memory_allocate(1, sizeof *self);
    *self = (struct replay_ranges){
        .keyed = {replay, &collection->shard_key, collection, scenario->cluster.release},
        .key = shard_key,
        .kept = memory_allocate(replay->operation_count, sizeof *self->kept),
    };
    return self;
}

void replay_ranges_destroy(struct replay_ranges *ranges)
{
    if (ranges) {
        for (size_t i = 0; i < ranges->keyed.log->operation_count; i++) {
            free(ranges->kept[i].ranges);
        }
        free(ranges->kept);
        free(ranges->found);
        free(ranges);
    }
}

/* The bits of the fields from `part` on. */
static shardsim_key mask_from(const struct shard_key *key, size_t part)
{
    return shard_key_prefix(key, 0, part).last;
}

static struct key_places span_of_bits(shardsim_key low, shardsim_key high)
{
    return (struct key_places){{low, true}, {high, true}};
}

static struct key_places span_of(const struct replay_ranges *self, const struct question *question,
                                 size_t part, const struct value *low, const struct value *high)
{
    struct logged_span span =
        logged_span(self->key->parts[part].field, low, high, question->stored);
    return logged_places(&span, self->key, part);
}

static size_t count_spans(struct field_bounds bounds)
{
    return bounds.intervals && !bounds.bucketed ? bounds.count : 1;
}

static struct key_places span_at(const struct replay_ranges *self, const struct question *question,
                                 size_t part, struct field_bounds bounds, size_t index)
{
    shardsim_key mask = mask_from(self->key, part) ^ mask_from(self->key, part + 1);
    if (!bounds.intervals) {
        return span_of_bits(0, mask);
    }
    if (bounds.bucketed) { /* A bucket that starts one span earlier may still hold the time. */
        struct value low = bounds.intervals->low;
        low.integer -= low.type == VALUE_DATE && low.integer > INT64_MIN / 2 ? BUCKET_SPAN_MS : 0;
        return span_of(self, question, part, &low, &bounds.intervals[bounds.count - 1].high);
    }
    return bounds.unknown ? span_of_bits(question->anywhere & mask, question->anywhere & mask)
                          : span_of(self, question, part, &bounds.intervals[index].low,
                                    &bounds.intervals[index].high);
}

static bool is_below(struct key_place a, struct key_place b)
{
    return a.bits != b.bits ? a.bits < b.bits : a.exact > b.exact;
}

/* From the lowest value that any clause allows in the field to the highest. False if none does. */
static bool find_extent(const struct replay_ranges *self, const struct question *question,
                        size_t part, struct key_places *extent)
{
    *extent = span_of_bits(KEY_MAX, 0);
    for (size_t clause = 0; clause < question->logged->clause_count; clause++) {
        struct field_bounds bounds =
            key_filter_bounds(&self->keyed, question->logged, clause, part);
        for (size_t i = 0; i < count_spans(bounds); i++) {
            struct key_places span = span_at(self, question, part, bounds, i);
            extent->low = is_below(span.low, extent->low) ? span.low : extent->low;
            extent->high = is_below(extent->high, span.high) ? span.high : extent->high;
        }
    }
    return extent->low.bits != KEY_MAX;
}

/* A value without a place of its own lies just past the one below, so later fields do not matter.
 */
static void add_range(struct replay_ranges *self, const struct key_places *spans)
{
    struct key_place ends[2] = {{0, true}, {0, true}};
    for (size_t part = 0; part < self->key->part_count; part++) {
        for (size_t i = 0; i < 2; i++) {
            struct key_place own = i ? spans[part].high : spans[part].low;
            if (ends[i].exact) {
                ends[i].bits |= own.bits | (own.exact ? 0 : mask_from(self->key, part + 1));
                ends[i].exact = own.exact;
            }
        }
    }
    self->found = memory_reserve(self->found, &self->found_capacity, self->found_count + 1,
                                 sizeof *self->found);
    self->found[self->found_count++] =
        (struct key_range){ends[0].bits, ends[1].bits > ends[0].bits ? ends[1].bits : ends[0].bits};
}

static void find_exact_key(struct replay_ranges *self, const struct question *question)
{
    struct key_places spans[KEY_FIELDS_MAX];
    for (size_t part = 0; part < self->key->part_count; part++) {
        const struct value *value =
            key_filter_exact(&self->keyed, question->logged, self->keyed.key->fields[part].name);
        spans[part] = span_of(self, question, part, value, value);
    }
    add_range(self, spans);
}

/* As mongos does, this pools the clauses field by field. The first field with more than one value
 * gives a range for each of its intervals, and the others give only their extent. */
static void find_ranges(struct replay_ranges *self, const struct question *question)
{
    const struct replay_operation *logged = question->logged;
    size_t split = 0;
    while (split + 1 < self->key->part_count && key_filter_fixes(&self->keyed, logged, split)) {
        split++;
    }
    struct key_places spans[KEY_FIELDS_MAX];
    for (size_t part = 0; part < self->key->part_count; part++) {
        if (part != split && !find_extent(self, question, part, &spans[part])) {
            return;
        }
    }
    for (size_t clause = 0; clause < logged->clause_count; clause++) {
        struct field_bounds bounds = key_filter_bounds(&self->keyed, logged, clause, split);
        for (size_t i = 0; i < count_spans(bounds); i++) {
            spans[split] = span_at(self, question, split, bounds, i);
            add_range(self, spans);
        }
    }
}

static int compare_ranges(const void *left, const void *right)
{
    const struct key_range *a = left, *b = right;
    return (a->first > b->first) - (a->first < b->first);
}

/* Returns how many are left. */
static size_t merge_ranges(struct key_range *ranges, size_t count)
{
    qsort(ranges, count, sizeof *ranges, compare_ranges);
    size_t last = 0;
    for (size_t i = 1; i < count; i++) {
        if (ranges[i].first > ranges[last].last) {
            ranges[++last] = ranges[i];
        } else if (ranges[i].last > ranges[last].last) {
            ranges[last].last = ranges[i].last;
        }
    }
    return last + 1;
}

/* The number of ranges before merging never changes, so the array never moves. Its spare end
 * repeats the last range, for operations under way that were told of more. */
static void keep_ranges(struct replay_ranges *self, struct kept_ranges *kept)
{
    if (!kept->ranges) {
        kept->capacity = (uint32_t)self->found_count;
        kept->ranges = memory_allocate(kept->capacity, sizeof *kept->ranges);
    }
    kept->count = (uint32_t)merge_ranges(self->found, self->found_count);
    for (size_t i = 0; i < kept->capacity; i++) {
        kept->ranges[i] = self->found[i < kept->count ? i : kept->count - 1];
    }
}

static void set_ranges(struct operation *operation, const struct key_range *ranges, size_t count)
{
    operation->key = ranges->first;
    if (count == 1) {
        operation->range = *ranges;
        operation->targeting = ranges->first == ranges->last ? TARGET_KEY : TARGET_RANGE;
    } else {
        operation->targeting = TARGET_RANGES;
        operation->ranges = ranges;
        operation->range_count = count;
    }
}

void replay_ranges_target(struct replay_ranges *ranges, size_t index, int64_t stored,
                          struct operation *operation)
{
    struct kept_ranges *kept = &ranges->kept[index];
    bool moving = false;
    for (size_t part = 0; part < ranges->key->part_count; part++) {
        moving |= ranges->key->parts[part].field->type->follow != NULL;
    }
    if (kept->ranges && !moving) {
        set_ranges(operation, kept->ranges, kept->count);
        return;
    }
    const struct replay_operation *logged = &ranges->keyed.log->operations[index];
    struct question question = {.logged = logged, .stored = stored};
    int64_t document = (int64_t)(fmod((double)index * M_SQRT2, 1) * (double)stored);
    shard_key_of_documents(ranges->key, &document, 1, &question.anywhere);
    ranges->found_count = 0;
    if (key_filter_is_exact(&ranges->keyed, logged)) {
        find_exact_key(ranges, &question);
    } else if (key_filter_yields_to_document(&ranges->keyed, logged)) {
        set_ranges(operation, &(struct key_range){question.anywhere, question.anywhere}, 1);
        return;
    } else if (key_filter_narrows(&ranges->keyed, logged)) {
        find_ranges(ranges, &question);
    } else {
        operation->key = question.anywhere;
        operation->targeting = TARGET_ALL;
        return;
    }
    if (ranges->found_count > 1) {
        keep_ranges(ranges, kept);
        set_ranges(operation, kept->ranges, kept->count);
    } else if (ranges->found_count) {
        set_ranges(operation, ranges->found, 1);
    } else { /* Bounds that hold no key still go to one shard: the first chunk's. */
        set_ranges(operation, &(struct key_range){KEY_MIN, KEY_MIN}, 1);
    }
}
