/* What a key does to the writes in a log. */
#pragma once

#include "models/workload/write_rules.h"

struct write_tally {
    int64_t count;
    const char *example; /* the shape of a typical one; NULL if there is none */
};

struct write_effects {
    int64_t total;               /* updates, deletes and findAndModify */
    int64_t multi;               /* those that may change many documents */
    struct write_tally failing;  /* that MongoDB would refuse */
    enum write_refusal reason;   /* the commonest, which is the example's */
    struct write_tally changing; /* accepted, though they change a field of the key */
};

struct write_effects writes_under(const struct keyed_log *keyed);
