/* Which logged writes MongoDB refuses under a shard key. Writes are taken to be retryable, as
 * drivers send them, and to match a document. docs/targeting.md gives the rules. */
#pragma once

#include "models/workload/key_filter.h"

enum write_refusal {
    WRITE_ACCEPTED,
    REFUSED_UPSERT_WITHOUT_KEY,
    REFUSED_UPDATE_WITHOUT_KEY,
    REFUSED_DELETE_WITHOUT_KEY,
    REFUSED_FIND_AND_MODIFY_WITHOUT_KEY,
    REFUSED_KEY_REMOVED,
    REFUSED_COLLATED_REPLACEMENT,
    REFUSED_KEY_CHANGE_BY_MANY,
    REFUSED_KEY_CHANGE_WITHOUT_KEY,
    REFUSED_KEY_IMMUTABLE,
    REFUSED_ON_TIME_SERIES,
    WRITE_REFUSALS,
};

struct write_verdict {
    /* Once the collection is spread, so that a filter that can reach several shards does. */
    enum write_refusal refusal;
    /* While all the chunks that the filter reaches are on one shard. */
    enum write_refusal refusal_on_one_shard;
    /* It changes a field of the key. If accepted, it needs a retryable write or a transaction, and
     * may move the document to another shard. */
    bool changes_key;
    /* If its filter reaches several shards, the router first asks those for a match, and then
     * writes on one of them in a transaction. */
    bool two_phase;
};

/* All zero for a read or an insert. */
struct write_verdict write_judge(const struct keyed_log *keyed,
                                 const struct replay_operation *operation);

/* A phrase that completes "MongoDB refuses ...". */
const char *write_refusal_text(enum write_refusal refusal);
