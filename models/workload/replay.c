#include "models/workload/replay.h"

#include "base/numbers.h"
#include "models/documents/logged.h"
#include "models/replay_log.h"
#include "models/workload/replay_popularity.h"
#include "models/workload/replay_ranges.h"
#include "models/workload/write_rules.h"

#include <math.h>
#include <stdlib.h>

/* An operation is planned again once the collection has grown by one part in this many. */
enum { REPLAN_GROWTH = 128 };

/* Of a longer list of values, this many stand for all. */
enum { INTERVALS_SEEN_MAX = 32 };

struct plan {
    struct operation operation;
    struct access access;
    int64_t stored; /* when it was made, plus one; 0 until then */
};

struct replay_player {
    const struct replay *replay;
    const struct scenario *scenario;
    const struct collection_spec *collection;
    const struct documents *documents;
    const struct field **fields; /* for each of the log's; NULL where the documents have none */
    struct operation_spec specs[OPERATION_KINDS], unordered_insert;
    struct plan *plans;
    int64_t stored;
    struct replay_ranges *ranges;
    struct replay_popularity *popularity;
    struct arena arena;
};

struct replay_player *replay_player_create(const struct replay *replay,
                                           const struct scenario *scenario,
                                           const struct collection_spec *collection,
                                           const struct documents *documents,
                                           const struct shard_key *shard_key)
{
    struct replay_player *player = memory_allocate(1, sizeof *player);
    *player = (struct replay_player){
        .replay = replay, .scenario = scenario, .collection = collection, .documents = documents};
    player->ranges = replay_ranges_create(replay, scenario, collection, shard_key);
    player->plans = arena_allocate(&player->arena, replay->operation_count, sizeof *player->plans);
    player->fields = arena_allocate(&player->arena, replay->field_count, sizeof *player->fields);
    for (size_t i = 0; i < replay->field_count; i++) {
        player->fields[i] = documents_field(documents, replay->fields[i]);
    }
    player->popularity = replay_popularity_create(replay, player->fields, &player->arena);
    for (int kind = 0; kind < OPERATION_KINDS; kind++) {
        player->specs[kind] = (struct operation_spec){
            .kind = kind, .share = 1, .batch = 1, .ordered = true, .limit = 1, .limit_min = 1};
    }
    player->unordered_insert = player->specs[OPERATION_INSERT];
    player->unordered_insert.ordered = false;
    return player;
}

void replay_player_destroy(struct replay_player *player)
{
    if (player) {
        replay_ranges_destroy(player->ranges);
        arena_finish(&player->arena);
        free(player);
    }
}

void replay_player_rekey(struct replay_player *player, const struct collection_spec *collection,
                         const struct shard_key *shard_key)
{
    replay_ranges_destroy(player->ranges);
    player->ranges = replay_ranges_create(player->replay, player->scenario, collection, shard_key);
    player->collection = collection;
    for (size_t i = 0; i < player->replay->operation_count; i++) {
        player->plans[i].stored = 0;
    }
}

int64_t replay_player_number(const struct replay_player *player, const struct operation *operation)
{
    return ((const char *)operation->access - (const char *)&player->plans->access) /
           (int64_t)sizeof *player->plans;
}

/* A value that the log lacks finds as many documents as a few stored ones do on average. */
static double share_of_any_value(const struct field *field, int64_t stored)
{
    enum { TRIES = 8 };
    double sum = 0;
    for (int64_t i = 0; i < TRIES; i++) {
        struct logged_span span =
            logged_draw(field, &(struct value){VALUE_INTEGER, .integer = i}, stored);
        sum += logged_share(&span, stored);
    }
    return sum / TRIES;
}

/* The share of the documents that meet the condition. An equality on a field that the documents
 * lack is taken to find one of them, and a range a tenth. */
static double selectivity(const struct replay_player *player,
                          const struct replay_condition *condition)
{
    const struct field *field = player->fields[condition->field];
    if (!field) {
        return condition->broad      ? 1
               : condition->equality ? (double)condition->interval_count / (double)player->stored
                                     : 0.1;
    }
    if (condition->unknown) {
        return share_of_any_value(field, player->stored);
    }
    double share = 0;
    size_t count = condition->interval_count,
           seen = (size_t)min64((int64_t)count, INTERVALS_SEEN_MAX);
    for (size_t i = 0; i < seen; i++) {
        const struct replay_interval *interval =
            &condition->intervals[(2 * i + 1) * count / (2 * seen)];
        struct logged_span span =
            logged_span(field, &interval->low, &interval->high, player->stored);
        span.codes.first += interval->low_open && span.low && span.low_found;
        span.codes.end -= interval->high_open && span.high && span.high_found;
        share += logged_share(&span, player->stored);
    }
    return seen ? fmin(share * (double)count / (double)seen, 1) : 0;
}

