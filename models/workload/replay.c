#include "models/workload/replay.h"

#include "base/numbers.h"
#include "models/replay_log.h"
#include "models/values/hash.h"

#include <math.h>
#include <stdlib.h>

/* An operation is planned again once the collection has grown by one part in this many. */
enum { REPLAN_GROWTH = 128 };

struct plan {
    struct operation operation;
    struct access access;
    int64_t stored; /* when it was made, plus one; 0 until then */
};

struct replay_player {
    const struct replay *replay;
    const struct scenario *scenario;
    const struct documents *documents;
    const struct shard_key *key;
    const struct field **fields; /* for each of the log's; NULL where the documents have none */
    struct operation_spec specs[OPERATION_KINDS];
    struct plan *plans;
    int64_t stored;
    struct key_range *ranges; /* of the operation being planned */
    size_t range_count, range_capacity;
    struct arena arena;
};

/* Both ends are inclusive. */
struct code_range {
    uint64_t first, last;
};

struct replay_player *replay_player_create(const struct replay *replay,
                                           const struct scenario *scenario,
                                           const struct documents *documents,
                                           const struct shard_key *shard_key)
{
    struct replay_player *player = memory_allocate(1, sizeof *player);
    *player = (struct replay_player){
        .replay = replay, .scenario = scenario, .documents = documents, .key = shard_key};
    player->plans = arena_allocate(&player->arena, replay->operation_count, sizeof *player->plans);
    player->fields = arena_allocate(&player->arena, replay->field_count, sizeof *player->fields);
    for (size_t i = 0; i < replay->field_count; i++) {
        player->fields[i] = documents_field(documents, replay->fields[i]);
    }
    for (int kind = 0; kind < OPERATION_KINDS; kind++) {
        player->specs[kind] = (struct operation_spec){
            .kind = kind, .share = 1, .batch = 1, .ordered = true, .limit = 1, .limit_min = 1};
    }
    return player;
}

void replay_player_destroy(struct replay_player *player)
{
    if (player) {
        free(player->ranges);
        arena_finish(&player->arena);
        free(player);
    }
}

