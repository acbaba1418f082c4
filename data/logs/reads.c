#include "data/logs/reads.h"

#include "base/numbers.h"
#include "data/logs/buckets.h"
#include "data/logs/members.h"

/* MongoDB nests pipelines 20 deep. The budget ends the walk through views that name each other. */
enum { NESTING_MAX = 20, READS_OF_ENTRY_MAX = 1000, TIMES_MAX = 1 << 30 };

struct walk {
    struct log_collections *collections;
    bson_iter_t body;
    read_visitor *visit;
    void *context;
    int budget;
};

/* How often a pipeline runs, and what is known of the documents in it. Negative is unknown. */
struct flow {
    int64_t times;
    int64_t entering, leaving;
    bool continues; /* it is a later batch, so what runs once has run */
    int depth;
};

static void read_from(struct walk *walk, struct log_collection *collection, const bson_t *stages,
                      struct flow flow);

/* Stages are only walked through in order, so their keys need not count up. */
static void append_stage(bson_t *stages, const char *name, const bson_iter_t *value)
{
    bson_t stage;
    BSON_APPEND_DOCUMENT_BEGIN(stages, "", &stage);
    bson_append_iter(&stage, name, -1, value);
    bson_append_document_end(stages, &stage);
}

static void append_made_stage(bson_t *stages, bson_t *stage)
{
    BSON_APPEND_DOCUMENT(stages, "", stage);
    bson_destroy(stage);
}

/* A variable without a value stands for the value of some stored document. */
static void append_join_match(bson_t *stages, const char *field, const bson_iter_t *value)
{
    char *path = bson_strdup_printf("$%s", field);
    append_made_stage(stages,
                      value ? BCON_NEW("$match", "{", field, BCON_ITER((bson_iter_t *)value), "}")
                            : BCON_NEW("$match", "{", "$expr", "{", "$eq", "[", BCON_UTF8(path),
                                       "$$outerValue", "]", "}", "}"));
    bson_free(path);
}

static bool is_one_of(const char *name, const char *const *names)
{
    while (*names && strcmp(*names, name) != 0) {
        names++;
    }
    return *names;
}

static bool keeps_count(const char *stage)
{
    static const char *const names[] = {"$lookup",      "$graphLookup", "$project", "$addFields",
                                        "$set",         "$unset",       "$sort",    "$limit",
                                        "$replaceRoot", "$replaceWith", NULL};
    return is_one_of(stage, names);
}

static bool is_plain_value(const bson_iter_t *value)
{
    return !BSON_ITER_HOLDS_DOCUMENT(value) && !BSON_ITER_HOLDS_ARRAY(value) &&
           !BSON_ITER_HOLDS_REGEX(value);
}

static bool find_equality(const bson_iter_t *filter, const char *field, bson_iter_t *value)
{
    return element_enter(filter, value) && bson_iter_find(value, field) && is_plain_value(value);
}

/* The most documents that can leave the stage. */
static int64_t bound_after(const bson_iter_t *stage, int64_t bound)
{
    bson_iter_t filter, id;
    const char *name = member_first_key(stage);
    int64_t own = member_integer(element_find(stage, "$limit", &id) ? &id : NULL, -1);
    if (element_find(stage, "$match", &filter)) {
        own = find_equality(&filter, "_id", &id)      ? 1
              : element_find(&filter, "_id.$in", &id) ? (int64_t)element_count(&id)
                                                      : -1;
    } else if (!strcmp(name, "$unwind") || !strcmp(name, "$unionWith")) {
        return -1;
    }
    return own < 0 ? bound : bound < 0 ? own : min64(own, bound);
}

/* The documents that enter the stage at which `rest` stands. Most joins find one document each, so
 * an $unwind after one changes the count less than a $group does. */
static int64_t count_entering(bson_iter_t rest, struct flow flow)
{
    bool same = true, near = true;
    while (bson_iter_next(&rest)) {
        const char *name = member_first_key(&rest);
        same &= keeps_count(name);
        near &= keeps_count(name) ||
                is_one_of(name, (const char *[]){"$unwind", "$match", "$skip", NULL});
    }
    if (flow.leaving >= 0 && (same || (near && flow.entering < 0))) {
        return flow.leaving;
    }
    return flow.continues ? 0 : flow.entering >= 0 ? flow.entering : max64(flow.leaving, 1);
}

/* A stage names a collection of the same database by a string, and any by {db, coll}. */
static struct log_collection *named_by(struct walk *walk, const struct log_collection *from,
                                       const bson_iter_t *stage, const char *member)
{
    bson_iter_t name;
    if (!element_find(stage, member, &name)) {
        name = *stage;
    }
    const char *database = element_text(&name, "db");
    return log_collection_named(walk->collections, *database ? database : from->namespace,
                                *member_string(&name) ? member_string(&name)
                                                      : element_text(&name, "coll"));
}

/* `filter` is the outer pipeline's, while the documents are as it found them; otherwise NULL. */
static void follow_join(struct walk *walk, const struct log_collection *outer,
                        const bson_iter_t *join, const bson_iter_t *filter, int64_t documents,
                        struct flow flow)
{
    bson_t stages = BSON_INITIALIZER;
    bson_iter_t value, member;
    const char *start = element_text(join, "startWith");
    const char *local = *start == '$' ? start + 1 : element_text(join, "localField");
    const char *foreign = element_text(join, "foreignField");
    foreign = *foreign ? foreign : element_text(join, "connectToField");
    if (*foreign) {
        append_join_match(&stages, foreign,
                          filter && find_equality(filter, local, &value) ? &value : NULL);
    }
    if (element_find(join, "restrictSearchWithMatch", &member)) {
        append_stage(&stages, "$match", &member);
    }
    if (element_find(join, "pipeline", &member)) {
        members_append_all(&stages, &member);
    }
    /* A pipeline that uses nothing of the outer document runs once. */
    bool correlated = *foreign || (element_find(join, "let", &member) && element_count(&member));
    int64_t each = correlated ? min64(documents, TIMES_MAX) : !flow.continues;
    bool unites = !strcmp(bson_iter_key(join), "$unionWith");
    read_from(walk, named_by(walk, outer, join, unites ? "coll" : "from"), &stages,
              (struct flow){min64(flow.times * each, TIMES_MAX), -1, -1, false, flow.depth + 1});
    bson_destroy(&stages);
}

