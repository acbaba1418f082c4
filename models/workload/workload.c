#include "models/workload/workload.h"

#include "base/numbers.h"
#include "models/documents/history.h"
#include "models/replay_log.h"
#include "models/workload/cycle.h"
#include "models/workload/filter.h"
#include "models/workload/picker.h"
#include "models/workload/replay.h"

#include <math.h>
#include <stdlib.h>

enum { GUIDE_BITS = 8 };

/* One kind of operation in the load. */
struct source {
    struct operation model; /* what all its operations have in common */
    struct population *population;
    uint64_t share_end; /* it is chosen by random bits up to this */
    struct filter filter;
    struct picker picker;
};

/* A log's operations on one collection. */
struct track {
    struct replay_player *player;
    int64_t played;
};

struct workload_state {
    const struct scenario *scenario;
    const struct phase_spec *phase;
    struct population *populations;
    struct arena arena;
    struct source *sources;
    struct source *guide[1 << GUIDE_BITS]; /* the first that these top bits can choose */
    struct track *tracks;                  /* one for each part of the log */
    struct random stream;
    int64_t requests, sent; /* made so far; `sent` counts a batch's documents one by one */
    double schedule;        /* when the next is due, in operations at the mean rate */
    double cycle_ns;        /* when the last was due, under a cycle */
    bool ended;

    size_t block_size;
    uint16_t *chain_of; /* scratch: for each collection, 1 + its last place in the block, or 0 */
    struct operation block[WORKLOAD_BLOCK_MAX];
};

/* Sets up what depends on the shard key. */
static void key_source(struct workload_state *state, struct source *source)
{
    const struct operation_spec *spec = source->model.spec;
    const struct population *population = source->population;
    if (spec->kind != OPERATION_INSERT) {
        filter_init(&source->filter, spec, population->spec, population->documents,
                    population->shard_key);
        picker_init(&source->picker, spec, collection_seed(state->scenario, population->spec),
                    &state->arena);
        source->model.targeting = source->filter.targeting;
    }
}

static void init_source(struct workload_state *state, const struct operation_spec *spec,
                        struct source *source)
{
    source->population = &state->populations[spec->collection];
    source->model = (struct operation){
        .due_ns = -1,
        .spec = spec,
        .kind = spec->kind,
        .access = &source->filter.access,
        .count = (int32_t)spec->batch,
        .size_bytes = (int32_t)source->population->documents->mean_size_bytes,
        .limit = spec->limit ? (float)spec->limit : INFINITY,
        .matches = 1,
        .candidates = 1,
        .collection = (uint32_t)spec->collection,
    };
    key_source(state, source);
}

static void init_sources(struct workload_state *state, const struct load_spec *load)
{
    state->sources = arena_allocate(&state->arena, load->operation_count, sizeof *state->sources);
    double shares = 0;
    uint64_t guided = 0;
    for (size_t i = 0; i < load->operation_count; i++) {
        struct source *source = &state->sources[i];
        init_source(state, &load->operations[i], source);
        shares += load->operations[i].share;
        bool last = i + 1 == load->operation_count || shares >= 1;
        source->share_end = last ? UINT64_MAX : (uint64_t)(shares * 0x1p64);
        while (guided <= source->share_end >> (64 - GUIDE_BITS)) {
            state->guide[guided++] = source;
        }
    }
}

enum use { USE_NONE, USE_READS, USE_ADDS_OR_REMOVES };

static enum use use_of(const struct phase_spec *phase, size_t collection)
{
    const struct load_spec *load = &phase->load;
    bool uses = false;
    bool changes = phase->kind == PHASE_DELETE_MANY && phase->collection == collection;
    for (size_t i = 0; i < load->operation_count; i++) {
        enum operation_kind kind = load->operations[i].kind;
        bool here = load->operations[i].collection == collection;
        uses |= here;
        changes |= here && (kind == OPERATION_INSERT || kind == OPERATION_DELETE);
    }
    for (size_t i = 0; i < load->part_count; i++) {
        changes |= load->parts[i].collection == collection;
    }
    return changes ? USE_ADDS_OR_REMOVES : uses ? USE_READS : USE_NONE;
}