/* The lowest code up to which the stored documents have this share. */
static uint64_t code_at_share(const struct field *field, double share, int64_t stored)
{
    uint64_t low = 0;
    for (uint64_t high = field->code_count - 1; low < high;) {
        uint64_t middle = low + (high - low) / 2;
        if (field->type->share(field, 0, middle, stored) < share) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

/* The log speaks of the file's documents. As a rising field grows past them, a range keeps its
 * number of documents and its relative place, so a query for the newest stays one for the newest.
 */
static struct code_range follow_growth(const struct replay_player *player,
                                       const struct field *field, struct code_range codes)
{
    int64_t recorded = player->documents->recorded, stored = player->stored;
    if (!field->monotonic || !recorded || stored <= recorded) {
        return codes;
    }
    double half_document = 0.5 / (double)stored;
    double below = codes.first ? field->type->share(field, 0, codes.first - 1, recorded) : 0;
    double width = field->type->share(field, codes.first, codes.last, recorded);
    if (width > 1 - half_document) {
        return (struct code_range){0, field->code_count - 1};
    }
    double new_width = fmax(width * (double)recorded / (double)stored, 2 * half_document);
    double start = fmin(below / (1 - width), 1) * (1 - new_width);
    uint64_t first = code_at_share(field, start + half_document, stored);
    uint64_t last = code_at_share(field, start + new_width - half_document, stored);
    return (struct code_range){first, codes.first == codes.last || last < first ? first : last};
}

/* A value that no document has counts as its neighbour, which is in the same chunk or the next.
 * But one of another type or past either end, as when CSV has lost the types or the log is from
 * other data, stands for some stored value; otherwise all such values would crowd into one chunk.
 */
static uint64_t code_of_point(const struct replay_player *player, const struct field *field,
                              const struct value *value)
{
    uint64_t code = field_code_from(field, value);
    bool above = code == field->code_count;
    code -= above;
    struct field_scratch scratch;
    struct value found = field->type->value(field, code, &scratch);
    bool beyond = above || (!code && value_compare(&found, value));
    if (value_rank(found.type) != value_rank(value->type) || (beyond && !field->monotonic)) {
        int64_t hash, recorded = player->documents->recorded;
        hash_values(value, 1, &hash);
        int64_t document =
            (int64_t)((uint64_t)hash %
                      (uint64_t)(recorded ? min64(recorded, player->stored) : player->stored));
        field->type->codes(field, &document, 1, &code);
    }
    return code;
}

static struct code_range codes_of(const struct replay_player *player, const struct field *field,
                                  const struct replay_interval *interval, bool point)
{
    if (point) {
        uint64_t code = code_of_point(player, field, &interval->low);
        return follow_growth(player, field, (struct code_range){code, code});
    }
    uint64_t top = field->code_count - 1;
    uint64_t first = field_code_from(field, &interval->low);
    first = first < top ? first : top;
    uint64_t last = field_code_from(field, &interval->high);
    last = last < top ? last : top;
    if (last > first) {
        struct field_scratch scratch;
        struct value found = field->type->value(field, last, &scratch);
        last -= value_compare(&found, &interval->high) > 0;
    }
    return follow_growth(player, field, (struct code_range){first, last < first ? first : last});
}

/* The bits of one field of the key, for each end of an interval. */
static struct key_range bits_of(const struct replay_player *player, size_t part,
                                const struct replay_condition *condition, size_t index)
{
    const struct shard_key *key = player->key;
    const struct replay_interval *interval = &condition->intervals[index];
    if (key->parts[part].hashed) {
        struct value values[KEY_FIELDS_MAX] = {0};
        values[part].type = VALUE_INTEGER;
        hash_values(&interval->low, 1, &values[part].integer);
        shardsim_key bits = shard_key_encode(key, (struct key_literal){values});
        return (struct key_range){bits, bits};
    }
    struct code_range codes =
        codes_of(player, key->parts[part].field, interval, condition->equality);
    return (struct key_range){shard_key_with_code(key, 0, part, codes.first),
                              shard_key_with_code(key, 0, part, codes.last)};
}

/* NULL if the clause leaves that field of the key free. */
static const struct replay_condition *condition_on(const struct replay_player *player,
                                                   const struct replay_clause *clause, size_t part)
{
    const struct key_part *own = &player->key->parts[part];
    for (size_t i = 0; i < clause->condition_count; i++) {
        const struct replay_condition *condition = &clause->conditions[i];
        if (player->fields[condition->field] == own->field) {
            return condition->equality || !own->hashed ? condition : NULL;
        }
    }
    return NULL;
}

static struct key_range overall_bits(const struct replay_player *player, size_t part,
                                     const struct replay_condition *condition)
{
    if (!condition) {
        return (struct key_range){0, shard_key_prefix(player->key, 0, part).last ^
                                         shard_key_prefix(player->key, 0, part + 1).last};
    }
    struct key_range overall = {KEY_MAX, 0};
    for (size_t i = 0; i < condition->interval_count; i++) {
        struct key_range bits = bits_of(player, part, condition, i);
        overall.first = bits.first < overall.first ? bits.first : overall.first;
        overall.last = bits.last > overall.last ? bits.last : overall.last;
    }
    return overall;
}

/* As mongos does: the first field that is not one value gives a range for each of its intervals,
 * and the others give only their overall bounds. False if the clause needs every shard. */
static bool add_ranges(struct replay_player *player, const struct replay_clause *clause)
{
    if (!condition_on(player, clause, 0)) {
        return false;
    }
    const struct replay_condition *split = NULL;
    size_t split_part = 0;
    bool fixed = true;
    struct key_range rest = {0, 0};
    for (size_t part = 0; part < player->key->part_count; part++) {
        const struct replay_condition *condition = condition_on(player, clause, part);
        if (fixed && condition && condition->interval_count > 1) {
            split = condition;
            split_part = part;
        } else {
            struct key_range bits = overall_bits(player, part, condition);
            rest = (struct key_range){rest.first | bits.first, rest.last | bits.last};
        }
        fixed = fixed && condition && condition->equality && condition->interval_count == 1;
    }
    size_t count = split ? split->interval_count : 1;
    player->ranges = memory_reserve(player->ranges, &player->range_capacity,
                                    player->range_count + count, sizeof *player->ranges);
    for (size_t i = 0; i < count; i++) {
        struct key_range bits =
            split ? bits_of(player, split_part, split, i) : (struct key_range){0};
        player->ranges[player->range_count++] =
            (struct key_range){rest.first | bits.first, rest.last | bits.last};
    }
    return true;
}

static int compare_ranges(const void *left, const void *right)
{
    const struct key_range *a = left, *b = right;
    return (a->first > b->first) - (a->first < b->first);
}

static void merge_ranges(struct replay_player *player)
{
    struct key_range *ranges = player->ranges;
    qsort(ranges, player->range_count, sizeof *ranges, compare_ranges);
    size_t last = 0;
    for (size_t i = 1; i < player->range_count; i++) {
        if (ranges[i].first > ranges[last].last) {
            ranges[++last] = ranges[i];
        } else if (ranges[i].last > ranges[last].last) {
            ranges[last].last = ranges[i].last;
        }
    }
    player->range_count = last + 1;
}

static void plan_targeting(struct replay_player *player, const struct replay_operation *logged,
                           struct operation *operation)
{
    player->range_count = 0;
    for (size_t i = 0; i < logged->clause_count; i++) {
        if (!add_ranges(player, &logged->clauses[i])) {
            operation->targeting = TARGET_ALL;
            return;
        }
    }
    if (!player->range_count) { /* a filter that nothing can match still goes to one shard */
        operation->targeting = TARGET_KEY;
        operation->range = (struct key_range){operation->key, operation->key};
        return;
    }
    merge_ranges(player);
    operation->key = player->ranges[0].first;
    if (player->range_count == 1) {
        operation->range = player->ranges[0];
        operation->targeting = operation->key == operation->range.last ? TARGET_KEY : TARGET_RANGE;
        return;
    }
    struct key_range *ranges = arena_allocate(&player->arena, player->range_count, sizeof *ranges);
    for (size_t i = 0; i < player->range_count; i++) {
        ranges[i] = player->ranges[i];
    }
    operation->targeting = TARGET_RANGES;
    operation->ranges = ranges;
    operation->range_count = player->range_count;
}

/* The share of the documents that meet the condition. An equality on a field that the documents
 * lack is taken to find one of them, and a range a tenth. */
static double selectivity(const struct replay_player *player,
                          const struct replay_condition *condition)
{
    const struct field *field = player->fields[condition->field];
    if (!field) {
        return condition->equality ? (double)condition->interval_count / (double)player->stored
                                   : 0.1;
    }
    double share = 0;
    for (size_t i = 0; i < condition->interval_count; i++) {
        struct code_range codes =
            codes_of(player, field, &condition->intervals[i], condition->equality);
        share += field->type->share(field, codes.first, codes.last, player->stored);
    }
    return fmin(share, 1);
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
        size_t count = (size_t)min64((int64_t)clause->condition_count, FILTER_FIELDS_MAX);
        for (size_t i = 0; i < count; i++) {
            const struct replay_condition *condition = &clause->conditions[i];
            fields[i] = (struct filter_field){player->replay->fields[condition->field],
                                              condition->equality};
        }
        struct access access = access_plan(&player->scenario->collection, player->documents, fields,
                                           count, logged->sort);
        double matching = 1, scanned = 1;
        for (size_t i = 0; i < count; i++) {
            double share = selectivity(player, &clause->conditions[i]);
            matching *= share;
            scanned *= access.bound_fields >> i & 1 ? share : 1;
        }
        matches += matching;
        candidates += scanned;
        access.by_id =
            access.by_id && logged->clause_count == 1 && clause->conditions[0].interval_count == 1;
        plan->access = plan->access.indexed ? access : plan->access;
    }
    double stored = (double)player->stored;
    matches = fmin(fmax(matches * stored, (double)logged->returned), stored);
    plan->operation.matches = (float)matches;
    plan->operation.candidates = (float)fmin(fmax(candidates * stored, matches), stored);
}

static void make_plan(struct replay_player *player, size_t index)
{
    const struct replay_operation *logged = &player->replay->operations[index];
    struct plan *plan = &player->plans[index];
    plan->operation = (struct operation){
        .document = -1,
        .spec = &player->specs[logged->kind],
        .access = &plan->access,
        .count = logged->count,
        .size_bytes = (int32_t)player->documents->mean_size_bytes,
        .limit = logged->limit ? (float)logged->limit : INFINITY,
        .coldness = 0.5F,
    };
    if (logged->kind != OPERATION_INSERT) {
        /* Where the filter does not say where its documents are, they are anywhere. */
        int64_t document = (int64_t)(fmod((double)index * M_SQRT2, 1) * (double)player->stored);
        shard_key_of_documents(player->key, &document, 1, &plan->operation.key);
        plan_targeting(player, logged, &plan->operation);
        plan_access(player, logged, plan);
    }
}

void replay_player_operation(struct replay_player *player, int64_t number, int64_t stored,
                             struct operation *operation)
{
    const struct replay *replay = player->replay;
    size_t index = (size_t)number % replay->operation_count;
    struct plan *plan = &player->plans[index];
    if (stored >= plan->stored + plan->stored / REPLAN_GROWTH) {
        player->stored = max64(stored, 1);
        make_plan(player, index);
        plan->stored = stored + 1;
    }
    *operation = plan->operation;
    int64_t passes = number / (int64_t)replay->operation_count;
    double due_ns =
        (double)passes * (double)replay->span_ns + (double)replay->operations[index].at_ns;
    operation->due_ns = replay->span_ns ? (int64_t)fmin(due_ns, (double)TIME_MAX_NS) : -1;
}
