#include "study/advise/method.h"

#include "base/format.h"
#include "study/advise/plan.h"
#include "study/json/file.h"

#include <inttypes.h>
#include <math.h>

enum { SAMPLE_DOCUMENTS_MIN = 1000 };

static void note(json_t *notes, const char *sentence)
{
    if (sentence) {
        json_array_append_new(notes, json_text(sentence));
    }
}

static void describe_load(const struct replay *log, json_t *notes, struct arena *arena)
{
    if (!log) {
        note(notes, "Without a log, the keys were judged on writes alone. Queries that lack the "
                    "key go to every shard, and some writes fail, so give --queries before you "
                    "decide.");
        return;
    }
    note(notes, log->note);
    double logged = (double)log->inserted / (double)log->total, used = plan_insert_share(log);
    if (fabs(logged - used) > 0.005) {
        note(notes, arena_format(arena,
                                 "Inserted documents are %.0f%% of the log, and were given %.0f%% "
                                 "of the load, so that both they and the queries count.",
                                 100 * logged, 100 * used));
    }
    bool ordered = false;
    for (size_t i = 0; !ordered && i < log->operation_count; i++) {
        ordered = log->operations[i].count > 1 && !log->operations[i].unordered;
    }
    if (ordered) {
        note(notes, "The log's ordered batches were sent unordered. Do the same: under a key that "
                    "spreads inserts, an ordered batch goes to its shards a few documents at a "
                    "time.");
    }
}

static void describe_model(const struct subject *subject, json_t *notes, struct arena *arena)
{
    const char *start =
        subject->start_count > 1 ? "both while empty and when full, and is ranked by the slower "
                                   "of the two (--loaded picks one)"
        : subject->loaded_bytes[0]
            ? arena_format(arena, "at %s", format_bytes((double)subject->loaded_bytes[0]).text)
            : "while empty";
    const char *scale =
        subject->scale == 1
            ? ""
            : arena_format(arena, ", as a model at 1/%" PRId64 " scale with chunks of %s",
                           subject->scale, format_bytes((double)subject->model_chunk_bytes).text);
    note(notes, arena_format(arena,
                             "Each key was simulated up to %s on %" PRId64 " shards of MongoDB "
                             "%s%s. The collection was sharded %s.",
                             format_bytes((double)subject->size_bytes).text, subject->shards,
                             subject->release->name, scale, start));
    note(notes, subject->grown.note);
    if (subject->file.document_count < SAMPLE_DOCUMENTS_MIN) {
        note(notes, "So few documents say little about how values repeat; export some thousands.");
    }
}

static void describe_catalog(const struct subject *subject, json_t *notes, struct arena *arena)
{
    if (!subject->indexes_known) {
        note(notes,
             arena_format(arena,
                          "The indexes are unknown%s. A unique one forbids most keys: give "
                          "--indexes or --unique.",
                          subject->log ? ", so those that the queries need were assumed" : ""));
    }
    if (!subject->options_known) {
        note(notes, "The collection was taken to be neither capped nor a time series. A dump's "
                    "metadata, as --indexes, would show that.");
    }
    if (subject->collection.collated) {
        note(notes, "The collection has a default collation, and a shard key has none. So an "
                    "operation that finds by a string goes to every shard, unless it asks for "
                    "the simple collation.");
    }
    if (subject->collection.time_field) {
        note(notes, "Each measurement was simulated as a document. A real time series packs them "
                    "into compressed buckets, so it reaches these sizes later.");
    }
    if (!subject->name.collection) {
        note(notes, "Nothing names the collection; give --namespace, or replace COLLECTION.");
    } else if (!subject->name.database) {
        note(notes, "Nothing names the database, so the statements use the shell's current one; "
                    "--namespace names it.");
    }
}

static const char *list_key_fields(const struct subject *subject,
                                   const struct candidate *candidates, size_t count,
                                   struct arena *arena)
{
    const char *list = "";
    for (size_t i = 0; i < subject->field_count; i++) {
        bool used = false;
        for (const struct candidate *next = candidates; next < candidates + count; next++) {
            used |= pattern_has_field(&next->key, subject->fields[i]);
        }
        list = used ? arena_format(arena, "%s%s%s", list, *list ? ", " : "", subject->fields[i])
                    : list;
    }
    return list;
}

void method_describe(const struct subject *subject, const struct candidate *candidates,
                     size_t count, json_t *notes, struct arena *arena)
{
    describe_load(subject->log, notes, arena);
    describe_model(subject, notes, arena);
    describe_catalog(subject, notes, arena);
    note(notes, arena_format(arena, "This report holds the commonest values of these fields: %s.",
                             list_key_fields(subject, candidates, count, arena)));
}
