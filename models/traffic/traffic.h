/* Clients and their requests. Each client is one slot of the agenda and has one request in flight.
 *
 * Stations know at once when work will end, so a plain operation is two events: it reaches a router
 * (routing.h), and it reaches its shards (serving.h). The parts of a request reach their shards at
 * the same moment, so they share that event. clients.c has the loop and the client's own steps. */
#pragma once

#include "models/placement/auto_split.h"
#include "models/workload/workload.h"

enum step {
    STEP_TAKE,  /* the client has its reply, and takes the next operation */
    STEP_SEND,  /* that operation is due */
    STEP_ROUTE, /* it reaches the router, or the router tries again */
    STEP_SERVE, /* it reaches the shards */
    STEP_MERGE, /* their answers reach the router */
    STEP_REPLY, /* not an event: the router has sent the reply */
    STEP_FAIL,  /* not an event: it has sent an error */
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

struct request {
    enum step step;
    enum operation_kind kind;
    int32_t router, home_router;
    int32_t first, end; /* the items of this round; those before are stored */
    int32_t part_count, part_capacity;
    bool retried;
    float returned;      /* documents in the reply */
    int64_t since_ns;    /* from when its latency counts */
    int64_t patience_ns; /* when it gives up waiting for a server; 0 until it waits */
    int64_t routed_stamp, found_stamp;
    struct item *items;
    struct part *parts;
    int32_t item_capacity;
    struct part only_part;
    struct item only_item; /* in place of an array of one */
    struct operation operation;
    /* For a write of several rounds; see writes.h. */
    const struct round *rounds; /* from the one in hand on; NULL for any other request */
    int32_t owner, recipient;   /* the shard of its document, before and after */
};

struct traffic {
    struct cluster *cluster;
    struct population *population;
    struct workload workload;
    struct splitter *splitter;
    struct request *requests;
    int64_t clients, active;
    int64_t start_ns, deadline_ns;
    int64_t lead_ns; /* from a reply to the client's next event */
    int64_t end_ns;  /* of the last reply */
    int64_t sent;
    int64_t key_changes;
    struct refusals refusals; /* of the load */
    double weights[OPERATION_KINDS];
    int32_t *part_of; /* scratch: each shard's part in the round being routed, or -1 */
    uint64_t *stored; /* a bit for each document, in scenarios that delete; otherwise NULL */
    size_t stored_words;
    struct timer *done;
    /* The chunk of each operation in the workload's block, while the table has this stamp. */
    int64_t ahead_stamp;
    void *ahead[WORKLOAD_BLOCK];
};

void traffic_init(struct traffic *traffic, struct population *population,
                  struct splitter *splitter);
void traffic_finish(struct traffic *traffic);

/* Starts a load. `done` is set to fire when its last reply has come. */
void traffic_start(struct traffic *traffic, size_t phase, struct timer *done);
void traffic_stop(struct traffic *traffic);

/* Handles requests until a timer is due, for at most this many events. Returns how many. */
int64_t traffic_run(struct traffic *traffic, int64_t events_max);

static inline bool request_writes(const struct request *request)
{
    return request->kind != OPERATION_QUERY;
}

/* Counts an operation for the balancer. */
static inline void traffic_count_load(struct traffic *traffic, struct chunk *chunk,
                                      shardsim_key key, enum operation_kind kind)
{
    if (traffic->weights[kind] > 0) {
        const struct cluster *cluster = traffic->cluster;
        cluster->table.shards[chunk->view.shard].operations += traffic->weights[kind];
        chunk_load_add(&chunk->load, cluster->table.load_bucket_ns, cluster->sim.now_ns, key,
                       traffic->weights[kind]);
    }
}
