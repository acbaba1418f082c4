#include "data/snapshot/sampled.h"

#include "data/catalog/bounds.h"
#include "models/values/hash.h"
#include "sim/random.h"

#include <stdlib.h>

enum { SAMPLE_MIN = 50 };

/* Of the pairs of documents whose keys differ, the share in which the higher key is the newer. */
#define RISING_AGREEMENT 0.9

/* A missing field is null, as it is to the server. */
static struct value value_at(const bson_t *document, const char *path, struct pool *pool)
{
    struct value value = {.type = VALUE_NULL};
    bson_iter_t top, member;
    if (bson_iter_init(&top, document) && bson_iter_find_descendant(&top, path, &member)) {
        value_from_bson(&member, pool, &value);
    }
    return value_keep(value, pool);
}

static int compare_keys(const void *a, const void *b, void *fields)
{
    return bounds_compare(((const struct sampled_key *)a)->key,
                          ((const struct sampled_key *)b)->key, *(const size_t *)fields);
}

struct sampled_keys sampled_keys_of(struct snapshot *snapshot,
                                    const struct seen_collection *collection)
{
    size_t fields = collection->key.field_count;
    struct sampled_keys sample = {
        arena_allocate(&snapshot->arena, collection->sample_count, sizeof *sample.each),
        collection->sample_count};
    for (size_t i = 0; i < sample.count; i++) {
        struct value *key = pool_allocate(&snapshot->pool, fields * sizeof *key);
        for (size_t part = 0; part < fields; part++) {
            struct value value = value_at(collection->samples[i], collection->key.fields[part].name,
                                          &snapshot->pool);
            key[part] = value;
            if (collection->key.fields[part].hashed) {
                key[part] = (struct value){.type = VALUE_INTEGER};
                hash_values(&value, 1, &key[part].integer);
            }
        }
        sample.each[i] =
            (struct sampled_key){key, value_at(collection->samples[i], "_id", &snapshot->pool)};
    }
    qsort_r(sample.each, sample.count, sizeof *sample.each, compare_keys, &fields);
    return sample;
}

/* Unique whole numbers that leave few gaps come from a counter. */
static bool are_counted(const struct value *lowest, const struct value *highest, int64_t documents)
{
    return lowest->type == VALUE_INTEGER && highest->type == VALUE_INTEGER &&
           (double)highest->integer - (double)lowest->integer <= 2 * (double)documents;
}

static bool ids_tell_age(const struct seen_collection *collection, struct sampled_keys sample)
{
    if (sample.count < SAMPLE_MIN) {
        return false;
    }
    const struct value *lowest = &sample.each->id, *highest = lowest;
    for (size_t i = 0; i < sample.count; i++) {
        lowest = value_compare(&sample.each[i].id, lowest) < 0 ? &sample.each[i].id : lowest;
        highest = value_compare(&sample.each[i].id, highest) > 0 ? &sample.each[i].id : highest;
    }
    return (lowest->type == VALUE_OBJECT_ID && highest->type == VALUE_OBJECT_ID) ||
           are_counted(lowest, highest, collection->documents);
}

/* Pairs are drawn at random, as a fixed distance could fall in step with a later field of the key.
 */
static bool rises_with_id(struct sampled_keys sample)
{
    size_t pairs = 0, agreeing = 0;
    for (size_t i = 0; i < sample.count; i++) {
        const struct sampled_key *own = &sample.each[i];
        const struct sampled_key *other =
            &sample.each[random_below(random_mix(i + 1), sample.count)];
        int order = value_compare(own->key, other->key);
        pairs += order != 0;
        agreeing += order && (order < 0) == (value_compare(&own->id, &other->id) < 0);
    }
    return 4 * pairs >= sample.count && (double)agreeing >= RISING_AGREEMENT * (double)pairs;
}

bool key_rises(const struct seen_collection *collection, struct sampled_keys sample)
{
    const struct census_collection *census = &collection->census;
    if (collection->key.fields->hashed || census->row_count < 2) {
        return false;
    }
    if (ids_tell_age(collection, sample)) {
        return rises_with_id(sample);
    }
    /* Without that evidence, only the type and the name of the first field are left to go by. */
    const struct census_row *first = &census->rows[1], *last = &census->rows[census->row_count - 1];
    enum value_type type = last->min.values->type;
    bool is_id = !strcmp(collection->key.fields->name, "_id");
    return type == VALUE_DATE || type == VALUE_TIMESTAMP || (is_id && type == VALUE_OBJECT_ID) ||
           (is_id && first < last &&
            are_counted(first->min.values, last->min.values, collection->documents));
}
