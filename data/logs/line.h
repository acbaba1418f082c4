/* A record of any kind of log and any release, brought into the form of today's server log. It
 * borrows from the record. */
#pragma once

#include "data/logs/members.h"

/* What the line says around its command. */
enum outcome_member {
    OUTCOME_TYPE,
    OUTCOME_NAMESPACE,
    OUTCOME_COMMAND,
    OUTCOME_ORIGIN,
    OUTCOME_RETURNED,
    OUTCOME_MATCHED,
    OUTCOME_DELETED,
    OUTCOME_INSERTED,
    OUTCOME_UPSERTED,
    OUTCOME_CURSOR,
    OUTCOME_EXHAUSTED,
    OUTCOME_DURATION,
    OUTCOME_ERROR,
    OUTCOME_VIEWS,
    OUTCOME_PEER,
    /* The same things, as a profile or a sampled query calls them. */
    PROFILE_TYPE,
    PROFILE_TIME,
    PROFILE_DURATION,
    SAMPLE_TYPE,
    SAMPLE_COMMAND,
    /* Before 3.6. */
    OLD_QUERY,
    OLD_UPDATE,
    OLD_LIMIT,
    OLD_UPSERTED,
    OUTCOME_MEMBERS,
};

struct log_line {
    struct members outcome;
    bson_iter_t command; /* for a getMore, the one that opened the cursor if the line has it */
    const char *type;    /* "command", or for a statement by itself "update" or "remove" */
    const char *cut_in;  /* the member of the command in which the log cut it short; else NULL */
    int64_t started_ms, ended_ms;
    uint64_t connection;
    bool continues; /* a getMore */
    bool sampled;
    bson_t rewritten; /* holds the command where the record has it in another form */
};

/* False if the record is about no command. Either way, the line must be finished. */
bool log_line_init(struct log_line *line, const bson_iter_t *record);
void log_line_finish(struct log_line *line);

static inline const bson_iter_t *line_member(const struct log_line *line, enum outcome_member which)
{
    return member_at(&line->outcome, which);
}
