/* The functions of <shardsim/balancer.h>. A policy may be anyone's code, so whatever it passes is
 * checked, and an impossible request ends the run before it can change anything. */
#include "models/balancing/planner.h"

#include "base/format.h"
#include "base/numbers.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>

static struct planner *planner_of(const struct shardsim_cluster *view)
{
    return (struct planner *)view;
}

static struct chunk_table *table_of(const struct shardsim_cluster *view)
{
    return planner_of(view)->table;
}

static const struct balancing_backend *backend_of(const struct shardsim_cluster *view)
{
    return planner_of(view)->backend;
}

PRINTF_LIKE(2) static void reject(const struct shardsim_cluster *view, const char *format, ...)
{
    const struct planner *planner = planner_of(view);
    struct error *error = planner->backend->error;
    if (error->kind == ERROR_NONE) {
        char what[sizeof error->message];
        va_list arguments;
        va_start(arguments, format);
        vsnprintf(what, sizeof what, format, arguments);
        va_end(arguments);
        error_input(error, "at %s the policy \"%s\" %s", format_duration((double)view->now_ns).text,
                    planner->spec->policy->name, what);
        error_prepend_key(error, "balancer.policy");
    }
}

/* The table's own chunk; NULL, ending the run, for a copy or for one that was merged away. */
static struct chunk *checked(const struct shardsim_cluster *view,
                             const struct shardsim_chunk *chunk)
{
    struct chunk *found = planner_of(view)->last_read;
    if (!found || &found->view != chunk) {
        found = chunk ? chunks_find(table_of(view), chunk->min) : NULL;
    }
    if (found && &found->view == chunk) {
        return found;
    }
    reject(view, "passed a chunk that is not in the table; pass the cluster's own pointers, not "
                 "copies, and none that was merged away");
    return NULL;
}

static bool is_shard(const struct shardsim_cluster *view, int32_t shard)
{
    return shard >= 0 && shard < planner_of(view)->shard_count;
}

static const struct shardsim_chunk *view_of(const struct chunk *chunk)
{
    return chunk ? &chunk->view : NULL;
}

static const struct shardsim_chunk *walk_to(const struct shardsim_cluster *view,
                                            struct chunk *chunk)
{
    planner_of(view)->last_read = chunk;
    planner_of(view)->chunks_read++;
    return view_of(chunk);
}

static int64_t now_of(const struct shardsim_cluster *view)
{
    return backend_of(view)->sim->now_ns;
}

const struct shardsim_chunk *shardsim_next_chunk(const struct shardsim_cluster *cluster,
                                                 const struct shardsim_chunk *chunk)
{
    if (!chunk) {
        return walk_to(cluster, table_of(cluster)->first);
    }
    const struct chunk *own = checked(cluster, chunk);
    return own ? walk_to(cluster, own->next) : NULL;
}

const struct shardsim_chunk *shardsim_next_chunk_on(const struct shardsim_cluster *cluster,
                                                    int32_t shard,
                                                    const struct shardsim_chunk *chunk)
{
    if (!is_shard(cluster, shard)) {
        return NULL;
    }
    return walk_to(cluster, key_map_ceiling(&table_of(cluster)->holdings[shard].chunks,
                                            chunk ? chunk->max : KEY_MIN));
}

const struct shardsim_chunk *shardsim_lowest_movable(const struct shardsim_cluster *cluster,
                                                     int32_t shard, int32_t zone)
{
    bool known = is_shard(cluster, shard) && zone >= 0 && zone < cluster->zone_count;
    return known ? view_of(chunks_lowest_movable(table_of(cluster), shard, zone)) : NULL;
}

const struct shardsim_chunk *shardsim_chunk_at(const struct shardsim_cluster *cluster,
                                               shardsim_key key)
{
    return view_of(chunks_find(table_of(cluster), key));
}

struct shardsim_meters shardsim_meters(const struct shardsim_cluster *cluster, int32_t shard)
{
    return is_shard(cluster, shard) ? table_of(cluster)->holdings[shard].meters
                                    : (struct shardsim_meters){0};
}

