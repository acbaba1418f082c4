#include "models/balancers/adaptive/survey.h"

#include "base/numbers.h"

int64_t survey_rank(struct survey *survey, const struct shardsim_chunk *chunk, shardsim_key key)
{
    if (key <= chunk->min || key >= chunk->max) {
        return key <= chunk->min ? 0 : chunk->documents;
    }
    for (size_t i = 0; i < survey->rank_count; i++) {
        if (survey->ranks[i].key == key) {
            return survey->ranks[i].rank;
        }
    }
    int64_t rank = shardsim_documents_below(survey->cluster, chunk, key);
    if (survey->rank_count < SURVEY_RANKS) {
        survey->ranks[survey->rank_count].key = key;
        survey->ranks[survey->rank_count++].rank = rank;
    }
    return rank;
}

int64_t survey_documents(struct survey *survey, shardsim_key min, shardsim_key max)
{
    const struct shardsim_chunk *chunk = shardsim_chunk_at(survey->cluster, min);
    int64_t documents = -survey_rank(survey, chunk, min);
    for (; chunk && chunk->min < max;
         chunk = shardsim_next_chunk_on(survey->cluster, survey->shard, chunk)) {
        documents += survey_rank(survey, chunk, max);
    }
    return max64(documents, 1);
}
