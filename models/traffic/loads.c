/* Sets up the clients of a phase's loads, and takes them down. */
#include "models/traffic/items.h"

#include <assert.h>
#include <stdlib.h>

void traffic_init(struct traffic *traffic, struct splitter *splitter)
{
    struct cluster *cluster = splitter->balancer->cluster;
    const struct hardware *hardware = &cluster->hardware;
    const struct balancer_spec *balancer = &cluster->scenario->balancer;
    *traffic = (struct traffic){
        .cluster = cluster,
        .collections = splitter->balancer->executor->catalog->collections,
        .splitter = splitter,
        /* A client with a core of its own waits for nothing, so it can act once its request has
         * arrived. */
        .lead_ns = cluster->client_cores
                       ? 0
                       : (int64_t)cost_client(hardware, 1, 0) + (int64_t)hardware->network_ns,
        .network_ns = (int64_t)hardware->network_ns,
        .part_of = memory_allocate(cluster->shard_total, sizeof *traffic->part_of),
        .profilers = memory_allocate(cluster->shard_total, sizeof *traffic->profilers),
    };
    for (int32_t i = 0; i < cluster->shard_total; i++) {
        traffic->part_of[i] = -1;
        traffic->profilers[i].random =
            random_substream(random_stream(cluster->scenario->seed, "profiler"), i);
    }
    for (int kind = 0; kind < OPERATION_KINDS && balancer->window_ns; kind++) {
        traffic->weights[kind] = balancer->weights[kind];
    }
}

static void free_loads(struct traffic *traffic)
{
    for (size_t i = 0; i < traffic->load_count; i++) {
        struct load *load = traffic->loads[i];
        if (load) {
            traffic_stop(traffic, load);
            free(load->record);
            free(load->tariffs);
            free(load);
        }
    }
    free(traffic->loads);
    free(traffic->requests);
}

void traffic_finish(struct traffic *traffic)
{
    free_loads(traffic);
    free(traffic->part_of);
    free(traffic->profilers);
}

static int64_t clients_of(const struct phase_spec *phase)
{
    const struct load_spec *load = &phase->load;
    return !phase_is_load(phase) ? 0
           : load->total         ? min64(load->clients, load->total)
                                 : load->clients;
}

void traffic_prepare(struct traffic *traffic, const struct phase_spec *phase)
{
    free_loads(traffic);
    traffic->together = phase->kind == PHASE_TOGETHER;
    traffic->phases = traffic->together ? phase->members : phase;
    traffic->load_count = traffic->together ? phase->member_count : 1;
    traffic->loads = memory_allocate(traffic->load_count, sizeof *traffic->loads);
    traffic->clients = traffic->sent = 0;
    for (size_t i = 0; i < traffic->load_count; i++) {
        traffic->clients += clients_of(&traffic->phases[i]);
    }
    size_t bytes = (size_t)max64(1, traffic->clients) * sizeof(struct request);
    traffic->requests =
        memset(memory_checked(aligned_alloc(_Alignof(struct request), bytes)), 0, bytes);
    sim_use_slots(&traffic->cluster->sim, max64(1, traffic->clients));
}

static bool counts_load(const struct traffic *traffic, const struct load_spec *load)
{
    bool counts = load->replay;
    for (size_t i = 0; i < load->operation_count; i++) {
        counts = counts || traffic->weights[load->operations[i].kind] > 0;
    }
    return counts;
}

static void set_tariffs(const struct traffic *traffic, struct load *load)
{
    for (size_t source = 0; source < load->workload.source_count; source++) {
        bool alike;
        const struct operation *model = workload_model(&load->workload, source, &alike);
        load->tariffs[source] = tariff_of(&traffic->collections[model->collection], model, alike);
    }
}

struct load *traffic_start(struct traffic *traffic, const struct phase_spec *phase,
                           struct timer *done)
{
    struct cluster *cluster = traffic->cluster;
    int64_t now_ns = cluster->sim.now_ns;
    int64_t first = 0;
    for (const struct phase_spec *earlier = traffic->phases; earlier < phase; earlier++) {
        first += clients_of(earlier);
    }
    struct load *load = memory_allocate(1, sizeof *load);
    traffic->loads[phase - traffic->phases] = load;
    workload_init(&load->workload, cluster->scenario, phase,
                  traffic->collections->catalog->populations);
    load->ahead = memory_allocate(load->workload.block_size, sizeof *load->ahead);
    /* A replay has no source, and an empty tariff. */
    load->tariffs = memory_allocate(1 + load->workload.source_count, sizeof *load->tariffs);
    set_tariffs(traffic, load);
    load->start_ns = now_ns;
    load->deadline_ns = phase->load.total ? SIM_NEVER : now_ns + phase->duration_ns;
    load->end_ns = phase->load.total ? now_ns : load->deadline_ns;
    load->requests = traffic->requests + first;
    load->clients = load->active = clients_of(phase);
    load->done = done;
    assert(first + load->clients <= traffic->clients);
    if (traffic->together) {
        load->record = memory_allocate(1, sizeof *load->record);
        load->record->warm_ns = now_ns + phase->load.warmup_ns;
    }
    if (cluster->counting_since_ns < 0 && counts_load(traffic, &phase->load)) {
        cluster->counting_since_ns = now_ns;
    }
    for (int64_t slot = first; slot < first + load->clients; slot++) {
        struct request *request = &traffic->requests[slot];
        request->load = load;
        request->home_router = (int32_t)(slot % cluster->scenario->cluster.routers);
        agenda_set(&cluster->sim.agenda, slot, now_ns + traffic->lead_ns);
    }
    return load;
}

void traffic_stop(struct traffic *traffic, struct load *load)
{
    if (!load->workload.state) {
        return;
    }
    for (struct request *request = load->requests; request < load->requests + load->clients;
         request++) {
        free(request->items);
        free(request->parts);
    }
    free(load->ahead);
    workload_finish(&load->workload);
    load->workload.state = NULL;
    traffic->end_ns = load->end_ns;
}

static void rekey_request(struct request *request)
{
    workload_rekey_operation(&request->load->workload, &request->operation);
    request->found_stamp = request->routed_stamp = NO_TABLE;
    if (!request_is_batch(request) || request->step == STEP_SEND) {
        return;
    }
    for (int32_t i = request->first; i < request->operation.count; i++) {
        struct item *item = &request->items[i];
        shard_key_of_documents(&request->collection->layout.codec->key, &item->document, 1,
                               &item->key);
    }
}

void traffic_rekey(struct traffic *traffic, struct collection *collection)
{
    for (size_t i = 0; i < traffic->load_count; i++) {
        struct load *load = traffic->loads[i];
        if (!load || !load->workload.state) {
            continue;
        }
        workload_rekey(&load->workload, collection->number);
        set_tariffs(traffic, load);
        for (size_t place = 0; place < load->workload.block_size; place++) {
            load->ahead[place].stamp = NO_TABLE;
        }
        for (struct request *request = load->requests; request < load->requests + load->clients;
             request++) {
            if (request->step != STEP_TAKE && request->collection == collection) {
                rekey_request(request);
            }
        }
    }
}
