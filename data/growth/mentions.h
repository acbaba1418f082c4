/* The values of one field that a scenario's logs and chunks name. They speak of the whole
 * collection, so they show how much of it the file holds. */
#pragma once

#include "data/growth/outlook.h"
#include "data/growth/setting.h"

struct mentions {
    /* Of some of the logged equalities. */
    size_t points, found;            /* within the file's range, and those that it has */
    bool other_types, past_the_ends; /* many are so */

    /* For a trend with a scale, in passes over the file, which lies from 0 to 1. */
    bool placed;           /* there are enough mentions to tell */
    double oldest, newest; /* without strays */
    bool logged;           /* a log shows the newest; a chunk's bound lies well before the end */
    bool is_now;           /* the newest is the date of the log itself */
};

struct mentions mentions_of(const struct column *column, const struct outlook *outlook,
                            const struct source_setting *setting);
