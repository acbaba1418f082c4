/* Makes a whole of what the readers have seen. */
#include "base/format.h"
#include "base/numbers.h"
#include "data/snapshot/estimate.h"

#include <stdlib.h>

static const char *release_by_marks(unsigned marks)
{
    return marks & MARK_SET_VERSION         ? "8.0"
           : marks & MARK_OWNED_SINCE       ? "7.0"
           : marks & MARK_COUNTS_ORPHANS    ? "6.0"
           : marks & MARK_CHUNKS_BY_UUID    ? "5.0"
           : marks & MARK_DISTRIBUTION_MODE ? "4.4"
                                            : "4.2";
}

/* A release that has no row of its own follows the last one before it. */
static void settle_release(struct snapshot *snapshot)
{
    const char *version = snapshot->version ? snapshot->version : release_by_marks(snapshot->marks);
    snapshot->release = releases;
    for (const struct release *release = releases + 1; release->name; release++) {
        snapshot->release = strverscmp(release->name, version) <= 0 ? release : snapshot->release;
    }
    const char *name = snapshot->release->name;
    if (!snapshot->version) {
        snapshot_note(snapshot,
                      "The dump names no version. Its form is that of MongoDB %s; if the "
                      "cluster runs another release, give --mongodb.",
                      name);
    } else if (strncmp(name, version, strlen(name)) != 0) {
        snapshot_note(snapshot, "MongoDB %.20s is not modelled, so the twin follows %s.", version,
                      name);
    }
}

/* What lies on a shard that owns no chunk is orphaned, whether or not the sizes say so. */
static void settle_portions(struct snapshot *snapshot, struct seen_collection *collection)
{
    for (size_t i = 0; i < snapshot->shard_count; i++) {
        struct seen_portion *portion = &collection->portions[i];
        portion->bytes =
            min64(max64(portion->bytes, portion->documents), portion->documents * 16 * MIB);
        if (collection->id && !portion->chunks) {
            portion->orphans += portion->documents;
            portion->orphan_bytes += portion->bytes;
            portion->documents = portion->bytes = 0;
        } else if (collection->sharded && portion->documents && portion->donated_ms &&
                   !portion->knows_orphans) {
            snapshot_note(snapshot,
                          "These sizes do not tell orphans from a shard's own documents, "
                          "so a shard that has just given chunks away may look too full.");
        }
        collection->documents += portion->documents;
        collection->bytes += portion->bytes;
    }
}

bool snapshot_complete(struct snapshot *snapshot, struct error *error)
{
    if (!snapshot->collection_count) {
        return error_input(error, "the cluster has no collections of its users, so there is "
                                  "nothing to simulate");
    }
    if (!snapshot->release) {
        settle_release(snapshot);
    }
    int64_t documents = 0;
    for (size_t i = 0; i < snapshot->collection_count; i++) {
        struct seen_collection *collection = snapshot->collections[i];
        settle_portions(snapshot, collection);
        documents += collection->documents;
        if (documents > DOCUMENTS_MAX) {
            return error_input(error,
                               "the cluster has over %s documents, which is more than a "
                               "scenario can hold",
                               format_count((double)DOCUMENTS_MAX).text);
        }
        if (collection->sharded) {
            estimate_census(snapshot, collection);
        }
    }
    return true;
}
