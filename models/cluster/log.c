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
    if (log->count < DECISIONS_MAX) {
        log->entries = memory_reserve(log->entries, &log->capacity, log->count + 1, sizeof entry);
        log->entries[log->count++] = entry;
    }
}

void log_finish(struct log *log)
{
    free(log->entries);
}

struct log_entry log_notice(int64_t now_ns, int32_t shard)
{
    return (struct log_entry){
        .at_ns = now_ns, .kind = DECISION_NOTICE, .shard = shard, .recipient = -1};
}
