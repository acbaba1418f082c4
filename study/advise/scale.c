#include "study/advise/scale.h"

#include "base/numbers.h"

enum {
    CHUNKS_PER_SHARD = 64,
    /* A scale model keeps at least this many documents, in all and in a chunk. */
    MODEL_DOCUMENTS_MIN = 600000,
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
    int64_t scale = max64(1, documents / documents_min);
    int64_t chunk_scale = max64(1, min64(scale, subject->chunk_size_bytes / chunk_min));
    int64_t chunks_each = subject->size_bytes / subject->chunk_size_bytes / subject->shards;
    int64_t with_usual_chunks = min64(scale, chunk_scale * chunks_each / CHUNKS_PER_SHARD);
    int64_t with_few_chunks = min64(documents / max64(documents_min, MODEL_DOCUMENTS_MANY),
                                    chunk_scale * chunks_each / MODEL_CHUNKS_PER_SHARD_MIN);
    subject->scale = max64(chunk_scale, max64(with_usual_chunks, with_few_chunks));
    subject->model_chunk_bytes = subject->chunk_size_bytes / chunk_scale;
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
