#include "data/logs/entry.h"

#include "base/numbers.h"
#include "data/logs/line.h"

#include <strings.h>

enum { WRITE_CONFLICT = 112, WOULD_CHANGE_OWNING_SHARD = 283 };

struct command_form {
    const char *name;
    const char *filter;     /* the member that holds it; a statement's, if it has those */
    const char *statements; /* the member that lists them */
};

static const struct command_form forms[] = {
    [COMMAND_FIND] = {"find", "filter", NULL},
    [COMMAND_COUNT] = {"count", "query", NULL},
    [COMMAND_DISTINCT] = {"distinct", "query", NULL},
    [COMMAND_AGGREGATE] = {"aggregate", "pipeline", NULL},
    [COMMAND_INSERT] = {"insert", "", NULL},
    [COMMAND_UPDATE] = {"update", "q", "updates"},
    [COMMAND_DELETE] = {"delete", "q", "deletes"},
    [COMMAND_FIND_AND_MODIFY] = {"findAndModify", "query", NULL},
};

/* The members of a command that are not kept in an entry's body. */
enum envelope_member {
    SESSION,
    TRANSACTION,
    AUTOCOMMIT,
    STATEMENT_IDS,
    OPERATION_KEY,
    SHARD_VERSION,
    DATABASE_VERSION,
    FROM_ROUTER,
    CONFIG_TIME,
    CONFIG_STATE,
    SEEKS,
    FOLLOWS,

    COPIES_COLLECTION,
    DOCUMENTS,
    UPDATES,
    DELETES,
    BULK_STATEMENTS,
    BULK_NAMESPACES,
};

static const char *const envelope_names[] = {
    [SESSION] = "lsid",
    [TRANSACTION] = "txnNumber",
    [AUTOCOMMIT] = "autocommit",
    [STATEMENT_IDS] = "stmtIds",
    [OPERATION_KEY] = "clientOperationKey",
    [SHARD_VERSION] = "shardVersion",
    [DATABASE_VERSION] = "databaseVersion",
    [FROM_ROUTER] = "fromMongos",
    [CONFIG_TIME] = "$configTime",
    [CONFIG_STATE] = "$configServerState",
    [SEEKS] = "$_isClusterQueryWithoutShardKeyCmd",
    [FOLLOWS] = "$_allowShardKeyUpdatesWithoutFullShardKeyInQuery",

    [COPIES_COLLECTION] = "$_requestResumeToken",
    [DOCUMENTS] = "documents",
    [UPDATES] = "updates",
    [DELETES] = "deletes",
    [BULK_STATEMENTS] = "ops",
    [BULK_NAMESPACES] = "nsInfo",
    /* These only take room. */
    "projection",
    "readConcern",
    "writeConcern",
    "runtimeConstants",
    "comment",
    "sampleId",
    "mayBypassWriteBlocking",
};

struct reading {
    struct query_entries *entries;
    const struct log_line *line;
    struct members envelope;
    bson_t body;
    struct query_entry common; /* what all the line's entries share */
};

const char *command_filter_name(enum replay_command command)
{
    return forms[command].filter;
}

static bool find_form(const char *name, enum replay_command *command)
{
    name = !strcmp(name, "remove") ? "delete" : name;
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        if (!strcasecmp(forms[i].name, name)) {
            *command = (enum replay_command)i;
            return true;
        }
    }
    return false;
}

/* It is the first key, unless a tool such as jq -S has sorted them. */
static const char *command_name(const bson_iter_t *command)
{
    bson_iter_t member;
    enum replay_command known;
    for (bool entered = element_enter(command, &member); entered && bson_iter_next(&member);) {
        const char *key = bson_iter_key(&member);
        if (!strcmp(key, "bulkWrite") ||
            (BSON_ITER_HOLDS_UTF8(&member) && find_form(key, &known))) {
            return key;
        }
    }
    return member_first_key(command);
}

static const bson_iter_t *in_envelope(const struct reading *reading, enum envelope_member which)
{
    return member_at(&reading->envelope, which);
}

static int64_t outcome_count(const struct reading *reading, enum outcome_member which)
{
    return member_integer(line_member(reading->line, which), -1);
}

static struct log_collection *collection_of(struct query_entries *entries, const char *namespace)
{
    const char *dot = strchr(namespace, '.');
    return log_collection_named(&entries->collections, namespace, dot ? dot + 1 : "");
}

