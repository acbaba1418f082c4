/* What an export's path says about its collection. Everything is made in the arena. */
#pragma once

#include "base/memory.h"

struct collection_name {
    const char *database; /* NULL if the path does not say */
    const char *collection;
};

/* Whether the text is its DB.COLLECTION, or its COLLECTION. */
bool collection_name_is(const struct collection_name *name, const char *text);

/* The likelier reading comes first. A collection's name may hold dots, so a.b.json is Compass's
 * export of collection b in database a, or else collection a.b. A dump's DB/COLL.bson may have been
 * copied to a folder that is not its database's. A pipe has no reading. */
struct export_names {
    struct collection_name readings[2];
    size_t count;
};

struct export_names export_names(const char *path, struct arena *arena);

/* The metadata file beside a dump's .bson file; NULL if there is none. For the buckets of a time
 * series, it is the time series' own. */
const char *export_metadata_path(const char *path, struct arena *arena);

/* Whether it is a dump's system.buckets.COLL.bson, which holds the time series COLL. */
bool export_holds_buckets(const char *path);

/* Whether the name ends like this, in any letter case, and perhaps with .gz after it. */
bool export_has_extension(const char *path, const char *extension);
