#include "models/workload/access.h"

#include "models/indexes.h"

#include <math.h>
#include <string.h>

struct filter {
    const struct documents *documents;
    const struct filter_field *fields;
    size_t field_count;
    const char *sort; /* NULL if any order will do */
};

/* field_count if the filter leaves the field free. */
static size_t find_field(const struct filter *filter, const char *name)
{
    size_t i = 0;
    while (i < filter->field_count && strcmp(filter->fields[i].name, name) != 0) {
        i++;
    }
    return i;
}

static bool fixes(const struct filter *filter, const char *name)
{
    size_t i = find_field(filter, name);
    return i < filter->field_count && filter->fields[i].equality;
}

static bool is_monotonic(const struct documents *documents, const char *name)
{
    const struct field *field = documents_field(documents, name);
    return field && field->monotonic;
}

/* An index narrows a scan by its leading equalities and then one range, and gives the order of the
 * field after those equalities. Returns how many bits of choice that removes, roughly. */
static double try_index(const struct filter *filter, const struct key_pattern *index,
                        struct access *access)
{
    *access = (struct access){.sorts = filter->sort, .index = index->fields};
    double bits = 0;
    for (const struct key_field *key = index->fields; key < index->fields + index->field_count;
         key++) {
        size_t i = find_field(filter, key->name);
        bool equality = fixes(filter, key->name);
        if (i < filter->field_count && (equality || !key->hashed)) {
            const struct field *field = documents_field(filter->documents, key->name);
            access->bound_fields |= UINT64_C(1) << i;
            access->ranges = !equality;
            bits += (1 + (field ? log2((double)field->code_count) : 8)) * (equality ? 1 : 0.5);
        }
        if (!equality) {
            access->sorts = filter->sort && (key->hashed || strcmp(key->name, filter->sort) != 0);
            break;
        }
    }
    bool gives_order = filter->sort && !access->sorts;
    access->indexed = access->bound_fields || gives_order;
    access->sequential =
        !index->fields[0].hashed && is_monotonic(filter->documents, index->fields[0].name);
    return bits + (gives_order ? 0.25 : 0);
}

struct access access_plan(const struct collection_spec *collection,
                          const struct documents *documents, const struct filter_field *fields,
                          size_t field_count, const char *sort)
{
    struct filter filter = {documents, fields, field_count, NULL};
    filter.sort = sort && !fixes(&filter, sort) ? sort : NULL;
    struct access best;
    double best_bits = try_index(&filter, &id_index, &best);
    bool ordered = !best.sorts;
    for (size_t i = 0; !fixes(&filter, "_id") && i <= collection->index_count; i++) {
        struct access access;
        double bits =
            try_index(&filter, i ? &collection->indexes[i - 1] : &collection->shard_key, &access);
        ordered = ordered || !access.sorts;
        if (bits > best_bits) {
            best_bits = bits;
            best = access;
        }
    }
    best.races = best.sorts && ordered;
    best.broadcasts = fixes(&filter, "_id");
    best.by_id = field_count == 1 && best.broadcasts;
    const struct key_field *lead = &collection->shard_key.fields[0];
    best.in_key_order =
        best.index->hashed == lead->hashed && strcmp(best.index->name, lead->name) == 0;
    for (size_t i = 0; i < field_count && !lead->hashed && is_monotonic(documents, lead->name);
         i++) {
        best.clustered = best.clustered || is_monotonic(documents, fields[i].name);
    }
    return best;
}
