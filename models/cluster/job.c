#include "models/cluster/cluster.h"

#include <math.h>
#include <stdlib.h>

void *job_create(struct cluster *cluster, size_t size)
{
    struct job *job = memory_allocate(1, size);
    *job = (struct job){
        .timer.owner = job, .cluster = cluster, .next = cluster->jobs, .link = &cluster->jobs};
    if (job->next) {
        job->next->link = &job->next;
    }
    return cluster->jobs = job;
}

void job_then(struct job *job, job_step *step, int64_t at_ns)
{
    job->timer.fire = step;
    sim_set_timer(&job->cluster->sim, &job->timer, at_ns);
}

void job_end(struct job *job)
{
    sim_cancel_timer(&job->cluster->sim, &job->timer);
    if (job->finish) {
        job->finish(job);
    }
    *job->link = job->next;
    if (job->next) {
        job->next->link = job->link;
    }
    free(job);
}

int64_t job_turns(const struct cluster *cluster, bool summarised, double turn_ns)
{
    /* A step ends before clients come, and is too short to show in a plot of the run. */
    int64_t now_ns = cluster->sim.now_ns;
    int64_t step_ns = min64(SECOND_NS, min64((cluster->idle_until_ns - now_ns) / 2, now_ns / 4096));
    return summarised ? max64(1, (int64_t)((double)step_ns / fmax(turn_ns, 1))) : 1;
}

int64_t job_take_turn(const struct cluster *cluster, struct shard *shard, double *left_ns)
{
    double turn_ns = fmax(shard->request_ns, SHORTEST_TURN_NS);
    double work_ns = fmin(*left_ns, turn_ns * (double)job_turns(cluster, true, turn_ns));
    *left_ns -= work_ns;
    return work_ns > 0 ? shard_work(shard, cluster->sim.now_ns, work_ns) : 0;
}
