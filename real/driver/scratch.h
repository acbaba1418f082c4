/* The database in which the probe works on a user's cluster.
 *
 * Its name is known beforehand, so that rights can be granted on it alone. A run takes it only if
 * it is empty, and claims it with a document whose _id no second run can insert. */
#pragma once

#include "real/driver/mongo.h"

struct scratch {
    const char *database;
    char token[25];      /* tells this run's claim and collections from another's */
    char collection[64]; /* the latest */
    int collections;
    bool claimed;    /* from when the claim is sent */
    bool unanswered; /* the claim got no answer, so the cluster may yet store it */
    char if_left[512];
};

/* Checks the name, and asks no server. */
bool scratch_init(struct scratch *scratch, const char *database, struct error *error);

bool scratch_claim(struct scratch *scratch, mongoc_client_t *router, struct error *error);

/* Drops the latest collection, and names the next. No name is used twice, as routers before 5.0
 * can keep the chunk table of a dropped collection. */
bool scratch_next_collection(struct scratch *scratch, mongoc_client_t *router, struct error *error);

/* Removes all that this run wrote. If it fails, `if_left` tells the user how to. */
bool scratch_release(struct scratch *scratch, mongoc_client_t *router, struct error *error);
