/* The one list of metrics. A row declares the metric's member in the typed result, and the JSON,
 * `expect`, sweeps, the CSV files, the summary and the page all follow from it.
 *
 *   FIGURE(ID, type, member, key, unit, options...)  is set by whatever works it out.
 *   COUNTER(ID, member, key, unit, options...)       is a running total that the model adds to in a
 *                                                    collection's `counters`; the monitor does the
 *                                                    rest.
 *   PART(ID, member, key, unit, options...)          is a member that result.h declares itself.
 *
 * ID names it in code, as M_ID. A key with a dot is nested in the JSON, where the rows keep their
 * order. study/metrics.h explains the units and options. */
#pragma once

/* clang-format off */
/* NOLINTBEGIN(bugprone-macro-parentheses): the argument is the name of a member. */
#define LATENCY_METRICS(PART, ID, member, key) \
    PART(ID##_MEAN, member.mean_ns, key ".mean", UNIT_MILLISECONDS, .of = OF_LOADS, .in = IN_MEMBERS) \
    PART(ID##_P50, member.p50_ns, key ".p50", UNIT_MILLISECONDS, .of = OF_LOADS, .in = IN_MEMBERS) \
    PART(ID##_P99, member.p99_ns, key ".p99", UNIT_MILLISECONDS, .of = OF_LOADS, .in = IN_MEMBERS) \
    PART(ID##_P999, member.p999_ns, key ".p999", UNIT_MILLISECONDS, .of = OF_LOADS, .in = IN_MEMBERS)
/* NOLINTEND(bugprone-macro-parentheses) */

#define PHASE_METRICS(FIGURE, COUNTER, PART) \
    FIGURE(START, int64_t, start_ns, "start", UNIT_SECONDS, \
           .heading = "Start", .in = IN_MEMBERS | IN_PAGE) \
    /* For a settle, the time to the last change. */ \
    FIGURE(SECONDS, int64_t, duration_ns, "seconds", UNIT_SECONDS, \
           .heading = "Time", .in = IN_MEMBERS | IN_TABLES | IN_COMMAND_TABLES | IN_SWEEP_TABLES) \
    /* On the clock, a settle's quiet time included. */ \
    FIGURE(ELAPSED, int64_t, elapsed_ns, "elapsed", UNIT_SECONDS, .in = IN_MEMBERS) \
    FIGURE(SETTLED, bool, settled, "settled", UNIT_FLAG, .of = OF_SETTLES, .in = IN_MEMBERS) \
    \
    /* The warm-up is left out of throughput, latency and the two figures of imbalance. */ \
    FIGURE(THROUGHPUT, double, throughput, "throughput", UNIT_RATE, .of = OF_LOADS, \
           .heading = "Throughput", .in = IN_MEMBERS | IN_TABLES | IN_SWEEP_TABLES, \
           .words = "throughput", .axis = "Operations/s") \
    PART(MEAN, latency.mean_ns, "latency_ms.mean", UNIT_MILLISECONDS, .of = OF_LOADS, \
         .in = IN_MEMBERS) \
    PART(P50, latency.p50_ns, "latency_ms.p50", UNIT_MILLISECONDS, .of = OF_LOADS, \
         .name = "p50_ms", .heading = "p50", .in = IN_MEMBERS | IN_TABLES | IN_SWEEPS) \
    PART(P99, latency.p99_ns, "latency_ms.p99", UNIT_MILLISECONDS, .of = OF_LOADS, \
         .name = "p99_ms", .heading = "p99", .in = IN_MEMBERS | IN_TABLES | IN_SWEEP_TABLES, \
         .words = "p99 latency", .axis = "p99 latency (ms)") \
    PART(P999, latency.p999_ns, "latency_ms.p999", UNIT_MILLISECONDS, .of = OF_LOADS, \
         .name = "p999_ms", .heading = "p99.9", .in = IN_MEMBERS | IN_PAGE | IN_SWEEPS) \
    LATENCY_METRICS(PART, READ, read_latency, "read_latency_ms") \
    LATENCY_METRICS(PART, WRITE, write_latency, "write_latency_ms") \
    FIGURE(LOAD_IMBALANCE, double, load_imbalance, "load_imbalance", UNIT_RATIO, .of = OF_LOADS, \
           .null_otherwise = true, .heading = "Load imbalance", .in = IN_TABLES | IN_SWEEP_TABLES, \
           .words = "load imbalance", .axis = "Busiest shard / mean") \
    /* The same by the use of each shard's cores, for clients and for moves alike. */ \
    FIGURE(WORK_IMBALANCE, double, work_imbalance, "work_imbalance", UNIT_RATIO, .of = OF_LOADS) \
    /* The least imbalance that the hottest single key allows. */ \
    FIGURE(LOAD_FLOOR, double, load_floor, "load_floor", UNIT_RATIO, .of = OF_LOADS) \
    FIGURE(OPERATIONS, int64_t, operations, "operations", UNIT_COUNT, .of = OF_LOADS, \
           .in = IN_MEMBERS) \
    COUNTER(FAILED, failed_operations, "failed_operations", UNIT_COUNT, .of = OF_LOADS, \
            .heading = "Failed", .in = IN_MEMBERS | IN_TABLES, .if_any = true) \
    COUNTER(RETRIES, retries, "retries", UNIT_COUNT, .of = OF_LOADS, \
            .heading = "Retries", .in = IN_SERIES | IN_PAGE, .if_any = true) \
    COUNTER(SINGLE_SHARD, single_shard, "targeting.single_shard", UNIT_COUNT, .of = OF_LOADS) \
    COUNTER(MULTI_SHARD, multi_shard, "targeting.multi_shard", UNIT_COUNT, .of = OF_LOADS) \
    COUNTER(SCATTER_GATHER, scatter_gather, "targeting.scatter_gather", UNIT_COUNT, .of = OF_LOADS) \
    \
    /* The fullest shard's bytes over the mean shard's, at the end. */ \
    FIGURE(SIZE_IMBALANCE, double, size_imbalance, "size_imbalance", UNIT_RATIO, \
           .heading = "Size imbalance", .in = IN_SWEEP_TABLES) \
    FIGURE(DISK_FILL, double, disk_fill, "disk_fill", UNIT_RATIO) \
    FIGURE(THRASHING, double, thrashing, "thrashing", UNIT_RATIO) \
    /* NAN for never. */ \
    FIGURE(CONVERGE, double, converge_ns, "converge_seconds", UNIT_SECONDS) \
    COUNTER(MIGRATIONS, migrations, "migrations", UNIT_COUNT, \
            .heading = "Migrations", .in = IN_COLLECTIONS | IN_SERIES | IN_TABLES | IN_SWEEPS) \
    COUNTER(MOVED_BYTES, moved_bytes, "moved_bytes", UNIT_BYTES, \
            .heading = "Moved", .in = IN_COLLECTIONS | IN_SERIES | IN_TABLES | IN_SWEEP_TABLES, \
            .axis = "Data moved (MiB)") \
    COUNTER(EXPIRED, expired_documents, "expired_documents", UNIT_COUNT, .of = OF_EXPIRY, \
            .heading = "Expired", .in = IN_COLLECTIONS | IN_SERIES | IN_TABLES | IN_SWEEPS, \
            .if_any = true) \
    /* How often a shard's TTL monitor fell behind. */ \
    COUNTER(TTL_OVERRUNS, ttl_overruns, "ttl_overruns", UNIT_COUNT, .of = OF_EXPIRY) \
    COUNTER(REFUSALS, refusals, "refusals", UNIT_COUNT) \
    COUNTER(SPLITS, splits, "splits", UNIT_COUNT) \
    COUNTER(MERGES, merges, "merges", UNIT_COUNT) \
    COUNTER(REFRESHES, refreshes, "refreshes", UNIT_COUNT) \
    FIGURE(CHUNK_SIZE, int64_t, chunk_size_bytes, "chunk_size_bytes", UNIT_BYTES) \
    FIGURE(ROUTER_USE, double, router_utilization, "utilization.routers", UNIT_RATIO) \
    FIGURE(CONFIG_USE, double, config_utilization, "utilization.config", UNIT_RATIO) \
    FIGURE(CLIENT_USE, double, client_utilization, "utilization.clients", UNIT_RATIO) \
    /* These two are those of the shard on which they are highest. */ \
    FIGURE(SHARDS_USE, double, shard_utilization, "utilization.shards", UNIT_RATIO, .modelled = true) \
    FIGURE(DISKS_USE, double, disk_utilization, "utilization.disks", UNIT_RATIO, .modelled = true) \
    /* The share of the requests to shards for which the cache lacked a page. */ \
    FIGURE(MISS_RATIO, double, cache_miss_ratio, "cache_miss_ratio", UNIT_RATIO, .of = OF_LOADS, \
           .modelled = true) \
    /* 1 over the utilization of the bottleneck. */ \
    FIGURE(HEADROOM, double, headroom, "headroom", UNIT_RATIO, .of = OF_LOADS, .modelled = true)

/* What a command cost that copies or changes a collection. */
#define COMMAND_METRICS(FIGURE) \
    FIGURE(REFUSED, bool, refused, "command.refused", UNIT_FLAG, .of = OF_COMMANDS, \
           .in = IN_MEMBERS) \
    /* Copied, changed or deleted. */ \
    FIGURE(COMMAND_DOCUMENTS, int64_t, documents, "command.documents", UNIT_COUNT, \
           .of = OF_COMMANDS, .heading = "Documents", .in = IN_MEMBERS | IN_COMMAND_TABLES) \
    FIGURE(COMMAND_BYTES, int64_t, bytes, "command.bytes", UNIT_BYTES, .of = OF_COMMANDS, \
           .name = "command_bytes", .heading = "Data", \
           .in = IN_MEMBERS | IN_COMMAND_TABLES | IN_SWEEP_TABLES) \
    /* The most that a shard needed beyond what it had. */ \
    FIGURE(DISK_NEEDED, int64_t, disk_needed_bytes, "command.disk_needed_bytes", UNIT_BYTES, \
           .of = OF_COMMANDS, .name = "disk_needed_bytes", .heading = "Extra disk", .if_any = true, \
           .in = IN_MEMBERS | IN_COMMAND_TABLES | IN_SWEEP_TABLES) \
    FIGURE(WRITE_PAUSE, int64_t, write_pause_ns, "command.write_pause_seconds", UNIT_SECONDS, \
           .of = OF_COMMANDS, .name = "write_pause_seconds", .heading = "Writes paused", \
           .if_any = true, .in = IN_MEMBERS | IN_COMMAND_TABLES | IN_SWEEP_TABLES)

/* Sizes are those at the phase's end, and the rest is counted within it. */
#define SHARD_METRICS(FIGURE) \
    FIGURE(DOCUMENTS, int64_t, documents, "documents", UNIT_COUNT, .in = IN_COLLECTIONS) \
    FIGURE(CHUNKS, int64_t, chunks, "chunks", UNIT_COUNT, .in = IN_COLLECTIONS) \
    FIGURE(JUMBO, int64_t, jumbo, "jumbo", UNIT_COUNT, .in = IN_COLLECTIONS) \
    FIGURE(ORPHANS, int64_t, orphans, "orphans", UNIT_COUNT, .in = IN_COLLECTIONS) \
    FIGURE(SHARD_OPERATIONS, int64_t, operations, "operations", UNIT_COUNT, .in = IN_COLLECTIONS) \
    FIGURE(INSERTS, int64_t, inserts, "inserts", UNIT_COUNT) \
    FIGURE(DATA_BYTES, int64_t, data_bytes, "data_bytes", UNIT_BYTES, .in = IN_COLLECTIONS) \
    FIGURE(ALLOCATED_BYTES, int64_t, allocated_bytes, "allocated_bytes", UNIT_BYTES) \
    FIGURE(SHARD_USE, double, utilization, "utilization", UNIT_RATIO) \
    FIGURE(DISK_USE, double, disk_utilization, "disk_utilization", UNIT_RATIO, .modelled = true) \
    FIGURE(SHARD_MISS_RATIO, double, cache_miss_ratio, "cache_miss_ratio", UNIT_RATIO, \
           .of = OF_LOADS, .modelled = true) \
    FIGURE(DRAINING, bool, draining, "draining", UNIT_FLAG)
/* clang-format on */

/* What a row may stand for, to those who expand the lists. */
#define METRIC_IGNORE(...)
#define METRIC_FIGURE_MEMBER(id, type, member, ...) type member;
#define METRIC_COUNTER_MEMBER(id, member, ...) int64_t member;

#define COUNTER_METRICS(COUNTER) PHASE_METRICS(METRIC_IGNORE, COUNTER, METRIC_IGNORE)
