/* The event loop, and what clients do between a reply and their next request. */
#include "models/traffic/routing.h"
#include "models/traffic/serving.h"

#include <stdlib.h>

enum { CACHED_REQUESTS = 128 }; /* more than this fall out of the nearest cache between events */

OUT_OF_LINE void fill_batch(struct request *request)
{
    const struct operation *operation = &request->operation;
    request->found_stamp = NO_TABLE;
    if (operation->count > request->item_capacity) {
        free(request->items == &request->only_item ? NULL : request->items);
        request->items = memory_resize(NULL, operation->count, sizeof *request->items);
        request->item_capacity = operation->count;
    }
    items_make(request->collection, operation->document, operation->count, request->items);
}

/* Searches side by side are several times as fast as one for each request. */
OUT_OF_LINE void look_ahead(const struct traffic *traffic, struct load *load)
{
    const struct operation *block = load->workload.block;
    int64_t count = load->workload.end - block;
    if (load->workload.spread || count == 1) {
        for (int64_t i = 0; i < count; i++) {
            const struct chunk_table *table =
                &traffic->collections[block[i].collection].layout.table;
            load->ahead[i] = chunks_find(table, block[i].key);
            load->ahead_stamps[i] = table->stamp;
        }
        return;
    }
    const struct chunk_table *table = &traffic->collections[block->collection].layout.table;
    for (int64_t first = 0; first < count; first += KEY_SEARCH_GROUP) {
        shardsim_key keys[KEY_SEARCH_GROUP];
        for (int64_t i = 0; i < KEY_SEARCH_GROUP; i++) {
            keys[i] = block[first + i].key;
            load->ahead_stamps[first + i] = table->stamp;
        }
        key_map_floors(&table->chunks, keys, load->ahead + first);
    }
}

static int64_t take(struct traffic *traffic, struct request *request)
{
    struct sim *sim = &traffic->cluster->sim;
    struct load *load = request->load;
    int64_t free_ns = sim->now_ns - traffic->lead_ns;
    const struct operation *operation =
        free_ns < load->deadline_ns ? workload_next(&load->workload, free_ns - load->start_ns)
                                    : NULL;
    if (RARELY(!operation)) {
        load->end_ns = max64(load->end_ns, free_ns);
        if (--load->active == 0) {
            sim_set_timer(sim, load->done, load->end_ns);
        }
        return SIM_NEVER;
    }
    size_t place = (size_t)(operation - load->workload.block);
    if (RARELY(place == 0)) {
        look_ahead(traffic, load);
    }
    request->collection = &traffic->collections[operation->collection];
    request->items[0].chunk = load->ahead[place];
    request->found_stamp = load->ahead_stamps[place];
    request->operation = *operation;
    request->kind = operation->spec->kind;
    request->since_ns = operation->due_ns < 0 ? free_ns : load->start_ns + operation->due_ns;
    request->step = STEP_SEND;
    traffic->sent += operation->count;
    return max64(free_ns, request->since_ns) + traffic->lead_ns;
}

/* The client also pays here for the documents of its last reply. Returns when the request arrives.
 */
OUT_OF_LINE int64_t client_work(struct traffic *traffic, const struct operation *operation,
                                float received)
{
    struct cluster *cluster = traffic->cluster;
    const struct hardware *hardware = &cluster->hardware;
    int64_t now_ns = cluster->sim.now_ns;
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

static int64_t send(struct traffic *traffic, struct request *request)
{
    struct cluster *cluster = traffic->cluster;
    const struct operation *operation = &request->operation;
    int64_t now_ns = cluster->sim.now_ns;
    float received = request->returned;
    if (workload_send(&request->load->workload, &request->operation, now_ns)) {
        request->found_stamp = NO_TABLE;
    }
    if (RARELY(operation->count != 1)) {
        fill_batch(request);
    } else {
        request->items[0].key = operation->key;
        request->items[0].size_bytes = operation->size_bytes;
        request->items[0].document = operation->document;
    }
    request->step = STEP_ROUTE;
    request->router = request->home_router;
    if (RARELY(cluster->routers[request->router].down_until_ns > now_ns)) {
        request->router = live_router(traffic, request->router);
    }
    request->first = request->part_count = 0;
    request->retried = false;
    request->returned = 0;
    request->patience_ns = 0;
    /* Otherwise `lead_ns` has paid for all of it. */
    return RARELY(operation->count != 1 || received > 1 || cluster->client_cores)
               ? client_work(traffic, operation, received)
               : now_ns;
}

OUT_OF_LINE void record_reply(const struct request *request, int64_t arrival_ns)
{
    struct load_record *record = request->load->record;
    int64_t done = request->step == STEP_FAIL ? request->first : request->operation.count;
    record->operations += done;
    record->failed_operations += request->operation.count - done;
    if (arrival_ns >= record->warm_ns) {
        record->warm_operations += done;
        histogram_add(&record->latency[request_writes(request)], arrival_ns - request->since_ns);
    }
}

static int64_t reply(struct traffic *traffic, struct request *request, int64_t sent_ns)
{
    struct cluster *cluster = traffic->cluster;
    int64_t arrival_ns = sent_ns + (int64_t)cluster->hardware.network_ns;
    if (request->step == STEP_FAIL) {
        request->collection->counters.failed_operations +=
            request->operation.count - request->first;
    }
    histogram_add(&cluster->meters.latency[request_writes(request)],
                  arrival_ns - request->since_ns);
    if (RARELY(traffic->together)) {
        record_reply(request, arrival_ns);
    }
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
            const char *coming = (const char *)(traffic->requests + sim_slot_to_come(sim, slot));
            for (size_t line = 0; line < sizeof(struct request); line += 64) {
                __builtin_prefetch(coming + line);
            }
        }
        agenda_set(&sim->agenda, slot, advance(traffic, &traffic->requests[slot], sim->now_ns));
    }
    return events;
}
