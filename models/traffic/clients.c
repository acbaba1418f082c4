/* The event loop, and what clients do between a reply and their next request. */
#include "models/traffic/items.h"
#include "models/traffic/routing.h"
#include "models/traffic/serving.h"

#include <stdlib.h>

OUT_OF_LINE void fill_batch(struct request *request)
{
    const struct operation *operation = &request->operation;
    request->first = 0;
    if (operation->count > request->item_capacity) {
        free(request->items);
        request->items = memory_resize(NULL, operation->count, sizeof *request->items);
        request->item_capacity = operation->count;
    }
    items_make(request->collection, operation->document, operation->count, request->items);
}

/* Searches side by side are several times as fast as one for each request. */
static void look_ahead(const struct traffic *traffic, struct load *load)
{
    const struct workload *workload = &load->workload;
    load->next_ahead = load->ahead;
    for (size_t group = 0; group < workload->group_count; group++) {
        size_t first = workload->group_starts[group];
        size_t count = workload->group_starts[group + 1] - first;
        const uint16_t *places = workload->places + first;
        struct collection *collection = &traffic->collections[workload->block[*places].collection];
        struct chunk_table *table = &collection->layout.table;
        void *chunks[WORKLOAD_GROUP_MAX];
        key_map_floors(&table->chunks, workload->keys + first, count, chunks);
        int64_t stamp = table->stamp;
#pragma GCC unroll 4
        for (size_t i = 0; i < count; i++) {
            load->ahead[places[i]] = (struct whereabouts){collection, chunks[i], stamp};
        }
    }
}

/* False once the load has no more operations for the client. */
OUT_OF_LINE bool next_block(struct traffic *traffic, struct load *load, int64_t free_ns)
{
    if (free_ns < load->deadline_ns && workload_refill(&load->workload, free_ns - load->start_ns)) {
        look_ahead(traffic, load);
        return true;
    }
    load->end_ns = max64(load->end_ns, free_ns);
    if (--load->active == 0) {
        sim_set_timer(&traffic->cluster->sim, load->done, load->end_ns);
    }
    return false;
}

/* Gives the client the load's next operation. Returns when that is to be sent. */
ALWAYS_INLINE int64_t take(struct traffic *traffic, struct request *request, int64_t now_ns)
{
    struct load *load = request->load;
    int64_t free_ns = now_ns - traffic->lead_ns;
    if (RARELY(free_ns >= load->deadline_ns || load->workload.next == load->workload.end) &&
        !next_block(traffic, load, free_ns)) {
        return SIM_NEVER;
    }
    const struct operation *operation = load->workload.next++;
    const struct whereabouts *ahead = load->next_ahead++;
    request->collection = ahead->collection;
    request->chunk = ahead->chunk;
    request->found_stamp = ahead->stamp;
    request->tariff = &load->tariffs[operation->source];
    request->operation = *operation;
    traffic->sent += operation->count;
    request->since_ns = free_ns;
    if (RARELY(operation->due_ns >= 0)) {
        request->step = STEP_SEND;
        request->since_ns = load->start_ns + operation->due_ns;
        return max64(now_ns, request->since_ns + traffic->lead_ns);
    }
    return now_ns;
}

/* The client also pays here for the documents of its last reply. Returns when the request arrives.
 */
OUT_OF_LINE int64_t client_work(struct traffic *traffic, const struct operation *operation,
                                float received)
{
    struct cluster *cluster = traffic->cluster;
    const struct hardware *hardware = &cluster->hardware;
    int64_t now_ns = cluster->sim.now_ns;
    double documents =
        operation->count + (received > 1 ? received - 1.0 : 0) * hardware->client_reply;
    double bytes = (operation->count - 1.0) * operation->size_bytes;
    double cost_ns = cost_client(hardware, documents, operation->size_bytes) +
                     (received > FIRST_BATCH ? hardware->client_request_ns : 0);
    int64_t sent_ns = now_ns - traffic->lead_ns + (int64_t)cost_ns;
    if (cluster->client_cores) {
        cost_ns += operation->due_ns >= 0 ? cost_client_timer(hardware) : 0;
        cost_ns *= jitter_next(&cluster->jitter);
        sent_ns =
            station_work(cluster->client_cores, now_ns, cost_ns, &cluster->meters.work.clients_ns);
    }
    return sent_ns + (int64_t)cost_transfer(hardware, bytes);
}

ALWAYS_INLINE void start_afresh(struct request *request)
{
    request->router = request->home_router;
    request->returned = 0;
    request->retried = request->waits = false;
}

/* Sends a request that is due, and routes it if it is at the router at once. */
OUT_OF_LINE int64_t send(struct traffic *traffic, struct request *request)
{
    struct cluster *cluster = traffic->cluster;
    int64_t now_ns = cluster->sim.now_ns;
    float received = request->returned;
    if (workload_send(&request->load->workload, &request->operation, now_ns)) {
        request->found_stamp = NO_TABLE;
    }
    start_afresh(request);
    request->step = STEP_ROUTE;
    if (RARELY(cluster->routers[request->router].down_until_ns > now_ns)) {
        request->router = live_router(traffic, request->router);
    }
    if (request_is_batch(request)) {
        fill_batch(request);
    }
    /* Otherwise `lead_ns` has paid for all of it. */
    int64_t due_ns = request_is_batch(request) || received > 1 || cluster->client_cores
                         ? client_work(traffic, &request->operation, received)
                         : now_ns;
    return due_ns > now_ns ? due_ns : route(traffic, request);
}