size_t shardsim_operations(const struct shardsim_cluster *cluster, int32_t shard,
                           struct shardsim_operation operations[SHARDSIM_OPERATIONS_MAX])
{
    return is_shard(cluster, shard)
               ? sampled_since(&table_of(cluster)->holdings[shard].sampled,
                               now_of(cluster) - cluster->window_ns, operations)
               : 0;
}

void shardsim_limit_samples(struct shardsim_cluster *cluster, int32_t shard, double per_second)
{
    if (is_shard(cluster, shard)) {
        table_of(cluster)->holdings[shard].sampled.most_per_second =
            per_second > 0 ? per_second : 0;
    }
}

double shardsim_load(const struct shardsim_cluster *cluster, const struct shardsim_chunk *chunk,
                     int64_t span_ns)
{
    const struct chunk *own = checked(cluster, chunk);
    if (!own || !own->load) {
        return 0;
    }
    const struct balancing_backend *backend = backend_of(cluster);
    return chunk_load_rate(own->load, table_of(cluster)->load_bucket_ns,
                           backend->calls->counting_since_ns(backend->self), now_of(cluster),
                           span_ns);
}

size_t shardsim_samples(const struct shardsim_cluster *cluster, const struct shardsim_chunk *chunk,
                        struct shardsim_sample samples[SHARDSIM_SAMPLES_MAX])
{
    const struct chunk *own = checked(cluster, chunk);
    return own ? chunk_load_samples(own->load, now_of(cluster) - cluster->window_ns, samples) : 0;
}

shardsim_key shardsim_key_at(const struct shardsim_cluster *cluster,
                             const struct shardsim_chunk *chunk, int64_t rank)
{
    struct chunk *own = checked(cluster, chunk);
    if (!own || max64(0, rank) >= chunk->documents) {
        return own ? chunk->max : KEY_MAX;
    }
    const struct balancing_backend *backend = backend_of(cluster);
    return backend->calls->key_at(backend->self, planner_of(cluster)->collection, own,
                                  max64(0, rank));
}

int64_t shardsim_documents_below(const struct shardsim_cluster *cluster,
                                 const struct shardsim_chunk *chunk, shardsim_key key)
{
    struct chunk *own = checked(cluster, chunk);
    if (!own || key <= chunk->min || key >= chunk->max) {
        return own && key >= chunk->max ? chunk->documents : 0;
    }
    const struct balancing_backend *backend = backend_of(cluster);
    return backend->calls->documents_below(backend->self, planner_of(cluster)->collection, own,
                                           key);
}

bool shardsim_has_orphans(const struct shardsim_cluster *cluster, int32_t shard,
                          const struct shardsim_chunk *chunk)
{
    struct planner *planner = planner_of(cluster);
    bool found = chunk && is_shard(cluster, shard) &&
                 planner->backend->calls->has_orphans(planner->backend->self, planner->collection,
                                                      shard, chunk);
    planner->wishes.met_orphans |= found;
    return found;
}

bool shardsim_accepts(const struct shardsim_cluster *cluster, int32_t shard,
                      const struct shardsim_chunk *chunk)
{
    const struct shardsim_shard *shards = table_of(cluster)->shards;
    return chunk && is_shard(cluster, shard) && shard != chunk->shard && !shards[shard].draining &&
           (shards[shard].zones >> chunk->zone & 1);
}

double shardsim_random(struct shardsim_cluster *cluster)
{
    return random_unit(random_next(&planner_of(cluster)->random));
}

void shardsim_stay_awake(struct shardsim_cluster *cluster)
{
    planner_of(cluster)->wishes.stays_awake = true;
}

static const char *reason_or_name(const struct shardsim_cluster *view, const char *why)
{
    return why ? why : planner_of(view)->spec->policy->name;
}

static bool can_change(struct planner *planner, const struct chunk *chunk)
{
    planner->wishes.changes = true;
    return !planner->rehearsing && chunk->queued_in != planner->plan->number;
}

const struct shardsim_chunk *shardsim_split(struct shardsim_cluster *cluster,
                                            const struct shardsim_chunk *chunk, shardsim_key key,
                                            const char *why)
{
    struct planner *planner = planner_of(cluster);
    struct chunk *own = checked(cluster, chunk);
    if (own && (key <= chunk->min || key >= chunk->max)) {
        reject(cluster, "asked for a cut outside its chunk; a cut is above `min` and below `max`");
        return NULL;
    }
    if (!own || !can_change(planner, own)) {
        return NULL;
    }
    const struct chunk *upper = planner->backend->calls->split(
        planner->backend->self, planner->collection, own, key, reason_or_name(cluster, why));
    cluster->chunk_count = table_of(cluster)->count;
    return view_of(upper);
}

