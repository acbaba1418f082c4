#include "real/driver/clients.h"

#include "base/numbers.h"
#include "models/workload/workload.h"
#include "real/driver/interrupt.h"
#include "real/driver/requests.h"

#include <math.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>

struct client {
    struct clients *all;
    struct sender sender;
    pthread_t thread;
};

struct clients {
    struct target *target;
    const struct phase_spec *phase;
    bool preloading, may_fail;
    struct client *each;
    size_t started;
    int64_t start_ns;

    /* The target's lock guards the rest. */
    struct workload workload;
    int64_t preloaded;
    size_t running;
    bool stopping;
    struct error error; /* the first */
    int64_t last_ns;
    struct tally own, *total;
};

/* A server that is lost fails requests, and so does a collection that changes its home. */
static bool disrupts(const struct phase_spec *phase)
{
    return phase->failure_count || phase_reshards(phase) || phase->kind == PHASE_MOVE_PRIMARY;
}

static bool may_fail(const struct phase_spec *phase)
{
    const struct phase_spec *whole = phase->parent ? phase->parent : phase;
    bool may = disrupts(whole);
    for (size_t i = 0; i < whole->member_count; i++) {
        may |= disrupts(&whole->members[i]);
    }
    return may;
}

static bool next_preload(struct clients *clients, struct operation *operation)
{
    const struct load_spec *load = &clients->phase->load;
    *operation = (struct operation){
        .spec = load->operations,
        .collection = (uint16_t)load->operations->collection,
        .due_ns = -1,
        .document = clients->preloaded,
        .count = (int32_t)min64(load->operations->batch, load->total - clients->preloaded),
    };
    clients->preloaded += operation->count;
    return operation->count > 0;
}

static bool is_over(const struct clients *clients, int64_t elapsed_ns)
{
    const struct phase_spec *phase = clients->phase;
    return clients->stopping || interrupt_signal() ||
           (!phase->load.total && elapsed_ns >= phase->duration_ns);
}

static bool next_operation(struct clients *clients, struct operation *operation)
{
    int64_t elapsed_ns = clock_ns() - clients->start_ns;
    if (is_over(clients, elapsed_ns)) {
        return false;
    }
    if (clients->preloading) {
        return next_preload(clients, operation);
    }
    const struct operation *next = workload_next(&clients->workload, elapsed_ns);
    if (next) {
        *operation = *next;
    }
    return next != NULL;
}

static void stop_for(struct clients *clients, const struct error *error)
{
    if (!clients->error.kind) {
        clients->error = *error;
    }
    clients->stopping = true;
}

/* `latency_ns` is negative in the warm-up. */
static void tally_add(struct tally *tally, const struct operation *operation, bool served,
                      int64_t latency_ns)
{
    *(served ? &tally->operations : &tally->failed_operations) += operation->count;
    if (served && latency_ns >= 0) {
        bool read = operation->spec->kind == OPERATION_QUERY;
        tally->timed_operations += operation->count;
        histogram_add(&tally->latency, latency_ns);
        histogram_add(read ? &tally->read_latency : &tally->write_latency, latency_ns);
    }
}

static void note_served(struct population *population, const struct operation *operation)
{
    for (int32_t i = 0; operation->spec->kind == OPERATION_INSERT && i < operation->count; i++) {
        population_store(population, operation->document + i);
    }
    if (operation->spec->kind == OPERATION_DELETE &&
        population_holds(population, operation->document)) {
        population_erase(population, operation->document);
    }
}

/* If its router is gone, the client tries the others in turn until one answers. */
static void find_router(struct client *client)
{
    struct clients *clients = client->all;
    struct error ignored;
    for (bool over = false; !over; client->sender.router++) {
        sender_disconnect(&client->sender);
        if (sender_connect(&client->sender, &ignored)) {
            return;
        }
        sleep_until(clock_ns() + 20 * MILLISECOND_NS, &ignored);
        pthread_mutex_lock(&clients->target->lock);
        over = is_over(clients, clock_ns() - clients->start_ns);
        pthread_mutex_unlock(&clients->target->lock);
    }
}

/* Called with the lock, which it gives up while it waits. */
static void perform(struct client *client, struct operation *operation)
{
    struct clients *clients = client->all;
    int64_t from_ns = operation->due_ns < 0 ? clock_ns() : clients->start_ns + operation->due_ns;
    if (!clients->preloading) {
        workload_send(&clients->workload, operation,
                      max64(from_ns, clock_ns()) - clients->target->start_ns);
    }
    struct error error;
    if (!sender_take(&client->sender, operation, &error)) {
        stop_for(clients, &error);
        return;
    }
    pthread_mutex_unlock(&clients->target->lock);
    bool ok = sleep_until(from_ns, &error) && sender_send(&client->sender, operation, &error);
    int64_t now_ns = clock_ns();
    if (!ok && clients->may_fail &&
        !mongo_admin(client->sender.client, BCON_NEW("ping", BCON_INT32(1)), &error)) {
        find_router(client);
    }
    pthread_mutex_lock(&clients->target->lock);
    clients->last_ns = max64(clients->last_ns, now_ns);
    if (!ok && !clients->may_fail) {
        stop_for(clients, &error);
        return;
    }
    if (ok && !clients->preloading) {
        note_served(&clients->target->populations[operation->collection], operation);
    }
    bool timed = now_ns - clients->start_ns >= clients->phase->load.warmup_ns;
    tally_add(&clients->own, operation, ok, timed ? now_ns - from_ns : -1);
    if (clients->total) {
        tally_add(clients->total, operation, ok, timed ? now_ns - from_ns : -1);
    }
}