/* Whether the load and another member of its together would see each other's documents. */
static bool is_entangled(const struct phase_spec *phase, size_t collection, enum use use)
{
    for (size_t i = 0; phase->parent && i < phase->parent->member_count; i++) {
        const struct phase_spec *other = &phase->parent->members[i];
        enum use theirs = other == phase ? USE_NONE : use_of(other, collection);
        if (theirs && (use == USE_ADDS_OR_REMOVES || theirs == USE_ADDS_OR_REMOVES)) {
            return true;
        }
    }
    return false;
}

void workload_init(struct workload *workload, const struct scenario *scenario,
                   const struct phase_spec *phase, struct population *populations)
{
    const struct load_spec *load = &phase->load;
    struct workload_state *state = memory_allocate(1, sizeof *state);
    state->scenario = scenario;
    state->phase = phase;
    state->populations = populations;
    state->stream =
        random_substream(random_stream(scenario->seed, "workload"), phase - scenario->phases);
    init_sources(state, load);
    state->tracks = arena_allocate(&state->arena, load->part_count, sizeof *state->tracks);
    for (size_t i = 0; i < load->part_count; i++) {
        const struct population *population = &populations[load->parts[i].collection];
        state->tracks[i].player =
            replay_player_create(load->parts[i].log, scenario, population->spec,
                                 population->documents, population->shard_key);
    }
    state->block_size = WORKLOAD_BLOCK;
    size_t used = 0;
    for (size_t i = 0; i < scenario->collection_count; i++) {
        enum use use = use_of(phase, i);
        used += use != USE_NONE;
        /* Working ahead would number documents out of the order in which they are sent. */
        state->block_size = use && is_entangled(phase, i, use) ? 1 : state->block_size;
        /* It would also pick among documents that lack those numbered as they are sent. */
        if (use == USE_ADDS_OR_REMOVES && populations[i].documents->history &&
            phase->kind != PHASE_INSERT) {
            state->block_size = 1;
        }
    }
    if (used > 1 && state->block_size > 1) {
        state->block_size = WORKLOAD_BLOCK_MAX;
    }
    state->chain_of =
        arena_allocate(&state->arena, scenario->collection_count, sizeof *state->chain_of);
    *workload = (struct workload){.spread = used > 1, .state = state};
}

static bool deletes_document(const struct operation *operation)
{
    return operation->kind == OPERATION_DELETE && operation->document >= 0;
}

void workload_finish(struct workload *workload)
{
    struct workload_state *state = workload->state;
    for (; workload->next != workload->end; workload->next++) {
        struct population *population = &state->populations[workload->next->collection];
        if (workload->next->kind == OPERATION_INSERT) {
            population->numbered -= population->documents->history ? 0 : workload->next->count;
        } else if (deletes_document(workload->next)) {
            population_unclaim(population, workload->next->document);
        }
    }
    for (size_t i = 0; i < state->phase->load.part_count; i++) {
        replay_player_destroy(state->tracks[i].player);
    }
    arena_finish(&state->arena);
    free(state);
}

/* The random choices of one request. */
enum choice { CHOICE_KIND, CHOICE_PICK, CHOICE_GAP, CHOICE_LIMIT, CHOICES };

static uint64_t choose(const struct workload_state *state, enum choice choice)
{
    return random_at(state->stream, state->requests * CHOICES + choice);
}

static int64_t pace(struct workload_state *state, int64_t count)
{
    const struct load_spec *load = &state->phase->load;
    double due_ns = state->schedule * SECOND_NS / load->rate;
    double gap = (double)count;
    if (load->arrivals == ARRIVALS_POISSON) {
        gap *= -log(1 - random_unit(choose(state, CHOICE_GAP)));
    }
    if (load->cycle_amplitude > 0) {
        due_ns = state->cycle_ns = cycle_time_ns(load, due_ns, state->cycle_ns);
    }
    state->schedule += gap;
    return due_ns < TIME_MAX_NS ? (int64_t)(due_ns + 0.5) : TIME_MAX_NS;
}

