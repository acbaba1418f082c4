#include "models/documents/sample.h"

#include "base/numbers.h"
#include "models/documents/key_sort.h"

#include <math.h>
#include <stdlib.h>

enum { POSITIONS_ASKED_MAX = 1 << 23 };

/* One from each stretch, at random, as a fixed stride could fall in step with a field. */
static void draw(struct sample *sample, const struct selection *selection, int64_t asked)
{
    int64_t positions = selection->end - selection->first;
    struct random stream = {random_mix((uint64_t)selection->first)};
    int64_t *drawn = memory_resize(sample->documents, asked, sizeof *drawn);
    for (int64_t i = 0, first = 0; i < asked; i++) {
        int64_t end = (i + 1) * positions / asked;
        drawn[i] = selection->first + first +
                   (int64_t)random_below(random_at(stream, i), (uint64_t)(end - first));
        first = end;
    }
    drawn[0] = selection->first;
    drawn[asked - 1] = selection->end - 1;
    sample->documents = drawn;
    sample->count = selection_documents(selection, drawn, asked);
    sample->selected = selection->count
                           ? selection->count
                           : llround((double)positions * (double)sample->count / (double)asked);
}

struct sample sample_take(const struct selection *selection, int64_t wanted)
{
    struct sample sample = {0};
    int64_t most = min64(selection->end - selection->first, POSITIONS_ASKED_MAX);
    for (int64_t asked = 0; asked < most && 2 * (int64_t)sample.count < wanted;) {
        asked = min64(most, max64(asked, 1) * wanted / max64(1, (int64_t)sample.count));
        draw(&sample, selection, asked);
    }
    if (sample.count) {
        sample.oldest = sample.documents[0];
        sample.newest = sample.documents[sample.count - 1];
        sample.keys = memory_resize(NULL, sample.count, sizeof *sample.keys);
        shard_key_of_documents(selection->key, sample.documents, sample.count, sample.keys);
        keys_sort(sample.keys, sample.documents, sample.count, selection->key->bits);
    }
    return sample;
}

void sample_finish(struct sample *sample)
{
    free(sample->keys);
    free(sample->documents);
}
