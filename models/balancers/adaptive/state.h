/* What `adaptive` remembers of one collection. */
#pragma once

#include "models/balancers/adaptive/allowance.h"
#include "models/balancers/adaptive/relief.h"

struct donor {
    struct transfer transfer; /* that the last round asked for */
    struct pace pace;
    int64_t changed_ns;        /* its samples from before say nothing of what it has held since */
    struct evidence inherited; /* until it has enough of its own; none if its share is 0 */
    struct evidence surveyed;  /* in its last survey */
    bool lacks_samples;
    bool looks_closely;         /* at all its samples, for keys that the latest would not show */
    double given_share;         /* of all operations, by its own estimate, since it began to give */
    int64_t retry_ns, delay_ns; /* after it had nothing worth moving */
    int64_t afforded_ns;        /* when the allowance has room for another such survey */
};

struct adaptive {
    double tolerance, haste, size_limit;

    struct gauges gauges;
    struct allowance allowance;
    struct front front;
    struct pace pace; /* the last that any donor has learnt */
    struct donor *donors;
    int64_t *excused_bytes; /* what each shard has gained by moves for load */
    int32_t shard_count;
    double worst_share;      /* of all operations, that any shard has had of the present load */
    bool has_asked;          /* for any move, in the last round */
    int64_t evened_ns;       /* when sizes last had their turn */
    double idle_ns_per_byte; /* the cluster's estimate, before any move */
};

/* On what terms the shard may give now. */
struct relief_terms terms_for(const struct adaptive *self, const struct shardsim_cluster *cluster,
                              int32_t shard);

/* A smaller difference of load is not worth a move. */
double grain_of(const struct adaptive *self);

/* Takes in what the last round's moves for load achieved. Returns whether there were any. */
bool donors_collect(struct adaptive *self, const struct shardsim_cluster *cluster,
                    int64_t since_ns);

/* Asks for the round's moves for load. Returns whether there are any. */
bool donors_relieve(struct adaptive *self, struct shardsim_cluster *cluster);
