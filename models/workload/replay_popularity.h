/* How popular the filters of a log are. A log is a short sample of the traffic, so replaying it
 * over and over must not make all its documents hot.
 *
 * A filter that it has several times is as popular as its other occurrences say. One that it has
 * once stands for the many that it missed: those are spread over the whole collection, but where a
 * field rises with time they crowd at one end as the logged ones do. */
#pragma once

#include "base/memory.h"
#include "models/documents/documents.h"
#include "models/replay_log.h"

struct logged_popularity {
    bool repeated;
    /* If repeated, its share of the operations with repeated filters. Otherwise how much more often
     * than the mean a document of its age is read; 0 if the filter says nothing of age. */
    double weight;
};

struct replay_popularity;

/* `fields` has the documents' field, or NULL, for each of the log's. */
struct replay_popularity *replay_popularity_create(const struct replay *replay,
                                                   const struct field *const *fields,
                                                   struct arena *arena);

struct logged_popularity replay_popularity_of(struct replay_popularity *popularity, size_t index,
                                              int64_t stored);