static void follow_stages(struct walk *walk, const struct log_collection *collection,
                          const bson_iter_t *stages, struct flow flow)
{
    bson_iter_t item, stage, filter, branch;
    bool filtered = false;
    for (bool entered = element_enter(stages, &item);
         entered && walk->budget > 0 && bson_iter_next(&item);) {
        if (!element_enter(&item, &stage) || !bson_iter_next(&stage)) {
            continue;
        }
        const char *name = bson_iter_key(&stage);
        if (is_one_of(name, (const char *[]){"$lookup", "$graphLookup", "$unionWith", NULL})) {
            follow_join(walk, collection, &stage, filtered ? &filter : NULL,
                        count_entering(item, flow), flow);
        } else if (!strcmp(name, "$facet") && element_enter(&stage, &branch)) {
            while (bson_iter_next(&branch)) {
                follow_stages(
                    walk, collection, &branch,
                    (struct flow){flow.times, flow.entering, -1, flow.continues, flow.depth});
            }
        } else if (!strcmp(name, "$merge") || !strcmp(name, "$out")) {
            walk->visit(walk->context, &(struct read){named_by(walk, collection, &stage, "into"),
                                                      NULL, !flow.continues, true, true});
        }
        if (!strcmp(name, "$match")) {
            filter = stage;
        }
        filtered = !strcmp(name, "$match") ||
                   (filtered &&
                    is_one_of(name, (const char *[]){"$sort", "$skip", "$limit", "$lookup", NULL}));
        flow.entering = bound_after(&item, flow.entering);
    }
}

static void append_view_stages(bson_t *stages, const struct log_collection *view, int depth)
{
    if (view->view_on && depth < VIEW_DEPTH_MAX) {
        append_view_stages(stages, view->view_on, depth + 1);
        bson_iter_t own = document_kept(view->view_stages), stage;
        if (element_find(&own, "0.$_internalUnpackBucket", &stage)) {
            buckets_append_stages(stages, &own, NULL);
        } else {
            members_append_all(stages, &own);
        }
    }
}

static void read_from(struct walk *walk, struct log_collection *collection, const bson_t *stages,
                      struct flow flow)
{
    if (flow.depth > NESTING_MAX || !flow.times || walk->budget-- <= 0) {
        return;
    }
    bson_t command = BSON_INITIALIZER, wrapper = BSON_INITIALIZER, all;
    BSON_APPEND_ARRAY_BEGIN(&command, "pipeline", &all);
    append_view_stages(&all, collection, 0);
    bson_concat(&all, stages);
    bson_append_array_end(&command, &all);
    bson_iter_t member;
    for (const char *const *name = (const char *[]){"collation", "let", NULL}; *name; name++) {
        if (element_find(&walk->body, *name, &member)) {
            bson_append_iter(&command, NULL, 0, &member);
        }
    }
    bson_iter_t whole = element_of_document(&wrapper, bson_get_data(&command), command.len);
    collection = log_collection_root(collection);
    walk->visit(walk->context,
                &(struct read){collection, &whole, flow.times, flow.depth > 0, false});
    element_find(&whole, "pipeline", &member);
    follow_stages(walk, collection, &member, flow);
    bson_destroy(&command);
    bson_destroy(&wrapper);
}

/* On a view, the server makes a pipeline of any read. */
static void append_as_stages(bson_t *stages, const struct query_entry *entry,
                             const bson_iter_t *body)
{
    bson_iter_t member;
    if (element_find(body, "pipeline", &member)) {
        members_append_all(stages, &member);
    } else if (element_find(body, command_filter_name(entry->command), &member)) {
        append_stage(stages, "$match", &member);
    }
    for (const char *const *name = (const char *[]){"$sort", "$skip", "$limit", NULL}; *name;
         name++) {
        if (element_find(body, *name + 1, &member) && member_integer(&member, 1) > 0) {
            append_stage(stages, *name, &member);
        }
    }
    if (entry->command == COMMAND_COUNT || entry->command == COMMAND_DISTINCT) {
        append_made_stage(stages, BCON_NEW("$count", "matches"));
    }
}

void reads_visit(struct log_collections *collections, const struct query_entry *entry,
                 read_visitor *visit, void *context)
{
    struct walk walk = {collections, document_kept(entry->body), visit, context,
                        READS_OF_ENTRY_MAX};
    bson_t stages = BSON_INITIALIZER, wrapper = BSON_INITIALIZER;
    append_as_stages(&stages, entry, &walk.body);
    if (entry->on_buckets) {
        bson_iter_t packed = element_of_document(&wrapper, bson_get_data(&stages), stages.len);
        bson_reinit(&stages);
        buckets_append_stages(&stages, &packed, entry->collection->meta_field);
    }
    struct flow flow = {1, -1, entry->returned, entry->continues, 0};
    if (entry->merges) { /* The other half has read the collection. */
        bson_iter_t rest = element_of_document(&wrapper, bson_get_data(&stages), stages.len);
        follow_stages(&walk, entry->collection, &rest, flow);
    } else {
        read_from(&walk, entry->collection, &stages, flow);
    }
    bson_destroy(&stages);
    bson_destroy(&wrapper);
}
