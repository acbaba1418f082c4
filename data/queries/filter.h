/* Reduces a query's filter to what a router can use: alternatives, each of which bounds some
 * fields. What it cannot reduce, such as $where or $size, bounds nothing. */
#pragma once

#include "data/values.h"
#include "models/replay_log.h"

enum { LOG_FIELDS_MAX = 200 }; /* conditions on further fields bound nothing */

/* Zeroed but for the pool, it is ready. */
struct filter_reader {
    struct pool *pool; /* owns what is read */
    bool keeps_all;    /* even a condition such as $ne, which sends a router to every chunk */
    const char *fields[LOG_FIELDS_MAX];
    size_t field_count;
    struct known_write *writes; /* those read so far, which later ones may share */
};

/* Gives the name that a field has in the stored documents, or NULL if it is not theirs, and adds
 * what a router needs to see that. */
struct renaming {
    const char *(*stored_name)(const struct renaming *self, const char *name, struct pool *pool,
                               uint8_t *needs);
};

struct alternatives {
    struct replay_clause *clauses;
    size_t count;
};

/* The filters of one operation while they are read. All of them must hold. */
struct filter_draft {
    struct filter_reader *reader;
    const bson_iter_t *command; /* its `let` binds the variables */
    struct alternatives found;
    const struct renaming *renaming;
    size_t stranded;        /* conditions so far on fields that the stored documents do not have */
    size_t element_matches; /* around the condition in hand */
    bool searches_text;
    struct arena arena;
    struct pool scratch;
};

void filter_draft_init(struct filter_draft *draft, struct filter_reader *reader,
                       const bson_iter_t *command);

/* `renaming` is NULL if the filter is on the stored documents. */
void filter_draft_add(struct filter_draft *draft, const bson_iter_t *filter,
                      const struct renaming *renaming);

/* Sets the operation's clauses, and frees the draft. */
void filter_draft_finish(struct filter_draft *draft, struct replay_operation *operation);
