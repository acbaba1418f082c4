/* Some documents from all through a selection, in the order of their keys. */
#pragma once

#include "models/documents/selection.h"

struct sample {
    size_t count;
    shardsim_key *keys;
    int64_t *documents;
    int64_t oldest, newest; /* of its documents, which include the selection's ends */
    int64_t selected;       /* how many documents it stands for */
};

/* It has about `wanted` documents, or fewer if the selection leaves nearly all out. */
struct sample sample_take(const struct selection *selection, int64_t wanted);
void sample_finish(struct sample *sample);
