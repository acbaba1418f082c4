#include "models/workload/workload.h"

#include "base/numbers.h"
#include "models/documents/history.h"
#include "models/load_operations.h"
#include "models/replay_log.h"
#include "models/workload/cycle.h"
#include "models/workload/filter.h"
#include "models/workload/picker.h"
#include "models/workload/replay.h"

#include <assert.h>
#include <math.h>
#include <stdlib.h>

enum { USUAL_BLOCK = 128, GUIDE_BITS = 10 };
_Static_assert((int)WORKLOAD_GROUP_MAX <= PICKS_MAX, "a group is picked at once");

/* One kind of operation in the load. */
struct source {
    struct operation model; /* what all its operations have in common */
    struct population *population;
    bool in_order;      /* its picks depend on, or bear on, other sources of the load */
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
    int64_t requests; /* made before this block */
    int64_t sent;     /* made so far, with a batch's documents counted one by one */
    int64_t total;    /* at most */
    double schedule;  /* when the next is due, in operations at the mean rate */
    double cycle_ns;  /* when the last was due, under a cycle */
    bool timed;       /* operations may have due times */
    bool ended;

    size_t block_size;
    bool spread;       /* over several collections */
    bool modelled;     /* the block still has what its only source gives every operation */
    bool describes;    /* some source's filter is not plain */
    uint16_t *tallies; /* scratch: one for each collection, and 0 between blocks */
    /* The rest have room for a block. */
    uint16_t *ranks, *collections; /* scratch: of each operation in its group, and of each group */
    struct source **chosen;        /* scratch */
    uint16_t *group_starts, *places;
    struct operation **grouped;
    shardsim_key *keys;
    struct operation *block;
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
        state->modelled = false;
        state->describes |= !filter_is_plain(&source->filter);
    }
}

