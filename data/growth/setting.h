/* What a scenario says about the collection that a file stands for. */
#pragma once

#include "models/replay_log.h"

enum source_part { SOURCE_PART_AUTO, SOURCE_PART_SAMPLE, SOURCE_PART_START, SOURCE_PART_END };

struct source_setting {
    int64_t bound;    /* the most documents that will be asked for */
    int64_t expected; /* how many of them probably will */
    int64_t existing; /* those that the collection has when its logs begin, or else in the end */
    bool preloaded;   /* `existing` is the real collection's count, and not made by inserts */
    enum source_part part;
    const struct replay *const *logs;
    size_t log_count;
    const struct collection_spec *collection; /* for its shard key and chunks; may be NULL */
};

struct grown_documents {
    const struct documents *documents;
    const char *note; /* what was assumed; NULL if they are the file's own, in its order */
    bool evident;     /* something showed which part of the collection the file is */
};
