#include "data/growth/stride.h"

#include <stdlib.h>

/* An ObjectId is its second, five bytes that stand for the client, and that client's counter. */
enum { COUNTER_BITS = 24, GAPS_MAX = 1 << 16, GAPS_MIN = 10 };

struct gaps {
    double count, sum, ones;
};

static void add_gap(struct gaps *gaps, double gap)
{
    gaps->count += gap > 0;
    gaps->sum += gap;
    gaps->ones += gap == 1;
}

/* A few long jumps among consecutive numbers make no sample. */
static double mean_gap(const struct gaps *gaps)
{
    double mean = gaps->count >= GAPS_MIN ? gaps->sum / gaps->count : 0;
    return 2 * gaps->ones > gaps->count && mean > 3 ? 1 : mean;
}

struct stamp {
    uint64_t client;
    uint32_t index, counter;
};

static int compare_stamps(const void *left, const void *right)
{
    const struct stamp *a = left, *b = right;
    return a->client != b->client ? (a->client > b->client) - (a->client < b->client)
                                  : (a->index > b->index) - (a->index < b->index);
}

static struct stride stride_of_object_ids(const struct column *column, const struct scale *scale)
{
    const uint32_t mask = (1U << COUNTER_BITS) - 1;
    size_t wanted = BSON_MIN(column->value_count, GAPS_MAX), count = 0;
    struct stamp *stamps = memory_allocate(wanted, sizeof *stamps);
    for (uint32_t i = 0; i < wanted; i++) {
        wide id;
        if (scale_read(scale, &column->values[(column->value_count - wanted) / 2 + i], &id)) {
            stamps[count++] = (struct stamp){(uint64_t)id >> COUNTER_BITS, i, (uint32_t)id & mask};
        }
    }
    qsort(stamps, count, sizeof *stamps, compare_stamps);
    struct gaps gaps = {0};
    for (size_t i = 1; i < count; i++) {
        /* A step back is a counter that wrapped within a second, or is no counter. */
        uint32_t gap = (stamps[i].counter - stamps[i - 1].counter) & mask;
        if (stamps[i].client == stamps[i - 1].client && gap < mask / 2) {
            add_gap(&gaps, gap);
        }
    }
    free(stamps);
    double mean = mean_gap(&gaps);
    return (struct stride){mean < mask / 16.0 ? mean : 0, column->name, true,
                           gaps.count < 0.9 * (double)count};
}

static struct stride stride_of_counter(const struct column *column, const struct scale *scale)
{
    struct gaps gaps = {0};
    size_t wanted = BSON_MIN(column->value_count - 1, GAPS_MAX);
    for (size_t i = 0; i < wanted; i++) {
        const struct value *value = &column->values[i * (column->value_count - 1) / wanted];
        wide low, high;
        if (scale_read(scale, value, &low) && scale_read(scale, value + 1, &high)) {
            add_gap(&gaps, (double)(high - low));
        }
    }
    return (struct stride){mean_gap(&gaps), .field = column->name};
}

struct stride stride_of(const struct witnesses *witnesses, const struct chronology *chronology)
{
    struct stride least = {0};
    for (size_t i = 0; i < witnesses->count; i++) {
        const struct column *column = witnesses->columns[i];
        struct scale scale = scale_of_column(column);
        bool object_ids = scale_has_object_ids(&scale);
        if (column->value_count < column->row_count || !(object_ids || scale_counts(&scale)) ||
            chronology_correlation(chronology, column, NULL) < 0.9) {
            continue;
        }
        struct stride stride =
            object_ids ? stride_of_object_ids(column, &scale) : stride_of_counter(column, &scale);
        if (stride.documents > 0 && (least.documents == 0 || stride.documents < least.documents)) {
            least = stride;
        }
    }
    return least;
}
