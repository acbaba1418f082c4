#include "study/advise/candidate.h"

#include <math.h>

enum { CARDINALITY_MIN = 100, VALUES_PER_SHARD_MIN = 10 };

static double loose_share_of(const struct candidate *candidate, const struct replay *log)
{
    const struct key_field *fields = candidate->key.fields;
    if (candidate->key.field_count == 1 || isinf(candidate->lead.first_jumbo_bytes)) {
        return 0;
    }
    struct field_usage second = usage_of_field(log, fields[1].name, fields[0].name);
    return usage_of_field(log, fields[0].name, NULL).bounded -
           (fields[1].hashed ? second.equality : second.bounded);
}

void candidate_study(struct candidate *candidate, const struct subject *subject)
{
    candidate->traits = traits_of(subject, &candidate->key);
    candidate->lead =
        candidate->key.field_count == 1
            ? candidate->traits
            : traits_of(subject, &(struct key_pattern){candidate->key.fields, 1, false});
    candidate->refusal = key_refusal_of(&candidate->key, &subject->collection, subject->release);
    if (subject->log) {
        struct collection_spec collection = {.collated = subject->collection.collated,
                                             .time_field = subject->collection.time_field,
                                             .meta_field = subject->collection.meta_field};
        struct keyed_log keyed = {subject->log, &candidate->key, &collection, subject->release};
        candidate->reach = usage_reach(&keyed);
        candidate->writes = writes_under(&keyed);
        candidate->loose_share = loose_share_of(candidate, subject->log);
    }
}

/* NULL unless new keys all lie at one end. A field that never varies leaves the order to the next.
 */
static const struct field *rising_lead(const struct key_pattern *key, const struct subject *subject)
{
    const struct key_field *lead = key->fields;
    while (lead + 1 < key->fields + key->field_count &&
           documents_field(subject->grown.documents, lead->name)->code_count == 1) {
        lead++;
    }
    const struct field *field = documents_field(subject->recorded, lead->name);
    return !lead->hashed && field->monotonic ? field : NULL;
}

/* The documents of one day, say, do not shrink with the model. They may fill several of its chunks
 * and so spread out, where at full size they would share one. */
static void undo_scale(struct outcome *outcome, const struct key_traits *lead,
                       const struct subject *subject)
{
    double value_bytes = lead->largest_share * (double)subject->size_bytes;
    if (2 * value_bytes > (double)subject->model_chunk_bytes &&
        2 * value_bytes < (double)subject->chunk_size_bytes) {
        outcome->insert_share = 1;
        for (size_t step = 0; step < GROWTH_STEPS; step++) {
            outcome->insert_shares[step] = 1;
        }
    }
}

void candidate_conclude(struct candidate *candidate, const struct subject *subject)
{
    const struct field *rising = rising_lead(&candidate->key, subject);
    for (size_t i = 0; i < subject->start_count; i++) {
        struct outcome *outcome = &candidate->starts[i];
        if (rising) {
            undo_scale(outcome, &candidate->lead, subject);
        }
        candidate->insert_share = fmax(candidate->insert_share, outcome->insert_share);
        candidate->moved_bytes = fmax(candidate->moved_bytes, outcome->moved_bytes);
        if (outcome->throughput < candidate_outcome(candidate)->throughput) {
            candidate->slowest = i;
        }
    }
    double shards = (double)subject->shards;
    bool *findings = candidate->findings;
    findings[FINDING_REFUSED] = candidate->refusal.fault;
    findings[FINDING_LOW_CARDINALITY] =
        candidate->traits.grown_distinct < fmax(CARDINALITY_MIN, VALUES_PER_SHARD_MIN * shards);
    findings[FINDING_BREAKS_WRITES] = candidate->writes.failing.count;
    findings[FINDING_JUMBO] = candidate->traits.jumbo_chunks > 0;
    findings[FINDING_UNIQUE_INDEX] = candidate->refusal.fault >= KEY_OUTSIDE_UNIQUE_INDEX;
    findings[FINDING_CHANGES] = candidate->writes.changing.count;
    findings[FINDING_MONOTONIC] = rising;
    findings[FINDING_HOT_SHARD] = !rising && candidate->insert_share * shards > 1.4;
    findings[FINDING_SCATTER] = reach_share(&candidate->reach, REACH_SCATTER_GATHER) >= 0.5;
}

bool candidate_is_flawed(const struct candidate *candidate)
{
    return memchr(candidate->findings, true, FINDING_JUMBO + 1);
}
