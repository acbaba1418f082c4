#include "data/queries/pipeline.h"

#include "base/numbers.h"
#include "models/workload/paths.h"

enum { STAGES_MAX = 100 }; /* a $match after more stays where it is */

/* A field's name is being traced back through a stage. */
struct tracing {
    const char *name;
    struct pool *pool;
    uint8_t needs;
    bool leading; /* only a $match can come before this stage */
};

struct stage_kind {
    const char *name;
    /* The field's name before the stage, or NULL if the stage makes it. A stage without this
     * function lets no $match past. */
    const char *(*name_before)(const bson_iter_t *stage, struct tracing *tracing);
    bool one_for_one; /* so that a $limit moves ahead of it */
    bool summarizes, reads_all;
};

struct earlier_stages {
    struct renaming renaming;
    struct {
        bson_iter_t body;
        const struct stage_kind *kind;
    } stages[STAGES_MAX];
    size_t count;
    size_t matches; /* that it starts with */
};

static const char *text_of(const bson_iter_t *element)
{
    return BSON_ITER_HOLDS_UTF8(element) ? bson_iter_utf8(element, NULL) : "";
}

static bool is_flag(const bson_iter_t *member)
{
    return BSON_ITER_HOLDS_NUMBER(member) || BSON_ITER_HOLDS_BOOL(member);
}

/* As {b: 1} in {a: {b: 1}}, and not an expression. */
static bool enter_subfields(const bson_iter_t *member, bson_iter_t *inner)
{
    bson_iter_t first;
    return BSON_ITER_HOLDS_DOCUMENT(member) && element_enter(member, inner) &&
           element_enter(member, &first) && bson_iter_next(&first) && *bson_iter_key(&first) != '$';
}

/* Finds the member of a specification that sets the path, or something in or around it. `rest` is
 * what the path has after the member's name, or NULL if the member lies inside the path. */
static bool find_member(const bson_iter_t *members, const char *path, bson_iter_t *member,
                        const char **rest)
{
    bson_iter_t next, inner;
    for (bool entered = element_enter(members, &next); entered && bson_iter_next(&next);) {
        const char *key = bson_iter_key(&next);
        if (!paths_overlap(path, key)) {
            continue;
        }
        *member = next;
        *rest = path_within(path, key) ? path + strlen(key) : NULL;
        if (!*rest || !**rest || !enter_subfields(&next, &inner) ||
            find_member(&next, *rest + 1, member, rest)) {
            return true;
        }
    }
    return false;
}

/* The server follows a rename only from one top-level field, as a dotted one may cross arrays. */
static const char *renamed_from(const bson_iter_t *member, const char *rest,
                                struct tracing *tracing)
{
    const char *source = text_of(member);
    size_t length = strlen(tracing->name) - (rest ? strlen(rest) : 0);
    if (!rest || source[0] != '$' || source[1] == '$' || strchr(source, '.') ||
        memchr(tracing->name, '.', length)) {
        return NULL;
    }
    return arena_format(tracing->pool->arena, "%s%s", source + 1, rest);
}

static const char *unchanged(const bson_iter_t *stage, struct tracing *tracing)
{
    (void)stage;
    return tracing->name;
}

/* The server copies a $match to just before a $redact, and moves it no further. */
static const char *before_redact(const bson_iter_t *stage, struct tracing *tracing)
{
    return tracing->leading ? unchanged(stage, tracing) : NULL;
}

static const char *before_set(const bson_iter_t *stage, struct tracing *tracing)
{
    bson_iter_t member;
    const char *rest;
    return find_member(stage, tracing->name, &member, &rest) ? renamed_from(&member, rest, tracing)
                                                             : tracing->name;
}

bool projection_includes(const bson_iter_t *members)
{
    bool includes = false;
    bson_iter_t member, inner;
    for (bool entered = element_enter(members, &member); entered && bson_iter_next(&member);) {
        includes = enter_subfields(&member, &inner)
                       ? projection_includes(&member)
                       : !is_flag(&member) || bson_iter_as_bool(&member);
        if (strcmp(bson_iter_key(&member), "_id") != 0) {
            break;
        }
    }
    return includes;
}

static const char *before_project(const bson_iter_t *stage, struct tracing *tracing)
{
    bson_iter_t member;
    const char *rest;
    if (!find_member(stage, tracing->name, &member, &rest)) {
        return !projection_includes(stage) || path_within(tracing->name, "_id") ? tracing->name
                                                                                : NULL;
    }
    if (is_flag(&member)) {
        return rest && bson_iter_as_bool(&member) ? tracing->name : NULL;
    }
    return renamed_from(&member, rest, tracing);
}

static const char *unless_overlapping(const char *name, const char *path)
{
    return name && *path && paths_overlap(name, path) ? NULL : name;
}

static const char *before_unset(const bson_iter_t *stage, struct tracing *tracing)
{
    const char *name = unless_overlapping(tracing->name, text_of(stage));
    bson_iter_t item;
    for (bool entered = element_enter(stage, &item); entered && bson_iter_next(&item);) {
        name = unless_overlapping(name, text_of(&item));
    }
    return name;
}

static const char *before_unwind(const bson_iter_t *stage, struct tracing *tracing)
{
    const char *path = *text_of(stage) ? text_of(stage) : element_text(stage, "path");
    return unless_overlapping(unless_overlapping(tracing->name, path + (*path == '$')),
                              element_text(stage, "includeArrayIndex"));
}

static const char *before_lookup(const bson_iter_t *stage, struct tracing *tracing)
{
    return unless_overlapping(tracing->name, element_text(stage, "as"));
}

