/* What a run found, as plain data. The simulator and the real-cluster driver fill it in, and
 * study/ turns it into the JSON of docs/results.md. A figure that is unknown is NAN. Everything
 * that it points to is in its arena. metric_list.h declares and describes the metrics. */
#pragma once

#include "base/memory.h"
#include "models/metric_list.h"
#include "models/phase_traits.h"

struct result_latency {
    double mean_ns, p50_ns, p99_ns, p999_ns;
};

struct result_chunk {
    struct key_literal min;
    int32_t shard;
    bool jumbo;
    int64_t documents, bytes;
    double position; /* the share of the run's documents whose keys are below `min` */
};

struct result_shard {
    SHARD_METRICS(METRIC_FIGURE_MEMBER)
};

/* One collection in one phase. Only the metrics marked IN_COLLECTIONS need be known. */
struct result_phase_collection {
    COUNTER_METRICS(METRIC_COUNTER_MEMBER)
    struct result_shard *shards; /* as many as the phase has; the previous ones if unchanged */
};

struct result_command {
    COMMAND_METRICS(METRIC_FIGURE_MEMBER)
};

enum resource {
    RESOURCE_NONE,
    RESOURCE_SHARD_CORES,
    RESOURCE_DISK,
    RESOURCE_ROUTERS,
    RESOURCE_CLIENTS,
    RESOURCE_CONFIG,
    RESOURCE_HOST, /* the cores that all processes share */
};

/* The busiest part of the cluster. */
struct bottleneck {
    enum resource resource;
    int32_t shard; /* -1 unless the part is a shard's */
    double utilization;
    bool saturated;
};

struct result_phase {
    PHASE_METRICS(METRIC_FIGURE_MEMBER, METRIC_COUNTER_MEMBER, METRIC_IGNORE)
    struct result_latency latency, read_latency, write_latency;
    struct result_shard *shards;
    size_t shard_count;
    struct result_phase_collection *collections; /* one for each of the scenario's; may be NULL */
    struct result_command command;
    bool assessed; /* it has its bottleneck, and the metrics that are marked as modelled */
    struct bottleneck bottleneck;
};

/* Running totals since the run began. Each collection has its own. */
struct counters {
    int64_t operations[2];      /* that clients completed: reads, writes */
    int64_t deletions, updates; /* of documents */
    COUNTER_METRICS(METRIC_COUNTER_MEMBER)
};

/* The monitor's view of one shard over one step of time; sizes are those at the step's end. */
struct series_shard {
    int64_t documents, chunks, jumbo, data_bytes, allocated_bytes;
    int64_t reads, writes, inserts; /* operations; inserts are among the writes */
    int64_t read_requests, write_requests;
    double read_ns, write_ns; /* summed over those requests: their time at the shard */
};

enum { SERIES_POINTS_MAX = 2000, KEY_SPACE_BINS = 96, KEY_SPACE_FRAMES_MAX = 240 };

struct series_point {
    int64_t start_ns, end_ns;
    int64_t operations, failed_operations;
    double p50_ns, p99_ns;
    double load_imbalance, load_floor;
    int64_t chunk_size_bytes;
    struct counters totals;      /* since the run began */
    struct series_shard *shards; /* one for each of shard_total */
};

/* Operations on one bin of the key space, with the shard that owned their keys at that moment. */
struct bin_share {
    float operations;
    int32_t shard;
};

enum { BIN_SHARES = 3 };

/* The key space over one step of time, in bins that hold equal shares of the run's documents. */
struct key_space_frame {
    int64_t start_ns, end_ns;
    double operations[KEY_SPACE_BINS];
    int16_t owner[KEY_SPACE_BINS]; /* of the bin's middle, at the end */
    /* If more shards served a bin than this can hold, each figure is a lower bound. */
    struct bin_share shares[KEY_SPACE_BINS][BIN_SHARES];
};

enum decision_kind {
    DECISION_SPLIT,
    DECISION_MERGE,
    DECISION_MIGRATION, /* a commit */
    DECISION_REFUSAL,   /* a move that was refused or aborted */
    DECISION_STALL,
    DECISION_JUMBO,
    DECISION_NOTICE, /* a failure, a shard added or drained, a full disk, a new chunk size */
    DECISION_KINDS,
};

/* What the policy saw of the collection when it asked for a move. Zeroed, it is unknown. */
struct grounds {
    struct side {
        int64_t bytes, chunks;
        double load; /* weighted operations a second over the policy's window; NAN without one */
    } donor, recipient;
    double chunk_load;
};

struct decision {
    int64_t at_ns;
    enum decision_kind kind;
    const char *reason;
    const struct collection_spec *collection; /* with the key that it had then; NULL for none */
    struct key_literal min, max;              /* with NULL values if it concerns no range */
    double min_position, max_position;        /* as in result_chunk */
    int32_t shard, recipient;                 /* -1 where there is none */
    int64_t documents, bytes;
    int64_t duration_ns; /* of a migration or a failure */
    bool is_failure;
    struct grounds grounds;
    struct result_chunk *chunks; /* that a split or a change of the shard key made; may be NULL */
    size_t chunk_count;
};

/* Notices are kept for longer, as they mark the events of a run. */
enum { DECISIONS_MAX = 10000, LATE_NOTICES_MAX = 1000, DECISION_CHUNKS_MAX = 50000 };

struct result_collection {
    const struct collection_spec *spec; /* at the end; the initial chunks have the scenario's key */
    struct result_chunk *initial_chunks, *chunks;
    size_t initial_chunk_count, chunk_count;
};

struct result {
    struct arena arena;
    struct result_collection *collections; /* one for each of the scenario's */
    /* One for each phase, in the scenario's numbering. A member of a together has its times, its
     * command, `settled`, and its own operations, throughput and latency, but no shards. */
    struct result_phase *phases;
    struct series_point *series;
    size_t series_count;
    struct key_space_frame *frames;
    size_t frame_count;
    const struct collection_spec *key_space_of; /* with its last key */
    int64_t key_space_since_ns;   /* frames before this are in the order of an earlier shard key */
    struct key_literal *bin_keys; /* where each of the KEY_SPACE_BINS starts; NULL without frames */
    struct decision *decisions;   /* the first DECISIONS_MAX, and later notices */
    size_t decision_count;
    int64_t decision_totals[DECISION_KINDS];
    const char **findings; /* sentences that explain the outcome, most important first */
    size_t finding_count;
    int64_t key_sampling; /* 1 if the run was exact; n if chunks kept one key in n */
};
