#include "models/documents/varied.h"

void varied_codes(const struct varied *varied, const int64_t *documents, size_t count,
                  uint64_t *codes)
{
    for (size_t i = 0; i < count; i++) {
        const struct variant *variant =
            &varied->variants[history_variant(varied->history, documents[i])];
        variant->field->type->codes(variant->field, &documents[i], 1, &codes[i]);
        codes[i] = variant->offset + variant->scale * codes[i];
    }
}

static double share_in(const struct variant *variant, uint64_t first, uint64_t last,
                       int64_t documents)
{
    if (last < variant->offset) {
        return 0;
    }
    const struct field *field = variant->field;
    first = first > variant->offset ? (first - variant->offset - 1) / variant->scale + 1 : 0;
    last = (last - variant->offset) / variant->scale;
    last = last < field->code_count ? last : field->code_count - 1;
    return first <= last ? field->type->share(field, first, last, documents) : 0;
}

double varied_share(const struct varied *varied, uint64_t first, uint64_t last, int64_t documents)
{
    const struct history *history = varied->history;
    if (!history->recorded) {
        return share_in(varied->variants, first, last, documents);
    }
    double sum = 0;
    for (size_t v = 0; v <= history->insert_count; v++) {
        sum += (double)history->documents_of[v] *
               share_in(&varied->variants[v], first, last, documents);
    }
    return sum / (double)history->recorded;
}
