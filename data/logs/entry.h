/* One entry of a server's log, of system.profile or of config.sampledQueries, in one form. It
 * borrows from the record. */
#pragma once

#include "data/queries/filter.h"

enum { NAMESPACE_BYTES = 256 };

#define TIME_UNKNOWN INT64_MIN

struct log_entry {
    bson_iter_t command;
    bson_iter_t outcome; /* holds counts such as nreturned */
    char namespace[NAMESPACE_BYTES];
    const struct command_form *form;
    const char *connection; /* "" unless it is from a server's log */
    int64_t at_ms;
    bool one_statement; /* of an update or delete, which a server's log then repeats as a whole */
    bool sampled;       /* a read of which only the filter is known */
    bool continues;     /* a getMore; the command is the one that opened the cursor */
    bool cut;           /* its filter is incomplete */
};

/* False if the record is no operation on documents. */
bool log_entry_read(const bson_iter_t *record, struct log_entry *entry);

/* Whether it is a whole update or delete command. */
bool log_entry_has_statements(const struct log_entry *entry);

enum unusable { USABLE, UNUSABLE_CUT, UNUSABLE_NO_FILTER, UNUSABLE_KIND, UNUSABLE_REASONS };

struct operation_list {
    struct replay_operation *items; /* at_ns is not set */
    size_t count, capacity;
};

/* Adds the entry's operations, one for each statement. */
enum unusable log_entry_operations(const struct log_entry *entry, struct filter_reader *filters,
                                   struct operation_list *list);
