/* Tells which documents a filter matches, by their fields' codes. */
#pragma once

#include "base/memory.h"
#include "models/replay_log.h"

/* The document numbers from `first` up to but without `end`. */
struct stretch {
    int64_t first, end;
};

/* It is made in the arena. A field that the documents lack is null in all of them. */
const struct matcher *matcher_create(const struct replay *statement,
                                     const struct documents *documents, struct arena *arena);

bool matcher_matches(const struct matcher *matcher, int64_t document);

/* The part of the first `documents` in which all matches lie. `whole` is set if all of that part
 * matches, as it does for one range of an ordered field. */
struct stretch matcher_narrow(const struct matcher *matcher, int64_t documents, bool *whole);

/* Changes to more documents than could be visited. Each adds an amount to those in a stretch that a
 * filter matches. Zeroed, there are none; `each` is released with free(). */
struct rules {
    struct rule {
        const struct matcher *matcher;
        struct stretch stretch;
        int64_t amount;
    } * each;
    size_t count, capacity;
};

void rules_add(struct rules *rules, struct rule rule);
int64_t rules_sum(const struct rules *rules, int64_t document);
