/* The interface between shardsim and a balancer policy, built in or a plugin.
 *
 * The balancer works in rounds. In each, the policy's `plan` looks at the cluster and asks for
 * splits, merges and moves. The cluster checks each request and charges its cost. Splits and merges
 * take effect at once. Moves are queued, and start in order as their two shards come free; the next
 * round comes when all of them have ended.
 *
 * A policy sees one collection at a time, and has a state for each. In a round the collections take
 * turns, in random order, until fewer than two shards are free.
 *
 * A policy sees what MongoDB gives an outside program: the chunks and their sizes, the shards'
 * counters, a sample of the operations, and keys found through the index. Samples, index lookups,
 * splits and merges all cost the cluster work, and a round's moves wait for the last three.
 *
 * Every pointer that a policy is given is a loan that ends when its callback returns. Runs share a
 * process, so a policy keeps its memory in its `state` and never in globals. */
#ifndef SHARDSIM_BALANCER_H
#define SHARDSIM_BALANCER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define SHARDSIM_ABI_VERSION 1
#define SHARDSIM_API __attribute__((visibility("default")))

/* A shard key value, as an integer that sorts as MongoDB sorts the key. Nothing lies between `key`
 * and `key + 1`; otherwise distances mean nothing. */
__extension__ typedef unsigned __int128 shardsim_key;

enum { SHARDSIM_NO_ZONE = 0, SHARDSIM_SAMPLES_MAX = 256, SHARDSIM_OPERATIONS_MAX = 4096 };

struct shardsim_chunk {
    shardsim_key min, max; /* it holds min <= key < max */
    int64_t documents, bytes;
    int64_t moved_ns; /* when it came to its shard */
    int32_t shard;    /* an index into the cluster's shards */
    int32_t zone;
    bool jumbo; /* refused as too big and not splittable; the cluster will not move it */
};

struct shardsim_shard {
    int64_t documents, bytes, chunks; /* without orphans */
    double operations; /* all that have counted for its chunks since the run began, weighted */
    double busy_ns;    /* the time that its mean core has worked since the run began */
    const int64_t *zone_chunks; /* its chunks in each zone, from SHARDSIM_NO_ZONE up */
    uint64_t zones;             /* bit z is set if it may hold chunks of zone z */
    bool draining;              /* being removed, or removed: it takes no chunk */
    bool busy;                  /* it is in a move already, running or queued */
    bool taken; /* it is busy with a move that another collection has queued in this round */
};

struct shardsim_cluster {
    int64_t now_ns;
    int64_t chunk_size_bytes;
    int64_t move_limit_bytes; /* about the largest chunk that a donor will agree to move */
    double move_ns_per_byte;  /* how long moves have taken so far; an estimate before the first */
    int64_t window_ns;        /* how far back load is counted; 0 if it is not */
    int64_t chunk_count;
    int32_t shard_count;
    int32_t zone_count; /* SHARDSIM_NO_ZONE included, so at least 1 */
    const struct shardsim_shard *shards;
    bool moved_last_round;
    double window_operations; /* about how many the collection has had within the window */
};

/* A shard's counters over all collections, since the run began. */
struct shardsim_meters {
    double operations; /* each inserted document is one */
    double requests;
    double request_ns; /* the time that they spent on the shard, waiting included */
    double sample_ns;  /* no counter: about what one sample adds to the shard's `busy_ns` */
    double cores;      /* no counter: its cores, or the share of one that a CPU limit leaves it */
    double detour_ns;  /* no counter: what its distance adds to a round trip, as a ping shows it */
};

/* A sampled operation. Its filter admits the keys from `first` to `last`, which need not be those
 * of documents. */
struct shardsim_operation {
    shardsim_key first, last;
    int64_t at_ns;
    double weight; /* the weighted operations that it stands for */
};

/* The key of one recent operation. */
struct shardsim_sample {
    shardsim_key key;
    int64_t at_ns;
};

/* Looking. */

/* Walks all chunks, or one shard's, in key order. Pass NULL for the first; NULL follows the last.
 */
SHARDSIM_API const struct shardsim_chunk *
shardsim_next_chunk(const struct shardsim_cluster *cluster, const struct shardsim_chunk *chunk);
SHARDSIM_API const struct shardsim_chunk *
shardsim_next_chunk_on(const struct shardsim_cluster *cluster, int32_t shard,
                       const struct shardsim_chunk *chunk);
/* The shard's lowest chunk of this zone that is not jumbo, without a walk past the others. */
SHARDSIM_API const struct shardsim_chunk *
shardsim_lowest_movable(const struct shardsim_cluster *cluster, int32_t shard, int32_t zone);
SHARDSIM_API const struct shardsim_chunk *shardsim_chunk_at(const struct shardsim_cluster *cluster,
                                                            shardsim_key key);

SHARDSIM_API struct shardsim_meters shardsim_meters(const struct shardsim_cluster *cluster,
                                                    int32_t shard);

/* Writes the latest operations that the shard has sampled within the window, oldest first, and
 * returns how many. Some of their keys may have moved away since. */
SHARDSIM_API size_t
shardsim_operations(const struct shardsim_cluster *cluster, int32_t shard,
                    struct shardsim_operation operations[SHARDSIM_OPERATIONS_MAX]);

/* Has the shard sample at most so many operations on this collection in a second, which spares it
 * work. `balancer.samples` is a limit in any case. At 0 its chunks gain no load. */
SHARDSIM_API void shardsim_limit_samples(struct shardsim_cluster *cluster, int32_t shard,
                                         double per_second);

