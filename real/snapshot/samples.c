/* Each collection's indexes, and a sample of the fields that they and its shard key name. */
#include "base/numbers.h"
#include "data/catalog/bounds.h"
#include "data/catalog/metadata.h"
#include "real/driver/interrupt.h"
#include "real/snapshot/reader.h"

#include <stdlib.h>

/* The largest collections are sampled until one of these is spent. A shard reads at most twenty
 * times a sample, as it scans only a collection of which the sample is over a twentieth. */
enum {
    SAMPLED_COLLECTIONS_MAX = 50,
    SAMPLE_BYTES_MAX = 64 * MIB,
    FULL_SAMPLES = 20,
    SAMPLE_MIN = 100
};

struct visit {
    struct snapshot *snapshot;
    struct seen_collection *collection;
};

static bool has_index(const struct seen_collection *collection, const char *name)
{
    bool found = false;
    for (size_t i = 0; i < collection->index_count; i++) {
        found |= !strcmp(collection->indexes[i].name, name);
    }
    return found;
}

/* Every shard lists its own indexes. */
static bool add_index(void *context, const bson_iter_t *entry, struct error *error)
{
    (void)error;
    const struct visit *visit = context;
    struct snapshot *snapshot = visit->snapshot;
    struct seen_collection *collection = visit->collection;
    struct seen_index index = {.name = pool_text(&snapshot->pool, element_text(entry, "name"))};
    bson_iter_t key, field;
    if (!strcmp(index.name, "_id_")) {
        collection->collated = *element_text(entry, "spec.collation.locale");
        return true;
    }
    if (has_index(collection, index.name) || collection->index_count == INDEXES_MAX ||
        !element_find(entry, "key", &key) ||
        !pattern_from_bson(&key, &snapshot->pool, &index.pattern) || !element_enter(&key, &field)) {
        return true;
    }
    for (size_t i = 0; bson_iter_next(&field); i++) {
        if ((BSON_ITER_HOLDS_UTF8(&field) && !index.pattern.fields[i].hashed) ||
            strchr(bson_iter_key(&field), '$')) {
            snapshot_note(snapshot,
                          "Text, geospatial and wildcard indexes are left out of the twin.");
            return true;
        }
        index.descending |= (uint32_t)(bson_iter_as_double(&field) < 0) << i;
    }
    if (element_integer(entry, "spec.expireAfterSeconds", -1) >= 0) {
        snapshot_note(snapshot, "Nothing expires in the twin. A measured growth is what is left "
                                "after TTL deletes, which come once a minute.");
    }
    index.pattern.unique = element_integer(entry, "spec.unique", 0);
    *APPEND(collection, indexes, index) = index;
    return true;
}

bool indexes_read(struct reader *reader)
{
    struct snapshot *snapshot = reader->snapshot;
    bool ok = true;
    for (size_t i = 0; ok && i < snapshot->collection_count; i++) {
        struct seen_collection *collection = snapshot->collections[i];
        reader->request->progress("indexes", i, snapshot->collection_count);
        ok = !collection->sized ||
             reader_aggregate(reader, collection->namespace,
                              BCON_NEW("0", "{", "$indexStats", "{", "}", "}"), add_index,
                              &(struct visit){snapshot, collection}) ||
             reader_does_without(reader, "all indexes", "clusterMonitor");
    }
    return ok;
}

struct paths {
    const char **each;
    size_t path_count, path_capacity;
};

static void add_paths(struct paths *paths, const struct key_pattern *pattern)
{
    for (size_t i = 0; i < pattern->field_count; i++) {
        *APPEND(paths, each, path) = pattern->fields[i].name;
    }
}

/* A server refuses a projection that names a path twice, or a path and a part of it. */
static bool is_covered(const struct paths *paths, size_t own)
{
    bool covered = false;
    for (size_t i = 0; i < paths->path_count; i++) {
        size_t length = strlen(paths->each[i]);
        covered |= !strncmp(paths->each[i], paths->each[own], length) &&
                   (paths->each[own][length] == '.' || (!paths->each[own][length] && i < own));
    }
    return covered;
}

