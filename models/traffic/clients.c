/* The event loop, and what clients do between a reply and their next request. */
#include "models/traffic/routing.h"
#include "models/traffic/serving.h"

#include <stdlib.h>

enum { CACHED_REQUESTS = 128 }; /* more than this fall out of the nearest cache between events */

static bool may_delete(const struct scenario *scenario)
{
    for (size_t p = 0; p < scenario->phase_count; p++) {
        const struct load_spec *load = &scenario->phases[p].load;
        if (load->replay) {
            return true;
        }
        for (size_t i = 0; i < load->operation_count; i++) {
            if (load->operations[i].kind == OPERATION_DELETE) {
                return true;
            }
        }
    }
    return false;
}

void traffic_init(struct traffic *traffic, struct population *population, struct splitter *splitter)
{
    struct cluster *cluster = splitter->cluster;
    const struct balancer_spec *balancer = &cluster->scenario->balancer;
    *traffic = (struct traffic){
        .cluster = cluster,
        .population = population,
        .splitter = splitter,
        .part_of = memory_allocate(cluster->table.shard_total, sizeof *traffic->part_of),
        .stored =
            may_delete(cluster->scenario) ? memory_allocate(1, sizeof *traffic->stored) : NULL,
    };
    for (int32_t i = 0; i < cluster->table.shard_total; i++) {
        traffic->part_of[i] = -1;
    }
    for (int kind = 0; kind < OPERATION_KINDS && balancer->window_ns; kind++) {
        traffic->weights[kind] = balancer->weights[kind];
    }
}

void traffic_finish(struct traffic *traffic)
{
    free(traffic->part_of);
    free(traffic->stored);
}

static bool counts_load(const struct traffic *traffic, const struct load_spec *load)
{
    bool counts = load->replay;
    for (size_t i = 0; i < load->operation_count; i++) {
        counts = counts || traffic->weights[load->operations[i].kind] > 0;
    }
    return counts;
}

void traffic_start(struct traffic *traffic, size_t phase, struct timer *done)
{
    struct cluster *cluster = traffic->cluster;
    const struct phase_spec *spec = &cluster->scenario->phases[phase];
    const struct hardware *hardware = &cluster->hardware;
    int64_t now_ns = cluster->sim.now_ns;
    workload_init(&traffic->workload, cluster->scenario, spec, traffic->population);
    if (cluster->counting_since_ns < 0 && counts_load(traffic, &spec->load)) {
        cluster->counting_since_ns = now_ns;
    }
    traffic->clients = traffic->active =
        spec->load.total ? min64(spec->load.clients, spec->load.total) : spec->load.clients;
    traffic->requests = memory_allocate(traffic->clients, sizeof *traffic->requests);
    traffic->start_ns = now_ns;
    traffic->deadline_ns = spec->load.total ? SIM_NEVER : now_ns + spec->duration_ns;
    traffic->end_ns = spec->load.total ? now_ns : traffic->deadline_ns;
    traffic->sent = 0;
    traffic->done = done;
    /* A client with a core of its own waits for nothing, so it can act once its request has
     * arrived. */
    traffic->lead_ns = cluster->client_cores
                           ? 0
                           : (int64_t)cost_client(hardware, 1, 0) + (int64_t)hardware->network_ns;
    sim_use_slots(&cluster->sim, traffic->clients);
    for (int64_t i = 0; i < traffic->clients; i++) {
        struct request *request = &traffic->requests[i];
        request->home_router = (int32_t)(i % cluster->scenario->cluster.routers);
        request->items = &request->only_item;
        request->parts = &request->only_part;
        request->item_capacity = request->part_capacity = 1;
        agenda_set(&cluster->sim.agenda, i, now_ns + traffic->lead_ns);
    }
}

void traffic_stop(struct traffic *traffic)
{
    for (int64_t i = 0; i < traffic->clients; i++) {
        struct request *request = &traffic->requests[i];
        free(request->items == &request->only_item ? NULL : request->items);
        free(request->parts == &request->only_part ? NULL : request->parts);
    }
    free(traffic->requests);
    traffic->requests = NULL;
    traffic->clients = 0;
    workload_finish(&traffic->workload);
    sim_use_slots(&traffic->cluster->sim, 1);
}

static void fill_items(const struct traffic *traffic, struct request *request)
{
    const struct operation *operation = &request->operation;
    if (operation->count == 1) {
        request->items[0].key = operation->key;
        request->items[0].size_bytes = operation->size_bytes;
        request->items[0].document = operation->document;
        return;
    }
    request->found_stamp = NO_TABLE;
    if (operation->count > request->item_capacity) {
        free(request->items == &request->only_item ? NULL : request->items);
        request->items = memory_resize(NULL, operation->count, sizeof *request->items);
        request->item_capacity = operation->count;
    }
    items_make(traffic, operation->document, operation->count, request->items);
}

