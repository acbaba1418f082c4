/* Finds the files of a dump of the config database, and of the sizes beside it. */
#include "data/snapshot/snapshot.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

/* NULL if the folder has no such file, from mongodump or from mongoexport. */
static const char *find_file(struct snapshot *snapshot, const char *folder, const char *name)
{
    static const char *const endings[] = {".bson", ".bson.gz", ".json", ".json.gz", NULL};
    for (const char *const *ending = endings; *ending; ending++) {
        const char *path = arena_format(&snapshot->arena, "%s/%s%s", folder, name, *ending);
        if (access(path, F_OK) == 0) {
            return path;
        }
    }
    return NULL;
}

static bool read_config(struct snapshot *snapshot, const char *folder, struct error *error)
{
    for (const struct config_reader *reader = config_readers; reader->name; reader++) {
        const char *path = find_file(snapshot, folder, reader->name);
        if (!path && reader->required) {
            return error_input(error,
                               "it has no %s.bson; give the folder that `mongodump --db "
                               "config` makes when it connects to a mongos",
                               reader->name);
        }
        if (path && !visit_records(path, reader->visit, snapshot, error)) {
            return error_in_file(error, path);
        }
    }
    return snapshot_check_chunks(snapshot, error);
}

static bool check_sizes(struct snapshot *snapshot, struct error *error)
{
    size_t sharded = 0, missing = 0, unsharded = 0;
    const char *example = NULL;
    for (size_t i = 0; i < snapshot->collection_count; i++) {
        const struct seen_collection *collection = snapshot->collections[i];
        sharded += collection->sharded;
        unsharded += !collection->sharded && collection->sized;
        if (collection->sharded && !collection->sized) {
            example = missing++ ? example : collection->namespace;
        }
    }
    if (missing && missing == sharded) {
        return error_input(error,
                           "it has the size of none of the dump's collections, such as %s; "
                           "take both from the same cluster",
                           example);
    }
    if (missing) {
        snapshot_note(snapshot,
                      "The sizes lack %zu of the collections, such as %s, which are taken "
                      "to be empty.",
                      missing, example);
    }
    if (!unsharded) {
        snapshot_note(snapshot, "The sizes show no unsharded collection. If there are any, give "
                                "their $collStats with another --sizes.");
    }
    return true;
}

bool snapshot_read_dump(struct snapshot *snapshot, const char *folder, char *const *size_files,
                        size_t size_file_count, struct error *error)
{
    struct stat status;
    int failure = stat(folder, &status) ? errno : S_ISDIR(status.st_mode) ? 0 : ENOTDIR;
    if (failure) {
        error_input(error,
                    "%s; give the folder that `mongodump --db config` makes, without "
                    "--archive",
                    strerror(failure));
        return error_in_file(error, folder);
    }
    const char *inner = arena_format(&snapshot->arena, "%s/config", folder);
    if (!read_config(snapshot, find_file(snapshot, inner, "shards") ? inner : folder, error)) {
        return error_in_file(error, folder);
    }
    const char *path = size_file_count ? NULL : find_file(snapshot, folder, "sizes");
    if (!size_file_count && !path) {
        return error_input(error, "the config database has no sizes; add --sizes FILE with the "
                                  "output of $shardedDataDistribution or, before 6.0, $collStats");
    }
    for (size_t i = 0; i == 0 || i < size_file_count; i++) {
        path = size_file_count ? size_files[i] : path;
        if (!visit_records(path, snapshot_read_sizes, snapshot, error)) {
            return error_in_file(error, path);
        }
    }
    return check_sizes(snapshot, error) || error_in_file(error, path);
}
