#include "models/traffic/writes.h"

#include "models/traffic/routing.h"
#include "models/traffic/serving.h"
#include "models/traffic/targeting.h"

#include <math.h>

enum task {
    TASK_SEEK,   /* find a match, and change nothing */
    TASK_CHANGE, /* these three wait for no journal, being inside a transaction */
    TASK_DELETE,
    TASK_INSERT,
    TASK_COMMIT, /* a small write that waits for the write concern */
    TASK_NONE,
};

enum party { OWNER = 1, RECIPIENT = 2, OTHERS = 4 };

enum sender {
    BY_ROUTER,
    BY_ROUTER_COMMAND, /* which the router sends to itself first */
    BY_COORDINATOR,    /* the owner, for a commit on several shards */
};

struct round {
    enum task task;
    unsigned parties;
    enum sender sender;
};

/* The shards that only read commit first, and then the one that wrote. */
static const struct round two_phase[] = {
    {TASK_SEEK, OWNER | OTHERS, BY_ROUTER},
    {TASK_CHANGE, OWNER, BY_ROUTER_COMMAND},
    {TASK_COMMIT, OTHERS, BY_ROUTER_COMMAND},
    {TASK_COMMIT, OWNER, BY_ROUTER},
    {.task = TASK_NONE},
};

/* The owner turns the update back, and again inside a transaction. To commit, it records the
 * participants, has them prepare, records the decision, and has them commit. */
static const struct round move[] = {
    {TASK_SEEK, OWNER | OTHERS, BY_ROUTER},
    {TASK_SEEK, OWNER, BY_ROUTER},
    {TASK_DELETE, OWNER, BY_ROUTER},
    {TASK_INSERT, RECIPIENT, BY_ROUTER},
    {TASK_COMMIT, OWNER, BY_ROUTER},
    {TASK_COMMIT, OWNER | RECIPIENT | OTHERS, BY_COORDINATOR},
    {TASK_COMMIT, OWNER, BY_COORDINATOR},
    {TASK_COMMIT, OWNER | RECIPIENT | OTHERS, BY_COORDINATOR},
    {.task = TASK_NONE},
};

/* The log does not say where a changed key leads, so it leads to a shard as the documents do. */
static int32_t draw_recipient(struct traffic *traffic, const struct request *request)
{
    const struct cluster *cluster = traffic->cluster;
    int64_t documents = 0;
    for (int32_t i = 0; i < cluster->shard_count; i++) {
        documents += request->collection->layout.table.shards[i].documents;
    }
    double rank = fmod((double)++traffic->key_changes * M_SQRT2, 1) * (double)documents;
    for (int32_t i = 0; i < cluster->shard_count; i++) {
        rank -= (double)request->collection->layout.table.shards[i].documents;
        if (rank < 0) {
            return i;
        }
    }
    return request->owner;
}

bool write_plan(struct traffic *traffic, struct request *request, bool narrowed)
{
    const struct cluster *cluster = traffic->cluster;
    const struct access *access = request->operation.access;
    bool several = request->part_count > 1;
    enum write_refusal refusal = several ? access->refusal : access->refusal_on_one_shard;
    if (refusal && request->collection->layout.sharded) {
        request->load->refusals.logged[refusal]++;
        return false;
    }
    bool needs_one = several && request->operation.limit == 1 && !access->broadcasts;
    if (needs_one && cluster->release->writes_without_key) {
        request->rounds = two_phase;
    } else if (several || !narrowed) {
        request->load->refusals.generated += needs_one && !request->retried;
        target_all(traffic, request, true);
    }
    request->recipient = request->owner;
    if (access->changes_key) {
        request->recipient = draw_recipient(traffic, request);
        request->rounds = request->recipient == request->owner ? request->rounds : move;
    }
    return true;
}

static bool is_first(const struct round *round)
{
    return round == two_phase || round == move;
}

/* Only the first round has the client's filter; the others go by _id. */
static struct search search_of(const struct request *request, const struct portion *portion,
                               bool owner)
{
    return is_first(request->rounds)
               ? plan_search(&request->operation, portion, owner, 1.0 / request->part_count)
               : (struct search){
                     .by_id = true, .indexed = true, .examined = 1, .found = 1, .returned = 1};
}