/* A shard's version differs from every other shard's, but a write that goes to all carries none. */
static void read_server(struct reading *reading)
{
    static const uint8_t ignored_epoch[] = {0, 0, 0, 0, 255, 255, 255, 255, 255, 255, 255, 255};
    const bson_iter_t *version = in_envelope(reading, SHARD_VERSION);
    const struct log_line *line = reading->line;
    struct query_entry *entry = &reading->common;
    entry->broadcast = version && member_holds(version, ignored_epoch, sizeof ignored_epoch);
    if (version && !entry->broadcast) {
        entry->server = member_digest(version);
    } else if (line->connection) {
        entry->server =
            digest_pair(line->connection, member_digest(line_member(line, OUTCOME_PEER)));
    }
}

static void read_envelope(struct reading *reading)
{
    const struct log_line *line = reading->line;
    struct query_entry *entry = &reading->common;
    const bson_iter_t *session = in_envelope(reading, SESSION);
    bson_iter_t id;
    bool forwarded = in_envelope(reading, SHARD_VERSION) || in_envelope(reading, FROM_ROUTER) ||
                     in_envelope(reading, CONFIG_TIME) || in_envelope(reading, CONFIG_STATE) ||
                     in_envelope(reading, DATABASE_VERSION);
    entry->sender = line->sampled  ? SENDER_CLIENT
                    : forwarded    ? SENDER_ROUTER
                    : line->cut_in ? SENDER_UNKNOWN
                                   : SENDER_CLIENT;
    entry->session = session && element_find(session, "id", &id) ? member_digest(&id) : 0;
    read_server(reading);
    entry->in_transaction = in_envelope(reading, AUTOCOMMIT);
    entry->moves = outcome_count(reading, OUTCOME_ERROR) == WOULD_CHANGE_OWNING_SHARD;
    entry->seeks = in_envelope(reading, SEEKS);
    entry->follows = in_envelope(reading, FOLLOWS);
    entry->conflicted = outcome_count(reading, OUTCOME_ERROR) == WRITE_CONFLICT;
    uint64_t number = (uint64_t)member_integer(in_envelope(reading, TRANSACTION), 0);
    if (session && element_find(session, "txnUUID", &id)) {
        entry->request = entry->transaction = digest_pair(member_digest(session), number);
    } else if (in_envelope(reading, TRANSACTION) && (!entry->in_transaction || entry->moves)) {
        entry->request = digest_pair(entry->session, number); /* of one retryable write */
    } else {
        entry->request = member_digest(in_envelope(reading, OPERATION_KEY));
    }
    const bson_iter_t *cursor = line_member(line, OUTCOME_CURSOR);
    bool closes = outcome_count(reading, OUTCOME_EXHAUSTED) > 0;
    entry->cursor = member_digest(cursor);
    entry->open_cursors = line->continues ? -closes : cursor && !closes;
}

static void keep_body(struct query_entry *entry, const bson_t *body, struct pool *pool)
{
    bson_iter_t filter;
    entry->body = document_keep(body, pool);
    /* A router adds an empty filter where the client gave none. */
    bool filtered = bson_iter_init_find(&filter, body, forms[entry->command].filter) &&
                    *member_first_key(&filter);
    entry->filter = filtered ? member_digest(&filter) : 0;
}

static struct query_entry *add_entry(struct reading *reading, const bson_t *body)
{
    struct query_entries *entries = reading->entries;
    entries->items = memory_reserve(entries->items, &entries->capacity, entries->count + 1,
                                    sizeof *entries->items);
    struct query_entry *entry = &entries->items[entries->count++];
    *entry = reading->common;
    keep_body(entry, body, entries->pool);

    return entry;
}

void query_entry_set_filter(struct query_entry *entry, const bson_iter_t *filter, struct pool *pool)
{
    const char *name = forms[entry->command].filter;
    bson_iter_t old = document_kept(entry->body);
    bson_t body = BSON_INITIALIZER;
    struct members replaced;
    bson_append_iter(&body, name, -1, filter);
    members_pick(&replaced, &old, &name, 1, &body);
    keep_body(entry, &body, pool);
    bson_destroy(&body);
}

/* What follows the cut is missing too, and a missing filter must not pass for an empty one. */
static bool lost_filter(const struct reading *reading, const char *name)
{
    const char *cut_in = reading->line->cut_in;
    return cut_in && *name && (!strcmp(cut_in, name) || !bson_has_field(&reading->body, name));
}

/* Takes a statement of an update, a delete or a bulkWrite. Where the log lacks its options, what it
 * did shows them. */
