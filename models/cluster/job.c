#include "models/cluster/cluster.h"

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
