/* The one log of what happened to the chunks, and why. */
#pragma once

#include "models/result.h"

enum { REASON_BYTES = 200 };

struct log_entry {
    int64_t at_ns;
    enum decision_kind kind;
    struct codec *codec;   /* of the collection that it concerns, at the time; NULL for none */
    shardsim_key min, max; /* equal if it concerns no range */
    int32_t shard, recipient;
    int64_t documents, bytes, duration_ns;
    bool is_failure;
    struct grounds grounds;
    size_t first_chunk, chunk_count; /* among the log's chunks */
    char reason[REASON_BYTES];
};

struct log_chunk {
    shardsim_key min;
    int32_t shard;
    bool jumbo;
    int64_t documents, bytes;
};

/* Zeroed, it is empty. */
struct log {
    struct log_entry *entries; /* the first DECISIONS_MAX, and later notices */
    size_t count, capacity;
    struct log_chunk *chunks;
    size_t chunk_count, chunk_capacity;
    int64_t totals[DECISION_KINDS];
    struct log_entry latest[DECISION_KINDS];
};

/* The entry's reason is made from the format. */
PRINTF_LIKE(3) void log_add(struct log *log, struct log_entry entry, const char *format, ...);
void log_finish(struct log *log);

/* Room for the chunks that the entry just added has made; NULL if the log has none left. */
struct log_chunk *log_add_chunks(struct log *log, size_t count);

/* An entry about a shard, or with -1 about none. */
struct log_entry log_notice(int64_t now_ns, int32_t shard);