static bson_t *sample_pipeline(const struct reader *reader,
                               const struct seen_collection *collection, int64_t size)
{
    struct paths paths = {0};
    *APPEND(&paths, each, path) = "_id";
    add_paths(&paths, &collection->key);
    for (size_t i = 0; i < collection->index_count; i++) {
        add_paths(&paths, &collection->indexes[i].pattern);
    }
    for (size_t i = 0; i < reader->request->field_count; i++) {
        *APPEND(&paths, each, path) = reader->request->fields[i];
    }
    bson_t projection = BSON_INITIALIZER;
    for (size_t i = 0; i < paths.path_count; i++) {
        if (!is_covered(&paths, i)) {
            BSON_APPEND_INT32(&projection, paths.each[i], 1);
        }
    }
    bson_t *pipeline = BCON_NEW("0", "{", "$sample", "{", "size", BCON_INT64(size), "}", "}", "1",
                                "{", "$project", BCON_DOCUMENT(&projection), "}");
    bson_destroy(&projection);
    free(paths.each);
    return pipeline;
}

static bool add_sampled(void *context, const bson_iter_t *document, struct error *error)
{
    (void)error;
    struct seen_collection *collection = context;
    const uint8_t *bytes;
    uint32_t size;
    bson_iter_document(document, &size, &bytes);
    *APPEND(collection, samples, sample) = memory_checked(bson_new_from_data(bytes, size));
    return true;
}

static struct seen_portion total_of(const struct snapshot *snapshot,
                                    const struct seen_collection *collection)
{
    struct seen_portion total = {0};
    for (size_t i = 0; i < snapshot->shard_count; i++) {
        total.documents += collection->portions[i].documents;
        total.bytes += collection->portions[i].bytes;
    }
    return total;
}

static int largest_first(const void *a, const void *b, void *snapshot)
{
    int64_t left = total_of(snapshot, *(struct seen_collection *const *)a).bytes;
    int64_t right = total_of(snapshot, *(struct seen_collection *const *)b).bytes;
    return (left < right) - (left > right);
}

/* A twin can do without a sample, so the server's refusal of one is only noted. */
static bool sample(struct reader *reader, struct seen_collection *collection, int64_t size)
{
    if (reader_aggregate(reader, collection->namespace, sample_pipeline(reader, collection, size),
                         add_sampled, collection)) {
        return true;
    }
    while (collection->sample_count) {
        bson_destroy(collection->samples[--collection->sample_count]);
    }
    if (reader->code &&
        !reader_does_without(reader, "documents, so keys are known only from the chunks' bounds",
                             "read")) {
        snapshot_note(reader->snapshot, "%s has no sample, as the server gave it up with error %u.",
                      collection->namespace, reader->code);
    }
    return reader->code;
}

bool samples_read(struct reader *reader)
{
    struct snapshot *snapshot = reader->snapshot;
    size_t count = snapshot->collection_count, done = 0;
    struct seen_collection **order = memory_allocate(count, sizeof *order);
    for (size_t i = 0; i < count; i++) {
        order[i] = snapshot->collections[i];
    }
    qsort_r(order, count, sizeof *order, largest_first, snapshot);
    int64_t most = reader->request->sample_size, budget = FULL_SAMPLES * most;
    bool ok = true;
    for (; ok && most && done < count && done < SAMPLED_COLLECTIONS_MAX; done++) {
        struct seen_portion total = total_of(snapshot, order[done]);
        int64_t mean_bytes = max64(1, total.bytes / max64(1, total.documents));
        int64_t size =
            min64(min64(most, max64(SAMPLE_MIN, budget / 4)), SAMPLE_BYTES_MAX / mean_bytes);
        reader->request->progress("samples", done,
                                  (size_t)min64((int64_t)count, SAMPLED_COLLECTIONS_MAX));
        ok = !total.documents || !order[done]->sized || sample(reader, order[done], size);
        budget -= (int64_t)order[done]->sample_count;
    }
    if (most && done < count) {
        snapshot_note(snapshot, "Only the %d largest collections were sampled.",
                      SAMPLED_COLLECTIONS_MAX);
    }
    free(order);
    return ok;
}
