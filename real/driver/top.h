/* A server's `top`, which counts each collection's requests, so that its own queries stay out. */
#pragma once

#include "models/scenario.h"
#include "real/driver/mongo.h"

struct top_entry {
    int64_t count, time_us;
};

/* From the command's reply. A batch of inserts is one request. */
struct top_entry top_entry(const bson_t *reply, const char *namespace, enum operation_kind kind);
