/* A user's own documents: mongoexport's JSON or CSV, or mongodump's BSON, each perhaps gzipped.
 *
 * The file is read once, and only its documents' sizes and the named fields are kept. An open
 * source does not change, so runs on several threads may share it. */
#pragma once

#include "base/memory.h"
#include "data/growth/setting.h"

struct source;

struct source_summary {
    int64_t document_count, mean_size_bytes;
};

/* Keeps `_id` and these dotted paths, which may repeat and need not exist. Documents without an
 * `_id` get a rising ObjectId, as they would on import. NULL, with an error, on failure. */
struct source *source_open(const char *path, const char *const *fields, size_t field_count,
                           struct error *error);

/* Documents that no file spells out, each with a key in one field. */
struct source_keys {
    const char *field;
    const struct value *values;
    const int32_t *sizes; /* NULL if all have `size_bytes` */
    size_t count;
    int64_t size_bytes;
};

/* A source of those documents. `path` only names it. */
struct source *source_of_keys(const char *path, const struct source_keys *keys,
                              const char *const *fields, size_t field_count);
void source_close(struct source *source);

/* The paths of the short, plain values that most of the first documents have, in their order, made
 * in the arena. NULL, with an error, on failure. */
const char **source_survey(const char *path, struct arena *arena, size_t *count,
                           struct error *error);

struct source_summary source_summarize(const struct source *source);

/* Whether source_open was given all these fields, so that the source can serve again. */
bool source_covers(const struct source *source, const char *const *fields, size_t field_count);

enum field_use {
    FIELD_IN_FILTER, /* some document must have it */
    FIELD_IN_KEY,    /* and none may hold an array there */
};

/* The error names the file and the first document at fault. `may_be_missing` is false for the
 * shard key of a release that refuses documents without it. */
bool source_check_field(const struct source *source, const char *field, enum field_use use,
                        bool may_be_missing, struct error *error);

/* The collection that the file stands for in this setting, oldest document first. Fields that no
 * document has are left out. The documents are made in the arena and borrow from the source. */
struct grown_documents source_grow(const struct source *source,
                                   const struct source_setting *setting, struct arena *arena);

/* The file's own documents, oldest first, continued past their end up to `bound` if that is more.
 */
const struct documents *source_documents(const struct source *source, int64_t bound,
                                         struct arena *arena);

/* The file's whole documents as BSON, in order, each with the `_id` that the source gives it. */
struct source_cursor *source_cursor_open(const char *path, struct error *error);
void source_cursor_close(struct source_cursor *cursor);

/* Before the first read, puts them in the order of these documents, which were made from the file
 * and must outlive the cursor. If that is not the file's order, the file is held in memory. */
bool source_cursor_sort(struct source_cursor *cursor, const struct documents *documents,
                        struct error *error);

/* The bytes are valid until the next call. At the end of the file `*bson` is NULL. */
bool source_cursor_next(struct source_cursor *cursor, const uint8_t **bson, size_t *size,
                        struct error *error);