/* Starts the next operation: its kind, size and time. Returns its source; NULL for a replayed one.
 */
static struct source *begin(struct workload_state *state, struct operation *operation)
{
    const struct load_spec *load = &state->phase->load;
    struct source *source = NULL;
    if (load->replay) {
        size_t index = (size_t)state->requests % load->replay->operation_count;
        size_t part = load->part_order ? load->part_order[index] : 0;
        struct track *track = &state->tracks[part];
        replay_player_operation(track->player, track->played++,
                                state->populations[load->parts[part].collection].numbered,
                                operation);
    } else {
        source = state->sources;
        if (load->operation_count > 1) {
            uint64_t bits = choose(state, CHOICE_KIND);
            for (source = state->guide[bits >> (64 - GUIDE_BITS)]; bits > source->share_end;) {
                source++;
            }
        }
        *operation = source->model;
    }
    int64_t room = (load->total ? load->total : DOCUMENTS_MAX) - state->sent;
    if (operation->kind == OPERATION_INSERT) {
        const struct population *population = &state->populations[operation->collection];
        room = min64(room, population->limit - population->numbered);
    }
    operation->count = (int32_t)min64(operation->count, room);
    if (load->rate > 0) {
        operation->due_ns = pace(state, operation->count);
    }
    state->ended = room == 0 || (!load->total && operation->due_ns >= state->phase->duration_ns);
    return source;
}

static void choose_document(struct workload_state *state, struct source *source,
                            struct operation *operation, int64_t elapsed_ns)
{
    struct population *population = &state->populations[operation->collection];
    const struct operation_spec *spec = operation->spec;
    if (spec->kind == OPERATION_INSERT) {
        bool later = population->documents->history;
        operation->document = later ? UNNUMBERED : population->numbered;
        population->numbered += later ? 0 : operation->count;
        return;
    }
    if (source) {
        struct pick pick = picker_pick(&source->picker, population, choose(state, CHOICE_PICK),
                                       operation->due_ns < 0 ? elapsed_ns : operation->due_ns);
        operation->document = pick.document;
        operation->coldness = pick.coldness;
        if (spec->limit_min && spec->limit_min < spec->limit) {
            uint64_t choices = (uint64_t)(spec->limit - spec->limit_min + 1);
            operation->limit -= (float)random_below(choose(state, CHOICE_LIMIT), choices);
        }
    }
    if (deletes_document(operation)) {
        population_claim(population, operation->document);
    }
}

/* Adds what is cheaper to work out for many operations of one collection at once. A replayed one
 * has no source. */
static void complete(struct workload_state *state, struct operation *const *operations,
                     struct source *const *sources, const int64_t *documents, size_t count)
{
    struct population *population = &state->populations[operations[0]->collection];
    shardsim_key keys[WORKLOAD_BLOCK_MAX];
    shard_key_of_documents(population->shard_key, documents, count, keys);
    for (size_t i = 0; i < count; i++) {
        struct operation *operation = operations[i];
        if (sources[i] || operation->kind == OPERATION_INSERT) {
            operation->key = keys[i];
        }
        if (sources[i] && !filter_is_plain(&sources[i]->filter)) {
            filter_describe(&sources[i]->filter, population, operation);
        }
    }
    if (population->documents->sizes || state->phase->load.replay) {
        int32_t sizes[WORKLOAD_BLOCK_MAX];
        documents_sizes(population->documents, documents, count, sizes);
        for (size_t i = 0; i < count; i++) {
            operations[i]->size_bytes = sizes[i];
        }
    }
}

