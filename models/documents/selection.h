/* Many documents of a collection, named without listing them. */
#pragma once

#include "models/documents/shard_key.h"

struct selection {
    const struct documents *documents;
    const struct shard_key *key;
    int64_t first, end; /* positions, which without `document_at` are the documents' numbers */
    /* Optional: the document at a position, or -1 to leave it out. Later positions have later
     * documents. Of a large selection only some positions are asked, and some of them twice. */
    int64_t (*document_at)(const void *context, int64_t position);
    const void *context;
    int64_t count; /* of the documents that `document_at` leaves in; 0 to have it estimated */
    /* For one of a long series of changes: about the most documents and chunks to visit. Or 0. */
    int64_t sample_max;
};

/* Replaces positions by their documents, drops those that are left out, and returns the rest. */
size_t selection_documents(const struct selection *selection, int64_t *positions, size_t count);
