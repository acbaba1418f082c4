/* Work in the background, such as a migration or the deletion of a range. A job is a struct whose
 * first member is a `struct job`. Each step does a slice of the work, and then either names the
 * next step and its time or ends the job. The run ends any that are left when it is over. */
#pragma once

#include "sim/sim.h"

struct cluster;
struct shard;

/* It is given the whole struct. */
typedef void job_step(void *job);

struct job {
    struct timer timer;
    struct cluster *cluster;
    job_step *finish; /* frees what the job holds, however it ends; may be NULL */
    struct job *next, **link;
};

/* A zeroed struct of this size, but for its `struct job`. */
void *job_create(struct cluster *cluster, size_t size);

/* Sets the next step, in place of any that is set. */
void job_then(struct job *job, job_step *step, int64_t at_ns);

/* Frees the job, whose next step is not taken. */
void job_end(struct job *job);

/* How many turns at a shard's cores a job may take in one step. With no client to make way for, it
 * takes many, so that moving terabytes needs few events. Work on exact keys stays at one. */
int64_t job_turns(const struct cluster *cluster, bool summarised, double turn_ns);

/* One thread's turn at the shard's cores, for work that is left. Returns when it is over; 0 if no
 * work is left. */
int64_t job_take_turn(const struct cluster *cluster, struct shard *shard, double *left_ns);
