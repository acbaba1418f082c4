/* What a column's future looks like, judged from the file. docs/samples.md gives the method.
 *
 * A collection grows by passing over the file's rows again and again, oldest first, which keeps
 * the fields' joint distribution. In each pass a value either stays, or gives way to a new one. */
#pragma once

#include "data/columns/column.h"

#define SPREAD_ENDLESS UINT32_MAX

enum trend { TREND_FALLING = -1, TREND_NONE, TREND_RISING };

struct outlook {
    enum trend trend; /* new values lie past the end; without a trend, next to the old one */
    /* For each value, over how many values of the grown collection its rows are spread: 1 if it
     * stays, SPREAD_ENDLESS if every pass brings a new one. With a trend it is one of these two. */
    uint32_t *spreads;
    size_t trend_first, trend_last; /* the lowest and highest value that follows the trend */
};

/* The rows from oldest to newest, for the caller to free, if ObjectIds show that the file has them
 * in another order, as after $sample. Otherwise NULL. */
uint32_t *outlook_age_order(const struct column *ids);

/* The caller frees the spreads. */
struct outlook outlook_of(const struct column *column, const uint32_t *age_order);
