#include "study/load/files.h"

#include "data/formats/dump_folder.h"
#include "data/formats/pipes.h"

#include <errno.h>
#include <jansson.h>
#include <libgen.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

const char *folder_of(const char *file, struct arena *arena)
{
    /* A scenario that is piped in has no folder of its own. */
    struct stat status;
    if (!file || path_is_stream(file) || (stat(file, &status) == 0 && !S_ISREG(status.st_mode))) {
        return NULL;
    }
    return dirname(arena_format(arena, "%s", file));
}

const char *scenario_in(const char *path, struct arena *arena)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode)
               ? arena_format(arena, "%s/scenario.json", path)
               : path;
}

const char *file_locate(const char *name, const char *folder, struct arena *arena,
                        struct error *error)
{
    if (path_is_stream(name)) {
        return arena_format(arena, "%s", name);
    }
    const char *path = folder && name[0] != '/' ? arena_format(arena, "%s/%s", folder, name) : name;
    path = export_resolve(path, NULL, arena, error);
    if (!path) {
        return NULL;
    }
    /* The file's own name stays even if it is a link, as readers go by it. */
    char absolute[PATH_MAX];
    struct stat status;
    if (stat(path, &status) != 0 || !realpath(dirname(arena_format(arena, "%s", path)), absolute)) {
        error_input(error,
                    "cannot find \"%.400s\": %s; a relative path starts at the folder of the file "
                    "that names it",
                    path, strerror(errno));
        return NULL;
    }
    path = arena_format(arena, "%s/%s", absolute[1] ? absolute : "",
                        basename(arena_format(arena, "%s", path)));
    json_t *storable = json_string(path);
    if (!storable) {
        error_input(error,
                    "the path of \"%.400s\" is not UTF-8, so no result could name it; rename it",
                    name);
        return NULL;
    }
    json_decref(storable);
    return path;
}