static double cost_of(const struct request *request, const struct hardware *hardware,
                      enum task task, const struct search *search, double bytes)
{
    switch (task) {
    case TASK_SEEK:
        return cost_query(hardware, search, 0);
    case TASK_CHANGE:
        return cost_change(hardware, search, bytes, 0);
    case TASK_DELETE:
        return cost_change(hardware, search, 0, request->collection->layout.indexes);
    case TASK_INSERT:
        return cost_insert(hardware, 1, bytes, request->collection->layout.indexes,
                           request->collection->layout.scattered_indexes);
    default:
        return hardware->write_request_ns;
    }
}

/* The write counts as one operation on each shard of its first round. */
static int64_t serve_task(struct cluster *cluster, const struct request *request, int32_t index)
{
    struct shard *shard = &cluster->shards[index];
    struct portion *portion = &request->collection->portions[index];
    int64_t now_ns = cluster->sim.now_ns;
    enum task task = request->rounds->task;
    task = task == TASK_CHANGE && request->operation.kind == OPERATION_DELETE ? TASK_DELETE : task;
    double bytes = request->operation.size_bytes;
    struct search search = search_of(request, portion, index == request->owner);
    double cost_ns = cost_of(request, shard->hardware, task, &search, bytes);
    int64_t done_ns = work(cluster, request, shard, cost_ns, 0);
    if (task == TASK_COMMIT) {
        done_ns = shard_commit(shard, now_ns, done_ns, cost_ns);
    } else if (task == TASK_CHANGE || task == TASK_INSERT) {
        done_ns = shard_flush(shard, now_ns, done_ns, bytes);
    } else if (is_first(request->rounds) && !shard_reads_freely(shard)) {
        done_ns += paging_search(request->collection, index, &request->operation, &search);
    }
    tally(shard, portion, true, is_first(request->rounds), done_ns - now_ns);
    return done_ns + shard->detour_ns;
}

static bool takes_part(const struct request *request, int32_t shard)
{
    unsigned party = shard == request->owner       ? OWNER
                     : shard == request->recipient ? RECIPIENT
                                                   : OTHERS;
    return request->rounds->parties & party || (is_first(request->rounds) && party == RECIPIENT);
}

int64_t write_serve_round(struct traffic *traffic, struct request *request)
{
    struct cluster *cluster = traffic->cluster;
    int64_t done_ns = cluster->sim.now_ns;
    for (int32_t i = 0; is_first(request->rounds) && i < request->part_count; i++) {
        if (!accepts(cluster, request, request->parts[i].shard, true)) {
            request->rounds = NULL;
            return retry_refused(traffic, request, request->parts[i].shard, done_ns);
        }
    }
    bool recipient_asked = request->recipient == request->owner;
    for (int32_t i = 0; i < request->part_count; i++) {
        int32_t shard = request->parts[i].shard;
        recipient_asked |= shard == request->recipient;
        done_ns = takes_part(request, shard) ? max64(done_ns, serve_task(cluster, request, shard))
                                             : done_ns;
    }
    if (!recipient_asked && request->rounds->parties & RECIPIENT) {
        done_ns = max64(done_ns, serve_task(cluster, request, request->recipient));
    }
    if (is_first(request->rounds)) {
        if (!change_document(traffic, request)) {
            request->rounds = NULL;
            request->step = STEP_FAIL;
            return done_ns + (int64_t)cluster->hardware.network_ns;
        }
        request->collection->counters.operations[true]++;
    }
    request->step = STEP_MERGE;
    return done_ns + (int64_t)cluster->hardware.network_ns;
}

int64_t write_end_round(struct traffic *traffic, struct request *request)
{
    struct cluster *cluster = traffic->cluster;
    const struct hardware *hardware = &cluster->hardware;
    int64_t sent_ns = cluster->sim.now_ns;

    const struct round *round = ++request->rounds;
    if (round->task == TASK_NONE) {
        request->rounds = NULL;
        request->step = STEP_REPLY;
        return sent_ns;
    }
    if (round->sender != BY_COORDINATOR) {
        int32_t targets = round->parties & OTHERS ? request->part_count - 1 : 1;
        sent_ns =
            router_send(cluster, &cluster->routers[request->router], targets,
                        cost_route(hardware, round->sender == BY_ROUTER_COMMAND, targets, 0, 0));
    }
    request->step = STEP_SERVE_PARTS;
    return sent_ns + (int64_t)hardware->network_ns;
}
