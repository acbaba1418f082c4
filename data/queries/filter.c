#include "data/queries/filter.h"

#include "data/queries/operators.h"

#include <stdlib.h>

/* Past this many alternatives, a further $or inside an $and is left out, which only widens. */
enum { PRODUCT_MAX = 256 };

typedef struct alternatives reader_of(struct filter_draft *draft, const bson_iter_t *element);
static reader_of read_conjunction, read_expression;

static struct alternatives anything(void)
{
    static struct replay_clause unbounded;
    return (struct alternatives){&unbounded, 1};
}

static struct replay_clause join_clauses(struct filter_draft *draft, const struct replay_clause *a,
                                         const struct replay_clause *b)
{
    size_t count = a->condition_count;
    struct replay_condition *conditions =
        pool_allocate(&draft->scratch, (count + b->condition_count) * sizeof *conditions);
    for (size_t i = 0; i < count; i++) {
        conditions[i] = a->conditions[i];
    }
    for (size_t j = 0; j < b->condition_count; j++) {
        const struct replay_condition *added = &b->conditions[j];
        size_t i = 0;
        while (i < count && conditions[i].field != added->field) {
            i++;
        }
        conditions[i] =
            i < count ? conditions_intersect(&conditions[i], added, &draft->scratch) : *added;
        count += i == count;
    }
    return (struct replay_clause){conditions, count};
}

static struct alternatives both_of(struct filter_draft *draft, struct alternatives a,
                                   struct alternatives b)
{
    if (a.count > 1 && b.count > 1 && a.count * b.count > PRODUCT_MAX) {
        return a;
    }
    struct alternatives both = {
        pool_allocate(&draft->scratch, a.count * b.count * sizeof *both.clauses), 0};
    for (size_t i = 0; i < a.count; i++) {
        for (size_t j = 0; j < b.count; j++) {
            both.clauses[both.count++] = join_clauses(draft, &a.clauses[i], &b.clauses[j]);
        }
    }
    return both;
}

static bool number_field(struct filter_reader *reader, const char *name, uint32_t *number)
{
    for (*number = 0; *number < reader->field_count; ++*number) {
        if (!strcmp(reader->fields[*number], name)) {
            return true;
        }
    }
    if (reader->field_count == LOG_FIELDS_MAX) {
        return false;
    }
    reader->fields[reader->field_count++] = pool_text(reader->pool, name);
    return true;
}

/* The condition, if there is one, on the named field. */
static struct alternatives bound_field(struct filter_draft *draft, const char *name,
                                       struct replay_condition *condition)
{
    uint8_t needs = 0;
    if (draft->renaming) {
        name = draft->renaming->stored_name(draft->renaming, name, &draft->scratch, &needs);
        draft->stranded += !name;
    }
    /* A $group makes a missing field null, so $exists and $type stay behind it. */
    if (!name || !condition || (condition->broad && needs & SKILL_PAST_GROUP) ||
        !number_field(draft->reader, name, &condition->field)) {
        return anything();
    }
    condition->needs |= draft->element_matches ? needs : needs & ~SKILL_MOVED_ELEMENT_MATCH;
    struct replay_clause clause = {pool_copy(&draft->scratch, condition, sizeof *condition), 1};
    return (struct alternatives){pool_copy(&draft->scratch, &clause, sizeof clause), 1};
}

/* For a clause whose equalities do not hold for the filter as a whole. */
static struct replay_clause loosen(struct filter_draft *draft, struct replay_clause clause,
                                   bool unhashable)
{
    struct replay_condition *conditions =
        pool_copy(&draft->scratch, clause.conditions, clause.condition_count * sizeof *conditions);
    for (size_t i = 0; i < clause.condition_count; i++) {
        conditions[i].exact = NULL;
        conditions[i].points = unhashable ? NULL : conditions[i].points;
    }
    return (struct replay_clause){conditions, clause.condition_count};
}

static struct alternatives read_field(struct filter_draft *draft, const char *name,
                                      const bson_iter_t *member);

