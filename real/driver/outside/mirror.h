/* The outside balancer's copy of one collection's chunks. Bounds and owners come from
 * config.chunks, and sizes and keys from each owner's index. Errors go to the link. */
#pragma once

#include "models/balancing/backend.h"
#include "real/driver/outside/index.h"

/* A range that a shard has given away, and still has documents of. */
struct leftover {
    shardsim_key min, max;
    int32_t shard;
    int64_t check_ns; /* it cannot be gone before this */
};

struct mirror {
    struct link *link;
    const struct target_collection *names;
    const struct collection_spec *spec;
    struct keys keys;
    struct index index;
    struct chunk_table table;
    struct standing standing;
    bool held; /* a command is changing the collection, so it is left alone */

    struct leftover *leftovers;
    size_t leftover_count, leftover_capacity;
    shardsim_key recount_from;
    int64_t recounts_due; /* chunks to count again before all sizes are up to date */
};

/* It starts as an unsharded collection. It must not move; finish it whatever the outcome. */
void mirror_init(struct mirror *mirror, struct link *link, const struct collection_spec *spec);
void mirror_finish(struct mirror *mirror);

int64_t mirror_chunk_size_bytes(const struct mirror *mirror);

/* Takes over whatever has changed in config.chunks. Chunks keep their load. */
void mirror_read_table(struct mirror *mirror);

/* Writes have made the sizes stale. The second counts the next chunk in turn. */
void mirror_note_writes(struct mirror *mirror);
void mirror_recount(struct mirror *mirror);

/* Forgets the leftovers that their shards have deleted. */
void mirror_check_leftovers(struct mirror *mirror);
bool mirror_has_leftovers(const struct mirror *mirror, int32_t shard,
                          const struct shardsim_chunk *chunk);

/* The chunk's part below the key, with its size. */
struct shardsim_chunk mirror_part_below(struct mirror *mirror, const struct chunk *chunk,
                                        shardsim_key key);

/* NULL or false if the cluster refuses. */
struct chunk *mirror_split(struct mirror *mirror, struct chunk *chunk, shardsim_key key);
bool mirror_merge(struct mirror *mirror, struct chunk *chunk);

/* Cuts off the chunk's lowest documents, or else its lowest key. False if it has but one key. */
bool mirror_cut_after(struct mirror *mirror, struct chunk *chunk, int64_t documents);
void mirror_flag_jumbo(struct mirror *mirror, struct chunk *chunk);