static const char *grouped_by(const bson_iter_t *id, struct tracing *tracing)
{
    if (!path_within(tracing->name, "_id")) {
        return NULL;
    }
    bson_iter_t member = *id;
    const char *rest = tracing->name + strlen("_id");
    if (BSON_ITER_HOLDS_DOCUMENT(id) && (!*rest || !find_member(id, rest + 1, &member, &rest))) {
        return NULL;
    }
    const char *source = text_of(&member);
    tracing->needs |= SKILL_PAST_GROUP;
    return rest && source[0] == '$' && source[1] != '$' && !strchr(source, '.')
               ? arena_format(tracing->pool->arena, "%s%s", source + 1, rest)
               : NULL;
}

static const char *before_group(const bson_iter_t *stage, struct tracing *tracing)
{
    bson_iter_t id;
    return element_find(stage, "_id", &id) ? grouped_by(&id, tracing) : NULL;
}

static const struct stage_kind *kind_of(const char *name)
{
    static const struct stage_kind other = {.name = ""},
                                   kinds[] = {
                                       {"$match", unchanged, .one_for_one = true},
                                       {"$sort", unchanged, .one_for_one = true},
                                       {"$project", before_project, .one_for_one = true},
                                       {"$addFields", before_set, .one_for_one = true},
                                       {"$set", before_set, .one_for_one = true},
                                       {"$unset", before_unset, .one_for_one = true},
                                       {"$lookup", before_lookup, .one_for_one = true},
                                       {"$graphLookup", before_lookup, .one_for_one = true},
                                       {"$unwind", before_unwind, .one_for_one = false},
                                       {"$redact", before_redact, .one_for_one = false},
                                       {"$unionWith", unchanged, .one_for_one = false},
                                       {"$replaceRoot", .one_for_one = true},
                                       {"$replaceWith", .one_for_one = true},
                                       {"$skip", .one_for_one = true},
                                       {"$limit", .one_for_one = true},
                                       {"$group", before_group, .summarizes = true,
                                        .reads_all = true},
                                       {"$sortByCount", grouped_by, .summarizes = true,
                                        .reads_all = true},
                                       {"$count", .summarizes = true, .reads_all = true},
                                       {"$bucket", .summarizes = true, .reads_all = true},
                                       {"$bucketAuto", .reads_all = true},
                                       {"$facet", .reads_all = true},
                                       {"$setWindowFields", .reads_all = true},
                                       {"$out", .reads_all = true},
                                       {"$merge", .reads_all = true},
                                   };
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        if (!strcmp(kinds[i].name, name)) {
            return &kinds[i];
        }
    }
    return &other;
}

static const char *stored_name(const struct renaming *self, const char *name, struct pool *pool,
                               uint8_t *needs)
{
    const struct earlier_stages *earlier = (const struct earlier_stages *)self;
    struct tracing tracing = {
        name, pool, earlier->count > earlier->matches ? SKILL_MOVED_ELEMENT_MATCH : 0, false};
    for (size_t i = earlier->count; tracing.name && i--;) {
        const struct stage_kind *kind = earlier->stages[i].kind;
        tracing.leading = i <= earlier->matches;
        tracing.name =
            kind->name_before ? kind->name_before(&earlier->stages[i].body, &tracing) : NULL;
    }
    *needs |= tracing.needs;
    return tracing.name;
}

static void read_sort(struct filter_draft *draft, const struct earlier_stages *earlier,
                      const bson_iter_t *stage, struct replay_operation *operation)
{
    bson_iter_t first;
    uint8_t needs = 0;
    if (element_enter(stage, &first) && bson_iter_next(&first)) {
        const char *name =
            stored_name(&earlier->renaming, bson_iter_key(&first), &draft->scratch, &needs);
        operation->sort = name ? pool_text(draft->reader->pool, name) : NULL;
        operation->reads_all |= !name;
    }
}

void pipeline_read(struct filter_draft *draft, const bson_iter_t *pipeline,
                   struct replay_operation *operation)
{
    struct earlier_stages earlier;
    earlier.renaming.stored_name = stored_name;
    earlier.count = earlier.matches = 0;
    bool in_front = true; /* a $sort or $limit here still applies to the stored documents */
    int64_t skipped = 0;
    bson_iter_t item, stage, query;
    for (bool entered = element_enter(pipeline, &item);
         entered && earlier.count < STAGES_MAX && bson_iter_next(&item) &&
         element_enter(&item, &stage) && bson_iter_next(&stage);) {
        const char *name = bson_iter_key(&stage);
        const struct stage_kind *kind = kind_of(name);
        if (!strcmp(name, "$match")) {
            filter_draft_add(draft, &stage, &earlier.renaming);
            earlier.matches += earlier.matches == earlier.count;
        } else if (!strcmp(name, "$geoNear") && element_find(&stage, "query", &query)) {
            filter_draft_add(draft, &query, &earlier.renaming);
        } else if (in_front && !strcmp(name, "$sort")) {
            read_sort(draft, &earlier, &stage, operation);
        } else if (in_front && !strcmp(name, "$limit")) {
            operation->limit =
                operation->reads_all ? 0 : skipped + max64(element_integer(&item, name, 0), 0);
            in_front = false;
        }
        skipped += max64(element_integer(&item, "$skip", 0), 0);
        in_front &= kind->one_for_one;
        operation->summarizes |= kind->summarizes && !operation->reads_all;
        operation->reads_all |= kind->reads_all;
        earlier.stages[earlier.count].body = stage;
        earlier.stages[earlier.count++].kind = kind;
    }
}
