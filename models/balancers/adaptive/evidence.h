/* The shards' operation rates on several time scales at once, and whether they differ by more than
 * chance. A large shift shows on the shortest scale within a round or two, and a slight bias on a
 * long one. Everything here costs time in proportion to the shards. */
#pragma once

#include <shardsim/balancer.h>

enum { SCALES = 6 }; /* each a quarter of the next; the last is the window */

struct shard_evidence {
    double operations, busy_ns; /* its counters at the last look */
    double step, last_step;     /* operations between the last two looks, and the two before */
    double counts[SCALES];      /* fading with the scale's time constant */
    double utilization;
    double suspected; /* its load above the mean, at the last alarm */
};

struct evidence {
    struct shard_evidence *shards;
    int32_t shard_count;
    double seconds[SCALES], square_seconds[SCALES]; /* sums of the weights, and of their squares */
    double total_rate; /* over the last second or so; never forgotten */
    double
        lumpiness; /* the logarithm of how much more the counts vary than independent ones would */
    int64_t since_ns, looked_ns;
    int64_t active_ns;     /* the last look that found new operations */
    double usual_pause_ns; /* between such looks */
};

/* What to excuse when weighing the evidence. */
struct excuse {
    double imbalance;  /* that is known to be incurable; 1 for none */
    double operations; /* on any one shard, as a burst that will move on by itself */
};

struct verdict {
    int scale;
    double deviations; /* how far beyond chance the imbalance is; 0 if it is tolerable */
    double mean, most; /* operations a second */
    double error;      /* the standard error of a rate near the mean */
    double tolerance;  /* the excess that is not worth a move */
    int64_t since_ns;  /* when the operations behind it began */
    bool is_change;    /* the load used to be otherwise */
};

void evidence_update(struct evidence *evidence, const struct shardsim_cluster *cluster);
void evidence_forget(struct evidence *evidence);
void evidence_finish(struct evidence *evidence);

bool evidence_is_idle(const struct evidence *evidence);
double evidence_rate(const struct evidence *evidence, int32_t shard, int scale);

/* The verdict of the scale on which the imbalance stands out most, or else of the longest.
 * `tolerance` is a share of the mean load. */
struct verdict evidence_weigh(const struct evidence *evidence,
                              const struct shardsim_cluster *cluster, double tolerance,
                              struct excuse excuse);

/* Notes which shards the verdict finds high and low. Returns whether the last one agreed. */
bool evidence_repeats(struct evidence *evidence, const struct shardsim_cluster *cluster,
                      struct verdict verdict);