static struct query_entry *add_statement(struct reading *reading, const bson_iter_t *statement)
{
    enum { FILTER, BULK_FILTER, CHANGE, BULK_CHANGE, MULTI, LIMIT, UPSERT, COUNT };
    static const char *const names[] = {"q",     "filter", "u",        "updateMods", "multi",
                                        "limit", "upsert", "sampleId", "update",     "delete"};
    bson_t body = BSON_INITIALIZER;
    struct members own;
    members_pick(&own, statement, names, COUNT_OF(names), &body);
    const struct query_entry *common = &reading->common;
    const bson_iter_t *filter = member_at(&own, member_at(&own, FILTER) ? FILTER : BULK_FILTER);
    const bson_iter_t *change = member_at(&own, member_at(&own, CHANGE) ? CHANGE : BULK_CHANGE);
    bool many = member_at(&own, LIMIT)
                    ? !member_integer(member_at(&own, LIMIT), 0)
                    : member_integer(member_at(&own, MULTI), common->returned > 1);
    bool upserted = common->alone && (outcome_count(reading, OUTCOME_UPSERTED) > 0 ||
                                      outcome_count(reading, OLD_UPSERTED) > 0);
    if (filter) {
        bson_append_iter(&body, "q", -1, filter);
    }
    if (change) {
        bson_append_iter(&body, "u", -1, change);
    }
    if (common->command == COMMAND_UPDATE) {
        BSON_APPEND_BOOL(&body, "multi", many);
        BSON_APPEND_BOOL(&body, "upsert", member_integer(member_at(&own, UPSERT), upserted));
    } else {
        BSON_APPEND_INT32(&body, "limit", !many);
    }
    bson_iter_t variables;
    if (bson_iter_init_find(&variables, &reading->body, "let")) {
        bson_append_iter(&body, NULL, 0, &variables);
    }
    struct query_entry *entry = add_entry(reading, &body);
    entry->many = many;
    entry->loss = filter ? LOSS_NONE : LOSS_NO_FILTER;
    /* The second phase of a delete bears no mark. */
    entry->follows |= common->alone && common->command == COMMAND_DELETE && !many && filter &&
                      !strcmp(member_first_key(filter), "_id") && element_count(filter) == 1;
    bson_destroy(&body);
    return entry;
}

static void add_lone_statement(struct reading *reading)
{
    struct query_entry *common = &reading->common;
    common->alone = true;
    common->sender = SENDER_UNKNOWN;
    common->returned = outcome_count(reading, common->command == COMMAND_UPDATE ? OUTCOME_MATCHED
                                                                                : OUTCOME_DELETED);
    struct query_entry *entry = add_statement(reading, &reading->line->command);
    const char *cut_in = reading->line->cut_in;
    if (cut_in && (entry->loss || !strcmp(cut_in, "q") || !strcmp(cut_in, "filter"))) {
        entry->loss = LOSS_CUT;
    }
}

/* The last statement of a list that was cut is incomplete. */
static size_t count_whole(const struct reading *reading, const bson_iter_t *list)
{
    const char *cut_in = reading->line->cut_in;
    size_t count = list ? element_count(list) : 0;
    return count - (count && cut_in && !strcmp(cut_in, bson_iter_key(list)));
}

static void add_listed_statements(struct reading *reading)
{
    struct query_entry *common = &reading->common;
    const bson_iter_t *list =
        in_envelope(reading, common->command == COMMAND_UPDATE ? UPDATES : DELETES);
    const bson_iter_t *ids = in_envelope(reading, STATEMENT_IDS);
    size_t count = count_whole(reading, list);
    bson_iter_t statement, id;
    bool numbered = ids && element_enter(ids, &id);
    for (size_t i = 0;
         i < count && (i || element_enter(list, &statement)) && bson_iter_next(&statement); i++) {
        struct query_entry *entry = add_statement(reading, &statement);
        entry->listed = true;
        numbered = numbered && bson_iter_next(&id);
        if (entry->request) {
            entry->request = digest_pair(entry->request, numbered ? member_digest(&id) : i);
        }
    }
    if (!count || count < element_count(list)) {
        add_entry(reading, &reading->body)->loss =
            reading->line->cut_in ? LOSS_CUT : LOSS_NO_FILTER;
    }
}

static void add_insert(struct reading *reading)
{
    const bson_iter_t *documents = in_envelope(reading, DOCUMENTS);
    int64_t sent = documents ? member_integer(documents, (int64_t)element_count(documents)) : 0;
    add_entry(reading, &reading->body)->returned =
        max64(max64(sent, outcome_count(reading, OUTCOME_INSERTED)), 1);
}

