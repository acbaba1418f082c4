#include "models/jobs/refinement.h"

#include "models/chunks/bulk.h"
#include "models/indexes.h"
#include "models/jobs/copying.h"
#include "models/jobs/procedure.h"

#include <stdlib.h>

static bool extends(const struct key_pattern *longer, const struct key_pattern *shorter)
{
    bool same = longer->field_count > shorter->field_count;
    for (size_t i = 0; same && i < shorter->field_count; i++) {
        same = !strcmp(longer->fields[i].name, shorter->fields[i].name) &&
               longer->fields[i].hashed == shorter->fields[i].hashed;
    }
    return same;
}

/* A bound of the old layout, with MinKey for the new fields. */
static struct key_literal extend(const struct layout *old, shardsim_key bound, size_t field_count,
                                 struct arena *arena)
{
    const struct shard_key *key = &old->codec->key;
    struct value *values = arena_allocate(arena, field_count, sizeof *values);
    memcpy(values, shard_key_decode(key, bound, arena).values, key->part_count * sizeof *values);
    for (size_t i = key->part_count; i < field_count; i++) {
        values[i].type = bound == KEY_MAX ? VALUE_MAX_KEY : VALUE_MIN_KEY;
    }
    return (struct key_literal){values};
}

static shardsim_key translate(const struct layout *old, const struct layout *next,
                              shardsim_key bound, struct arena *arena)
{
    const struct shard_key *key = &next->codec->key;
    return shard_key_encode(key, extend(old, bound, key->part_count, arena));
}

/* A codec has places only for the bounds that it is told of, and the present ones may be values
 * that no document has. So it is made for a collection that starts with all of them. */
static void init_layout(struct layout *next, const struct command *command, struct arena *arena)
{
    const struct scenario *scenario = command->cluster->scenario;
    const struct collection_spec *refined = command->phase->keyed_as;
    const struct layout *old = &command->collection->layout;
    const struct phase_spec *end = scenario->phases + scenario_phase_total(scenario);
    int32_t first_owner = old->table.first->view.shard;
    size_t capacity = (size_t)old->table.count;
    for (const struct phase_spec *phase = scenario->phases; phase < end; phase++) {
        capacity += phase->key_count;
    }
    struct initial_chunk *bounds = arena_allocate(arena, capacity, sizeof *bounds);
    size_t count = 0;
    for (const struct chunk *chunk = old->table.first; chunk; chunk = chunk->next) {
        bounds[count++].min = extend(old, chunk->view.min, refined->shard_key.field_count, arena);
    }
    for (const struct phase_spec *phase = scenario->phases; phase < end; phase++) {
        for (size_t i = 0; phase->keyed_as == refined && i < phase->key_count; i++) {
            bounds[count++].min = phase->keys[i];
        }
    }
    struct collection_spec seeded = *refined;
    seeded.chunks = bounds;
    seeded.chunk_count = count;
    layout_init(next, command->collection, &seeded, first_owner);
    next->spec = next->codec->spec = refined;
    next->sharded = true;
}

/* Gives the next layout the same chunks with the same contents. Neighbours become one only where
 * the longer key has too few bits left to tell their bounds apart. */
static void carry_over(const struct collection *collection, struct layout *next,
                       struct arena *arena)
{
    const struct layout *old = &collection->layout;
    struct chunk_table *table = &next->table;
    struct shardsim_chunk *views = arena_allocate(arena, old->table.count, sizeof *views);
    for (const struct chunk *chunk = old->table.first; chunk; chunk = chunk->next) {
        layout_cut_at(next, translate(old, next, chunk->view.min, arena));
        struct shardsim_chunk *view = &views[table->count - 1];
        view->shard = chunk->view.shard;
        view->zone = chunk->view.zone;
        view->documents += chunk->view.documents;
        view->bytes += chunk->view.bytes;
    }
    struct selection stored = layout_select_stored(next, collection);
    chunks_fill(table, &stored);
    const struct shardsim_chunk *view = views;
    for (struct chunk *chunk = table->first; chunk; chunk = chunk->next, view++) {
        chunks_correct(table, chunk, view->documents, view->bytes);
        chunks_move(table, chunk, view->shard, collection->cluster->sim.now_ns);
        chunks_set_zone(table, chunk, view->zone);
    }
}

static void translate_orphans(const struct command *command, const struct layout *next,
                              struct arena *arena)
{
    const struct layout *old = &command->collection->layout;
    for (int32_t i = 0; i < command->cluster->shard_count; i++) {
        struct orphans *orphans = command->executor->orphans[i];
        for (size_t r = 0; r < orphans->count; r++) {
            struct orphan_range *range = &orphans->ranges[r];
            if (range->collection == command->collection) {
                range->min = translate(old, next, range->min, arena);
                range->max = translate(old, next, range->max, arena);
            }
        }
    }
}

static void refine(struct command *command)
{
    struct collection *collection = command->collection;
    struct arena arena = {0};
    struct layout next;
    /* First, as a migration that gives up leaves orphans with the old bounds. */
    migrations_freeze(command->executor, collection, true);
    init_layout(&next, command, &arena);
    carry_over(collection, &next, &arena);
    translate_orphans(command, &next, &arena);
    command_install_layout(command, &next);
    migrations_freeze(command->executor, collection, false);
    arena_finish(&arena);
    collection_log_layout(collection, "the shard key was refined");
}

/* An earlier change of the key may have been refused. */
static bool check_key(struct procedure *procedure)
{
    const struct command *command = procedure->command;
    const struct layout *layout = &command->collection->layout;
    bool fits =
        layout->sharded && extends(&command->phase->keyed_as->shard_key, &layout->spec->shard_key);
    if (!fits) {
        procedure_refuse(procedure, "the collection is not sharded on the start of the new key");
    }
    return fits;
}

static void commit(void *job)
{
    struct procedure *procedure = job;
    if (procedure->command->collection->frozen) {
        procedure_await_lock(procedure, commit);
    } else if (check_key(procedure)) {
        procedure_drop_workspace(procedure);
        refine(procedure->command);
        procedure_end(procedure);
    }
}

static void record(void *job)
{
    struct procedure *procedure = job;
    procedure_record(procedure, procedure->command->collection->layout.table.count, commit);
}

void refinement_start(struct command *command)
{
    static const struct procedure_type REFINEMENT = {0};
    struct procedure *procedure = procedure_create(command, &REFINEMENT, sizeof *procedure);
    const struct collection *collection = command->collection;
    struct index_list indexes = indexes_of(command->phase->keyed_as);
    double missing = (double)indexes.count - collection->layout.indexes;
    free(indexes.each);
    for (int32_t i = 0; i < command->cluster->shard_count; i++) {
        const struct portion *portion = &collection->portions[i];
        copying_add_index_build(
            &procedure->stage, command->cluster,
            (struct consignment){i, (double)portion->documents, (double)portion->bytes}, missing);
    }
    procedure_work(procedure, record);
}
