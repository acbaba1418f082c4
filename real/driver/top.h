/* A shard's counts of its clients' requests. `top` has them for each collection, so that the
 * server's own queries stay out. */
#pragma once

#include "models/scenario.h"
#include "real/driver/mongo.h"

/* From the reply to serverStatus: the documents that clients have inserted. The server counts those
 * that it has received in migrations too. */
static inline int64_t inserted_by_clients(const bson_t *status)
{
    return member_number(status, "opcounters.insert") -
           member_number(status, "shardingStatistics.countDocsClonedOnRecipient");
}

struct top_entry {
    int64_t count, time_us;
};

/* From the command's reply. A batch of inserts is one request. */
struct top_entry top_entry(const bson_t *reply, const char *namespace, enum operation_kind kind);
