/* Which collections a logged read reaches: its own or the one under its view, and those that its
 * pipeline joins or writes to. */
#pragma once

#include "data/logs/entry.h"

struct read {
    struct log_collection *collection; /* never a view */
    const bson_iter_t *command;        /* an aggregate, with the stages of any views in front */
    int64_t times;
    bool joined; /* it is not the client's own read */
    bool writes; /* it is a $merge or $out, and has no command */
};

typedef void read_visitor(void *context, const struct read *read);

/* Whether the entry's body alone does not say what it reads. */
static inline bool entry_needs_resolving(const struct query_entry *entry)
{
    bool reads = entry->command <= COMMAND_AGGREGATE;
    return reads && !entry->loss &&
           (entry->joins || entry->merges || entry->on_buckets || entry->collection->view_on);
}

/* A join reads once for each document that enters it, as far as the entry shows how many do. */
void reads_visit(struct log_collections *collections, const struct query_entry *entry,
                 read_visitor *visit, void *context);
