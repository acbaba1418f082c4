#include "data/logs/entry.h"

#include "base/numbers.h"
#include "data/formats/dates.h"

#include <strings.h>

enum { SLOW_QUERY_ID = 51803, FIRST_BATCH = 101 };

struct command_form {
    const char *name;
    const char *filter;     /* the member that holds it, if any; a statement's, if it has those */
    const char *statements; /* the member that lists them */
    enum operation_kind kind;
    bool unsupported;
};

static const struct command_form forms[] = {
    {"find", .filter = "filter"},
    {"count", .filter = "query"},
    {"distinct", .filter = "query"},
    {"aggregate", .filter = "pipeline"},
    {"insert", .kind = OPERATION_INSERT},
    {"update", .filter = "q", .statements = "updates", .kind = OPERATION_UPDATE},
    {"delete", .filter = "q", .statements = "deletes", .kind = OPERATION_DELETE},
    {"findAndModify", .filter = "query", .kind = OPERATION_UPDATE},
    {"mapReduce", .unsupported = true},
    {"bulkWrite", .unsupported = true},
};

static const struct command_form *form_named(const char *name)
{
    name = !strcmp(name, "remove") ? "delete" : !strcmp(name, "query") ? "find" : name;
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        if (!strcasecmp(forms[i].name, name)) {
            return &forms[i];
        }
    }
    return NULL;
}

static const char *first_key(const bson_iter_t *document)
{
    bson_iter_t member;
    return element_enter(document, &member) && bson_iter_next(&member) ? bson_iter_key(&member)
                                                                       : "";
}

/* It is the first key, unless a tool such as jq -S has sorted them. */
static const char *command_name(const bson_iter_t *command)
{
    bson_iter_t member;
    for (bool entered = element_enter(command, &member); entered && bson_iter_next(&member);) {
        if (BSON_ITER_HOLDS_UTF8(&member) && form_named(bson_iter_key(&member))) {
            return bson_iter_key(&member);
        }
    }
    return first_key(command);
}

static int64_t time_of(const bson_iter_t *record, const char *name)
{
    bson_iter_t time;
    int64_t milliseconds;
    const char *text = element_text(record, name);
    if (element_find(record, name, &time) && BSON_ITER_HOLDS_DATE_TIME(&time)) {
        return bson_iter_date_time(&time);
    }
    return date_from_text(text, strlen(text), &milliseconds) ? milliseconds : TIME_UNKNOWN;
}

/* The log says where it cut a long command; the layout of that note differs between releases. */
static bool lost_filter(const bson_iter_t *record, const struct log_entry *entry)
{
    bson_iter_t note, inner;
    if (!element_find(record,
                      entry->continues ? "truncated.originatingCommand" : "truncated.command",
                      &note) ||
        !entry->form->filter) {
        return false;
    }
    const char *member = first_key(element_find(&note, "truncated", &inner) ? &inner : &note);
    return !strcmp(member,
                   log_entry_has_statements(entry) ? entry->form->statements : entry->form->filter);
}

static void read_namespace(struct log_entry *entry)
{
    const char *namespace = element_text(&entry->outcome, "ns");
    const char *first_written = element_text(&entry->command, "nsInfo.0.ns"); /* by a bulkWrite */
    namespace = *first_written ? first_written : namespace;
    const char *collection = element_text(&entry->command, command_name(&entry->command));
    const char *marker = strstr(namespace, ".$cmd");
    if (marker && *collection) {
        snprintf(entry->namespace, sizeof entry->namespace, "%.*s.%s", (int)(marker - namespace),
                 namespace, collection);
    } else {
        snprintf(entry->namespace, sizeof entry->namespace, "%s", namespace);
    }
}

