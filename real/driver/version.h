/* Servers' versions, such as "8.0.23". */
#pragma once

#include "base/error.h"
#include "models/release.h"

enum { VERSION_BYTES = 32 };

/* Of the mongod in this folder, which must have a mongos too. */
bool local_version(const char *bin, char version[VERSION_BYTES], struct error *error);

/* NULL if the simulator does not know the version's release. */
const struct release *release_of_version(const char *version);
