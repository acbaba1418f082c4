/* Writes a real cluster's twin, and says why the cluster is uneven and what would cure that. */
#pragma once

#include "data/snapshot/snapshot.h"
#include "study/batch.h"

struct diagnosis_request {
    struct snapshot *snapshot; /* complete */
    const char *folder;
    const char *log; /* of real operations; may be NULL */
    bool (*adjust)(const void *context, struct draft *twin, struct error *error);
    const void *context;
    void (*progress)(const struct batch_progress *progress);
};

/* Call it before the cluster is read: output_prepare() for the twin's files. */
bool diagnosis_prepare(const char *folder, struct error *error);

/* Returns the JSON of docs/your-cluster.md, which it writes to the folder too, with the twin and a
 * scenario for each cure that can be simulated. NULL on failure. */
json_t *diagnose(const struct diagnosis_request *request, struct error *error);
