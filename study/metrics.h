/* The metrics of models/metric_list.h as a table, for those who write, read or show results. */
#pragma once

#include "models/metric_list.h"

#include <jansson.h>
#include <stdbool.h>

/* As the JSON has it. The typed result has every time in nanoseconds. */
enum unit {
    UNIT_COUNT,
    UNIT_BYTES,
    UNIT_SECONDS,
    UNIT_MILLISECONDS,
    UNIT_RATE,
    UNIT_RATIO,
    UNIT_FLAG
};

/* The phases that have a metric. */
enum metric_scope { OF_ALL, OF_LOADS, OF_SETTLES, OF_COMMANDS, OF_EXPIRY };

/* Where a metric appears, besides a phase's own JSON and the CSV files. */
enum metric_place {
    IN_MEMBERS = 1 << 0,          /* the members of a together */
    IN_COLLECTIONS = 1 << 1,      /* each collection's part of a phase; for counters and shards */
    IN_SERIES = 1 << 2,           /* the series, as a running total; for counters */
    IN_PAGE = 1 << 3,             /* the page's table of phases */
    IN_TABLES = 1 << 4 | IN_PAGE, /* the summary's too */
    IN_COMMAND_TABLES = 1 << 5,   /* the table of commands, in both */
    IN_SWEEPS = 1 << 6,           /* a sweep's summary, with its mean and confidence interval */
    IN_SWEEP_TABLES = 1 << 7 | IN_SWEEPS, /* and the comparison in the terminal */
};

struct metric_info {
    const char *key;
    enum unit unit;
    enum metric_scope of;
    unsigned in;
    bool null_otherwise;      /* outside its scope it is null, rather than absent */
    bool modelled;            /* a run on a real cluster does not have it */
    bool if_any;              /* a table has its column only if it is not 0 throughout */
    const char *name;         /* in a sweep's summary and the series; NULL if that is its key */
    const char *heading;      /* in tables */
    const char *words, *axis; /* in sentences and on plots */
};

#define METRIC_ID(id, ...) M_##id,
enum metric_id {
    PHASE_METRICS(METRIC_ID, METRIC_ID, METRIC_ID) COMMAND_METRICS(METRIC_ID)
        SHARD_METRICS(METRIC_ID) METRIC_COUNT
};

extern const struct metric_info metrics[METRIC_COUNT];

static inline bool metric_is_in(enum metric_id id, enum metric_place place)
{
    return (metrics[id].in & place) == place;
}

static inline const char *metric_name(enum metric_id id)
{
    return metrics[id].name ? metrics[id].name : metrics[id].key;
}

/* Adds a figure of the typed result to the JSON of its phase or shard. */
void metric_put(json_t *owner, enum metric_id id, double figure);

/* Reads it back, in its unit. A flag is 0 or 1, and what is null or absent is NAN. */
double metric_get(const json_t *owner, enum metric_id id);

/* The sum over a list of phases or shards, of those that have it. */
double metric_sum(const json_t *owners, enum metric_id id);
