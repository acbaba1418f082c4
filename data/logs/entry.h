/* One statement as one server logged it. Several entries may tell of the same operation of a
 * client; copies.h leaves one. */
#pragma once

#include "data/logs/collections.h"
#include "models/replay_log.h"

#define TIME_UNKNOWN (INT64_MIN / 2)

enum sender {
    SENDER_CLIENT,
    SENDER_ROUTER,
    SENDER_SHARD,   /* it asks on behalf of a $lookup or the like */
    SENDER_UNKNOWN, /* a statement logged by itself does not say, nor does a command cut short */
};

/* Why an entry cannot be replayed. */
enum loss { LOSS_NONE, LOSS_CUT, LOSS_NO_FILTER, LOSS_KIND, LOSS_OUTPUT, LOSSES };

struct query_entry {
    struct log_collection *collection;
    const uint8_t *body; /* a kept document: the command or statement, without its envelope */
    int64_t logged_ms;
    int64_t started_ms, ended_ms; /* of it and the entries that it stands for */
    int64_t returned; /* documents returned, matched, deleted or inserted; negative if unknown */

    /* Digests, each 0 if the log does not say. */
    uint64_t filter;      /* or pipeline */
    uint64_t transaction; /* that a router runs on its own account */
    uint64_t session, connection, cursor;
    uint64_t request; /* all the shards that a request reaches log the same one */
    uint64_t server;  /* and each of them another one */

    enum replay_command command : 8;
    enum sender sender : 8;
    enum loss loss : 8;
    int32_t open_cursors; /* that it leaves open, less those that it closes */
    int32_t copies;       /* entries of different shards that it stands for */
    bool alone : 1;       /* a statement on a line of its own, which its command may repeat */
    bool listed : 1;      /* a statement among those of its command */
    bool in_bulk : 1;     /* it is alone, and part of a bulkWrite */
    bool many : 1;        /* a write without a limit */
    bool continues : 1;   /* a getMore; the body is the command that opened the cursor */
    bool joins : 1;       /* its pipeline names other collections */
    bool merges : 1;      /* the half of a pipeline that reads the other shards' results */
    bool on_buckets : 1;  /* it names a time series' buckets, and their fields */
    bool seeks : 1;       /* the first phase of a two-phase write, which looks for a document */
    bool follows : 1;     /* it is alone, and looks like the second phase */
    bool conflicted : 1;  /* with another write, so a router's transaction starts again */
    bool broadcast : 1;   /* a write that a router sent to every shard */
    bool moves : 1;       /* an update whose document then belongs on another shard */
    bool in_transaction : 1;
    bool matched : 1; /* with an entry that repeats it */
    bool dropped : 1; /* another entry stands for it */
};

struct query_entries {
    struct pool *pool;
    struct log_collections collections;
    struct query_entry *items;
    size_t count, capacity;
    int64_t unplaced; /* bulkWrite commands that name no collection */
};

/* The member of an entry's body that holds its filter or pipeline. */
const char *command_filter_name(enum replay_command command);

/* Adds what one line of a server's log, or one document of system.profile or of
 * $listSampledQueries, tells of operations and views. */
void query_entries_add(struct query_entries *entries, const bson_iter_t *record);

/* Gives a write another filter. */
void query_entry_set_filter(struct query_entry *entry, const bson_iter_t *filter,
                            struct pool *pool);