bool log_entry_read(const bson_iter_t *record, struct log_entry *entry)
{
    *entry = (struct log_entry){.outcome = *record, .connection = "", .at_ms = TIME_UNKNOWN};
    const char *type;
    bson_iter_t origin;
    if (element_find(record, "attr", &entry->outcome)) {
        if (element_integer(record, "id", 0) != SLOW_QUERY_ID &&
            strcmp(element_text(record, "msg"), "Slow query") != 0) {
            return false;
        }
        type = element_text(&entry->outcome, "type");
        entry->connection = element_text(record, "ctx");
        entry->at_ms = time_of(record, "t");
    } else {
        entry->outcome = *record;
        entry->sampled = *element_text(record, "cmdName");
        type = element_text(record, entry->sampled ? "cmdName" : "op");
        entry->at_ms = time_of(record, "ts");
    }
    if (!element_find(&entry->outcome, entry->sampled ? "cmd" : "command", &entry->command) &&
        !element_find(&entry->outcome, "query", &entry->command)) {
        return false;
    }
    entry->continues = element_find(&entry->outcome, "originatingCommand", &origin);
    if (entry->continues) {
        entry->command = origin;
        type = "command";
    }
    const char *name = command_name(&entry->command);
    bool textual = !strcmp(name, "$truncated");
    entry->form = form_named(*type && strcmp(type, "command") != 0 ? type : name);
    if (!entry->form && textual && !strcmp(type, "command")) {
        char word[16] = "";
        sscanf(element_text(&entry->command, name), "{ %15[a-zA-Z]", word);
        entry->form = form_named(word);
    }
    if (!entry->form) {
        return false;
    }
    entry->one_statement = entry->form->statements && strcmp(name, entry->form->name) != 0;
    entry->sampled = entry->sampled && entry->form->kind == OPERATION_QUERY;
    entry->cut = (textual && entry->form->filter) || lost_filter(record, entry);
    read_namespace(entry);
    return true;
}

bool log_entry_has_statements(const struct log_entry *entry)
{
    return entry->form->statements && !entry->one_statement;
}

static struct replay_operation *add_operation(struct operation_list *list, enum operation_kind kind)
{
    list->items =
        memory_reserve(list->items, &list->capacity, list->count + 1, sizeof *list->items);
    list->items[list->count] = (struct replay_operation){.kind = kind, .count = 1, .returned = -1};
    return &list->items[list->count++];
}

static void add_insert(const struct log_entry *entry, struct operation_list *list)
{
    int64_t count = element_integer(&entry->command, "documents", 0);
    bson_iter_t documents;
    if (!count && element_find(&entry->command, "documents", &documents)) {
        count = (int64_t)element_count(&documents);
    }
    count = max64(count, element_integer(&entry->outcome, "ninserted", 0));
    add_operation(list, OPERATION_INSERT)->count = (int32_t)min64(max64(count, 1), BATCH_MAX);
}

static void read_filter(const bson_iter_t *command, const bson_iter_t *filter,
                        struct filter_reader *filters, struct replay_operation *operation)
{
    const char *locale = element_text(command, "collation.locale");
    filter_read(filters, filter, *locale && strcmp(locale, "simple") != 0, operation);
}

static void read_sort(const bson_iter_t *parent, const char *name, struct filter_reader *filters,
                      struct replay_operation *operation)
{
    bson_iter_t sort;
    if (element_find(parent, name, &sort) && *first_key(&sort) && *first_key(&sort) != '$') {
        operation->sort = pool_text(filters->pool, first_key(&sort));
    }
}

/* An entry is one batch of a cursor; later ones have entries of their own. */
static void limit_to_batch(const struct log_entry *entry, struct replay_operation *operation)
{
    int64_t returned = element_integer(&entry->outcome, "nreturned", 0);
    if (entry->continues) {
        operation->limit = max64(returned, 1);
    } else if (!operation->limit && !strcmp(entry->form->name, "find")) {
        operation->limit = max64(returned, FIRST_BATCH);
    }
}

static bool is_stage(const bson_iter_t *stage, const char *name)
{
    return !strcmp(first_key(stage), name);
}

