#include "models/workload/workload.h"

#include "base/numbers.h"
#include "models/documents/generated.h"
#include "models/workload/cycle.h"
#include "models/workload/filter.h"
#include "models/workload/picker.h"
#include "models/workload/replay.h"

#include <math.h>
#include <stdlib.h>

/* One kind of operation in the current phase. */
struct source {
    struct operation model; /* what all its operations have in common */
    struct filter filter;
    struct picker picker;
    uint64_t share_end; /* it is chosen by random bits up to this */
};

struct workload_state {
    const struct scenario *scenario;
    int64_t document_limit;
    struct population population;

    const struct phase_spec *phase;
    struct arena phase_arena;
    struct source *sources;
    struct replay_player *player;
    struct random stream;
    int64_t requests, sent; /* made so far; `sent` counts a batch's documents one by one */
    double schedule;        /* when the next is due, in operations at the mean rate */
    double cycle_ns;        /* when the last was due, under a cycle */
    bool ended;

    struct operation block[WORKLOAD_BLOCK];
};

void workload_init(struct workload *workload, const struct scenario *scenario,
                   const struct documents *documents, const struct shard_key *shard_key)
{
    struct workload_state *state = memory_allocate(1, sizeof *state);
    state->scenario = scenario;
    state->document_limit = documents_bound(scenario);
    state->population.shard_key = shard_key;
    state->population.numbered = scenario->collection.preloaded_documents;
    *workload = (struct workload){.documents = documents,
                                  .shard_key = shard_key,
                                  .inserted = state->population.numbered,
                                  .state = state};
}

void workload_finish(struct workload *workload)
{
    struct workload_state *state = workload->state;
    if (state) {
        workload_end_phase(workload);
        survivors_finish(&state->population.survivors);
        survival_finish(&state->population.survival);
        key_order_finish(&state->population.order);
        free(state);
    }
}

static void init_source(const struct workload *workload, const struct operation_spec *spec,
                        struct source *source)
{
    struct workload_state *state = workload->state;
    source->model = (struct operation){
        .due_ns = -1,
        .spec = spec,
        .access = &source->filter.access,
        .count = (int32_t)spec->batch,
        .size_bytes = (int32_t)workload->documents->mean_size_bytes,
        .limit = spec->limit ? (float)spec->limit : INFINITY,
        .matches = 1,
        .candidates = 1,
    };
    if (spec->kind != OPERATION_INSERT) {
        filter_init(&source->filter, spec, &state->scenario->collection, workload->documents,
                    workload->shard_key);
        picker_init(&source->picker, spec, state->scenario->seed, &state->phase_arena);
        source->model.targeting = source->filter.targeting;
    }
}

void workload_start_phase(struct workload *workload, size_t phase)
{
    struct workload_state *state = workload->state;
    const struct scenario *scenario = state->scenario;
    const struct load_spec *load = &scenario->phases[phase].load;
    state->phase = &scenario->phases[phase];
    state->stream = random_substream(random_stream(scenario->seed, "workload"), (int64_t)phase);
    state->requests = state->sent = 0;
    state->schedule = state->cycle_ns = 0;
    state->ended = false;
    state->sources =
        arena_allocate(&state->phase_arena, load->operation_count, sizeof *state->sources);
    double shares = 0;
    for (size_t i = 0; i < load->operation_count; i++) {
        init_source(workload, &load->operations[i], &state->sources[i]);
        shares += load->operations[i].share;
        bool last = i + 1 == load->operation_count || shares >= 1;
        state->sources[i].share_end = last ? UINT64_MAX : (uint64_t)(shares * 0x1p64);
    }
    if (load->replay) {
        state->player =
            replay_player_create(load->replay, scenario, workload->documents, workload->shard_key);
    }
}

static bool deletes_document(const struct operation *operation)
{
    return operation->spec->kind == OPERATION_DELETE && operation->document >= 0;
}

void workload_end_phase(struct workload *workload)
{
    struct workload_state *state = workload->state;
    for (; workload->next != workload->end; workload->next++) {
        if (workload->next->spec->kind == OPERATION_INSERT) {
            state->population.numbered -= workload->next->count;
        } else if (deletes_document(workload->next)) {
            survivors_toggle(&state->population.survivors, workload->next->document);
        }
    }
    workload->inserted = state->population.numbered;
    if (state->player) {
        replay_player_destroy(state->player);
        state->player = NULL;
    }
    arena_finish(&state->phase_arena);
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
    if (state->player) {
        replay_player_operation(state->player, state->requests, state->population.numbered,
                                operation);
    } else {
        source = state->sources;
        for (uint64_t bits = load->operation_count > 1 ? choose(state, CHOICE_KIND) : 0;
             bits > source->share_end;) {
            source++;
        }
        *operation = source->model;
    }
    int64_t room = (load->total ? load->total : DOCUMENTS_MAX) - state->sent;
    if (operation->spec->kind == OPERATION_INSERT) {
        room = min64(room, state->document_limit - state->population.numbered);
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
    struct population *population = &state->population;
    const struct operation_spec *spec = operation->spec;
    if (spec->kind == OPERATION_INSERT) {
        operation->document = population->numbered;
        population->numbered += operation->count;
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
        survivors_toggle(&population->survivors, operation->document);
    }
}

/* Adds what is cheaper to work out for a whole block at once. */
static void complete(const struct workload *workload, const int64_t *documents,
                     struct source *const *sources, size_t count)
{
    struct workload_state *state = workload->state;
    shardsim_key keys[WORKLOAD_BLOCK];
    shard_key_of_documents(workload->shard_key, documents, count, keys);
    for (size_t i = 0; i < count; i++) {
        struct operation *operation = &state->block[i];
        if (sources[i] || operation->spec->kind == OPERATION_INSERT) {
            operation->key = keys[i];
        }
        if (sources[i] && !filter_is_plain(&sources[i]->filter)) {
            filter_describe(&sources[i]->filter, &state->population, operation);
        }
    }
    if (workload->documents->sizes || state->player) {
        int32_t sizes[WORKLOAD_BLOCK];
        documents_sizes(workload->documents, documents, count, sizes);
        for (size_t i = 0; i < count; i++) {
            state->block[i].size_bytes = sizes[i];
        }
    }
}

bool workload_refill(struct workload *workload, int64_t elapsed_ns)
{
    struct workload_state *state = workload->state;
    int64_t documents[WORKLOAD_BLOCK];
    struct source *sources[WORKLOAD_BLOCK];
    size_t count = 0;
    for (; count < WORKLOAD_BLOCK && !state->ended; count++) {
        struct operation *operation = &state->block[count];
        sources[count] = begin(state, operation);
        if (state->ended) {
            break;
        }
        choose_document(state, sources[count], operation, elapsed_ns);
        documents[count] = max64(0, operation->document);
        state->requests++;
        state->sent += operation->count;
    }
    if (count) {
        complete(workload, documents, sources, count);
    }
    workload->block = workload->next = state->block;
    workload->end = state->block + count;
    return count > 0;
}
