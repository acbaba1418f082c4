/* A write as one would type it in the shell, with every value masked. */
#pragma once

#include "data/values.h"
#include "models/replay_log.h"

enum { SHAPE_BYTES = 400 }; /* a longer one ends in "..." */

struct shape {
    char text[SHAPE_BYTES];
    size_t length;
};

/* The filter and the update may be NULL. The write's style and flags are set. */
void shape_of_write(struct shape *shape, enum replay_command command,
                    const struct replay_write *write, const bson_iter_t *filter,
                    const bson_iter_t *update);
