/* One reading of a shard's samples, with its lookups in the shard's index, and the segments of keys
 * that come out of it. */
#pragma once

#include <shardsim/balancer.h>

enum { SURVEY_RANKS = 32 };

struct survey {
    const struct shardsim_cluster *cluster;
    int32_t shard;
    double weight;             /* of all samples */
    int64_t first_ns;          /* when the first was taken */
    int64_t early_ns, late_ns; /* a third of the samples are from before, and a third from after */
    struct {
        shardsim_key key;
        int64_t rank;      /* in its chunk */
    } ranks[SURVEY_RANKS]; /* that have been looked up */
    size_t rank_count;
};

enum segment_kind {
    SEGMENT_RANGE,
    SEGMENT_KEY,    /* one filter that is asked again and again */
    SEGMENT_TOP,    /* the newest keys of a rising field, with all that are yet to come */
    SEGMENT_LATEST, /* the newest documents, without those to come */
    SEGMENT_AHEAD,  /* the keys that a drifting load is entering; its share and documents are those
                       entered so far */
};

struct segment {
    enum segment_kind kind;
    const struct shardsim_operation *samples; /* in key order */
    size_t count;
    shardsim_key min, max; /* unless it is a key; the shard owns all between them */
    int64_t documents;
    double share;   /* of the shard's operations on the collection */
    bool is_wide;   /* most of them ask for a range */
    bool is_coarse; /* it can be cut only at sampled keys: it is wide, or they are few */
};

static inline double density_of(const struct segment *segment)
{
    return segment->share / (double)segment->documents;
}

/* No cut would share out its load. */
static inline bool is_whole(const struct segment *segment)
{
    return segment->kind != SEGMENT_RANGE && segment->kind != SEGMENT_AHEAD;
}

/* How many of the chunk's documents lie below the key. */
int64_t survey_rank(struct survey *survey, const struct shardsim_chunk *chunk, shardsim_key key);

/* The shard's documents from `min` up to `max`; at least 1. */
int64_t survey_documents(struct survey *survey, shardsim_key min, shardsim_key max);
