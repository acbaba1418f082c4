/* Clients and their requests. Each client is one slot of the agenda and has one request in flight.
 *
 * Stations know at once when work will end, so a plain operation is two events: it reaches a router
 * (routing.h), and it reaches its shards (serving.h). The parts of a request reach their shards at
 * the same moment, so they share that event. prices.h says what each step costs, clients.c has the
 * loop and the client's own steps, and loads.c starts and stops the clients. */
#pragma once

#include "models/cluster/profiler.h"
#include "models/placement/auto_split.h"
#include "models/traffic/prices.h"
#include "models/workload/workload.h"

enum step {
    STEP_TAKE,         /* the client has its reply, and takes the next operation */
    STEP_SEND,         /* that operation is due */
    STEP_ROUTE,        /* it reaches the router, or the router tries again */
    STEP_SERVE_SINGLE, /* a request about one key reaches its shard */
    STEP_SERVE_PARTS,  /* any other reaches its shards */
    STEP_MERGE,        /* their answers reach the router */
    STEP_REPLY,        /* not an event: the router has sent the reply */
    STEP_FAIL,         /* not an event: it has sent an error */
};

/* A document to insert. */
struct item {
    shardsim_key key;
    struct chunk *chunk; /* valid while the table's stamp is the request's `found_stamp` */
    int32_t size_bytes;
    int32_t part;
    int64_t document;
};

/* What one shard is asked for in one round. */
struct part {
    int32_t shard;
    int32_t documents; /* inserted; 0 if the shard refused them */
    float bytes;       /* inserted; for a filter, the shard's share of the matches */
};

/* Writes that the release refuses under the shard key. */
struct refusals {
    int64_t logged[WRITE_REFUSALS]; /* these fail */
    int64_t generated;              /* these go to every shard, as a write of many documents does */
};

/* What clients have seen of a load that is a member of a together. The meters count for all. */
struct load_record {
    int64_t operations, failed_operations;
    int64_t warm_ns, warm_operations; /* the end of its warm-up, and the operations since */
    struct histogram latency[2];      /* of reads and of writes, since then too */
};

/* An operation's collection, and the chunk of its key while that table has this stamp. */
struct whereabouts {
    struct collection *collection;
    struct chunk *chunk;
    int64_t stamp;
};

/* A phase's clients. */
struct load {
    struct workload workload; /* its state is NULL before the load starts and once it is over */
    int64_t start_ns, deadline_ns;
    int64_t end_ns; /* of the last reply */
    struct request *requests;
    int64_t clients, active;
    struct refusals refusals;
    struct load_record *record; /* NULL for a load that runs alone */
    struct timer *done;
    struct tariff *tariffs; /* for each source of the workload */
    /* For each operation in the workload's block, and for the next to be taken. */
    struct whereabouts *ahead;
    const struct whereabouts *next_ahead;
};

/* Ordered so that a request about one key touches the fewest cache lines. */
struct request {
    _Alignas(64) struct load *load;
    struct collection *collection; /* of its operation */
    struct chunk *chunk;           /* of its key, while the table's stamp is `found_stamp` */
    int64_t found_stamp, routed_stamp;
    const struct tariff *tariff;
    enum step step;
    int32_t router, home_router;
    int32_t owner; /* the shard of its key, as the router sees it */
    struct operation operation;
    int64_t since_ns; /* from when its latency counts */
    float returned;   /* documents in the reply */
    bool retried;
    bool waits;               /* for a server, until `patience_ns` at most */
    bool narrowed, broadcast; /* its parts are those of its ranges, or for every shard */

    int64_t patience_ns;
    /* For a request in parts. */
    struct part *parts;
    int32_t part_count, part_capacity; /* the second is 0 while the parts are let go of */
    struct item *items;                /* of a batch */
    int32_t first, end;                /* the items of this round; those before are stored */
    int32_t item_capacity;
    /* For a write of several rounds; see writes.h. */
    int32_t recipient;          /* the shard of its document afterwards */
    const struct round *rounds; /* from the one in hand on; NULL for any other request */
};

struct traffic {
    struct cluster *cluster;
    struct collection *collections;
    struct splitter *splitter;
    struct request *requests; /* of all the present phase's loads */
    int64_t clients;
    int64_t lead_ns; /* from a reply to the client's next event */
    int64_t network_ns;
    int64_t sent; /* in the present phase */
    bool together;
    double weights[OPERATION_KINDS];
    struct profiler *profilers; /* one for each shard */
    int32_t *part_of;           /* scratch: each shard's part in the round being routed, or -1 */
    int64_t end_ns;             /* of the last load */
    int64_t key_changes;
    const struct phase_spec *phases; /* the present phase, or its members */
    struct load **loads;             /* for each of those; NULL if it is no load */
    size_t load_count;
};

void traffic_init(struct traffic *traffic, struct splitter *splitter);
void traffic_finish(struct traffic *traffic);

/* Makes room for the loads of one of the scenario's own phases, in place of the last one's. */
void traffic_prepare(struct traffic *traffic, const struct phase_spec *phase);

/* Starts one of those loads. `done` is set to fire when its last reply has come, and the caller
 * then stops it. Its figures last until the next traffic_prepare. */
struct load *traffic_start(struct traffic *traffic, const struct phase_spec *phase,
                           struct timer *done);
void traffic_stop(struct traffic *traffic, struct load *load);

/* The collection has a new layout: operations that are made or under way get their new keys. */
void traffic_rekey(struct traffic *traffic, struct collection *collection);

/* Handles requests until a timer is due, for at most this many events. Returns how many. */
int64_t traffic_run(struct traffic *traffic, int64_t events_max);

void request_find_chunk(struct request *request);

static inline bool request_writes(const struct request *request)
{
    return request->operation.kind != OPERATION_QUERY;
}

static inline bool request_is_batch(const struct request *request)
{
    return request->operation.count > 1;
}

ALWAYS_INLINE bool request_has_chunk(const struct request *request)
{
    return request->found_stamp == request->collection->layout.table.stamp;
}

/* The chunk of the operation's key. Mostly it was found with those of the whole block. */
ALWAYS_INLINE struct chunk *request_chunk(struct request *request)
{
    if (RARELY(!request_has_chunk(request))) {
        request_find_chunk(request);
    }
    return request->chunk;
}

/* Asks the shard's profiler whether it keeps this operation, and if so records it. */
void traffic_sample(struct traffic *traffic, struct collection *collection, struct chunk *chunk,
                    struct key_range keys, enum operation_kind kind);

/* Counts an operation on the keys from `first` to `last` for the balancer. `chunk` is the first of
 * its shard's that it reaches. */
static inline void traffic_count_load(struct traffic *traffic, struct collection *collection,
                                      struct chunk *chunk, const shardsim_key *first,
                                      const shardsim_key *last, enum operation_kind kind)
{
    if (traffic->weights[kind] > 0) {
        int32_t shard = chunk->view.shard;
        collection->layout.table.shards[shard].operations += traffic->weights[kind];
        if (RARELY(profiler_is_due(&traffic->profilers[shard], traffic->cluster->sim.now_ns))) {
            traffic_sample(traffic, collection, chunk, (struct key_range){*first, *last}, kind);
        }
    }
}