/* Either operators that one member of an array meets, or a filter on that member's fields. */
static struct alternatives read_element_match(struct filter_draft *draft, const char *name,
                                              const bson_iter_t *operand)
{
    struct alternatives all = anything();
    bson_iter_t member;
    bool plain = operators_are(operand);
    draft->element_matches++;
    if (plain) {
        all = read_field(draft, name, operand);
    }
    for (bool entered = !plain && element_enter(operand, &member);
         entered && bson_iter_next(&member);) {
        const char *path = arena_format(&draft->arena, "%s.%s", name, bson_iter_key(&member));
        all = both_of(draft, all, read_field(draft, path, &member));
    }
    draft->element_matches--;
    if (all.count) {
        struct replay_clause clause = loosen(draft, *all.clauses, plain);
        all.clauses = pool_copy(&draft->scratch, &clause, sizeof clause);
    }
    return all;
}

static struct alternatives read_operator(struct filter_draft *draft, const char *name,
                                         const bson_iter_t *operand, const bson_iter_t *siblings)
{
    const char *key = bson_iter_key(operand);
    bson_iter_t item;
    if (!strcmp(key, "$elemMatch")) {
        return read_element_match(draft, name, operand);
    }
    if (!strcmp(key, "$all") && element_enter(operand, &item)) {
        struct alternatives all = {anything().clauses, element_count(operand) > 0};
        while (bson_iter_next(&item)) {
            all = both_of(draft, all, read_field(draft, name, &item));
        }
        return all;
    }
    struct replay_condition condition;
    bool read = operator_read(key, operand, siblings, &draft->scratch, &condition);
    return bound_field(draft, name, read ? &condition : NULL);
}

static struct alternatives read_field(struct filter_draft *draft, const char *name,
                                      const bson_iter_t *member)
{
    if (!operators_are(member)) {
        struct replay_condition condition;
        operator_read(BSON_ITER_HOLDS_REGEX(member) ? "$regex" : "$eq", member, NULL,
                      &draft->scratch, &condition);
        return bound_field(draft, name, &condition);
    }
    struct alternatives all = anything();
    bson_iter_t operand;
    for (element_enter(member, &operand); bson_iter_next(&operand);) {
        all = both_of(draft, all, read_operator(draft, name, &operand, member));
    }
    return all;
}

static struct alternatives read_and(struct filter_draft *draft, const bson_iter_t *list,
                                    reader_of *read)
{
    struct alternatives all = anything();
    bson_iter_t branch;
    for (bool entered = element_enter(list, &branch); entered && bson_iter_next(&branch);) {
        all = both_of(draft, all, read(draft, &branch));
    }
    return all;
}

static struct alternatives read_or(struct filter_draft *draft, const bson_iter_t *list,
                                   reader_of *read)
{
    size_t branches = element_count(list);
    struct alternatives any = {0};
    size_t capacity = 0, stranded = draft->stranded;
    bson_iter_t branch;
    for (bool entered = element_enter(list, &branch); entered && bson_iter_next(&branch);) {
        struct alternatives added = read(draft, &branch);
        any.clauses =
            memory_reserve(any.clauses, &capacity, any.count + added.count, sizeof *any.clauses);
        for (size_t i = 0; i < added.count; i++) {
            any.clauses[any.count++] =
                branches > 1 ? loosen(draft, added.clauses[i], false) : added.clauses[i];
        }
    }
    struct replay_clause *grown = any.clauses;
    any.clauses = pool_copy(&draft->scratch, grown, any.count * sizeof *grown);
    free(grown);
    /* An $or moves to the front of a pipeline whole or not at all. */
    return draft->stranded == stranded ? any : anything();
}

/* The server rewrites a $nor of one condition as a $not. */
static struct alternatives read_nor(struct filter_draft *draft, const bson_iter_t *list)
{
    bson_iter_t branch, member;
    if (element_count(list) != 1 || !element_find(list, "0", &branch) ||
        element_count(&branch) != 1 || !element_enter(&branch, &member) ||
        !bson_iter_next(&member) || *bson_iter_key(&member) == '$') {
        return anything();
    }
    struct replay_condition condition;
    bool read =
        operators_are(&member) && operator_read("$not", &member, NULL, &draft->scratch, &condition);
    return bound_field(draft, bson_iter_key(&member), read ? &condition : NULL);
}

