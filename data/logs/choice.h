/* Which of a log's collections the user means. */
#pragma once

#include "data/logs/entry.h"

struct log_choice {
    struct log_collection *collection; /* NULL if the log lacks the one that is meant */
    struct log_collection *busiest;    /* NULL if the log has no operations */
    const char *meant;                 /* its name, as the user gave it; may be NULL */
    bool guessed;                      /* nothing named it, and there are others */
};

/* By `namespace` if that is not NULL, or else by the name of `source_path`, which may be NULL too.
 * Failing that, it is the busiest of those whose filters name the source's fields. */
struct log_choice log_choose(struct query_entries *entries, const char *namespace,
                             const char *source_path);