static void *client_main(void *argument)
{
    struct client *client = argument;
    struct clients *clients = client->all;
    prctl(PR_SET_TIMERSLACK, 1); /* waking late would count as the cluster's latency */
    pthread_mutex_lock(&clients->target->lock);
    for (struct operation operation; next_operation(clients, &operation);) {
        perform(client, &operation);
    }
    if (!--clients->running) {
        target_note_ending(clients->target);
    }
    pthread_mutex_unlock(&clients->target->lock);
    return NULL;
}

static void start_threads(struct clients *clients)
{
    pthread_mutex_lock(&clients->target->lock);
    while (!clients->stopping && clients->started < (size_t)clients->phase->load.clients) {
        struct client *client = &clients->each[clients->started];
        int failure = pthread_create(&client->thread, NULL, client_main, client);
        if (failure) {
            clients->stopping = true;
            error_system(&clients->error, "cannot start a client: %s", strerror(failure));
        }
        clients->started += !failure;
    }
    clients->running = clients->started;
    clients->start_ns = clients->last_ns = clock_ns();
    pthread_mutex_unlock(&clients->target->lock);
}

static void connect_and_start(struct clients *clients)
{
    const struct phase_spec *phase = clients->phase;
    clients->each = memory_allocate((size_t)phase->load.clients, sizeof *clients->each);
    for (size_t i = 0; !clients->stopping && i < (size_t)phase->load.clients; i++) {
        struct error error;
        clients->each[i] =
            (struct client){.all = clients, .sender = {.target = clients->target, .router = i}};
        if (!sender_connect(&clients->each[i].sender, &error)) {
            stop_for(clients, &error);
        }
    }
    start_threads(clients);
}

struct clients *clients_start(struct target *target, const struct scenario *scenario,
                              const struct phase_spec *phase, struct tally *total)
{
    struct clients *clients = memory_allocate(1, sizeof *clients);
    clients->target = target;
    clients->phase = phase;
    clients->may_fail = may_fail(phase);
    clients->total = total;
    pthread_mutex_lock(&target->lock);
    workload_init(&clients->workload, scenario, phase, target->populations);
    pthread_mutex_unlock(&target->lock);
    connect_and_start(clients);
    return clients;
}

bool clients_preload(struct target *target, size_t collection, struct error *error)
{
    const struct target_collection *into = &target->collections[collection];
    if (!into->spec->preloaded_documents) {
        return true;
    }
    const struct operation_spec insert = {
        .kind = OPERATION_INSERT,
        .collection = collection,
        .batch = max64(1, MIB / into->documents->mean_size_bytes),
    };
    const struct phase_spec phase = {
        .load = {&insert, 1, .total = into->spec->preloaded_documents, .clients = 2},
    };
    struct clients *clients = memory_allocate(1, sizeof *clients);
    clients->target = target;
    clients->phase = &phase;
    clients->preloading = true;
    connect_and_start(clients);
    clients_wait(clients, INT64_MAX);
    return clients_finish(clients, &(struct result_phase){0}, error);
}

void clients_rekey(struct clients *clients, size_t collection)
{
    workload_rekey(&clients->workload, collection);
}

bool clients_have_ended(struct clients *clients)
{
    pthread_mutex_lock(&clients->target->lock);
    bool ended = !clients->running;
    pthread_mutex_unlock(&clients->target->lock);
    return ended;
}

bool clients_wait(struct clients *clients, int64_t until_ns)
{
    for (int64_t seen = 0; !clients_have_ended(clients) && clock_ns() < until_ns;) {
        target_await_ending(clients->target, &seen, until_ns);
    }
    return clients_have_ended(clients);
}

static struct result_latency latency_of(const struct histogram *histogram)
{
    return (struct result_latency){
        histogram->sum / (double)histogram->count, histogram_quantile(histogram, 0.5),
        histogram_quantile(histogram, 0.99), histogram_quantile(histogram, 0.999)};
}

void tally_publish(const struct tally *tally, int64_t timed_ns, struct result_phase *result)
{
    result->throughput =
        timed_ns > 0 ? (double)tally->timed_operations * SECOND_NS / (double)timed_ns : NAN;
    result->operations = tally->operations;
    result->failed_operations = tally->failed_operations;
    result->latency = latency_of(&tally->latency);
    result->read_latency = latency_of(&tally->read_latency);
    result->write_latency = latency_of(&tally->write_latency);
}

bool clients_finish(struct clients *clients, struct result_phase *result, struct error *error)
{
    pthread_mutex_lock(&clients->target->lock);
    clients->stopping = true;
    pthread_mutex_unlock(&clients->target->lock);
    for (size_t i = 0; i < (size_t)clients->phase->load.clients; i++) {
        if (i < clients->started) {
            pthread_join(clients->each[i].thread, NULL);
        }
        sender_disconnect(&clients->each[i].sender);
    }
    const struct phase_spec *phase = clients->phase;
    result->duration_ns = result->elapsed_ns =
        max64(clients->last_ns - clients->start_ns, phase->load.total ? 0 : phase->duration_ns);
    tally_publish(&clients->own, result->duration_ns - phase->load.warmup_ns, result);
    if (!clients->preloading) {
        pthread_mutex_lock(&clients->target->lock);
        workload_finish(&clients->workload);
        pthread_mutex_unlock(&clients->target->lock);
    }
    bool ok = !clients->error.kind;
    if (!ok) {
        *error = clients->error;
    }
    free(clients->each);
    free(clients);
    return ok && sleep_until(0, error);
}
