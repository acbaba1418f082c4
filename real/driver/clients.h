/* The clients of one load phase: a thread and a connection each, with one request in flight. */
#pragma once

#include "models/result.h"
#include "models/workload/workload.h"
#include "real/driver/requests.h"

/* Connects them all, then starts them on the workload's present phase. Without a workload they
 * store the collection's first documents, as many as the phase's total. */
struct clients *clients_start(const struct target *target, const struct phase_spec *phase,
                              struct workload *workload);

int64_t clients_start_ns(const struct clients *clients);

/* Returns at that time of clock_ns(), or with true once they have all ended. */
bool clients_wait(struct clients *clients, int64_t until_ns);

/* Ends them, and fills in what they saw: times, operations, throughput and latency. A request that
 * failed is an error, unless the phase has failures: then it is counted. */
bool clients_finish(struct clients *clients, struct result_phase *result, struct error *error);
