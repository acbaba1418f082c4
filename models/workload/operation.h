/* One request of a client. It knows keys and documents but no cluster, so the simulator and the
 * real-cluster driver consume the same stream. */
#pragma once

#include "models/documents/shard_key.h"
#include "models/workload/access.h"

enum targeting {
    TARGET_KEY,    /* the filter fixes the whole shard key, which is `key` */
    TARGET_RANGE,  /* it narrows the key to first..last */
    TARGET_RANGES, /* or to several ranges */
    TARGET_ALL,
};

struct operation {
    shardsim_key key;                  /* of the document picked, or of the first one inserted */
    int64_t due_ns;                    /* from the start of the phase; negative in a closed loop */
    int64_t document;                  /* the number of that document; negative if there is none */
    const struct operation_spec *spec; /* its order, and the filter unless replayed */
    const struct access *access;
    int32_t count;      /* documents inserted; otherwise 1 */
    int32_t size_bytes; /* of that document */
    uint32_t source;    /* the place of its kind of operation in the load; 0 if it is replayed */
    uint16_t collection;
    enum operation_kind kind : 8;
    enum targeting targeting : 8;
    float limit;      /* INFINITY for none */
    float matches;    /* documents in the whole collection that the filter is expected to match */
    float candidates; /* those that the index narrows the scan to */
    float coldness;   /* the share of the documents that are picked more often than this one */
    union {
        struct key_range range;
        struct {
            const struct key_range *ranges; /* in order, and valid until the phase ends */
            size_t range_count;
        };
    };
};