/* Of a request that has had its answer. */
static int64_t failed_operations(const struct request *request)
{
    return request->step != STEP_FAIL  ? 0
           : request_is_batch(request) ? request->operation.count - request->first
                                       : 1;
}

OUT_OF_LINE void record_reply(const struct request *request, int64_t arrival_ns)
{
    struct load_record *record = request->load->record;
    int64_t done = request->operation.count - failed_operations(request);
    record->operations += done;
    record->failed_operations += request->operation.count - done;
    if (arrival_ns >= record->warm_ns) {
        record->warm_operations += done;
        histogram_add(&record->latency[request_writes(request)], arrival_ns - request->since_ns);
    }
}

/* Takes the reply to the client if the step that ended at `due_ns` was the request's last. Returns
 * the time of the client's next event. */
ALWAYS_INLINE int64_t after_step(struct traffic *traffic, struct request *request, bool writes,
                                 int64_t due_ns)
{
    if (request->step < STEP_REPLY) {
        return due_ns;
    }
    int64_t arrival_ns = due_ns + traffic->network_ns;
    if (RARELY(request->step == STEP_FAIL)) {
        request->collection->counters.failed_operations += failed_operations(request);
    }
    histogram_add(&traffic->cluster->meters.latency[writes], arrival_ns - request->since_ns);
    if (RARELY(traffic->together)) {
        record_reply(request, arrival_ns);
    }
    request->step = STEP_TAKE;
    return arrival_ns + traffic->lead_ns;
}

OUT_OF_LINE int64_t take_any_step(struct traffic *traffic, struct request *request)
{
    int64_t due_ns;
    switch (request->step) {
    case STEP_TAKE: /* It has just taken its operation. */
    case STEP_SEND:
        due_ns = send(traffic, request);
        break;
    case STEP_ROUTE:
        due_ns = route(traffic, request);
        break;
    case STEP_SERVE_SINGLE:
        due_ns = serve_any_single(traffic, request);
        break;
    case STEP_SERVE_PARTS:
        due_ns = serve_parts(traffic, request);
        break;
    default: /* STEP_MERGE */
        due_ns = merge(traffic, request);
    }
    return after_step(traffic, request, request_writes(request), due_ns);
}

ALWAYS_INLINE int64_t serve_routine(struct traffic *traffic, struct request *request,
                                    enum operation_kind kind)
{
    if (RARELY(!is_routine(traffic->cluster, request, kind))) {
        return take_any_step(traffic, request);
    }
    return after_step(traffic, request, kind != OPERATION_QUERY,
                      serve_single(traffic, request, kind));
}

/* Takes the request's step, and the next ones while they are due at once. The commonest steps are
 * compiled in place, without the cases that cannot arise in them. */
ALWAYS_INLINE int64_t advance(struct traffic *traffic, struct request *request, int64_t now_ns)
{
    if (request->step <= STEP_SEND) {
        int64_t due_ns = request->step == STEP_TAKE ? take(traffic, request, now_ns) : now_ns;
        if (due_ns > now_ns) {
            return due_ns;
        }
        const struct tariff *tariff = request->tariff;
        const struct cached_table *cached =
            table_of(traffic->cluster, request->home_router, request);
        if (RARELY(!tariff->direct || request->returned > 1 || !is_ready(cached, now_ns) ||
                   !request_has_chunk(request))) {
            return take_any_step(traffic, request);
        }
        ASSUME(!traffic->cluster->routers[request->home_router].cores->scheduler);
        request->routed_stamp = cached->stamp;
        start_afresh(request);
        return route_single(traffic, request, false, tariff->route_ns) + tariff->out_ns;
    }
    if (RARELY(request->step != STEP_SERVE_SINGLE)) {
        return take_any_step(traffic, request);
    }
    enum operation_kind kind = request->operation.kind;
    return kind == OPERATION_INSERT  ? serve_routine(traffic, request, OPERATION_INSERT)
           : kind == OPERATION_QUERY ? serve_routine(traffic, request, OPERATION_QUERY)
                                     : serve_routine(traffic, request, OPERATION_UPDATE);
}

ALWAYS_INLINE int64_t run_events(struct traffic *traffic, int64_t events_max, bool crowded)
{
    struct sim *sim = &traffic->cluster->sim;
    int64_t left = events_max;
    uint64_t first = sim->agenda.tree[1].bits;
    do {
        int slot_bits = crowded ? sim->agenda.slot_bits : AGENDA_FINALS;
        size_t slot;
        if (!sim_reach_slot(sim, first, slot_bits, &slot)) {
            break;
        }
        struct agenda_move move = agenda_lift(&sim->agenda, slot, slot_bits);
        const char *coming =
            (const char *)(traffic->requests + agenda_slot_of(move.next, slot_bits));
        for (size_t line = 0; crowded && line < offsetof(struct request, patience_ns); line += 64) {
            __builtin_prefetch(coming + line);
        }
        int64_t due_ns = advance(traffic, &traffic->requests[slot], sim->now_ns);
        first = agenda_put(&sim->agenda, &move, due_ns);
    } while (--left);
    return events_max - left;
}

/* A few clients stay in the nearest cache, and need only the agenda's finals. */
FOR_EACH_PROCESSOR int64_t traffic_run(struct traffic *traffic, int64_t events_max)
{
    return traffic->cluster->sim.agenda.slot_bits > AGENDA_FINALS
               ? run_events(traffic, events_max, true)
               : run_events(traffic, events_max, false);
}