/* Conditions are taken to be independent. The branches of an $or add up, and one without an index
 * makes the shard scan. */
static void plan_access(const struct replay_player *player, const struct replay_operation *logged,
                        struct plan *plan)
{
    double matches = 0, candidates = 0;
    plan->access = (struct access){.indexed = true};
    for (size_t c = 0; c < logged->clause_count; c++) {
        const struct replay_clause *clause = &logged->clauses[c];
        struct filter_field fields[FILTER_FIELDS_MAX];
        double shares[FILTER_FIELDS_MAX], matching = 1, scanned = 1;
        size_t count = 0;
        for (size_t i = 0; i < clause->condition_count; i++) {
            const struct replay_condition *condition = &clause->conditions[i];
            double share = selectivity(player, condition);
            matching *= share;
            if (!condition->broad && count < FILTER_FIELDS_MAX) {
                shares[count] = share;
                fields[count++] = (struct filter_field){player->replay->fields[condition->field],
                                                        condition->equality};
            }
        }
        struct access access =
            access_plan(player->collection, player->documents, fields, count, logged->sort);
        for (size_t i = 0; i < count; i++) {
            scanned *= access.bound_fields >> i & 1 ? shares[i] : 1;
        }
        matches += matching;
        candidates += scanned;
        access.by_id = access.by_id && logged->clause_count == 1 && clause->condition_count == 1 &&
                       clause->conditions[0].interval_count == 1;
        plan->access = plan->access.indexed ? access : plan->access;
    }
    double stored = (double)player->stored;
    matches = fmin(fmax(matches * stored, (double)logged->returned), stored);
    plan->operation.matches = (float)matches;
    plan->operation.candidates = (float)fmin(fmax(candidates * stored, matches), stored);
}

/* What becomes of the matches. */
static void plan_outcome(const struct replay_player *player, const struct replay_operation *logged,
                         struct plan *plan)
{
    struct access *access = &plan->access;
    /* A count without a filter takes the number that each shard keeps. */
    if (logged->command == COMMAND_COUNT && !logged->reads_all) {
        *access = (struct access){.by_id = true, .indexed = true, .bound_fields = 1};
        plan->operation.matches = plan->operation.candidates = 1;
    }
    access->summarizes = logged->summarizes;
    access->results =
        logged->reads_all || logged->summarizes ? (float)max64(logged->returned, 1) : 0;
    const struct collection_spec *collection = player->collection;
    struct write_verdict verdict =
        write_judge(&(struct keyed_log){player->replay, &collection->shard_key, collection,
                                        player->scenario->cluster.release},
                    logged);
    access->broadcasts = !verdict.two_phase;
    access->changes_key = verdict.changes_key;
    access->refusal = verdict.refusal;
    access->refusal_on_one_shard = verdict.refusal_on_one_shard;
}

static void make_plan(struct replay_player *player, size_t index)
{
    const struct replay_operation *logged = &player->replay->operations[index];
    struct plan *plan = &player->plans[index];
    plan->operation = (struct operation){
        .document = -1,
        .spec = logged->unordered ? &player->unordered_insert : &player->specs[logged->kind],
        .access = &plan->access,
        .count = logged->count,
        .kind = logged->kind,
        .size_bytes = (int32_t)player->documents->mean_size_bytes,
        .limit = logged->limit ? (float)logged->limit : INFINITY,
        .collection = (uint16_t)player->collection->number,
    };
    if (logged->kind != OPERATION_INSERT) {
        replay_ranges_target(player->ranges, index, player->stored, &plan->operation);
        plan_access(player, logged, plan);
        plan_outcome(player, logged, plan);
        plan->access.popularity = replay_popularity_of(player->popularity, index, player->stored);
    }
}

void replay_player_operation(struct replay_player *player, int64_t number, int64_t stored,
                             struct operation *operation)
{
    const struct replay *replay = player->replay;
    size_t index = (size_t)number % replay->operation_count;
    size_t first = index - replay->operations[index].repeats;
    struct plan *plan = &player->plans[first];
    if (stored >= plan->stored + plan->stored / REPLAN_GROWTH) {
        player->stored = max64(stored, 1);
        make_plan(player, first);
        plan->stored = stored + 1;
    }
    *operation = plan->operation;
    int64_t passes = number / (int64_t)replay->operation_count;
    double due_ns =
        (double)passes * (double)replay->span_ns + (double)replay->operations[index].at_ns;
    operation->due_ns = replay->span_ns ? (int64_t)fmin(due_ns, (double)TIME_MAX_NS) : -1;
}