/* Each statement names its kind and, by an index, its collection. Inserts in a row are a batch. */
static void add_bulk(struct reading *reading)
{
    const bson_iter_t *list = in_envelope(reading, BULK_STATEMENTS);
    const bson_iter_t *namespaces = in_envelope(reading, BULK_NAMESPACES);
    struct query_entry *common = &reading->common, *last = NULL;
    bson_iter_t statement;
    if (!list || !namespaces || !element_enter(list, &statement)) {
        reading->entries->unplaced++;
        return;
    }
    common->listed = true;
    while (bson_iter_next(&statement)) {
        const char *kind = element_integer(&statement, "insert", -1) >= 0   ? "insert"
                           : element_integer(&statement, "update", -1) >= 0 ? "update"
                                                                            : "delete";
        char path[32];
        snprintf(path, sizeof path, "%d.ns", (int)element_integer(&statement, kind, 0));
        enum replay_command command = COMMAND_DELETE;
        find_form(kind, &command);
        common->command = command;
        common->collection = collection_of(reading->entries, element_text(namespaces, path));
        if (command != COMMAND_INSERT) {
            last = add_statement(reading, &statement);
        } else if (last && last->command == command && last->collection == common->collection) {
            last->returned++;
        } else {
            last = add_entry(reading, &reading->body);
            last->returned = 1;
        }
    }
}

static bool names_stage(const bson_iter_t *pipeline, const char *const *names, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (member_holds(pipeline, names[i], strlen(names[i]) + 1)) {
            return true;
        }
    }
    return false;
}

/* False for what the server asks of itself. */
static bool read_pipeline(struct reading *reading)
{
    static const char *const sources[] = {"$changeStream",   "$collStats",         "$indexStats",
                                          "$planCacheStats", "$listSearchIndexes", "$listCatalog"};
    static const char *const joins[] = {"$lookup", "$graphLookup", "$unionWith", "$merge", "$out"};
    struct query_entry *entry = &reading->common;
    bson_iter_t pipeline, stage;
    if (!bson_iter_init_find(&pipeline, &reading->body, "pipeline")) {
        entry->loss = entry->loss ? entry->loss : LOSS_NO_FILTER;
        return true;
    }
    const char *first = element_find(&pipeline, "0", &stage) ? member_first_key(&stage) : "";
    for (size_t i = 0; i < COUNT_OF(sources); i++) {
        entry->loss = strcmp(first, sources[i]) ? entry->loss : LOSS_KIND;
    }
    entry->loss = strstr(first, "ChangeStream") ? LOSS_KIND : entry->loss;
    entry->joins = names_stage(&pipeline, joins, COUNT_OF(joins));
    entry->merges = !strcmp(first, "$mergeCursors");
    /* Before 7.0 a router also passes a pipeline to the primary shard as it is, with no key. */
    bool passed_on = in_envelope(reading, DATABASE_VERSION) && !in_envelope(reading, OPERATION_KEY);
    if (!member_integer(in_envelope(reading, FROM_ROUTER), 1) &&
        in_envelope(reading, SHARD_VERSION) && !passed_on && !entry->merges) {
        entry->sender = SENDER_SHARD;
    }
    bool reopens_bucket = entry->on_buckets && !entry->session &&
                          names_stage(&pipeline, (const char *[]){"control.closed"}, 1);
    bool reshards = member_holds(&pipeline, "$_internalResharding", strlen("$_internalResharding"));
    return !reopens_bucket && !reshards;
}

/* A sampled read has a `filter`, whatever its command. */
static void add_sampled_read(struct reading *reading)
{
    struct query_entry *common = &reading->common;
    common->command = common->command == COMMAND_AGGREGATE ? COMMAND_FIND : common->command;
    struct query_entry *entry = add_entry(reading, &reading->body);
    bson_iter_t filter;
    if (bson_iter_init_find(&filter, &reading->body, "filter")) {
        query_entry_set_filter(entry, &filter, reading->entries->pool);
    }
}

static void add_command(struct reading *reading)
{
    struct query_entry *common = &reading->common;
    if (forms[common->command].statements) {
        add_listed_statements(reading);
    } else if (common->command == COMMAND_INSERT) {
        add_insert(reading);
    } else if (reading->line->sampled && common->command != COMMAND_FIND_AND_MODIFY) {
        add_sampled_read(reading);
    } else {
        common->returned =
            outcome_count(reading, common->command == COMMAND_FIND_AND_MODIFY ? OUTCOME_MATCHED
                                                                              : OUTCOME_RETURNED);
        common->loss = lost_filter(reading, forms[common->command].filter) ? LOSS_CUT : LOSS_NONE;
        if (common->command != COMMAND_AGGREGATE || read_pipeline(reading)) {
            add_entry(reading, &reading->body);
        }
    }
}

