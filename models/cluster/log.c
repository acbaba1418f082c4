#include "models/cluster/log.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

void log_add(struct log *log, struct log_entry entry, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(entry.reason, sizeof entry.reason, format, arguments);
    va_end(arguments);
    log->totals[entry.kind]++;
    log->latest[entry.kind] = entry;
    if (log->count < DECISIONS_MAX + (entry.kind == DECISION_NOTICE ? LATE_NOTICES_MAX : 0)) {
        log->entries = memory_reserve(log->entries, &log->capacity, log->count + 1, sizeof entry);
        log->entries[log->count++] = entry;
    }
}

struct log_chunk *log_add_chunks(struct log *log, size_t count)
{
    if (log->count >= DECISIONS_MAX || log->chunk_count + count > DECISION_CHUNKS_MAX) {
        return NULL;
    }
    struct log_entry *entry = &log->entries[log->count - 1];
    entry->first_chunk = log->chunk_count;
    entry->chunk_count = count;
    log->chunk_count += count;
    log->chunks =
        memory_reserve(log->chunks, &log->chunk_capacity, log->chunk_count, sizeof *log->chunks);
    return log->chunks + entry->first_chunk;
}

void log_finish(struct log *log)
{
    free(log->chunks);
    free(log->entries);
}

struct log_entry log_notice(int64_t now_ns, int32_t shard)
{
    return (struct log_entry){
        .at_ns = now_ns, .kind = DECISION_NOTICE, .shard = shard, .recipient = -1};
}
