/* A log of real operations as plain data, which knows no shard key and no release.
 * data/logs/query_log.h reads one. */
#pragma once

#include "models/scenario.h"

struct replay_interval {
    struct value low, high;
    bool low_open, high_open; /* that end is left out, though a router still asks its chunk */
};

/* The field's value lies in one of the intervals. There are none if the filter contradicts itself.
 */
struct replay_condition {
    uint32_t field; /* an index into the log's fields */
    bool equality;  /* every interval is a point, and there is one at least */
    bool broad;     /* it only names a type or leaves values out, as $type and $not do */
    bool unknown;   /* an equality with a value that the log lacks; its one interval is a dummy */
    uint8_t needs;  /* what a router must be able to do to use it: `enum router_skill` bits */
    const struct replay_interval *intervals; /* in order, not overlapping */
    size_t interval_count;
    /* The values that its equalities and lists allow, which is all that a hashed field can use.
     * NULL if it has only other operators. */
    const struct replay_interval *points;
    size_t point_count;
    const struct value *exact; /* of one plain equality outside any $or; otherwise NULL */
    /* What is left of it without the operators that compare strings; NULL if nothing is. */
    const struct replay_condition *under_collation;
};

/* All its conditions hold; each is on another field. With none, everything matches. */
struct replay_clause {
    const struct replay_condition *conditions;
    size_t condition_count;
};

enum replay_command {
    COMMAND_FIND,
    COMMAND_COUNT,
    COMMAND_DISTINCT,
    COMMAND_AGGREGATE,
    COMMAND_INSERT,
    COMMAND_UPDATE,
    COMMAND_DELETE,
    COMMAND_FIND_AND_MODIFY,
};

enum replay_collation { COLLATION_INHERITED, COLLATION_SIMPLE, COLLATION_OTHER };

enum update_style { UPDATE_NONE, UPDATE_OPERATORS, UPDATE_REPLACEMENT, UPDATE_PIPELINE };

struct path_list {
    const char *const *paths;
    size_t count;
};

/* An update, delete or findAndModify without its values. Operations that are alike share one. */
struct replay_write {
    const char *shape; /* updateMany({"owner": ?}, {"$set": {"owner": ?}}) */
    enum update_style style;
    bool multi, upsert;
    bool drops_others;        /* it removes every field but _id and those that it holds */
    struct path_list changed; /* with all that is inside them */
    struct path_list removed; /* those of them that it takes away */
    struct path_list kept;    /* set to the value that the filter gives them */
    struct path_list held;    /* by a replacement or an inclusive $project */
    struct path_list strings; /* those of a replacement that a collation would apply to */
};

struct replay_operation {
    enum operation_kind kind;
    enum replay_command command;
    enum replay_collation collation;
    bool unordered;   /* a batch of inserts */
    bool summarizes;  /* shards send a count, distinct values or groups, and no documents */
    bool reads_all;   /* every match is read before the first result, as for a count or $group */
    int32_t count;    /* documents inserted; otherwise 1 */
    uint32_t repeats; /* if not 0, it is the one so many places earlier again, but for its time */
    int64_t at_ns;    /* since the first operation */
    int64_t limit;    /* with the skip; 0 for none */
    int64_t returned; /* documents that it returned or changed; negative if the log does not say */
    const char *sort; /* the first field; may be NULL */
    const struct replay_clause *clauses; /* the filter holds if any does; perhaps none */
    size_t clause_count;
    const struct replay_write *write; /* NULL for a read or an insert */
};

struct replay {
    const char *namespace;
    const struct replay_operation *operations;
    size_t operation_count;
    int64_t total;    /* of one pass, as a load counts: inserted documents and other operations */
    int64_t inserted; /* documents in one pass */
    int64_t span_ns;  /* that one pass takes; 0 if the log gives no rate */
    int64_t ended_ms; /* the date of its last operation; 0 if the log has no times */
    const char *const *fields; /* that filters constrain: the source should keep them */
    size_t field_count;
    int64_t unusable; /* operations on the collection that could not be replayed */
    const char *note; /* for the user: what was kept, and what was left out and why */
};
