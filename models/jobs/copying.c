#include "models/jobs/copying.h"

#include <math.h>

enum { BATCH_DOCUMENTS = 100 }; /* in one reply of a donor, and one write of a recipient */

/* The share of so many bytes that a scan must read from disk. */
static double uncached_share(const struct shard *shard, double bytes)
{
    return fmax(0, 1 - (double)shard->cache.bytes / fmax(1, bytes));
}

/* The mean chance that an insert misses the cache, while indexes grow from nothing to this size. */
static double growing_miss_chance(const struct shard *shard, double index_bytes)
{
    double cached = (double)shard->cache.bytes / fmax(1, index_bytes);
    return cached >= 1 ? 0 : 1 - cached + (cached > 0 ? cached * log(cached) : 0);
}

static bool ids_are_scattered(const struct collection *collection)
{
    const struct field *id = documents_field(collection->documents, "_id");
    return id && !id->monotonic;
}

/* The scans keep in step, so that each page is read from disk once. */
static struct effort donate(const struct collection *collection, int32_t donor, int32_t scans,
                            struct copy_method method)
{
    const struct shard *shard = &collection->cluster->shards[donor];
    const struct hardware *hardware = shard->hardware;
    const struct portion *portion = &collection->portions[donor];
    const struct shardsim_shard *owned = &collection->layout.table.shards[donor];
    double documents = (double)portion->documents;
    double uncached = uncached_share(shard, (double)shard->cache.wanted_bytes);
    bool by_id = !method.builds_indexes_last;
    /* Working out a document's new key, to see whose it is, costs about as much as a sort key. */
    double scan_ns = documents * (hardware->scan_document_ns + hardware->sort_document_ns) +
                     (by_id ? cost_scan_keys(hardware, documents) : 0);
    return (struct effort){
        .shard = donor,
        .threads = scans,
        .work_ns = scans * scan_ns +
                   (double)owned->documents / BATCH_DOCUMENTS * hardware->read_request_ns +
                   cost_return_documents(hardware, (double)owned->documents, (double)owned->bytes),
        .page_reads = by_id && ids_are_scattered(collection) ? uncached * documents : 0,
        .streamed_bytes = uncached * (double)portion->bytes,
        .sent_bytes = (double)owned->bytes,
    };
}

static struct effort receive(const struct collection *collection, const struct layout *next,
                             struct consignment part, struct copy_method method)
{
    const struct shard *shard = &collection->cluster->shards[part.shard];
    const struct hardware *hardware = shard->hardware;
    double indexes = method.builds_indexes_last ? 1 : next->indexes;
    double scattered_keys =
        part.documents *
        (method.builds_indexes_last ? ids_are_scattered(collection) : next->scattered_indexes);
    double index_bytes = part.documents * indexes * INDEX_ENTRY_BYTES;
    return (struct effort){
        .shard = part.shard,
        .threads = method.writers,
        .work_ns = cost_write_documents(hardware, part.documents, part.bytes, indexes) +
                   part.documents / BATCH_DOCUMENTS * hardware->write_request_ns +
                   scattered_keys * hardware->scatter_key_ns,
        .page_reads = scattered_keys * growing_miss_chance(shard, index_bytes),
        .written_bytes = part.bytes + index_bytes,
        .kept_bytes = part.bytes + index_bytes,
    };
}

void copying_add_clone(struct stage *stage, const struct collection *collection,
                       const struct layout *next, const struct consignment *recipients,
                       int32_t recipient_count, struct copy_method method)
{
    for (int32_t i = 0; i < collection->cluster->shard_count; i++) {
        if (collection->layout.table.shards[i].chunks) {
            stage_add(stage, donate(collection, i, recipient_count, method));
        }
    }
    for (int32_t i = 0; i < recipient_count; i++) {
        stage_add(stage, receive(collection, next, recipients[i], method));
    }
}

void copying_add_index_build(struct stage *stage, const struct cluster *cluster,
                             struct consignment stored, double indexes)
{
    const struct shard *shard = &cluster->shards[stored.shard];
    const struct hardware *hardware = shard->hardware;
    double keys = stored.documents * indexes;
    if (keys > 0) {
        stage_add(stage,
                  (struct effort){
                      .shard = stored.shard,
                      .threads = 1,
                      .work_ns = stored.documents * hardware->scan_document_ns +
                                 keys * (hardware->sort_document_ns + hardware->write_key_ns),
                      .streamed_bytes = stored.bytes * uncached_share(shard, stored.bytes),
                      .written_bytes = keys * INDEX_ENTRY_BYTES,
                      .kept_bytes = keys * INDEX_ENTRY_BYTES,
                  });
    }
}

void copying_hand_over(struct collection *collection, int32_t recipient)
{
    struct cluster *cluster = collection->cluster;
    struct chunk *chunk = collection->layout.table.first;
    struct shardsim_chunk moved = chunk->view;
    collection_adjust(collection, moved.shard, -moved.documents, -moved.bytes);
    collection_adjust(collection, recipient, moved.documents, moved.bytes);
    chunks_move(&collection->layout.table, chunk, recipient, cluster->sim.now_ns);
    shard_drop_files(&cluster->shards[moved.shard], &collection->portions[moved.shard],
                     cluster->scenario->cluster.storage);
}