bool shardsim_merge(struct shardsim_cluster *cluster, const struct shardsim_chunk *chunk,
                    const char *why)
{
    struct planner *planner = planner_of(cluster);
    struct chunk *own = checked(cluster, chunk);
    if (!own) {
        return false;
    }
    const struct chunk *next = own->next;
    if (!next || next->view.shard != chunk->shard || next->view.zone != chunk->zone) {
        reject(cluster, "asked to merge a chunk that has no next one on the same shard and in the "
                        "same zone; move that one first");
        return false;
    }
    if (own->pins || next->pins || !can_change(planner, own) || !can_change(planner, next)) {
        return false;
    }
    planner->last_read = NULL;
    bool merged = planner->backend->calls->merge(planner->backend->self, planner->collection, own,
                                                 reason_or_name(cluster, why));
    cluster->chunk_count = table_of(cluster)->count;
    return merged;
}

/* A shard's load is summed once in a plan, however many moves it has. */
static struct side side_of(const struct shardsim_cluster *view, int32_t shard)
{
    struct planner *planner = planner_of(view);
    struct side side = {view->shards[shard].bytes, view->shards[shard].chunks, NAN};
    if (!view->window_ns) {
        return side;
    }
    if (!planner->shard_loads) {
        planner->shard_loads =
            memory_allocate(planner->table->shard_total, sizeof *planner->shard_loads);
    }
    struct shard_load *sum = &planner->shard_loads[shard];
    if (sum->summed_in != planner->plan->number + 1) {
        *sum = (struct shard_load){.summed_in = planner->plan->number + 1};
        for (const struct shardsim_chunk *chunk = NULL;
             (chunk = shardsim_next_chunk_on(view, shard, chunk));) {
            sum->load += shardsim_load(view, chunk, view->window_ns);
        }
    }
    side.load = sum->load;
    return side;
}

static void queue_move(struct shardsim_cluster *cluster, const struct shardsim_chunk *chunk,
                       int32_t recipient, bool cuts_range, const char *why)
{
    struct planner *planner = planner_of(cluster);
    struct chunk *own = checked(cluster, chunk);
    if (own && !shardsim_accepts(cluster, recipient, chunk)) {
        reject(cluster, "asked for a move to shard %d, which %s; ask shardsim_accepts first",
               recipient,
               !is_shard(cluster, recipient)                   ? "does not exist"
               : recipient == chunk->shard                     ? "owns the chunk already"
               : table_of(cluster)->shards[recipient].draining ? "is being removed"
                                                               : "is not in the chunk's zone");
        return;
    }
    if (!own || own->queued_in == planner->plan->number) {
        return;
    }
    own->queued_in = planner->plan->number;
    planner->wishes.changes = true;
    table_of(cluster)->shards[chunk->shard].busy = table_of(cluster)->shards[recipient].busy = true;
    planner->plan->moves = memory_reserve(planner->plan->moves, &planner->plan->capacity,
                                          planner->plan->count + 1, sizeof *planner->plan->moves);
    struct planned_move *move = &planner->plan->moves[planner->plan->count++];
    *move = (struct planned_move){chunk->min,   chunk->max, planner->collection,
                                  chunk->shard, recipient,  .cuts_range = cuts_range};
    move->grounds = (struct grounds){
        side_of(cluster, chunk->shard), side_of(cluster, recipient),
        cluster->window_ns ? shardsim_load(cluster, chunk, cluster->window_ns) : NAN};
    snprintf(move->why, sizeof move->why, "%s", reason_or_name(cluster, why));
}

void shardsim_move(struct shardsim_cluster *cluster, const struct shardsim_chunk *chunk,
                   int32_t recipient, const char *why)
{
    queue_move(cluster, chunk, recipient, false, why);
}

void shardsim_move_range(struct shardsim_cluster *cluster, const struct shardsim_chunk *chunk,
                         int32_t recipient, const char *why)
{
    queue_move(cluster, chunk, recipient, true, why);
}
