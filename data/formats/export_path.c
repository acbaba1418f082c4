#include "data/formats/export_path.h"

#include "base/numbers.h"
#include "data/formats/pipes.h"

#include <ctype.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define BUCKETS_PREFIX "system.buckets."

enum { DATABASE_BYTES_MAX = 63 };

/* The length of the name's first `length` bytes without the ending, if they have it. */
static size_t without(const char *name, size_t length, const char *ending)
{
    size_t size = strlen(ending);
    return length > size && !strncasecmp(name + length - size, ending, size) ? length - size
                                                                             : length;
}

bool collection_name_is(const struct collection_name *name, const char *text)
{
    size_t length = name->database ? strlen(name->database) : 0;
    return !strcmp(text, name->collection) ||
           (length && !strncmp(text, name->database, length) && text[length] == '.' &&
            !strcmp(text + length + 1, name->collection));
}

bool export_has_extension(const char *path, const char *extension)
{
    size_t length = without(path, strlen(path), ".gz");
    return without(path, length, extension) < length;
}

bool export_holds_buckets(const char *path)
{
    return !strncmp(basename(path), BUCKETS_PREFIX, strlen(BUCKETS_PREFIX));
}

/* The file's name without its folder, its extensions and the prefix of buckets. */
static char *stem_of(const char *path, struct arena *arena)
{
    static const char *const extensions[] = {".bson", ".json", ".jsonl", ".ndjson", ".ejson",
                                             ".csv",  ".tsv",  ".txt",   ".js"};
    const char *name = basename(path) + (export_holds_buckets(path) ? strlen(BUCKETS_PREFIX) : 0);
    size_t unzipped = without(name, strlen(name), ".gz"), length = unzipped;
    for (size_t i = 0; length == unzipped && i < COUNT_OF(extensions); i++) {
        length = without(name, length, extensions[i]);
    }
    return arena_format(arena, "%.*s", (int)length, name);
}

/* mongodump writes a collection's name as it would stand in a URL's query. */
static char *unescape(char *name)
{
    char *out = name;
    for (const char *in = name; *in; in++) {
        if (*in == '%' && isxdigit((unsigned char)in[1]) && isxdigit((unsigned char)in[2])) {
            *out++ = (char)strtol((char[]){in[1], in[2], 0}, NULL, 16);
            in += 2;
        } else {
            *out++ = *in == '+' ? ' ' : *in;
        }
    }
    *out = '\0';
    return name;
}

static bool could_name_database(const char *name, size_t length)
{
    return length && length <= DATABASE_BYTES_MAX && strcspn(name, "/\\. \"$") >= length;
}

static const char *folder_with_slash(const char *path, struct arena *arena)
{
    return arena_format(arena, "%.*s", (int)(basename(path) - path), path);
}

const char *export_metadata_path(const char *path, struct arena *arena)
{
    static const char *const endings[] = {"", ".gz"};
    for (size_t i = 0; export_has_extension(path, ".bson") && i < COUNT_OF(endings); i++) {
        const char *metadata =
            arena_format(arena, "%s%s.metadata.json%s", folder_with_slash(path, arena),
                         stem_of(path, arena), endings[i]);
        if (!access(metadata, F_OK)) {
            return metadata;
        }
    }
    return NULL;
}

static struct export_names names_in_dump(const char *path, struct arena *arena)
{
    struct collection_name alone = {NULL, unescape(stem_of(path, arena))};
    char folder[PATH_MAX];
    if (!realpath(arena_format(arena, "%s.", folder_with_slash(path, arena)), folder) ||
        !could_name_database(basename(folder), strlen(basename(folder)))) {
        return (struct export_names){{alone}, 1};
    }
    struct collection_name placed = {arena_format(arena, "%s", basename(folder)), alone.collection};
    *strrchr(folder, '/') = '\0';
    bool in_dump = export_metadata_path(path, arena) || strcasestr(basename(folder), "dump");
    return in_dump ? (struct export_names){{placed, alone}, 2}
                   : (struct export_names){{alone, placed}, 2};
}

struct export_names export_names(const char *path, struct arena *arena)
{
    if (path_is_stream(path)) {
        return (struct export_names){0};
    }
    if (export_has_extension(path, ".bson")) {
        return names_in_dump(path, arena);
    }
    const char *stem = stem_of(path, arena);
    struct collection_name whole = {NULL, stem};
    size_t dot = strcspn(stem, ".");
    if (!stem[dot] || !stem[dot + 1] || !could_name_database(stem, dot)) {
        return (struct export_names){{whole}, 1};
    }
    return (struct export_names){
        {{arena_format(arena, "%.*s", (int)dot, stem), stem + dot + 1}, whole}, 2};
}