static void read_views(const struct reading *reading)
{
    const struct log_line *line = reading->line;
    struct log_collections *collections = &reading->entries->collections;
    const bson_iter_t *views = line_member(line, OUTCOME_VIEWS);
    bson_iter_t view, stages, chain, link;
    for (bool entered = views && element_enter(views, &view); entered && bson_iter_next(&view);) {
        const char *under = "";
        for (bool chained =
                 element_find(&view, "dependencyChain", &chain) && element_enter(&chain, &link);
             chained && bson_iter_next(&link);) {
            under = member_string(&link);
        }
        if (*under && element_find(&view, "resolvedPipeline", &stages)) {
            log_collection_define(
                collections, collection_of(reading->entries, element_text(&view, "viewNamespace")),
                under, &stages, line->ended_ms);
        }
    }
}

/* A router sends the request again after these, with newer versions or with a view resolved. */
static bool was_turned_back(const struct reading *reading)
{
    enum {
        STALE_SHARD = 63,
        STALE_EPOCH = 150,
        SHARDED_VIEW = 169,
        STALE_DATABASE = 249,
        STALE_CONFIG = 13388
    };
    int64_t code = outcome_count(reading, OUTCOME_ERROR);
    return code == STALE_SHARD || code == STALE_EPOCH || code == SHARDED_VIEW ||
           code == STALE_DATABASE || code == STALE_CONFIG;
}

static void read_line(struct reading *reading)
{
    const struct log_line *line = reading->line;
    struct query_entries *entries = reading->entries;
    struct query_entry *common = &reading->common;
    const char *name = command_name(&line->command);
    const char *namespace = member_string(line_member(line, OUTCOME_NAMESPACE));
    /* For a view, `ns` may be the collection under it. */
    const char *named = element_text(&line->command, name);
    const char *dot = strchr(namespace, '.');
    common->on_buckets = name_is_of_buckets(*named ? named : dot ? dot + 1 : "");
    common->collection = *named ? log_collection_named(&entries->collections, namespace, named)
                                : collection_of(entries, namespace);
    enum replay_command command;
    bool known = find_form(name, &command);
    bool lone = !*named && (known || find_form(line->type, &command)) && forms[command].statements;
    /* A bulkWrite's statement has a number in place of the collection's name. */
    common->in_bulk =
        known && command != COMMAND_AGGREGATE && element_integer(&line->command, name, -1) >= 0;
    bson_iter_t stages;
    if (!strcmp(name, "bulkWrite")) {
        add_bulk(reading);
    } else if (lone) {
        common->command = command;
        add_lone_statement(reading);
    } else if (known || (line->sampled && find_form(line->type, &command))) {
        common->command = command;
        common->alone = command == COMMAND_INSERT && common->in_bulk;
        common->sender = common->alone ? SENDER_UNKNOWN : common->sender;
        add_command(reading);
    } else if (line->continues || line->sampled || !strcasecmp(name, "mapReduce") ||
               !strcmp(name, "group") || !strcmp(name, "geoNear")) {
        common->returned = outcome_count(reading, OUTCOME_RETURNED);
        add_entry(reading, &reading->body)->loss = line->continues ? LOSS_NO_FILTER : LOSS_KIND;
    } else if (*element_text(&line->command, "viewOn")) {
        log_collection_define(
            &entries->collections, common->collection, element_text(&line->command, "viewOn"),
            element_find(&line->command, "pipeline", &stages) ? &stages : NULL, line->ended_ms);
    }
}

void query_entries_add(struct query_entries *entries, const bson_iter_t *record)
{
    struct log_line line;
    if (log_line_init(&line, record)) {
        struct reading reading;
        reading.entries = entries;
        reading.line = &line;
        reading.common = (struct query_entry){.logged_ms = line.ended_ms,
                                              .started_ms = line.started_ms,
                                              .ended_ms = line.ended_ms,
                                              .returned = -1,
                                              .connection = line.connection,
                                              .copies = !line.continues,
                                              .continues = line.continues};
        bson_init(&reading.body);
        members_pick(&reading.envelope, &line.command, envelope_names, COUNT_OF(envelope_names),
                     &reading.body);
        read_views(&reading);
        if (!was_turned_back(&reading) && !in_envelope(&reading, COPIES_COLLECTION)) {
            read_envelope(&reading);
            read_line(&reading);
        }
        bson_destroy(&reading.body);
    }
    log_line_finish(&line);
}
