/* What a logged filter says about a shard key, as a router sees it before it looks at the chunks.
 * docs/targeting.md gives the rules.
 *
 * An equality on an enclosing object fixes the key too, as {o: {x: 5}} does for "o.x". A range
 * in $expr crosses types, and a chunk that a range touches is asked even at an exclusive end. A
 * branch with `$all: []`, or on 8.0 with `$in: []`, is dropped. */
#pragma once

#include "models/replay_log.h"

/* A log, and the key that it is held against, which need not be the collection's own. */
struct keyed_log {
    const struct replay *log;
    const struct key_pattern *key;
    const struct collection_spec *collection; /* for its collation, and if it is a time series */
    const struct release *release;
};

/* As analyzeShardKey counts: by what the filter says, wherever the chunks are. */
enum reach { REACH_SINGLE_SHARD, REACH_MULTI_SHARD, REACH_SCATTER_GATHER, REACHES };

enum reach key_filter_reach(const struct keyed_log *keyed,
                            const struct replay_operation *operation);

/* Whether it compares strings other than byte by byte. */
bool key_filter_collated(const struct keyed_log *keyed, const struct replay_operation *operation);

/* The value that a plain equality gives the field or an object around it; otherwise NULL. */
const struct value *key_filter_exact(const struct keyed_log *keyed,
                                     const struct replay_operation *operation, const char *field);

/* Whether plain equalities give every field of the key a value that leads to one chunk. */
bool key_filter_is_exact(const struct keyed_log *keyed, const struct replay_operation *operation);

/* The values that one clause allows in one field of the key. */
struct field_bounds {
    const struct replay_interval *intervals; /* NULL if the router can use none */
    size_t count;
    bool unknown;  /* one value, which the log lacks */
    bool bucketed; /* the time of a series, whose key has the start of each bucket in its place */
};

struct field_bounds key_filter_bounds(const struct keyed_log *keyed,
                                      const struct replay_operation *operation, size_t clause,
                                      size_t part);

/* Whether every clause bounds the key's first field. If not, the router asks every shard. */
bool key_filter_narrows(const struct keyed_log *keyed, const struct replay_operation *operation);

/* Whether all the clauses together leave that field of the key at most one value. */
bool key_filter_fixes(const struct keyed_log *keyed, const struct replay_operation *operation,
                      size_t part);

/* Whether the filter leaves at most one key, by equalities or otherwise. */
bool key_filter_names_one_key(const struct keyed_log *keyed,
                              const struct replay_operation *operation);

/* Whether it is a replacement that the router sends to the owner of the new document's key, should
 * its filter reach several shards. */
bool key_filter_yields_to_document(const struct keyed_log *keyed,
                                   const struct replay_operation *operation);
