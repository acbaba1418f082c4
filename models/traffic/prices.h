/* What a request asks of the servers, apart from any queue that it meets. A price depends only on
 * the operation, its collection's indexes and the hardware, so like operations share one. */
#pragma once

#include "models/collection/collection.h"
#include "models/workload/operation.h"

/* Of one shard's part. */
struct price {
    double work_ns;
    double written_bytes;
    int64_t back_ns; /* the answer's way to the router */
    struct search search;
};

/* The prices of all the operations that one source of a load makes. */
struct tariff {
    bool plain; /* each has `price` on every shard, and every shard is plain */
    /* Each is single, and takes the same way to its shard: the next two members. No scheduler runs
     * the routers' cores. */
    bool direct;
    double route_ns;
    int64_t out_ns;
    const struct hardware *hardware; /* on which each has this price; NULL if they differ */
    struct price price;
};

/* Whether a write for one shard takes one round, like a read. */
static inline bool write_is_plain(const struct access *access)
{
    return !access->changes_key && !access->refusal_on_one_shard;
}

/* One document to insert, or a filter on one key. */
static inline bool is_single(const struct operation *operation)
{
    return operation->kind == OPERATION_INSERT
               ? operation->count == 1
               : operation->targeting == TARGET_KEY &&
                     (operation->kind == OPERATION_QUERY || write_is_plain(operation->access));
}

/* From the router to the shard, for a single operation. */
static inline int64_t price_way_out(const struct cluster *cluster,
                                    const struct operation *operation)
{
    return (int64_t)cost_transfer(&cluster->hardware,
                                  operation->kind == OPERATION_INSERT ? operation->size_bytes : 0);
}

ALWAYS_INLINE struct price price_insert(const struct collection *collection,
                                        const struct hardware *hardware, double documents,
                                        double bytes)
{
    const struct layout *layout = &collection->layout;
    return (struct price){
        cost_insert(hardware, documents, bytes, layout->indexes, layout->scattered_indexes), bytes,
        .back_ns = (int64_t)collection->cluster->hardware.network_ns};
}

/* By a scan that stops once it has `limit` of the matches among its candidates. */
ALWAYS_INLINE double examined_until(double limit, double found, double candidates)
{
    return candidates > found ? limit + (candidates - found) * limit / (found + 1) : limit;
}

/* The picked document is a match on its owner. Of the other matches, this shard has `share`. */
ALWAYS_INLINE struct search plan_search(const struct operation *operation,
                                        const struct portion *portion, bool owner, double share)
{
    const struct access *access = operation->access;
    double found = owner + (operation->matches - 1.0) * share;
    double examined = access->bound_fields ? owner + (operation->candidates - 1.0) * share
                                           : (double)portion->documents;
    double limit = operation->limit;
    bool sorts = access->sorts;
    if (found >= limit && !sorts) {
        examined = examined_until(limit, found, examined);
    } else if (RARELY(access->races) && found >= limit) {
        /* The server tries both plans, and keeps the one that is done first. */
        double in_order = examined_until(limit, found, (double)portion->documents);
        sorts = examined <= in_order;
        examined = sorts ? examined : in_order;
    }
    return (struct search){access->by_id,
                           access->indexed,
                           sorts,
                           examined > 0 ? examined : 0,
                           found,
                           found < limit ? found : limit,
                           access->sequential,
                           access->on_secondary};
}

/* `alone` says that no other shard is asked. */
ALWAYS_INLINE struct price price_filter(const struct collection *collection,
                                        const struct hardware *hardware,
                                        const struct operation *operation, enum operation_kind kind,
                                        struct search search, bool alone)
{
    const struct access *access = operation->access;
    const struct hardware *usual = &collection->cluster->hardware;
    /* A pipeline for one shard runs there whole. */
    if (RARELY(access->results > 0) && (access->summarizes || alone)) {
        search.returned = search.returned < access->results ? search.returned : access->results;
    }
    double bytes = kind == OPERATION_DELETE ? 0 : operation->size_bytes;
    if (kind == OPERATION_QUERY) {
        return (struct price){cost_query(hardware, &search, bytes), 0,
                              (int64_t)cost_transfer(usual, search.returned * bytes), search};
    }
    double indexes =
        kind == OPERATION_DELETE ? collection->layout.indexes : 2 * access->changes_key;
    return (struct price){cost_change(hardware, &search, bytes, indexes), search.returned * bytes,
                          (int64_t)usual->network_ns, search};
}

/* For a single operation on this portion. `served_as` is its kind, as a constant where that is
 * known; OPERATION_UPDATE stands for a delete too. */
ALWAYS_INLINE struct price price_single(const struct collection *collection,
                                        const struct hardware *hardware,
                                        const struct portion *portion,
                                        const struct operation *operation,
                                        enum operation_kind served_as)
{
    enum operation_kind kind = served_as == OPERATION_UPDATE ? operation->kind : served_as;
    return served_as == OPERATION_INSERT
               ? price_insert(collection, hardware, 1, operation->size_bytes)
               : price_filter(collection, hardware, operation, kind,
                              plan_search(operation, portion, true, 1), true);
}

/* `model` is what the source's operations have in common. They are `alike` if they differ in
 * nothing that a price depends on. */
struct tariff tariff_of(const struct collection *collection, const struct operation *model,
                        bool alike);
