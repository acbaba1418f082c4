/* Which pages a shard's cache holds. It keeps those that were used most lately, and by Che's
 * approximation that means: all that were used within some `horizon`, which is as long as the cache
 * has room for.
 *
 * No page is simulated, since a short load on terabytes would never fill the cache. Instead each
 * request says how popular the documents are that it touches. From those reports the cache
 * estimates, every few thousand requests, how many pages there are of each popularity, and from
 * that its horizon. So a load finds the cache as it would be had the load been running for long. */
#pragma once

#include "base/memory.h"
#include "models/cluster/portion.h"
#include "models/hardware.h"
#include "sim/random.h"

#include <shardsim/balancer.h>

/* WiredTiger's own cache, and the kernel's cache of the files behind it. */
enum cache_level { CACHE_ENGINE, CACHE_FILES, CACHE_LEVELS };

/* How popular the other entries are on the page that a request touches. */
enum neighbours {
    NEIGHBOURS_ALIKE,   /* as popular: the documents are stored in the order of their popularity */
    NEIGHBOURS_STREWN,  /* any entries at all, though those that one request reads are alike */
    NEIGHBOURS_UNALIKE, /* any at all, and each request's first entry has its own popularity */
};

/* A portion's documents, or one of its indexes. */
struct tree_name {
    struct portion *portion;
    const void *index; /* tells the indexes apart; NULL for the documents */
};

/* What one request touches of one tree. A filter is what it asks for, such as one _id. */
struct touch {
    struct tree_name tree;
    /* Counts, on all shards, the requests that choose their filters as this one does. */
    const double *requests;
    enum neighbours neighbours;
    double chance;  /* that one of those requests has this filter */
    double entries; /* that the tree has for each filter; 1 for a range, which can start anywhere */
    double overlap; /* filters that read each entry: the width of a range, or else 1 */
    bool sequential; /* the entries that it reads are stored side by side */
};

struct miss_chances {
    double at[CACHE_LEVELS];
};

/* A range that has moved here, and whose pages have not all been read since. */
struct arrival {
    const struct portion *portion;
    shardsim_key min, max;
    double pages, cold_pages;
    int64_t forgotten_at; /* a count of the cache's searches */
};

enum { ARRIVALS_MAX = 32 };

struct cache {
    int64_t wanted_bytes; /* all that the shard stores, with the indexes */
    int64_t bytes;        /* that pages can fill */
    int64_t free_bytes;   /* `bytes`, or -1 while searches must be reported whatever is stored */
    bool watched;         /* some shard has outgrown its cache, so all count their requests */
    double page_bytes, index_page_bytes;
    double file_bytes, compression;

    struct arena arena; /* of the trees and their readers */
    struct tree *trees;
    int64_t reader_count;
    int64_t touches, period, surprises; /* since the last estimate, and between two */
    double passing_bytes;               /* written or read once, lately */
    double unclaimed[CACHE_LEVELS];     /* the share of the untouched pages that is not kept */
    struct random luck;

    struct arrival *arrivals; /* the oldest first */
    size_t arrival_count;
    int64_t searches;
};

void cache_init(struct cache *cache, const struct hardware *hardware, bool memory_mapped,
                struct random luck);
void cache_finish(struct cache *cache);

/* Drops what it has learnt of the requests, which it must before their counters go. */
void cache_forget(struct cache *cache);

void cache_watch(struct cache *cache);

/* Notes the touch, and returns the chances that each of its pages is missing. */
struct miss_chances cache_touch(struct cache *cache, const struct touch *touch);

/* The same for any page of the tree, such as one that a migration reads. */
struct miss_chances cache_peek(const struct cache *cache, struct tree_name tree);

/* Pages that are used once push the others out too. */
static inline void cache_pass(struct cache *cache, double bytes)
{
    cache->passing_bytes += bytes;
}

/* WiredTiger writes out the pages that a bulk of inserts fills, and drops most of them even if it
 * has room. So a range that has just moved here is read in again. */
void cache_receive(struct cache *cache, const struct portion *portion,
                   const struct shardsim_chunk *range);

/* How many of the pages that a search reads at this key have not been read since they came. */
double cache_warm(struct cache *cache, const struct portion *portion, shardsim_key key,
                  double pages);
