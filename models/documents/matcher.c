#include "models/documents/matcher.h"

#include "base/numbers.h"

struct condition {
    const struct field *field;
    struct code_span *spans; /* in order, and none is empty */
    size_t span_count;
};

struct clause {
    struct condition *conditions;
    size_t condition_count;
};

struct matcher {
    struct clause *clauses;
    size_t clause_count;
};

static bool allows_null(const struct replay_condition *logged)
{
    const struct value null = {.type = VALUE_NULL};
    for (size_t i = 0; i < logged->interval_count; i++) {
        const struct replay_interval *interval = &logged->intervals[i];
        if (value_compare(&interval->low, &null) < !interval->low_open &&
            value_compare(&null, &interval->high) < !interval->high_open) {
            return true;
        }
    }
    return false;
}

/* The first code above the value, or from it on. */
static uint64_t code_past(const struct field *field, const struct value *value, bool above)
{
    uint64_t code = field_code_from(field, value);
    return code + (above && field_code_has(field, code, value));
}

static struct condition condition_of(const struct replay_condition *logged,
                                     const struct field *field, struct arena *arena)
{
    struct condition condition = {
        field, arena_allocate(arena, logged->interval_count, sizeof *condition.spans), 0};
    for (size_t i = 0; i < logged->interval_count; i++) {
        const struct replay_interval *interval = &logged->intervals[i];
        struct code_span span = {code_past(field, &interval->low, interval->low_open),
                                 code_past(field, &interval->high, !interval->high_open)};
        condition.spans[condition.span_count] = span;
        condition.span_count += span.first < span.end;
    }
    return condition;
}

const struct matcher *matcher_create(const struct replay *statement,
                                     const struct documents *documents, struct arena *arena)
{
    const struct replay_operation *operation = statement->operations;
    struct matcher *matcher = arena_allocate(arena, 1, sizeof *matcher);
    matcher->clauses = arena_allocate(arena, operation->clause_count, sizeof *matcher->clauses);
    for (size_t c = 0; c < operation->clause_count; c++) {
        const struct replay_clause *logged = &operation->clauses[c];
        struct clause clause = {
            arena_allocate(arena, logged->condition_count, sizeof *clause.conditions), 0};
        bool possible = true;
        for (size_t i = 0; possible && i < logged->condition_count; i++) {
            const struct replay_condition *condition = &logged->conditions[i];
            const struct field *field =
                documents_field(documents, statement->fields[condition->field]);
            if (field) {
                clause.conditions[clause.condition_count] = condition_of(condition, field, arena);
                possible = clause.conditions[clause.condition_count++].span_count > 0;
            } else {
                possible = allows_null(condition);
            }
        }
        matcher->clauses[matcher->clause_count] = clause;
        matcher->clause_count += possible;
    }
    return matcher;
}

static bool holds(const struct condition *condition, int64_t document)
{
    uint64_t code = field_code(condition->field, document);
    const struct code_span *span = condition->spans;
    for (size_t count = condition->span_count; count > 1; count -= count / 2) {
        span += span[count / 2].first <= code ? count / 2 : 0;
    }
    return span->first <= code && code < span->end;
}

bool matcher_matches(const struct matcher *matcher, int64_t document)
{
    for (size_t c = 0; c < matcher->clause_count; c++) {
        const struct clause *clause = &matcher->clauses[c];
        size_t held = 0;
        while (held < clause->condition_count && holds(&clause->conditions[held], document)) {
            held++;
        }
        if (held == clause->condition_count) {
            return true;
        }
    }
    return false;
}

static struct stretch narrow_clause(const struct clause *clause, int64_t documents, bool *whole)
{
    struct stretch stretch = {0, documents};
    for (size_t i = 0; i < clause->condition_count; i++) {
        const struct condition *condition = &clause->conditions[i];
        const struct field *field = condition->field;
        *whole = *whole && field->ordered && condition->span_count == 1;
        if (field->ordered) {
            uint64_t end = condition->spans[condition->span_count - 1].end;
            stretch.first = max64(stretch.first,
                                  field_documents_below(field, condition->spans->first, documents));
            stretch.end = min64(stretch.end, field_documents_below(field, end, documents));
        }
    }
    return stretch;
}

struct stretch matcher_narrow(const struct matcher *matcher, int64_t documents, bool *whole)
{
    struct stretch hull = {documents, 0};
    *whole = matcher->clause_count == 1;
    for (size_t c = 0; c < matcher->clause_count; c++) {
        struct stretch stretch = narrow_clause(&matcher->clauses[c], documents, whole);
        if (stretch.first < stretch.end) {
            hull = (struct stretch){min64(hull.first, stretch.first), max64(hull.end, stretch.end)};
        }
    }
    return hull.first < hull.end ? hull : (struct stretch){0, 0};
}

void rules_add(struct rules *rules, struct rule rule)
{
    for (size_t i = 0; i < rules->count; i++) {
        struct rule *other = &rules->each[i];
        if (other->matcher == rule.matcher && other->stretch.end == rule.stretch.first) {
            other->stretch.end = rule.stretch.end;
            return;
        }
    }
    rules->each = memory_reserve(rules->each, &rules->capacity, rules->count + 1, sizeof rule);
    rules->each[rules->count++] = rule;
}

int64_t rules_sum(const struct rules *rules, int64_t document)
{
    int64_t sum = 0;
    for (size_t i = 0; i < rules->count; i++) {
        const struct rule *rule = &rules->each[i];
        if (rule->stretch.first <= document && document < rule->stretch.end &&
            matcher_matches(rule->matcher, document)) {
            sum += rule->amount;
        }
    }
    return sum;
}