static const char *text_of(const bson_iter_t *element)
{
    return BSON_ITER_HOLDS_UTF8(element) ? bson_iter_utf8(element, NULL) : "";
}

/* The field that an expression such as "$a.b" names; NULL for any other expression. */
static const char *field_of(const bson_iter_t *expression)
{
    const char *text = text_of(expression);
    if (!strncmp(text, "$$ROOT.", strlen("$$ROOT.")) ||
        !strncmp(text, "$$CURRENT.", strlen("$$CURRENT."))) {
        return strchr(text, '.') + 1;
    }
    return text[0] == '$' && text[1] != '$' ? text + 1 : NULL;
}

static bool varies_by_document(const bson_iter_t *expression)
{
    bool varies = field_of(expression) || !strcmp(text_of(expression), "$$ROOT") ||
                  !strcmp(bson_iter_key(expression), "$rand");
    bson_iter_t inner;
    for (bool entered = element_enter(expression, &inner); entered && bson_iter_next(&inner);) {
        varies |= varies_by_document(&inner);
    }
    return varies;
}

/* False if the expression must be worked out, or is a variable that an outer document binds. */
static bool find_constant(struct filter_draft *draft, const bson_iter_t *expression,
                          bson_iter_t *constant)
{
    *constant = *expression;
    const char *text = text_of(expression);
    bson_iter_t inner;
    if (!strncmp(text, "$$", 2) && draft->command && element_find(draft->command, "let", &inner)) {
        element_find(&inner, text + 2, constant);
    }
    if (element_find(constant, "$literal", &inner) || element_find(constant, "$const", &inner)) {
        *constant = inner;
        return true;
    }
    return *text_of(constant) != '$' && !operators_are(constant);
}

static struct alternatives read_comparison(struct filter_draft *draft,
                                           const bson_iter_t *comparison)
{
    static const struct replay_interval dummy = {.low.type = VALUE_NULL, .high.type = VALUE_NULL};
    bson_iter_t side, other, constant;
    if (!element_find(comparison, "0", &side) || !element_find(comparison, "1", &other)) {
        return anything();
    }
    bool mirrored = !field_of(&side);
    const bson_iter_t *operand = mirrored ? &side : &other;
    const char *field = field_of(mirrored ? &other : &side);
    if (!field || varies_by_document(operand)) {
        return anything();
    }
    char *name =
        pool_copy(&draft->scratch, bson_iter_key(comparison), bson_iter_key_len(comparison) + 1);
    if (mirrored && (!strncmp(name, "$lt", 3) || !strncmp(name, "$gt", 3))) {
        name[1] = name[1] == 'l' ? 'g' : 'l';
    }
    struct replay_condition condition = {.equality = true,
                                         .unknown = true,
                                         .needs = SKILL_EXPR_EQUALITY,
                                         .intervals = &dummy,
                                         .interval_count = 1,
                                         .points = &dummy,
                                         .point_count = 1};
    bool read = find_constant(draft, operand, &constant)
                    ? operator_read_in_expr(name, &constant, &draft->scratch, &condition)
                    : !strcmp(name, "$eq");
    return bound_field(draft, field, read ? &condition : NULL);
}

static struct alternatives read_expression(struct filter_draft *draft,
                                           const bson_iter_t *expression)
{
    bson_iter_t inner;
    if (!element_enter(expression, &inner) || !bson_iter_next(&inner)) {
        return anything();
    }
    return !strcmp(bson_iter_key(&inner), "$and")  ? read_and(draft, &inner, read_expression)
           : !strcmp(bson_iter_key(&inner), "$or") ? read_or(draft, &inner, read_expression)
                                                   : read_comparison(draft, &inner);
}

