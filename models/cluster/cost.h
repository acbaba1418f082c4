/* What each piece of work costs, in nanoseconds of one core unless it says otherwise. Costs follow
 * the work done and nothing else. These run several times for each simulated operation. */
#pragma once

#include "base/numbers.h"
#include "models/hardware.h"

#include <stdbool.h>

#define KIB_PER_BYTE (1.0 / 1024)
#define FIRST_BATCH 101 /* documents; the rest of an answer takes every tier a further request */

/* What a shard does to answer a filter. The counts are expected values. */
struct search {
    bool by_id, indexed, sorts;
    double examined; /* documents looked at */
    double found;    /* matches among them */
    double returned; /* or changed */
    bool sequential; /* those examined were stored one after another */
    bool on_secondary;
};

/* For clients and routers, a lone document's bytes are part of its request's cost. That spares the
 * commonest operations the arithmetic. */
static inline double cost_documents(double documents, double document_bytes, double each_ns,
                                    double kibibyte_ns)
{
    if (RARELY(documents > 1)) {
        each_ns += document_bytes * KIB_PER_BYTE * kibibyte_ns;
    }
    return documents * each_ns;
}

static inline double cost_client(const struct hardware *hardware, double documents,
                                 double document_bytes)
{
    return hardware->client_request_ns + cost_documents(documents, document_bytes,
                                                        hardware->client_document_ns,
                                                        hardware->client_kibibyte_ns);
}

/* A paced client sleeps once more for each request, which was measured to add a third. */
static inline double cost_client_timer(const struct hardware *hardware)
{
    return hardware->client_request_ns / 3;
}

/* On the wire, one way; it holds no core. */
static inline double cost_transfer(const struct hardware *hardware, double bytes)
{
    return hardware->network_ns + bytes * (1e9 / hardware->network_bytes_per_second);
}

static inline double cost_pass_on(const struct hardware *hardware, double documents,
                                  double document_bytes)
{
    return cost_documents(documents, document_bytes, hardware->router_document_ns,
                          hardware->router_kibibyte_ns);
}

/* One round of a request. `documents` are those that arrive with it. */
static inline double cost_route(const struct hardware *hardware, bool first_round, double targets,
                                double documents, double document_bytes)
{
    return (first_round ? hardware->router_request_ns : 0) + hardware->router_round_ns +
           targets * hardware->router_target_ns + cost_pass_on(hardware, documents, document_bytes);
}

/* The end of that work, which comes after the requests have left. */
static inline double cost_route_tail(const struct hardware *hardware, double targets)
{
    return cost_route(hardware, false, targets, 0, 0) * hardware->router_overlap;
}

/* Passing on the shards' answers to a query. */
static inline double cost_merge(const struct hardware *hardware, double targets, double documents,
                                double document_bytes)
{
    return (targets > 1 ? hardware->router_merge_ns : 0) +
           (RARELY(documents > FIRST_BATCH * targets) ? cost_route(hardware, true, targets, 0, 0)
                                                      : 0) +
           hardware->router_reply * cost_pass_on(hardware, documents, document_bytes);
}

static inline double cost_config(const struct hardware *hardware, bool writes, double chunks)
{
    enum { READS_PER_WRITE = 4 };
    return writes ? hardware->config_write_ns + chunks * hardware->config_chunk_ns
                  : hardware->config_read_ns + chunks * hardware->config_chunk_ns / READS_PER_WRITE;
}

/* Copying a table of so many chunks in memory, to change a few of them. */
static inline double cost_copy_table(const struct hardware *hardware, double chunks)
{
    enum { COPIES_PER_WRITE = 64 };
    return chunks * hardware->config_chunk_ns / COPIES_PER_WRITE;
}

static inline double cost_write_documents(const struct hardware *hardware, double documents,
                                          double bytes, double indexes)
{
    return documents * (hardware->write_document_ns + indexes * hardware->write_key_ns) +
           bytes * KIB_PER_BYTE * hardware->write_kibibyte_ns;
}

static inline double cost_insert(const struct hardware *hardware, double documents, double bytes,
                                 double indexes, double scattered_indexes)
{
    return hardware->write_request_ns + cost_write_documents(hardware, documents, bytes, indexes) +
           documents * scattered_indexes * hardware->scatter_key_ns;
}

/* What a shard loses to others on its host: the processor's caches if it follows one of them, and
 * more at every step of an insert that takes turns with theirs. */
static inline double cost_switch(const struct hardware *hardware, bool writes,
                                 double crowded_documents, double indexes)
{
    enum { COLLECTION_AND_OPLOG = 2 };
    return hardware->cold_request_ns + (writes ? hardware->cold_write_ns : 0) +
           crowded_documents * (COLLECTION_AND_OPLOG + indexes) * hardware->crowded_entry_ns;
}

static inline double cost_scan_keys(const struct hardware *hardware, double keys)
{
    return keys * hardware->scan_key_ns;
}

static inline double cost_examine(const struct hardware *hardware, bool indexed, double documents)
{
    return (indexed ? cost_scan_keys(hardware, documents) : 0) +
           documents * hardware->scan_document_ns;
}

static inline double cost_search(const struct hardware *hardware, const struct search *search)
{
    return (search->by_id ? 0 : hardware->plan_ns) +
           cost_examine(hardware, search->indexed, search->examined) +
           (search->sorts ? search->found * hardware->sort_document_ns : 0);
}

static inline double cost_return_documents(const struct hardware *hardware, double documents,
                                           double bytes)
{
    return documents * hardware->return_document_ns +
           bytes * KIB_PER_BYTE * hardware->return_kibibyte_ns;
}

static inline double cost_query(const struct hardware *hardware, const struct search *search,
                                double document_bytes)
{
    return (RARELY(search->returned > FIRST_BATCH) ? 2 : 1) * hardware->read_request_ns +
           cost_search(hardware, search) +
           cost_return_documents(hardware, search->returned, search->returned * document_bytes);
}

/* `indexes` counts the index entries written for each document: none for an update, or two if it
 * changes the shard key. A delete has no bytes. */
static inline double cost_change(const struct hardware *hardware, const struct search *search,
                                 double document_bytes, double indexes)
{
    return cost_search(hardware, search) + hardware->write_request_ns +
           search->returned * hardware->change_document_ns +
           cost_write_documents(hardware, search->returned, search->returned * document_bytes,
                                indexes);
}

/* One document of a change to many. change_document_ns is fitted to writes of one document, and
 * real servers spend only a part of it again on each further one: see docs/changing-data.md. */
static inline double cost_change_in_bulk(const struct hardware *hardware, double bytes,
                                         double indexes)
{
    enum { BULK_SAVING = 6 };
    return hardware->change_document_ns / BULK_SAVING +
           cost_write_documents(hardware, 1, bytes, indexes);
}

/* The donor's side of a migration's copy. It looks each document up on its own, which real servers
 * took about four times as long over as a scan does. */
static inline double cost_clone_read(const struct hardware *hardware, double documents,
                                     double bytes)
{
    enum { LOOKUP_SCANS = 4 };
    return LOOKUP_SCANS * documents * hardware->scan_document_ns +
           cost_return_documents(hardware, documents, bytes);
}

/* A document that a migration writes or deletes, with its keys. */
static inline double cost_move_document(const struct hardware *hardware, double bytes,
                                        double indexes, double scattered_indexes)
{
    return cost_write_documents(hardware, 1, bytes, indexes) +
           scattered_indexes * hardware->scatter_key_ns;
}