static void complete_by_collection(struct workload_state *state, struct source *const *sources,
                                   size_t count)
{
    uint16_t earlier[WORKLOAD_BLOCK_MAX]; /* the links of each collection's chain */
    uint32_t collections[WORKLOAD_BLOCK_MAX];
    size_t collection_count = 0;
    for (size_t i = 0; i < count; i++) {
        uint32_t collection = collections[collection_count] = state->block[i].collection;
        earlier[i] = state->chain_of[collection];
        collection_count += !earlier[i];
        state->chain_of[collection] = (uint16_t)(i + 1);
    }
    for (size_t c = 0; c < collection_count; c++) {
        struct operation *operations[WORKLOAD_BLOCK_MAX];
        struct source *own_sources[WORKLOAD_BLOCK_MAX];
        int64_t documents[WORKLOAD_BLOCK_MAX];
        size_t size = 0;
        size_t place = state->chain_of[collections[c]];
        do {
            operations[size] = &state->block[place - 1];
            own_sources[size] = sources[place - 1];
            documents[size++] = max64(0, state->block[place - 1].document);
        } while ((place = earlier[place - 1]));
        state->chain_of[collections[c]] = 0;
        complete(state, operations, own_sources, documents, size);
    }
}

bool workload_refill(struct workload *workload, int64_t elapsed_ns)
{
    struct workload_state *state = workload->state;
    struct operation *operations[WORKLOAD_BLOCK_MAX];
    int64_t documents[WORKLOAD_BLOCK_MAX];
    struct source *sources[WORKLOAD_BLOCK_MAX];
    size_t count = 0;
    for (; count < state->block_size && !state->ended; count++) {
        struct operation *operation = operations[count] = &state->block[count];
        sources[count] = begin(state, operation);
        if (state->ended) {
            break;
        }
        choose_document(state, sources[count], operation, elapsed_ns);
        documents[count] = max64(0, operation->document);
        state->requests++;
        state->sent += operation->count;
    }
    if (workload->spread) {
        complete_by_collection(state, sources, count);
    } else if (count) {
        complete(state, operations, sources, documents, count);
    }
    workload->block = workload->next = state->block;
    workload->end = state->block + count;
    return count > 0;
}

void workload_number(struct workload *workload, struct operation *operation, int64_t now_ns)
{
    struct population *population = &workload->state->populations[operation->collection];
    history_record(population->documents->history, operation->spec, operation->count, now_ns);
    operation->document = population->numbered;
    population->numbered += operation->count;
    complete(workload->state, &operation, &(struct source *){NULL}, &operation->document, 1);
}

static struct replay_player *player_of(const struct workload_state *state, size_t collection)
{
    const struct load_spec *load = &state->phase->load;
    for (size_t i = 0; i < load->part_count; i++) {
        if (load->parts[i].collection == collection) {
            return state->tracks[i].player;
        }
    }
    return NULL;
}

void workload_rekey(struct workload *workload, size_t collection)
{
    struct workload_state *state = workload->state;
    const struct population *population = &state->populations[collection];
    for (size_t i = 0; i < state->phase->load.operation_count; i++) {
        if (state->sources[i].population == population) {
            key_source(state, &state->sources[i]);
        }
    }
    struct replay_player *player = player_of(state, collection);
    if (player) {
        replay_player_rekey(player, population->spec, population->shard_key);
    }
    for (const struct operation *next = workload->next; next != workload->end; next++) {
        if (next->collection == collection) {
            workload_rekey_operation(workload, &state->block[next - workload->block]);
        }
    }
}

void workload_rekey_operation(struct workload *workload, struct operation *operation)
{
    struct workload_state *state = workload->state;
    struct replay_player *player = player_of(state, operation->collection);
    struct source *source =
        player ? NULL : &state->sources[operation->spec - state->phase->load.operations];
    if (source) {
        operation->targeting = source->model.targeting;
    } else if (operation->kind != OPERATION_INSERT) {
        int64_t due_ns = operation->due_ns;
        replay_player_operation(player, replay_player_number(player, operation),
                                state->populations[operation->collection].numbered, operation);
        operation->due_ns = due_ns;
    }
    complete(state, &operation, &source, &(int64_t){max64(0, operation->document)}, 1);
}
