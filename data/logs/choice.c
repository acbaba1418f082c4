#include "data/logs/choice.h"

#include "data/formats/export_path.h"
#include "data/logs/members.h"
#include "data/logs/reads.h"
#include "data/source.h"

#include <ctype.h>
#include <strings.h>

static void count_read(void *context, const struct read *read)
{
    (void)context;
    read->collection->traffic += read->times;
}

static void count_traffic(struct query_entries *entries)
{
    for (const struct query_entry *entry = entries->items; entry < entries->items + entries->count;
         entry++) {
        if (!entry->dropped && entry_needs_resolving(entry)) {
            reads_visit(&entries->collections, entry, count_read, NULL);
        } else if (!entry->dropped) {
            log_collection_root(entry->collection)->traffic++;
        }
    }
}

static bool is_in_database(const struct log_collection *collection, const char *database)
{
    return database && text_starts_with(collection->namespace, database) &&
           collection->namespace + strlen(database) + 1 == collection->name;
}

/* As in orders-2024.json or sample_Orders.csv. */
static bool has_word(const char *text, const char *word)
{
    for (const char *found = text; (found = strcasestr(found, word)); found++) {
        if ((found == text || !isalnum((unsigned char)found[-1])) &&
            !isalpha((unsigned char)found[strlen(word)])) {
            return true;
        }
    }
    return false;
}

/* 0 if the names do not fit at all. Of those that fit in the same way, the longer wins. */
static size_t fit_of_name(const struct log_collection *collection, const struct export_names *names)
{
    enum { SAME_COLLECTION = 1000, SAME_NAMESPACE = 2000 };
    size_t best = 0, length = strlen(collection->name);
    for (size_t i = 0; i < names->count; i++) {
        const struct collection_name *name = &names->readings[i];
        size_t fit = !i && has_word(name->collection, collection->name) ? length : 0;
        if (!strcmp(name->collection, collection->name)) {
            fit = length +
                  (is_in_database(collection, name->database) ? SAME_NAMESPACE : SAME_COLLECTION);
        }
        best = fit > best ? fit : best;
    }
    return best;
}

static bool is_busier(const struct log_collection *collection, const struct log_collection *other)
{
    return !other || collection->traffic > other->traffic ||
           (collection->traffic == other->traffic &&
            strcmp(collection->namespace, other->namespace) < 0);
}

static bool is_candidate(const struct log_collection *collection)
{
    return collection->traffic && !log_collection_is_internal(collection);
}

static bool is_surveyed(const char *field, const char *const *fields, size_t count)
{
    size_t length = strcspn(field, ".");
    for (size_t i = 0; i < count; i++) {
        if (!strncmp(fields[i], field, length) && strcspn(fields[i], ".") == length) {
            return true;
        }
    }
    return false;
}

/* A filter that starts with a field of the source speaks for its collection, and one that starts
 * with another field against it. */
static struct log_collection *choose_by_fields(struct query_entries *entries,
                                               const char *source_path)
{
    size_t count = 0;
    const char **fields =
        source_survey(source_path, entries->pool->arena, &count, &(struct error){0});
    for (const struct query_entry *entry = entries->items;
         fields && entry < entries->items + entries->count; entry++) {
        bson_iter_t body = document_kept(entry->body), filter;
        const char *name = entry->command == COMMAND_AGGREGATE
                               ? "pipeline.0.$match"
                               : command_filter_name(entry->command);
        const char *field = element_find(&body, name, &filter) ? member_first_key(&filter) : "";
        if (!entry->dropped && *field && *field != '$' && strcmp(field, "_id") != 0) {
            log_collection_root(entry->collection)->votes +=
                is_surveyed(field, fields, count) ? 1 : -1;
        }
    }
    struct log_collection *best = NULL;
    for (struct log_collection *next = entries->collections.first; next; next = next->next) {
        if (is_candidate(next) && (!best || next->votes > best->votes ||
                                   (next->votes == best->votes && is_busier(next, best)))) {
            best = next;
        }
    }
    return best;
}

static struct log_choice choose_by_name(struct query_entries *entries, const char *namespace,
                                        const struct export_names *names, size_t *candidates)
{
    struct log_choice choice = {.meant = namespace};
    size_t best_fit = 0;
    for (struct log_collection *next = entries->collections.first; next; next = next->next) {
        if (!is_candidate(next)) {
            continue;
        }
        ++*candidates;
        size_t fit = !namespace                            ? fit_of_name(next, names)
                     : !strcmp(next->namespace, namespace) ? 2
                                                           : !strcmp(next->name, namespace);
        if (fit > best_fit || (fit && fit == best_fit && is_busier(next, choice.collection))) {
            choice.collection = next;
            best_fit = fit;
        }
        choice.busiest = is_busier(next, choice.busiest) ? next : choice.busiest;
        /* A file that is named after a database of the log is also named after its collection. */
        const struct collection_name *name = names->readings;
        if (!choice.meant && names->count && is_in_database(next, name->database)) {
            choice.meant =
                arena_format(entries->pool->arena, "%s.%s", name->database, name->collection);
        }
    }
    return choice;
}

struct log_choice log_choose(struct query_entries *entries, const char *namespace,
                             const char *source_path)
{
    count_traffic(entries);
    struct arena *arena = entries->pool->arena;
    struct export_names names =
        source_path ? export_names(source_path, arena) : (struct export_names){0};
    size_t candidates = 0;
    struct log_choice choice = choose_by_name(entries, namespace, &names, &candidates);
    if (!choice.collection && !choice.meant) {
        choice.guessed = candidates > 1;
        choice.collection =
            choice.guessed && source_path ? choose_by_fields(entries, source_path) : choice.busiest;
    }
    return choice;
}
