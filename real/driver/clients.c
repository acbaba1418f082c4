#include "real/driver/clients.h"

#include "base/numbers.h"
#include "real/driver/interrupt.h"
#include "real/driver/mongo.h"
#include "sim/histogram.h"

#include <errno.h>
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
    const struct phase_spec *phase;
    struct client *each;
    size_t started;
    int64_t start_ns;

    pthread_mutex_t lock; /* guards the rest */
    pthread_cond_t ended;
    struct workload *workload;
    int64_t preloaded;
    size_t running;
    bool stopping;
    struct error error; /* the first */
    int64_t operations, failed_operations, timed_operations, last_ns;
    struct histogram latency, read_latency, write_latency;
};

static bool next_preload(struct clients *clients, struct operation *operation)
{
    const struct load_spec *load = &clients->phase->load;
    *operation = (struct operation){
        .spec = load->operations,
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
    if (!clients->workload) {
        return next_preload(clients, operation);
    }
    const struct operation *next = workload_next(clients->workload, elapsed_ns);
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

static void record(struct clients *clients, const struct operation *operation, int64_t from_ns,
                   int64_t now_ns)
{
    clients->operations += operation->count;
    if (now_ns - clients->start_ns >= clients->phase->load.warmup_ns) {
        bool read = operation->spec->kind == OPERATION_QUERY;
        clients->timed_operations += operation->count;
        histogram_add(&clients->latency, now_ns - from_ns);
        histogram_add(read ? &clients->read_latency : &clients->write_latency, now_ns - from_ns);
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
        pthread_mutex_lock(&clients->lock);
        over = is_over(clients, clock_ns() - clients->start_ns);
        pthread_mutex_unlock(&clients->lock);
    }
}

/* Called with the lock, which it gives up while it waits. */
static void perform(struct client *client, const struct operation *operation)
{
    struct clients *clients = client->all;
    int64_t from_ns = operation->due_ns < 0 ? clock_ns() : clients->start_ns + operation->due_ns;
    struct error error;
    if (!sender_take(&client->sender, operation, &error)) {
        stop_for(clients, &error);
        return;
    }
    pthread_mutex_unlock(&clients->lock);
    bool ok = sleep_until(from_ns, &error) && sender_send(&client->sender, operation, &error);
    int64_t now_ns = clock_ns();
    if (!ok && clients->phase->failure_count) {
        find_router(client);
    }
    pthread_mutex_lock(&clients->lock);
    clients->last_ns = max64(clients->last_ns, now_ns);
    if (ok) {
        record(clients, operation, from_ns, now_ns);
    } else if (clients->phase->failure_count) {
        clients->failed_operations += operation->count;
    } else {
        stop_for(clients, &error);
    }
}

static void *client_main(void *argument)
{
    struct client *client = argument;
    struct clients *clients = client->all;
    prctl(PR_SET_TIMERSLACK, 1); /* waking late would count as the cluster's latency */
    pthread_mutex_lock(&clients->lock);
    for (struct operation operation; next_operation(clients, &operation);) {
        perform(client, &operation);
    }
    clients->running--;
    pthread_cond_signal(&clients->ended);
    pthread_mutex_unlock(&clients->lock);
    return NULL;
}

static void start_threads(struct clients *clients)
{
    pthread_mutex_lock(&clients->lock);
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
    pthread_mutex_unlock(&clients->lock);
}

struct clients *clients_start(const struct target *target, const struct phase_spec *phase,
                              struct workload *workload)
{
    struct clients *clients = memory_allocate(1, sizeof *clients);
    clients->phase = phase;
    clients->workload = workload;
    clients->each = memory_allocate((size_t)phase->load.clients, sizeof *clients->each);
    pthread_mutex_init(&clients->lock, NULL);
    pthread_cond_init(&clients->ended, NULL);
    for (size_t i = 0; !clients->stopping && i < (size_t)phase->load.clients; i++) {
        struct error error;
        clients->each[i] =
            (struct client){.all = clients, .sender = {.target = target, .router = i}};
        if (!sender_connect(&clients->each[i].sender, &error)) {
            stop_for(clients, &error);
        }
    }
    start_threads(clients);
    return clients;
}

int64_t clients_start_ns(const struct clients *clients)
{
    return clients->start_ns;
}

bool clients_wait(struct clients *clients, int64_t until_ns)
{
    struct timespec until = {until_ns / SECOND_NS, until_ns % SECOND_NS};
    pthread_mutex_lock(&clients->lock);
    while (clients->running && pthread_cond_clockwait(&clients->ended, &clients->lock,
                                                      CLOCK_MONOTONIC, &until) != ETIMEDOUT) {
    }
    bool ended = !clients->running;
    pthread_mutex_unlock(&clients->lock);
    return ended;
}

static struct result_latency latency_of(const struct histogram *histogram)
{
    return (struct result_latency){
        histogram->sum / (double)histogram->count, histogram_quantile(histogram, 0.5),
        histogram_quantile(histogram, 0.99), histogram_quantile(histogram, 0.999)};
}

static void summarize(const struct clients *clients, struct result_phase *result)
{
    const struct phase_spec *phase = clients->phase;
    result->duration_ns = result->elapsed_ns =
        max64(clients->last_ns - clients->start_ns, phase->load.total ? 0 : phase->duration_ns);
    int64_t timed_ns = result->duration_ns - phase->load.warmup_ns;
    result->throughput =
        timed_ns > 0 ? (double)clients->timed_operations * SECOND_NS / (double)timed_ns : NAN;
    result->operations = clients->operations;
    result->failed_operations = clients->failed_operations;
    result->latency = latency_of(&clients->latency);
    result->read_latency = latency_of(&clients->read_latency);
    result->write_latency = latency_of(&clients->write_latency);
}

bool clients_finish(struct clients *clients, struct result_phase *result, struct error *error)
{
    pthread_mutex_lock(&clients->lock);
    clients->stopping = true;
    pthread_mutex_unlock(&clients->lock);
    for (size_t i = 0; i < (size_t)clients->phase->load.clients; i++) {
        if (i < clients->started) {
            pthread_join(clients->each[i].thread, NULL);
        }
        sender_disconnect(&clients->each[i].sender);
    }
    summarize(clients, result);
    bool ok = !clients->error.kind;
    if (!ok) {
        *error = clients->error;
    }
    pthread_cond_destroy(&clients->ended);
    pthread_mutex_destroy(&clients->lock);
    free(clients->each);
    free(clients);
    return ok && sleep_until(0, error);
}
