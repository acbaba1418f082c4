/* Takes the readers' place in a build without their libraries. Opening a file fails, so nothing
 * that needs an open one is ever reached. */
#include "data/catalog.h"
#include "data/query_log.h"
#include "data/source.h"

#include <stdlib.h>

#pragma GCC diagnostic ignored "-Wunused-parameter"
/* NOLINTBEGIN(misc-unused-parameters,readability-non-const-parameter) */

static void *refuse(const char *path, struct error *error)
{
    error_system(error, "this build cannot read exports or logs; install libbson, libcsv and zlib "
                        "(Debian: libbson-dev libcsv-dev zlib1g-dev) and build again");
    error_in_file(error, path);
    return NULL;
}

struct source *source_open(const char *path, const char *const *fields, size_t field_count,
                           struct error *error)
{
    return refuse(path, error);
}

const char **source_survey(const char *path, struct arena *arena, size_t *count,
                           struct error *error)
{
    return refuse(path, error);
}

struct source_cursor *source_cursor_open(const char *path, struct error *error)
{
    return refuse(path, error);
}

const struct replay *query_log_read(const char *path, const char *namespace,
                                    const char *source_path, struct arena *arena,
                                    struct error *error)
{
    return refuse(path, error);
}

bool catalog_read_chunks(const char *path, const struct key_pattern *shard_key, struct arena *arena,
                         struct exported_chunks *chunks, struct error *error)
{
    return refuse(path, error);
}

bool catalog_read_indexes(const char *path, struct arena *arena, struct exported_indexes *indexes,
                          struct error *error)
{
    return refuse(path, error);
}

const char *catalog_metadata_path(const char *dump_path, struct arena *arena)
{
    return NULL;
}

void source_close(struct source *source)
{
}

void source_cursor_close(struct source_cursor *cursor)
{
}

struct source_summary source_summarize(const struct source *source)
{
    abort();
}

bool source_covers(const struct source *source, const char *const *fields, size_t field_count)
{
    abort();
}

bool source_check_field(const struct source *source, const char *field, enum field_use use,
                        bool may_be_missing, struct error *error)
{
    abort();
}

const struct documents *source_documents(const struct source *source, int64_t bound,
                                         struct arena *arena)
{
    abort();
}

const struct documents *source_documents_as_sample(const struct source *source, int64_t population,
                                                   int64_t bound, struct arena *arena)
{
    abort();
}

const char *source_growth_note(const struct source *source, int64_t bound, struct arena *arena)
{
    abort();
}

bool source_cursor_next(struct source_cursor *cursor, const uint8_t **bson, size_t *size,
                        struct error *error)
{
    abort();
}

/* NOLINTEND(misc-unused-parameters,readability-non-const-parameter) */
