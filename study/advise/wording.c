#include "study/advise/wording.h"

#include "base/format.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { SAMPLE_DOCUMENTS_MIN = 1000 };

/* Adds a sentence to `*text`. */
#define SAY(text, arena, format, ...)                                                              \
    (*(text) = arena_format(arena, "%s%s" format, *(text), **(text) ? " " : "", __VA_ARGS__))

static void say_splitting(const char **text, const struct candidate *candidate,
                          const struct subject *subject, struct arena *arena)
{
    const struct key_traits *traits = &candidate->traits;
    if (candidate->findings[FINDING_LOW_CARDINALITY]) {
        SAY(text, arena, "Its number of values, %s, is the most chunks there can ever be.",
            format_count(traits->grown_distinct).text);
    }
    if (candidate->findings[FINDING_JUMBO]) {
        SAY(text, arena,
            "One value has %.2g%% of the documents and outgrows a chunk when the collection "
            "reaches %s; by %s, %s cannot be split.",
            fmin(100 * traits->largest_share, 99), format_bytes(traits->first_jumbo_bytes).text,
            format_bytes((double)subject->size_bytes).text,
            traits->jumbo_chunks == 1
                ? "one chunk"
                : arena_format(arena, "%s chunks", format_count(traits->jumbo_chunks).text));
    } else if (isfinite(traits->first_jumbo_bytes)) {
        SAY(text, arena, "Its commonest value will outgrow a chunk near %s.",
            format_bytes(traits->first_jumbo_bytes).text);
    }
}

static void say_load(const char **text, const struct candidate *candidate,
                     const struct subject *subject, struct arena *arena)
{
    const char *cause = candidate->insert_share * (double)subject->shards < 1.15
                            ? "Inserts spread well: the"
                            : "The";
    if (candidate->findings[FINDING_MONOTONIC]) {
        cause = "New values all lie at one end of the key, so the";
    } else if (candidate->findings[FINDING_HOT_SHARD]) {
        cause = "Inserts crowd together: the";
    }
    SAY(text, arena, "%s busiest shard takes %.0f%% of the inserts, where %.0f%% would be even.",
        cause, 100 * candidate->insert_share, 100 / (double)subject->shards);
    if (!isnan(candidate->query_share)) {
        const struct reach_counts *reach = &candidate->reach;
        SAY(text, arena,
            "Of the queries, updates and deletes, %.0f%% name one value of the key, %.0f%% narrow "
            "it, and %.0f%% must go to every shard.",
            100 * reach_share(reach, REACH_SINGLE_SHARD),
            100 * reach_share(reach, REACH_MULTI_SHARD),
            100 * reach_share(reach, REACH_SCATTER_GATHER));
    }
}

const char *wording_of_key(const struct candidate *candidate, const struct subject *subject,
                           struct arena *arena)
{
    const char *text = "";
    if (candidate->forbidding_index) {
        SAY(&text, arena, "MongoDB refuses it, as the unique index %s does not start with it.",
            pattern_text(candidate->forbidding_index, arena));
    }
    say_load(&text, candidate, subject, arena);
    say_splitting(&text, candidate, subject, arena);
    if (candidate->moved_bytes > 0) {
        SAY(&text, arena, "The balancer moves %s on the way to %s.",
            format_bytes(candidate->moved_bytes).text,
            format_bytes((double)subject->size_bytes).text);
    }
    if (candidate->key.fields[0].hashed) {
        SAY(&text, arena, "A query for a range of %s has to ask every shard.",
            candidate->key.fields[0].name);
    }
    return text;
}

static bool is_unfit(const struct candidate *candidate)
{
    return candidate->findings[FINDING_UNIQUE_INDEX] || candidate->findings[FINDING_JUMBO] ||
           candidate->findings[FINDING_LOW_CARDINALITY];
}

static const char *shortfall(const struct candidate *best, const struct candidate *next,
                             struct arena *arena)
{
    if (is_unfit(next) && !is_unfit(best)) {
        return next->forbidding_index ? "is forbidden by a unique index"
                                      : "leaves chunks that cannot be split";
    }
    double inserts = next->insert_share - best->insert_share;
    double queries = next->query_share - best->query_share;
    if (queries > 0.03 && queries > inserts) {
        return arena_format(arena,
                            "sends %.0f%% of the queries to its busiest shard, against %.0f%%",
                            100 * next->query_share, 100 * best->query_share);
    }
    if (inserts > 0.03) {
        return arena_format(arena, "sends %.0f%% of the inserts to its busiest shard",
                            100 * next->insert_share);
    }
    if (next->traits.first_jumbo_bytes < best->traits.first_jumbo_bytes) {
        return arena_format(arena, "has a value that outgrows a chunk near %s",
                            format_bytes(next->traits.first_jumbo_bytes).text);
    }
    return next->moved_bytes > 2 * best->moved_bytes
               ? arena_format(arena, "does about as well, but migrates %s",
                              format_bytes(next->moved_bytes).text)
               : "does about as well";
}

