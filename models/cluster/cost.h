/* What each piece of work costs, in nanoseconds of one core unless it says otherwise. Costs follow
 * the work done and nothing else. These run several times for each simulated operation. */
#pragma once

#include "models/hardware.h"

#include <stdbool.h>

/* What a shard does to answer a filter. The counts are expected values. */
struct search {
    bool by_id, indexed, sorts;
    double examined; /* documents looked at */
    double found;    /* matches among them */
    double returned; /* or changed */
};

static inline double cost_client(const struct hardware *hardware, double documents)
{
    return hardware->client_request_ns + documents * hardware->client_document_ns;
}

/* On the wire, one way; it holds no core. */
static inline double cost_transfer(const struct hardware *hardware, double bytes)
{
    return hardware->network_ns + bytes * (1e9 / hardware->network_bytes_per_second);
}

/* One round of a request. `documents` are those that arrive with it. */
static inline double cost_route(const struct hardware *hardware, bool first_round, double targets,
                                double documents)
{
    return (first_round ? hardware->router_request_ns : 0) + targets * hardware->router_target_ns +
           documents * hardware->router_document_ns;
}

/* Passing on the shards' answers to a query. */
static inline double cost_merge(const struct hardware *hardware, double targets, double documents)
{
    return (targets > 1 ? hardware->router_merge_ns : 0) + documents * hardware->router_document_ns;
}

static inline double cost_config(const struct hardware *hardware, bool writes, double chunks)
{
    return (writes ? hardware->config_write_ns : hardware->config_read_ns) +
           chunks * hardware->config_chunk_ns;
}

static inline double cost_write_documents(const struct hardware *hardware, double documents,
                                          double bytes, double indexes)
{
    return documents * (hardware->write_document_ns + indexes * hardware->write_key_ns) +
           bytes * hardware->kibibyte_ns / 1024;
}

static inline double cost_insert(const struct hardware *hardware, double documents, double bytes,
                                 double indexes)
{
    return hardware->write_request_ns + cost_write_documents(hardware, documents, bytes, indexes);
}

static inline double cost_scan_keys(const struct hardware *hardware, double keys)
{
    return keys * hardware->scan_key_ns;
}

static inline double cost_search(const struct hardware *hardware, const struct search *search)
{
    return (search->by_id ? 0 : hardware->plan_ns) +
           (search->indexed ? cost_scan_keys(hardware, search->examined) : 0) +
           search->examined * hardware->scan_document_ns +
           (search->sorts ? search->found * hardware->sort_document_ns : 0);
}

static inline double cost_return_documents(const struct hardware *hardware, double documents,
                                           double bytes)
{
    return documents * hardware->return_document_ns + bytes * hardware->kibibyte_ns / 1024;
}

static inline double cost_query(const struct hardware *hardware, const struct search *search,
                                double document_bytes)
{
    return hardware->read_request_ns + cost_search(hardware, search) +
           cost_return_documents(hardware, search->returned, search->returned * document_bytes);
}

/* An update, which changes no indexed field, has no `indexes`; a delete has no bytes. */
static inline double cost_change(const struct hardware *hardware, const struct search *search,
                                 double document_bytes, double indexes)
{
    return cost_search(hardware, search) +
           cost_insert(hardware, search->returned, search->returned * document_bytes, indexes);
}

/* The donor's side of a migration's copy; the recipient's is cost_write_documents. */
static inline double cost_clone_read(const struct hardware *hardware, double documents,
                                     double bytes)
{
    return documents * hardware->scan_document_ns +
           cost_return_documents(hardware, documents, bytes);
}

/* Time of one of the disk's queue slots, which share its bandwidth. */
static inline double cost_disk(const struct hardware *hardware, double reads, double streamed_bytes)
{
    return reads * hardware->disk_read_ns +
           streamed_bytes * hardware->disk_queue * 1e9 / hardware->disk_bytes_per_second;
}
