#include "data/formats/dump_folder.h"

#include "data/formats/export_path.h"

#include <dirent.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { LISTED_BYTES_MAX = 600 };

struct search {
    struct arena *arena;
    const char *root, *namespace;
    const char *found, *list;
    size_t count, matches, unlisted;
};

static bool is_folder(const char *path)
{
    struct stat status;
    return !stat(path, &status) && S_ISDIR(status.st_mode);
}

static bool is_named(const char *path, const char *namespace, struct arena *arena)
{
    struct export_names names = export_names(path, arena);
    for (const struct collection_name *name = names.readings; name < names.readings + names.count;
         name++) {
        if (collection_name_is(name, namespace)) {
            return true;
        }
    }
    return false;
}

static void consider(struct search *search, const char *path)
{
    search->count++;
    if (!search->namespace || is_named(path, search->namespace, search->arena)) {
        search->matches++;
        search->found = path;
    }
    if (strlen(search->list) > LISTED_BYTES_MAX) {
        search->unlisted++;
        return;
    }
    search->list = arena_format(search->arena, "%s%s%s", search->list, *search->list ? ", " : "",
                                path + strlen(search->root) + 1);
}

static bool is_the_servers_own(const char *name)
{
    return !strcmp(name, "admin") || !strcmp(name, "config") || !strcmp(name, "local") ||
           !strncmp(name, "oplog.bson", 10) ||
           (!strncmp(name, "system.", 7) && !export_holds_buckets(name));
}

static void search_folder(struct search *search, const char *folder)
{
    struct dirent **entries = NULL;
    int count = scandir(folder, &entries, NULL, alphasort);
    for (int i = 0; i < count; i++) {
        const char *name = entries[i]->d_name;
        const char *path = arena_format(search->arena, "%s/%s", folder, name);
        bool wanted = *name != '.' && !is_the_servers_own(name);
        if (wanted && export_has_extension(name, ".bson")) {
            consider(search, path);
        } else if (wanted && folder == search->root && is_folder(path)) {
            search_folder(search, path);
        }
        free(entries[i]);
    }
    free(entries);
}

const char *export_resolve(const char *path, const char *namespace, struct arena *arena,
                           struct error *error)
{
    if (!is_folder(path)) {
        return path;
    }
    int length = (int)strlen(path);
    while (length > 1 && path[length - 1] == '/') {
        length--;
    }
    struct search search = {.arena = arena,
                            .root = arena_format(arena, "%.*s", length, path),
                            .namespace = namespace,
                            .list = ""};
    search_folder(&search, search.root);
    if (search.matches == 1) {
        return search.found;
    }
    if (!search.count) {
        error_input(error, "this is a folder, and holds no collection from mongodump; name a file");
    } else {
        error_input(error, "this dump has %s%s%.200s; name one of its files: %s%s",
                    search.matches ? "several collections" : "no collection",
                    namespace ? " called " : "", namespace ? namespace : "", search.list,
                    search.unlisted ? arena_format(arena, " and %zu more", search.unlisted) : "");
    }
    error_in_file(error, path);
    return NULL;
}
