#include "study/advise/scale.h"

#include "base/numbers.h"

enum {
    CHUNKS_PER_SHARD = 64,
    /* A scale model keeps at least this many documents, in all and in a chunk. */
    MODEL_DOCUMENTS_MIN = 500000,
    MODEL_CHUNK_DOCUMENTS_MIN = 100,
    /* Past this many documents it makes do with fewer chunks on each shard. */
    MODEL_DOCUMENTS_MANY = 2000000,
    MODEL_CHUNKS_PER_SHARD_MIN = 16,
};

/* What the balancer does depends on sizes counted in chunks, so both may shrink together. Once
 * chunks can shrink no further, their number may, down to where it starts to matter. */
static void shrink(struct subject *subject)
{
    int64_t documents = subject_documents_in(subject, subject->size_bytes);
    int64_t documents_min = max64(MODEL_DOCUMENTS_MIN, subject->file.document_count);
    int64_t chunk_min = max64(KIB, MODEL_CHUNK_DOCUMENTS_MIN * subject->file.mean_size_bytes);
    while (documents / (2 * subject->scale) >= documents_min) {
        int64_t chunk = subject->model_chunk_bytes;
        int64_t chunks_left = subject->size_bytes / (2 * subject->scale) / chunk / subject->shards;
        bool many = documents / subject->scale > MODEL_DOCUMENTS_MANY;
        if (chunk / 2 >= chunk_min) {
            subject->model_chunk_bytes /= 2;
        } else if (chunks_left < (many ? MODEL_CHUNKS_PER_SHARD_MIN : CHUNKS_PER_SHARD)) {
            break;
        }
        subject->scale *= 2;
    }
}

void scale_choose(struct subject *subject)
{
    const struct advise_request *request = subject->request;
    int64_t known =
        max64(request->loaded_bytes, subject->file.document_count * subject->file.mean_size_bytes);
    int64_t usual = subject->shards * CHUNKS_PER_SHARD * subject->chunk_size_bytes;
    subject->size_bytes = request->size_bytes ? request->size_bytes : max64(usual, known);

    bool both = request->loaded_bytes == LOADED_UNKNOWN;
    subject->loaded_bytes[0] = both ? 0 : request->loaded_bytes;
    subject->loaded_bytes[1] = subject->size_bytes;
    subject->start_count = both ? 2 : 1;

    subject->model_chunk_bytes = subject->chunk_size_bytes;
    if (!request->full_scale) {
        shrink(subject);
    }
}