/* Weighted operations a second over about the last `span_ns`, which is at most the window and is
 * measured in thirtieths of it. It is estimated from the sampled operations, and one on a range is
 * shared among its shard's chunks in that range. Load follows a chunk when it moves, and a split
 * shares it out by the chunk's samples. A query sent to every shard counts for no chunk, as no move
 * would shift it. */
SHARDSIM_API double shardsim_load(const struct shardsim_cluster *cluster,
                                  const struct shardsim_chunk *chunk, int64_t span_ns);

/* Writes the keys of the chunk's latest sampled operations, oldest first, and returns how many. */
SHARDSIM_API size_t shardsim_samples(const struct shardsim_cluster *cluster,
                                     const struct shardsim_chunk *chunk,
                                     struct shardsim_sample samples[SHARDSIM_SAMPLES_MAX]);

/* The key of the chunk's document number `rank`, from 0 in key order; `max` past the last one. Each
 * of these two is a lookup in the owner's index. */
SHARDSIM_API shardsim_key shardsim_key_at(const struct shardsim_cluster *cluster,
                                          const struct shardsim_chunk *chunk, int64_t rank);
SHARDSIM_API int64_t shardsim_documents_below(const struct shardsim_cluster *cluster,
                                              const struct shardsim_chunk *chunk, shardsim_key key);

/* Whether orphans on `shard` would make it delay or refuse a move of this chunk. */
SHARDSIM_API bool shardsim_has_orphans(const struct shardsim_cluster *cluster, int32_t shard,
                                       const struct shardsim_chunk *chunk);

/* Whether `shard` may receive the chunk: it is not the owner, not draining, and in the zone. */
SHARDSIM_API bool shardsim_accepts(const struct shardsim_cluster *cluster, int32_t shard,
                                   const struct shardsim_chunk *chunk);

/* Uniform in [0, 1), from the policy's own seeded stream. */
SHARDSIM_API double shardsim_random(struct shardsim_cluster *cluster);

/* Has `plan` called in the next round even if nothing happens until then. */
SHARDSIM_API void shardsim_stay_awake(struct shardsim_cluster *cluster);

/* Asking. A request that could never be right (a chunk that is not in the table, a cut outside its
 * chunk, a recipient that does not accept the chunk, a merge across shards or zones) stops the run
 * with a message. `why` is a few words for the log of decisions, and is copied. */

/* Cuts at `key`, which is above `min` and below `max`. `chunk` becomes the lower piece, and the
 * upper one is returned. Returns NULL if the chunk cannot be changed now, as when it is moving. */
SHARDSIM_API const struct shardsim_chunk *shardsim_split(struct shardsim_cluster *cluster,
                                                         const struct shardsim_chunk *chunk,
                                                         shardsim_key key, const char *why);

/* Joins the next chunk to this one. Returns false if either cannot be changed now. */
SHARDSIM_API bool shardsim_merge(struct shardsim_cluster *cluster,
                                 const struct shardsim_chunk *chunk, const char *why);

/* Queues a move of the whole chunk, once a round. If the donor finds the chunk too big, the cluster
 * splits it or flags it jumbo instead. */
SHARDSIM_API void shardsim_move(struct shardsim_cluster *cluster,
                                const struct shardsim_chunk *chunk, int32_t recipient,
                                const char *why);

/* The same for the chunk's lowest `chunk_size_bytes` or so, as `moveRange` without a `max` does. */
SHARDSIM_API void shardsim_move_range(struct shardsim_cluster *cluster,
                                      const struct shardsim_chunk *chunk, int32_t recipient,
                                      const char *why);

/* Declaring a policy. */

enum shardsim_param_type {
    SHARDSIM_COUNT,    /* int64_t */
    SHARDSIM_REAL,     /* double */
    SHARDSIM_BYTES,    /* int64_t, written "64MiB" */
    SHARDSIM_DURATION, /* int64_t nanoseconds, written "10s" */
    SHARDSIM_FLAG,     /* bool */
};

/* Values are written as a user would after `--set KEY=`. `min` and `max` are inclusive, and may be
 * NULL. */
struct shardsim_param {
    const char *key;
    enum shardsim_param_type type;
    size_t offset; /* into the policy's state */
    const char *preset, *min, *max;
    const char *help;
};

/* A plugin exports one of these, named `shardsim_policy`. */
struct shardsim_policy {
    uint32_t abi_version;
    const char *name;
    const char *help;

    /* Each collection of a run has its own state, and a new one when its shard key changes:
     * `state_size` zeroed bytes, with the parameters filled in. */
    size_t state_size;
    const struct shardsim_param *params; /* ends with {0}; may be NULL */

    /* Presets of the parameters that the cluster itself applies. */
    const char *round;      /* pause after a round without moves; NULL for "10s" */
    const char *pause;      /* pause after a round with moves; NULL for "1s" */
    const char *window;     /* NULL if the policy counts no load */
    bool counts_writes;     /* whether a write weighs as much as a query, or nothing */
    bool samples_on_demand; /* each shard's limit on samples starts at 10 a second */

    /* Not called while nothing has happened since a round in which it asked for nothing. It is also
     * called outside any round, to learn whether it has work left; its requests then all fail. */
    void (*plan)(void *state, struct shardsim_cluster *cluster);

    /* Optional. Called outside any round when an auto-split has cut a small chunk off an end of the
     * key space. It may move that chunk. */
    void (*top_chunk)(void *state, struct shardsim_cluster *cluster,
                      const struct shardsim_chunk *chunk);

    /* Optional. Frees what the state points to. */
    void (*finish)(void *state);
};

#endif
