#include "models/placement/cuts.h"

enum { HALF_RULE_DOCUMENTS_MAX = 250000, EVENED_CUTS = 3 };

/* The rule cuts at every `stride`-th key that it scans. */
static int64_t stride_of(const struct portion *portion, enum cut_rule rule, int64_t target_bytes)
{
    int64_t documents = target_bytes / portion_mean_bytes(portion);
    if (rule == CUT_FULL) {
        return max64(1, documents);
    }
    return (rule == CUT_HALF ? min64(documents / 2, HALF_RULE_DOCUMENTS_MAX) : documents / 2) + 1;
}

int64_t cuts_need_documents(const struct collection *collection, const struct chunk *chunk,
                            enum cut_rule rule, int64_t target_bytes, int64_t cuts)
{
    const struct portion *portion = &collection->portions[chunk->view.shard];
    return portion->bytes < target_bytes ? INT64_MAX
                                         : cuts * stride_of(portion, rule, target_bytes);
}

/* Scans from rank `next`, adding cuts until there are `limit`. A cut that would repeat the last
 * one, or the chunk's first key, slides on to the next key. Returns the keys left unscanned. */
static int64_t scan(struct chunk_table *table, struct chunk *chunk, int64_t next, int64_t stride,
                    size_t limit, struct cuts *cuts)
{
    int64_t documents = chunk->view.documents;
    while (cuts->count < limit && next + stride <= documents) {
        int64_t rank = next + stride - 1;
        struct key_run run = chunks_key_at(table, chunk, rank);
        if (run.first == 0 || (cuts->count && run.key == cuts->keys[cuts->count - 1])) {
            if (run.end == documents) {
                break;
            }
            rank = run.end;
            run = chunks_key_at(table, chunk, rank);
        }
        cuts->keys =
            memory_reserve(cuts->keys, &cuts->capacity, cuts->count + 1, sizeof *cuts->keys);
        cuts->keys[cuts->count++] = run.key;
        next = rank + 1;
    }
    return documents - next;
}

/* The full rule leaves no small last piece: it drops the last cut, or spreads the last few. */
static void even_out(struct chunk_table *table, struct chunk *chunk, int64_t stride, int64_t rest,
                     struct cuts *cuts)
{
    size_t count = cuts->count;
    size_t redone = count < EVENED_CUTS ? count : EVENED_CUTS;
    int64_t shorter = stride - (stride - rest) / (int64_t)(redone + 1);
    if (rest < stride - shorter) {
        cuts->count--;
        return;
    }
    cuts->count -= redone;
    int64_t from =
        cuts->count ? chunks_documents_below(table, chunk, cuts->keys[cuts->count - 1]) : 0;
    scan(table, chunk, from, shorter, count, cuts);
}

struct cuts cuts_find(struct collection *collection, struct chunk *chunk, enum cut_rule rule,
                      int64_t target_bytes, size_t limit)
{
    struct cuts cuts = {0};
    int64_t stride = cuts_need_documents(collection, chunk, rule, target_bytes, 1);
    if (stride > chunk->view.documents) {
        return cuts;
    }
    /* One cut past the limit shows that the last one wanted needs no evening out. */
    size_t wanted = rule == CUT_FULL ? limit + 1 : limit;
    int64_t rest = scan(&collection->layout.table, chunk, 0, stride, wanted, &cuts);
    if (rule == CUT_FULL && cuts.count && cuts.count < wanted && 5 * rest < 4 * stride) {
        even_out(&collection->layout.table, chunk, stride, rest, &cuts);
    }
    cuts.count = cuts.count < limit ? cuts.count : limit;
    return cuts;
}
