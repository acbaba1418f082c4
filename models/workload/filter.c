#include "models/workload/filter.h"

static bool matches(const struct filter *filter, const struct field *field)
{
    for (size_t i = 0; i < filter->spec->match_count; i++) {
        if (filter->fields[i] == field) {
            return true;
        }
    }
    return false;
}

/* Chunks divide strings byte by byte, so a router cannot place one under a collation. */
static bool is_routable(const struct collection_spec *collection, const struct field *field)
{
    struct field_scratch scratch;
    return !collection->collated ||
           field->type->value(field, field->code_count / 2, &scratch).type != VALUE_STRING;
}

void filter_init(struct filter *filter, const struct operation_spec *spec,
                 const struct collection_spec *collection, const struct documents *documents,
                 const struct shard_key *shard_key)
{
    *filter = (struct filter){.spec = spec, .shard_key = shard_key};
    struct filter_field named[FILTER_FIELDS_MAX];
    filter->field_count = spec->match_count + (spec->range_field != NULL);
    for (size_t i = 0; i < filter->field_count; i++) {
        bool equality = i < spec->match_count;
        named[i] = (struct filter_field){equality ? spec->match[i] : spec->range_field, equality};
        filter->fields[i] = documents_field(documents, named[i].name);
    }
    filter->access = access_plan(collection, documents, named, filter->field_count, spec->sort);
    filter->access.on_secondary = spec->read_preference == READ_SECONDARY;

    const struct key_part *parts = shard_key->parts;
    size_t fixed = 0;
    while (fixed < shard_key->part_count && matches(filter, parts[fixed].field) &&
           is_routable(collection, parts[fixed].field)) {
        fixed++;
    }
    filter->fixed_parts = fixed;
    filter->ranges_next_part = fixed < shard_key->part_count && spec->range_field &&
                               !parts[fixed].hashed &&
                               is_routable(collection, parts[fixed].field) &&
                               parts[fixed].field == filter->fields[spec->match_count];
    filter->targeting = fixed == shard_key->part_count      ? TARGET_KEY
                        : fixed || filter->ranges_next_part ? TARGET_RANGE
                                                            : TARGET_ALL;
    size_t bound = (size_t)__builtin_popcountll(filter->access.bound_fields);
    filter->counts_matter =
        spec->limit != 1 || filter->access.sorts || !bound || bound < filter->field_count;
}

static struct key_range range_of(const struct filter *filter, shardsim_key key, uint64_t last_code)
{
    const struct shard_key *shard_key = filter->shard_key;
    size_t fixed = filter->fixed_parts;
    struct key_range range = shard_key_prefix(shard_key, key, fixed);
    if (filter->ranges_next_part) {
        range.first = shard_key_prefix(shard_key, key, fixed + 1).first;
        /* A router takes the upper end as inclusive, so the value just past the range counts. */
        if (last_code + 1 < shard_key->parts[fixed].field->code_count) {
            range.last = shard_key_with_code(shard_key, range.first, fixed, last_code + 1);
        }
    }
    return range;
}

void filter_describe(const struct filter *filter, struct population *population,
                     struct operation *operation)
{
    const struct operation_spec *spec = filter->spec;
    int64_t document = operation->document < 0 ? 0 : operation->document;
    double found = (double)population_living(population);
    double candidates = found;
    /* Fields that rise or fall with time all select a stretch of it around the picked document, so
     * only the narrowest of them counts. */
    double found_stretch = 1, candidate_stretch = 1;
    uint64_t last = 0;
    for (size_t i = filter->counts_matter ? 0 : spec->match_count; i < filter->field_count; i++) {
        const struct field *field = filter->fields[i];
        uint64_t first;
        field->type->codes(field, &document, 1, &first);
        last = i < spec->match_count ? first : field_reach(field, first, spec->range_width);
        if (filter->counts_matter) {
            double share = survival_share(population, field, first, last);
            double bound_share = filter->access.bound_fields >> i & 1 ? share : 1;
            if (field->monotonic) {
                found_stretch = min_real(found_stretch, share);
                candidate_stretch = min_real(candidate_stretch, bound_share);
            } else {
                found *= share;
                candidates *= bound_share;
            }
        }
    }
    if (filter->counts_matter) {
        operation->matches = (float)max_real(1, found * found_stretch);
        operation->candidates = (float)max_real(1, candidates * candidate_stretch);
    }
    if (filter->targeting == TARGET_RANGE) {
        operation->range = range_of(filter, operation->key, last);
    }
}