/* The server joins the leading $match stages, and moves them ahead of a $sort. */
static enum unusable add_pipeline(const struct log_entry *entry, struct filter_reader *filters,
                                  struct operation_list *list)
{
    static const char *const sources[] = {"$changeStream", "$collStats", "$indexStats",
                                          "$planCacheStats", "$listSearchIndexes"};
    bson_iter_t pipeline, stage, match;
    if (!element_find(&entry->command, "pipeline", &pipeline) ||
        !element_enter(&pipeline, &stage)) {
        return UNUSABLE_NO_FILTER;
    }
    bool more = bson_iter_next(&stage);
    for (size_t i = 0; more && i < COUNT_OF(sources); i++) {
        if (is_stage(&stage, sources[i])) {
            return UNUSABLE_KIND;
        }
    }
    struct replay_operation *operation = add_operation(list, OPERATION_QUERY);
    bson_t matches = BSON_INITIALIZER, wrapper = BSON_INITIALIZER;
    for (; more && (is_stage(&stage, "$match") || is_stage(&stage, "$sort"));
         more = bson_iter_next(&stage)) {
        bson_iter_t member;
        read_sort(&stage, "$sort", filters, operation);
        if (element_find(&stage, "$match", &match) && element_enter(&match, &member)) {
            while (bson_iter_next(&member)) {
                bson_append_iter(&matches, NULL, 0, &member);
            }
        }
    }
    operation->limit = more ? max64(element_integer(&stage, "$limit", 0), 0) : 0;
    limit_to_batch(entry, operation);
    match = element_of_document(&wrapper, bson_get_data(&matches), matches.len);
    read_filter(&entry->command, &match, filters, operation);
    bson_destroy(&matches);
    bson_destroy(&wrapper);
    return USABLE;
}

static void add_filtered(const struct log_entry *entry, const bson_iter_t *command,
                         struct filter_reader *filters, struct operation_list *list)
{
    const struct command_form *form = entry->form;
    bool removes = element_integer(command, "remove", 0);
    struct replay_operation *operation =
        add_operation(list, removes ? OPERATION_DELETE : form->kind);
    bson_iter_t filter;
    bool filtered = element_find(command, entry->sampled ? "filter" : form->filter, &filter);
    read_filter(command, filtered ? &filter : NULL, filters, operation);
    read_sort(command, "sort", filters, operation);
    if (form->kind == OPERATION_UPDATE) {
        operation->limit = !element_integer(command, "multi", 0);
    } else {
        operation->limit = llabs(element_integer(command, "limit", 0));
        operation->limit += operation->limit ? max64(element_integer(command, "skip", 0), 0) : 0;
    }
    if (!log_entry_has_statements(entry)) {
        static const char *const counts[] = {[OPERATION_QUERY] = "nreturned",
                                             [OPERATION_UPDATE] = "nMatched",
                                             [OPERATION_DELETE] = "ndeleted"};
        operation->returned = element_integer(&entry->outcome, counts[operation->kind], -1);
    }
    limit_to_batch(entry, operation);
}

enum unusable log_entry_operations(const struct log_entry *entry, struct filter_reader *filters,
                                   struct operation_list *list)
{
    const struct command_form *form = entry->form;
    bson_iter_t statements, statement;
    if (form->unsupported || entry->cut) {
        return form->unsupported ? UNUSABLE_KIND : UNUSABLE_CUT;
    }
    if (form->kind == OPERATION_INSERT) {
        add_insert(entry, list);
    } else if (!strcmp(form->name, "aggregate") && !entry->sampled) {
        return add_pipeline(entry, filters, list);
    } else if (!log_entry_has_statements(entry)) {
        add_filtered(entry, &entry->command, filters, list);
    } else if (element_find(&entry->command, form->statements, &statements) &&
               element_enter(&statements, &statement)) {
        while (bson_iter_next(&statement)) {
            add_filtered(entry, &statement, filters, list);
        }
    } else {
        return UNUSABLE_NO_FILTER;
    }
    return USABLE;
}
