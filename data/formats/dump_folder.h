/* Finds a collection in what mongodump wrote. */
#pragma once

#include "base/memory.h"

/* The file to read for a path that a user gave. For a dump's folder, or a database's folder in one,
 * that is the collection which `namespace` (DB.COLLECTION or COLLECTION; may be NULL) names, or the
 * only one. Any other path stays as it is. NULL, with an error that lists the collections, if there
 * is no telling. The result is made in the arena. */
const char *export_resolve(const char *path, const char *namespace, struct arena *arena,
                           struct error *error);
