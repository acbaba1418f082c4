/* The clients of one load: a thread and a connection each, with one request in flight. */
#pragma once

#include "models/result.h"
#include "real/driver/target.h"
#include "sim/histogram.h"

/* What clients saw. The histograms and `timed_operations` leave the warm-up out. */
struct tally {
    int64_t operations, failed_operations, timed_operations;
    struct histogram latency, read_latency, write_latency;
};

/* Fills in operations and latency, and the throughput over this time. */
void tally_publish(const struct tally *tally, int64_t timed_ns, struct result_phase *result);

/* Connects them all, then starts them on the phase. `total` counts their operations too, unless it
 * is NULL. */
struct clients *clients_start(struct target *target, const struct scenario *scenario,
                              const struct phase_spec *phase, struct tally *total);

/* Stores the documents that a collection has before the first phase. */
bool clients_preload(struct target *target, size_t collection, struct error *error);

/* See session_rekey(). */
void clients_rekey(struct clients *clients, size_t collection);

bool clients_have_ended(struct clients *clients);

/* Returns at that time of clock_ns(), or with true once they have all ended. */
bool clients_wait(struct clients *clients, int64_t until_ns);

/* Ends them, and fills in what they saw: times, operations, throughput and latency. A request that
 * failed is an error, unless a failure or a command gives a reason for that: then it is counted. */
bool clients_finish(struct clients *clients, struct result_phase *result, struct error *error);