static struct alternatives read_conjunction(struct filter_draft *draft, const bson_iter_t *filter)
{
    struct alternatives all = anything();
    bson_iter_t member;
    for (bool entered = element_enter(filter, &member); entered && bson_iter_next(&member);) {
        const char *name = bson_iter_key(&member);
        if (*name != '$') {
            all = both_of(draft, all, read_field(draft, name, &member));
        } else if (!strcmp(name, "$or")) {
            all = both_of(draft, all, read_or(draft, &member, read_conjunction));
        } else if (!strcmp(name, "$and")) {
            all = both_of(draft, all, read_and(draft, &member, read_conjunction));
        } else if (!strcmp(name, "$nor")) {
            all = both_of(draft, all, read_nor(draft, &member));
        } else if (!strcmp(name, "$expr")) {
            all = both_of(draft, all, read_expression(draft, &member));
        }
        draft->searches_text |= !strcmp(name, "$text");
    }
    return all;
}

static const struct replay_interval *keep_intervals(const struct replay_interval *intervals,
                                                    size_t count, struct pool *pool)
{
    struct replay_interval *kept = pool_copy(pool, intervals, count * sizeof *kept);
    for (size_t i = 0; i < count; i++) {
        kept[i].low = value_keep(intervals[i].low, pool);
        kept[i].high =
            interval_is_point(&intervals[i]) ? kept[i].low : value_keep(intervals[i].high, pool);
    }
    return kept;
}

static struct replay_condition keep_condition(const struct replay_condition *condition,
                                              struct pool *pool)
{
    struct replay_condition kept = *condition;
    kept.intervals = keep_intervals(condition->intervals, condition->interval_count, pool);
    if (condition->points == condition->intervals) {
        kept.points = kept.intervals;
    } else if (condition->points) {
        kept.points = keep_intervals(condition->points, condition->point_count, pool);
    }
    if (condition->exact && condition->points && kept.point_count == 1) {
        kept.exact = &kept.points->low;
    } else if (condition->exact) {
        struct value exact = value_keep(*condition->exact, pool);
        kept.exact = pool_copy(pool, &exact, sizeof exact);
    }
    if (condition->under_collation) {
        struct replay_condition rest = keep_condition(condition->under_collation, pool);
        kept.under_collation = pool_copy(pool, &rest, sizeof rest);
    }
    return kept;
}

static struct replay_clause keep_clause(struct replay_clause clause,
                                        const struct filter_reader *reader)
{
    struct pool *pool = reader->pool;
    struct replay_condition *kept = pool_allocate(pool, clause.condition_count * sizeof *kept);
    bool contradicts = false; /* then the bounds of one field decide whether the router sees it */
    for (size_t i = 0; i < clause.condition_count; i++) {
        contradicts |= !clause.conditions[i].interval_count;
    }
    size_t count = 0;
    for (size_t i = 0; i < clause.condition_count; i++) {
        const struct replay_condition *condition = &clause.conditions[i];
        if (contradicts || reader->keeps_all ||
            !intervals_span_all(
                (struct intervals){condition->intervals, condition->interval_count})) {
            kept[count++] = keep_condition(condition, pool);
        }
    }
    return (struct replay_clause){kept, count};
}

void filter_draft_init(struct filter_draft *draft, struct filter_reader *reader,
                       const bson_iter_t *command)
{
    *draft = (struct filter_draft){reader, command, anything(), .scratch.arena = &draft->arena};
}

void filter_draft_add(struct filter_draft *draft, const bson_iter_t *filter,
                      const struct renaming *renaming)
{
    draft->renaming = renaming;
    draft->found = both_of(draft, draft->found, read_conjunction(draft, filter));
}

void filter_draft_finish(struct filter_draft *draft, struct replay_operation *operation)
{
    /* A text search goes to every shard, whatever else the filter says. */
    struct alternatives found = draft->searches_text ? anything() : draft->found;
    struct replay_clause *clauses =
        pool_allocate(draft->reader->pool, found.count * sizeof *clauses);
    for (size_t i = 0; i < found.count; i++) {
        clauses[i] = keep_clause(found.clauses[i], draft->reader);
    }
    operation->clauses = clauses;
    operation->clause_count = found.count;
    arena_finish(&draft->arena);
}