const char *wording_of_verdict(const struct candidate *ranked, size_t count,
                               const struct subject *subject, struct arena *arena)
{
    const char *text =
        arena_format(arena, "%s %s. %s",
                     is_unfit(ranked) ? "No key tried is fit for this size. The least bad is"
                                      : "The best key is",
                     ranked->text, wording_of_key(ranked, subject, arena));
    if (count > 1) {
        SAY(&text, arena, "The next, %s, %s.", ranked[1].text,
            shortfall(&ranked[0], &ranked[1], arena));
    }
    return text;
}

static const char *list_key_fields(const struct subject *subject,
                                   const struct candidate *candidates, size_t count,
                                   struct arena *arena)
{
    const char *list = "";
    for (size_t i = 0; i < subject->field_count; i++) {
        bool used = false;
        for (const struct candidate *next = candidates; next < candidates + count; next++) {
            for (size_t part = 0; part < next->key.field_count; part++) {
                used |= !strcmp(next->key.fields[part].name, subject->fields[i]);
            }
        }
        list = used ? arena_format(arena, "%s%s%s", list, *list ? ", " : "", subject->fields[i])
                    : list;
    }
    return list;
}

static void note(json_t *notes, const char *sentence)
{
    json_array_append_new(notes, json_string(sentence));
}

void wording_of_method(const struct subject *subject, const struct candidate *candidates,
                       size_t count, json_t *notes, struct arena *arena)
{
    note(notes, subject->log
                    ? subject->log->note
                    : "Without a log, the keys were judged on writes alone. Queries that "
                      "lack the key go to every shard, so give --queries before you decide.");
    const char *size = arena_format(
        arena, "Each key was simulated up to %s on %" PRId64 " shards of MongoDB %s",
        format_bytes((double)subject->size_bytes).text, subject->shards, subject->release->name);
    note(notes,
         subject->scale == 1
             ? arena_format(arena, "%s.", size)
             : arena_format(arena, "%s, as a model at 1/%" PRId64 " scale with chunks of %s.", size,
                            subject->scale, format_bytes((double)subject->model_chunk_bytes).text));
    note(notes, source_growth_note(subject->source,
                                   subject_documents_in(subject, subject->size_bytes), arena));
    if (subject->file.document_count < SAMPLE_DOCUMENTS_MIN) {
        note(notes, "So few documents say little about how values repeat; export some thousands.");
    }
    if (!subject->indexes_known && !json_array_size(subject->request->unique_indexes)) {
        note(notes,
             arena_format(arena,
                          "The indexes are unknown%s. A unique one forbids most keys: give "
                          "--indexes or --unique.",
                          subject->log ? ", so those that the queries need were assumed" : ""));
    }
    note(notes, arena_format(arena, "This report holds the commonest values of these fields: %s.",
                             list_key_fields(subject, candidates, count, arena)));
}

/* A dump's path is DATABASE/COLLECTION.bson. */
static const char *namespace_of(const struct subject *subject, struct arena *arena)
{
    const struct advise_request *request = subject->request;
    if (subject->log || (request->namespace && strchr(request->namespace, '.'))) {
        return subject->log ? subject->log->namespace : request->namespace;
    }
    const char *file = basename(request->data_path), *folder = file - (file > request->data_path);
    while (folder > request->data_path && folder[-1] != '/') {
        folder--;
    }
    bool dumped = strstr(file, ".bson") && folder < file && *folder != '.';
    const char *database =
        dumped ? arena_format(arena, "%.*s", (int)(file - folder - 1), folder) : "DATABASE";
    return request->namespace
               ? arena_format(arena, "%s.%s", database, request->namespace)
               : arena_format(arena, "%s.%.*s", database, (int)strcspn(file, "."), file);
}

const char *wording_of_command(const struct key_pattern *key, const struct subject *subject,
                               struct arena *arena)
{
    json_t *namespace = json_string(namespace_of(subject, arena));
    char *quoted = json_dumps(namespace, JSON_ENCODE_ANY);
    const char *command = arena_format(arena, "sh.shardCollection(%s, %s)",
                                       quoted ? quoted : "\"\"", pattern_text(key, arena));
    free(quoted);
    json_decref(namespace);
    return command;
}