/* Searches side by side are several times as fast as one for each request. */
static void look_ahead(struct traffic *traffic)
{
    const struct chunk_table *table = &traffic->cluster->table;
    const struct workload *workload = &traffic->workload;
    for (int64_t first = 0; first < workload->end - workload->block; first += KEY_SEARCH_GROUP) {
        shardsim_key keys[KEY_SEARCH_GROUP];
        for (int64_t i = 0; i < KEY_SEARCH_GROUP; i++) {
            keys[i] = workload->block[first + i].key;
        }
        key_map_floors(&table->chunks, keys, traffic->ahead + first);
    }
    traffic->ahead_stamp = table->stamp;
}

static int64_t take(struct traffic *traffic, struct request *request)
{
    struct sim *sim = &traffic->cluster->sim;
    int64_t free_ns = sim->now_ns - traffic->lead_ns;
    const struct operation *operation =
        free_ns < traffic->deadline_ns
            ? workload_next(&traffic->workload, free_ns - traffic->start_ns)
            : NULL;
    if (!operation) {
        traffic->end_ns = max64(traffic->end_ns, free_ns);
        if (--traffic->active == 0) {
            sim_set_timer(sim, traffic->done, traffic->end_ns);
        }
        return SIM_NEVER;
    }
    if (RARELY(operation == traffic->workload.block)) {
        look_ahead(traffic);
    }
    request->items[0].chunk = traffic->ahead[operation - traffic->workload.block];
    request->found_stamp = traffic->ahead_stamp;
    request->operation = *operation;
    request->kind = operation->spec->kind;
    request->since_ns = operation->due_ns < 0 ? free_ns : traffic->start_ns + operation->due_ns;
    request->step = STEP_SEND;
    traffic->sent += operation->count;
    return max64(free_ns, request->since_ns) + traffic->lead_ns;
}

/* The client also pays here for the documents of its last reply. */
static int64_t send(struct traffic *traffic, struct request *request)
{
    struct cluster *cluster = traffic->cluster;
    const struct hardware *hardware = &cluster->hardware;
    const struct operation *operation = &request->operation;
    int64_t now_ns = cluster->sim.now_ns;
    float received = request->returned;
    fill_items(traffic, request);
    request->step = STEP_ROUTE;
    request->router = request->home_router;
    if (RARELY(cluster->routers[request->router].down_until_ns > now_ns)) {
        request->router = live_router(traffic, request->router);
    }
    request->first = request->part_count = 0;
    request->retried = false;
    request->returned = 0;
    request->patience_ns = 0;
    if (operation->count == 1 && received <= 1 && !cluster->client_cores) {
        return now_ns; /* the lead covers all of it */
    }
    double documents = operation->count + (received > 1 ? received - 1.0 : 0);
    double bytes = (operation->count - 1.0) * operation->size_bytes;
    double cost_ns = cost_client(hardware, documents, operation->size_bytes);
    int64_t sent_ns = now_ns - traffic->lead_ns + (int64_t)cost_ns;
    if (cluster->client_cores) {
        cost_ns *= jitter_next(&cluster->jitter);
        cluster->meters.work.clients_ns += cost_ns;
        sent_ns = station_serve(cluster->client_cores, now_ns, cost_ns);
    }
    return sent_ns + (int64_t)cost_transfer(hardware, bytes);
}

static int64_t reply(struct traffic *traffic, struct request *request, int64_t sent_ns)
{
    struct cluster *cluster = traffic->cluster;
    int64_t arrival_ns = sent_ns + (int64_t)cluster->hardware.network_ns;
    if (request->step == STEP_FAIL) {
        cluster->meters.counters.failed_operations += request->operation.count - request->first;
    }
    histogram_add(&cluster->meters.latency[request_writes(request)],
                  arrival_ns - request->since_ns);
    request->step = STEP_TAKE;
    return arrival_ns + traffic->lead_ns;
}

/* Takes the request's step, and the next ones while they are due at once. */
static int64_t advance(struct traffic *traffic, struct request *request, int64_t now_ns)
{
    int64_t due_ns = now_ns;
    if (request->step >= STEP_SERVE) {
        due_ns = request->step == STEP_SERVE ? serve(traffic, request) : merge(traffic, request);
    } else {
        if (request->step == STEP_TAKE) {
            due_ns = take(traffic, request);
        }
        if (request->step == STEP_SEND && due_ns <= now_ns) {
            due_ns = send(traffic, request);
        }
        if (due_ns <= now_ns) {
            due_ns = route(traffic, request);
        }
    }
    return request->step >= STEP_REPLY ? reply(traffic, request, due_ns) : due_ns;
}

int64_t traffic_run(struct traffic *traffic, int64_t events_max)
{
    struct sim *sim = &traffic->cluster->sim;
    int64_t events = 0;
    for (size_t slot; events < events_max && sim_next_slot(sim, &slot); events++) {
        if (traffic->clients > CACHED_REQUESTS) {
            const char *coming = (const char *)(traffic->requests + sim_slot_to_come(sim));
            for (size_t line = 0; line < sizeof(struct request); line += 64) {
                __builtin_prefetch(coming + line);
            }
        }
        agenda_set(&sim->agenda, slot, advance(traffic, &traffic->requests[slot], sim->now_ns));
    }
    return events;
}