static void init_source(struct workload_state *state, const struct operation_spec *spec,
                        struct source *source)
{
    source->population = &state->populations[spec->collection];
    source->model = (struct operation){
        .due_ns = -1,
        .spec = spec,
        .source = (uint32_t)(source - state->sources),
        .kind = spec->kind,
        .access = &source->filter.access,
        .count = (int32_t)spec->batch,
        .size_bytes = (int32_t)source->population->documents->mean_size_bytes,
        .limit = spec->limit ? (float)spec->limit : INFINITY,
        .matches = 1,
        .candidates = 1,
        .collection = (uint16_t)spec->collection,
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
    struct operation_span own = load_operations_on(load, collection);
    bool changes = phase->kind == PHASE_DELETE_MANY && phase->collection == collection;
    for (size_t i = own.first; i < own.end; i++) {
        enum operation_kind kind = load->operations[i].kind;
        changes |= kind == OPERATION_INSERT || kind == OPERATION_DELETE;
    }
    changes |= load_part_on(load, collection) != NULL;
    return changes ? USE_ADDS_OR_REMOVES : own.first < own.end ? USE_READS : USE_NONE;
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

/* Keys are worked out for one collection at a time, which is fast only for dozens at once. So the
 * more thinly a load is spread, the larger its block. A log comes in bursts, and a hot spot moves
 * only between blocks, so those take the least. */
static size_t spread_block_size(const struct load_spec *load)
{
    enum { GROUP_WANTED = 32, LARGEST = UINT16_MAX };
    double share = 0, largest_share = load->replay ? 1 : 0;
    for (size_t i = 0; i < load->operation_count; i++) {
        const struct operation_spec *spec = &load->operations[i];
        share = spec->share + (i && spec[-1].collection == spec->collection ? share : 0);
        largest_share =
            spec->pick.shift_every_ns || spec->pick.slide_ns ? 1 : fmax(largest_share, share);
    }
    return (size_t)fmin(fmax(GROUP_WANTED / largest_share, WORKLOAD_GROUP_MAX), LARGEST);
}

static void make_block(struct workload_state *state)
{
    struct arena *arena = &state->arena;
    size_t size = state->block_size;
    state->tallies =
        arena_allocate(arena, state->scenario->collection_count, sizeof *state->tallies);
    state->ranks = arena_allocate(arena, size, sizeof *state->ranks);
    state->collections = arena_allocate(arena, size, sizeof *state->collections);
    state->chosen = arena_allocate(arena, size, sizeof *state->chosen);
    state->group_starts = arena_allocate(arena, size + 1, sizeof *state->group_starts);
    state->places = arena_allocate(arena, size, sizeof *state->places);
    state->grouped = arena_allocate(arena, size, sizeof *state->grouped);
    state->keys = arena_allocate(arena, size, sizeof *state->keys);
    state->block = arena_allocate(arena, size, sizeof *state->block);
    for (size_t i = 0; i < size; i++) {
        state->places[i] = (uint16_t)i;
        state->grouped[i] = &state->block[i];
    }
}

void workload_init(struct workload *workload, const struct scenario *scenario,
                   const struct phase_spec *phase, struct population *populations)
{
    const struct load_spec *load = &phase->load;
    struct workload_state *state = memory_allocate(1, sizeof *state);
    state->scenario = scenario;
    state->phase = phase;
    state->populations = populations;
    state->timed = load->rate > 0 || load->replay;
    state->total = load->total ? load->total : DOCUMENTS_MAX;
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
    state->block_size = USUAL_BLOCK;
    size_t used = 0;
    enum use *uses = arena_allocate(&state->arena, scenario->collection_count, sizeof *uses);
    for (size_t i = 0; i < scenario->collection_count; i++) {
        enum use use = uses[i] = use_of(phase, i);
        used += use != USE_NONE;
        /* Working ahead would number documents out of the order in which they are sent. */
        state->block_size = use && is_entangled(phase, i, use) ? 1 : state->block_size;
        /* It would also pick among documents that lack those numbered as they are sent. */
        if (use == USE_ADDS_OR_REMOVES && populations[i].documents->history &&
            phase->kind != PHASE_INSERT) {
            state->block_size = 1;
        }
    }
    for (size_t i = 0; load->operation_count > 1 && i < load->operation_count; i++) {
        state->sources[i].in_order = uses[load->operations[i].collection] == USE_ADDS_OR_REMOVES;
    }
    state->spread = used > 1;
    if (state->spread && state->block_size > 1) {
        state->block_size = spread_block_size(load);
    }
    make_block(state);
    *workload = (struct workload){.block = state->block,
                                  .block_size = state->block_size,
                                  .keys = state->keys,
                                  .places = state->places,
                                  .group_starts = state->group_starts,
                                  .source_count = load->operation_count,
                                  .state = state};
}

const struct operation *workload_model(const struct workload *workload, size_t source, bool *alike)
{
    const struct source *own = &workload->state->sources[source];
    const struct documents *documents = own->population->documents;
    *alike =
        !documents->sizes &&
        (own->model.kind == OPERATION_INSERT ? !documents->history : filter_is_plain(&own->filter));
    return &own->model;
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

/* For the operation at this place of the block that is being made. */
static uint64_t choose(const struct workload_state *state, int64_t place, enum choice choice)
{
    return random_at(state->stream, (state->requests + place) * CHOICES + choice);
}

ALWAYS_INLINE int64_t pace(struct workload_state *state, const struct operation *operation)
{
    const struct load_spec *load = &state->phase->load;
    double due_ns = state->schedule * SECOND_NS / load->rate;
    double gap = operation->count;
    if (load->arrivals == ARRIVALS_POISSON) {
        gap *= -log(1 - random_unit(choose(state, operation - state->block, CHOICE_GAP)));
    }
    if (load->cycle_amplitude > 0) {
        due_ns = state->cycle_ns = cycle_time_ns(load, due_ns, state->cycle_ns);
    }
    state->schedule += gap;
    return due_ns < TIME_MAX_NS ? (int64_t)(due_ns + 0.5) : TIME_MAX_NS;
}

/* Gives a run of like operations their sizes and times. Returns how many of them the load has room
 * for. */
ALWAYS_INLINE size_t admit(struct workload_state *state, const struct population *population,
                           struct operation *run, size_t count)
{
    const struct load_spec *load = &state->phase->load;
    int64_t room = state->total - state->sent;
    if (run->kind == OPERATION_INSERT) {
        room = min64(room, population->limit - population->numbered);
    }
    int64_t batch = run->count;
    if (RARELY(room < (int64_t)count * batch)) {
        count = (size_t)min64((int64_t)count, (room + batch - 1) / batch);
        if (room % batch) {
            run[count - 1].count = (int32_t)(room % batch);
        }
    }
    for (size_t i = 0; RARELY(state->timed) && i < count; i++) {
        run[i].due_ns = load->rate > 0 ? pace(state, &run[i]) : run[i].due_ns;
        if (!load->total && run[i].due_ns >= state->phase->duration_ns) {
            return i;
        }
    }
    return count;
}

/* For operations of one source, in the block that is being made. */
ALWAYS_INLINE void pick_documents(struct workload_state *state, struct operation *const *operations,
                                  size_t count, int64_t elapsed_ns)
{
    struct source *source = &state->sources[operations[0]->source];
    const struct operation_spec *spec = source->model.spec;
    uint64_t bits[PICKS_MAX];
    for (size_t i = 0; i < count; i++) {
        bits[i] = choose(state, operations[i] - state->block, CHOICE_PICK);
    }
    picker_pick(&source->picker, source->population, bits, elapsed_ns, operations, count);
    for (size_t i = 0; spec->limit_min && spec->limit_min < spec->limit && i < count; i++) {
        uint64_t choices = (uint64_t)(spec->limit - spec->limit_min + 1);
        operations[i]->limit =
            source->model.limit -
            (float)random_below(choose(state, operations[i] - state->block, CHOICE_LIMIT), choices);
    }
}

/* Makes the next operations from copies of one model, which has no `source` if it is replayed.
 * Returns how many; fewer than were wanted end the load. */
ALWAYS_INLINE size_t make_run(struct workload_state *state, struct source *source,
                              struct operation *run, size_t wanted, int64_t elapsed_ns)
{
    struct population *population =
        source ? source->population : &state->populations[run->collection];
    size_t count = admit(state, population, run, wanted);
    if (RARELY(count < wanted)) {
        state->ended = true;
        if (!count) {
            return 0;
        }
    }
    count = wanted == 1 ? 1 : count; /* as the compiler cannot tell */
    int64_t batch = run->count, sent = (int64_t)(count - 1) * batch + run[count - 1].count;
    if (run->kind != OPERATION_INSERT) {
        if (RARELY(source && source->in_order)) {
            pick_documents(state, &run, 1, elapsed_ns);
        }
    } else if (population->documents->history) {
        for (size_t i = 0; i < count; i++) {
            run[i].document = UNNUMBERED;
        }
    } else {
        int64_t first = population->numbered;
#pragma GCC unroll 4
        for (size_t i = 0; i < count; i++) {
            run[i].document = first + (int64_t)i * batch;
        }
        population->numbered += sent;
    }
    state->sent += sent;
    return count;
}

/* The three ways to fill the block. Each returns how many operations it has. */

FOR_EACH_PROCESSOR static size_t fill_from_one(struct workload_state *state, int64_t elapsed_ns)
{
    for (size_t i = 0; !state->modelled && i < state->block_size; i++) {
        state->block[i] = state->sources->model;
    }
    state->modelled = true;
    return make_run(state, state->sources, state->block, state->block_size, elapsed_ns);
}

FOR_EACH_PROCESSOR static size_t fill_from_mix(struct workload_state *state, int64_t elapsed_ns)
{
    size_t size = state->block_size;
    struct operation *block = state->block;
    struct source **chosen = state->chosen;
    for (size_t i = 0; i < size; i++) {
        uint64_t bits = choose(state, (int64_t)i, CHOICE_KIND);
        struct source *source = state->guide[bits >> (64 - GUIDE_BITS)];
        while (RARELY(bits > source->share_end)) {
            source++;
        }
        chosen[i] = source;
    }
    for (size_t i = 0; i < size; i++) {
        block[i] = chosen[i]->model;
        if (RARELY(!make_run(state, chosen[i], &block[i], 1, elapsed_ns))) {
            return i;
        }
    }
    return size;
}

static size_t fill_from_log(struct workload_state *state, int64_t elapsed_ns)
{
    const struct load_spec *load = &state->phase->load;
    size_t count = 0;
    while (count < state->block_size && !state->ended) {
        size_t index = ((size_t)state->requests + count) % load->replay->operation_count;
        size_t part = load->part_order ? load->part_order[index] : 0;
        struct track *track = &state->tracks[part];
        replay_player_operation(track->player, track->played++,
                                state->populations[load->parts[part].collection].numbered,
                                &state->block[count]);
        count += make_run(state, NULL, &state->block[count], 1, elapsed_ns);
    }
    return count;
}

/* Adds what is cheaper to work out for many operations of one collection at once. Their keys
 * are left in `keys` too. */
static void complete(struct workload_state *state, struct operation *const *operations,
                     size_t count, shardsim_key *keys)
{
    struct population *population = &state->populations[operations[0]->collection];
    bool replayed = state->phase->load.replay;
    int64_t documents[WORKLOAD_GROUP_MAX];
    size_t made = 0;
#pragma GCC unroll 4
    do {
        documents[made] = max64(0, operations[made]->document);
    } while (++made < count);
    shard_key_of_documents(population->shard_key, documents, count, keys);
    for (size_t i = 0; replayed && i < count; i++) {
        keys[i] = operations[i]->kind == OPERATION_INSERT ? keys[i] : operations[i]->key;
    }
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
        operations[i]->key = keys[i];
    }
    for (size_t i = 0; state->describes && i < count; i++) {
        const struct filter *filter = &state->sources[operations[i]->source].filter;
        if (!filter_is_plain(filter)) {
            filter_describe(filter, population, operations[i]);
        }
    }
    if (population->documents->sizes || replayed) {
        int32_t sizes[WORKLOAD_GROUP_MAX];
        documents_sizes(population->documents, documents, count, sizes);
        for (size_t i = 0; i < count; i++) {
            operations[i]->size_bytes = sizes[i];
        }
    }
}

/* Sorts the block's operations by collection, by counting. Returns how many groups that makes. */
static size_t group_by_collection(struct workload_state *state, size_t count)
{
    uint16_t *restrict collections = state->collections, *restrict ranks = state->ranks;
    uint16_t *restrict tallies = state->tallies;
    size_t groups = 0;
    for (size_t i = 0; i < count; i++) {
        uint16_t collection = collections[groups] = state->block[i].collection;
        ranks[i] = tallies[collection]++;
        groups += !ranks[i];
    }
    for (size_t group = 0; group < groups; group++) {
        state->group_starts[group + 1] = state->group_starts[group] + tallies[collections[group]];
        tallies[collections[group]] = state->group_starts[group];
    }
    for (size_t i = 0; i < count; i++) {
        size_t rank = (size_t)tallies[state->block[i].collection] + ranks[i];
        state->places[rank] = (uint16_t)i;
        state->grouped[rank] = &state->block[i];
    }
    for (size_t group = 0; group < groups; group++) {
        tallies[collections[group]] = 0;
    }
    return groups;
}

/* Picks documents for one collection's operations, unless that had to be done in order. */
FOR_EACH_PROCESSOR static void pick_for_group(struct workload_state *state,
                                              struct operation *const *operations, size_t count,
                                              int64_t elapsed_ns)
{
    if (operations[0]->kind == OPERATION_INSERT || state->sources[operations[0]->source].in_order) {
        return;
    }
    for (size_t first = 0, end; first < count; first = end) {
        end = state->phase->load.operation_count > 1 ? first + 1 : count;
        while (end < count && operations[end]->source == operations[first]->source) {
            end++;
        }
        pick_documents(state, operations + first, end - first, elapsed_ns);
    }
}

bool workload_refill(struct workload *workload, int64_t elapsed_ns)
{
    struct workload_state *state = workload->state;
    const struct load_spec *load = &state->phase->load;
    size_t count = state->ended                ? 0
                   : load->replay              ? fill_from_log(state, elapsed_ns)
                   : load->operation_count > 1 ? fill_from_mix(state, elapsed_ns)
                                               : fill_from_one(state, elapsed_ns);
    state->group_starts[1] = (uint16_t)count;
    workload->group_count = state->spread ? group_by_collection(state, count) : count > 0;
    for (size_t group = 0; group < workload->group_count; group++) {
        size_t first = state->group_starts[group];
        size_t size = state->group_starts[group + 1] - first;
        assert(size <= WORKLOAD_GROUP_MAX); /* In a larger block, about 32 are expected. */
        if (!load->replay) {
            pick_for_group(state, state->grouped + first, size, elapsed_ns);
        }
        complete(state, state->grouped + first, size, state->keys + first);
    }
    state->requests += (int64_t)count;
    workload->next = state->block;
    workload->end = state->block + count;
    return count > 0;
}

void workload_number(struct workload *workload, struct operation *operation, int64_t now_ns)
{
    struct population *population = &workload->state->populations[operation->collection];
    history_record(population->documents->history, operation->spec, operation->count, now_ns);
    operation->document = population->numbered;
    population->numbered += operation->count;
    complete(workload->state, &operation, 1, &(shardsim_key){0});
}

static struct replay_player *player_of(const struct workload_state *state, size_t collection)
{
    const struct load_spec *load = &state->phase->load;
    const struct replay_part *part = load_part_on(load, collection);
    return part ? state->tracks[part - load->parts].player : NULL;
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
    if (!player) {
        operation->targeting = state->sources[operation->source].model.targeting;
    } else if (operation->kind != OPERATION_INSERT) {
        int64_t due_ns = operation->due_ns;
        replay_player_operation(player, replay_player_number(player, operation),
                                state->populations[operation->collection].numbered, operation);
        operation->due_ns = due_ns;
    }
    complete(state, &operation, 1, &(shardsim_key){0});
}
