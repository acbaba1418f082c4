#include "data/growth/grow.h"

#include "base/numbers.h"
#include "data/growth/note.h"
#include "data/growth/steady.h"

struct sized_documents {
    struct documents documents;
    struct passes passes;
    const int32_t *sizes;
};

static void sizes_of(const struct documents *documents, const int64_t *numbers, size_t count,
                     int32_t *sizes)
{
    const struct sized_documents *self = (const struct sized_documents *)documents;
    for (size_t i = 0; i < count; i++) {
        sizes[i] = self->sizes[passes_in_turn(&self->passes, numbers[i]).row];
    }
}

static struct passes passes_of(const struct growth *growth, struct coverage coverage, int64_t bound)
{
    uint64_t rows = growth->set->row_count, era = (uint64_t)coverage.spanned;
    uint64_t own_era = ((uint64_t)coverage.earlier + era - 1) / era;
    uint64_t skipped = own_era * era - (uint64_t)coverage.earlier;
    return (struct passes){.rows = rows,
                           .era_documents = era,
                           .copies = (era + rows - 1) / rows,
                           .eras =
                               BSON_MAX(own_era + 1, (skipped + (uint64_t)bound + era - 1) / era),
                           .own_era = own_era,
                           .skipped = skipped};
}

/* NULL unless this column ends a compound shard key, none of whose fields has a trend. */
static const struct pairing *pairing_for(const struct growth *growth, size_t column,
                                         const struct collection_spec *collection,
                                         struct arena *arena)
{
    const struct column_set *set = growth->set;
    const struct column *columns[KEY_FIELDS_MAX];
    const struct outlook *outlooks[KEY_FIELDS_MAX];
    size_t count = collection ? collection->shard_key.field_count : 0;
    if (count < 2 ||
        column_set_index(set, collection->shard_key.fields[count - 1].name) != column) {
        return NULL;
    }
    for (size_t i = 0; i < count; i++) {
        size_t index = column_set_index(set, collection->shard_key.fields[i].name);
        columns[i] = set->columns[index];
        outlooks[i] = &growth->outlooks[index];
        if (outlooks[i]->trend || columns[i]->value_count == columns[i]->row_count) {
            return NULL;
        }
    }
    return pairing_of(columns, outlooks, count, arena);
}

struct grown_documents grow(const struct growth *growth, const struct source_setting *setting,
                            struct arena *arena)
{
    const struct column_set *set = growth->set;
    size_t count = set->named_count;
    struct mentions *mentions = arena_allocate(arena, count, sizeof *mentions);
    for (size_t i = 0; i < count; i++) {
        mentions[i] = mentions_of(set->columns[i], &growth->outlooks[i], setting);
    }
    struct evidence evidence = {setting,      &growth->chronology, growth->stride,
                                set->columns, growth->outlooks,    mentions,
                                count};
    struct coverage coverage = coverage_of(&evidence, arena);
    struct passes passes = passes_of(growth, coverage, setting->bound);
    bool grows = passes_count(&passes) > 1;

    const struct field **fields = arena_allocate(arena, count, sizeof *fields);
    size_t field_count = 0;
    for (size_t i = 0; i < count; i++) {
        const struct outlook *outlook = &growth->outlooks[i];
        struct field *field;
        if (column_is_absent(set->columns[i])) {
            continue;
        }
        if (outlook->trend) {
            /* It needs codes for all that the logs name, though the run may stop short of that. */
            struct course course = coverage_course(&evidence, coverage, i);
            struct passes own =
                passes_of(growth, coverage, max64(setting->bound, course.logged_documents));
            field = trending_field(set->columns[i], outlook, &own, course, arena);
        } else {
            const struct pairing *pairing =
                grows ? pairing_for(growth, i, setting->collection, arena) : NULL;
            field = steady_field(set->columns[i], outlook, &passes, pairing, arena);
            field->lacks_logged_ends = grows && mentions[i].past_the_ends;
        }
        field->lacks_logged_types = mentions[i].other_types;
        fields[field_count++] = field;
    }
    struct sized_documents *self = arena_allocate(arena, 1, sizeof *self);
    *self = (struct sized_documents){
        .documents = {.fields = fields,
                      .field_count = field_count,
                      .mean_size_bytes = set->total_bytes / (int64_t)set->row_count,
                      .recorded = (int64_t)set->row_count,
                      .recorded_bytes = set->total_bytes,
                      .recorded_rows = growth->chronology.order,
                      .sizes = sizes_of},
        .passes = passes,
        .sizes = set->sizes,
    };
    return (struct grown_documents){&self->documents, growth_note(&evidence, coverage, arena),
                                    coverage.reason};
}
