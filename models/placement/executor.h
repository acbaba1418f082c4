/* Every split, merge and move passes through here, to be checked, charged for and logged, whoever
 * asked for it: the auto-splitter, a policy or the scenario. executor.c changes the table;
 * migration.c takes a move through its steps, and orphans.c cleans up after it. */
#pragma once

#include "models/collection/catalog.h"
#include "models/placement/orphans.h"

struct executor {
    struct cluster *cluster;
    struct catalog *catalog;
    struct migration **migrations; /* for each shard, the one that it is in */
    struct orphans **orphans;      /* for each shard */
    int64_t running;               /* migrations, the stalled ones included */
    int64_t chunks;                /* of all collections, but for those that commands make anew */
    int64_t changed_ns;            /* when a split or a migration last committed */
    int64_t committed_ns;          /* when the config servers will have every change so far */
    double copy_ns, copied_bytes;  /* of all migrations so far */
    /* Decides how slow each migration is. It is apart from the requests' stream, so that a slight
     * change in the traffic does not redraw them all. */
    struct random luck;
};

void executor_init(struct executor *executor, struct catalog *catalog);
void executor_finish(struct executor *executor);

/* Why the chunk cannot be split or merged just now; NULL if it can. */
const char *executor_obstacle(const struct executor *executor, const struct collection *collection,
                              const struct chunk *chunk);

/* Cuts at rising keys inside the chunk, and returns the highest piece. Past CHUNKS_MAX it ends the
 * run instead. */
struct chunk *executor_split(struct executor *executor, struct collection *collection,
                             struct chunk *chunk, const shardsim_key *keys, size_t count,
                             const char *why);

/* Joins the next `count` chunks, which have the same shard and zone, to this one. */
void executor_merge(struct executor *executor, struct collection *collection, struct chunk *chunk,
                    size_t count, const char *why);

/* Cuts a chunk that a donor refused as too big or, if it cannot be cut, flags it jumbo. */
void executor_cut_or_flag(struct executor *executor, struct collection *collection,
                          struct chunk *chunk);

/* Hands the chunk's keys below `max` to the recipient. The chunk becomes that piece. */
void executor_commit(struct executor *executor, struct collection *collection, struct chunk *chunk,
                     shardsim_key max, int32_t recipient);
