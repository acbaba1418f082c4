/* What a column's future looks like, judged from the file. docs/samples.md lists the kinds.
 *
 * A collection grows by passing over the file's rows again and again, oldest first, which keeps
 * the fields' joint distribution. In each pass a value either stays, or gives way to a new one. */
#pragma once

#include "data/growth/chronology.h"

#define SPREAD_ENDLESS UINT32_MAX

enum trend { TREND_FALLING = -1, TREND_NONE, TREND_RISING };

/* How a trend moves along its scale. Without a scale, all but `rows` is 0. */
struct pace {
    size_t rows;        /* that follow the trend */
    long double period; /* how far it moves in one pass over the file */
    double error;       /* the standard error of that, as a share of it */
    wide unit;          /* that divides all its gaps */
    wide gap;           /* the median one */
    bool coarse;        /* rows share values, as those of one day do */
};

struct outlook {
    enum trend trend; /* new values lie past the end; without a trend, next to the old one */
    /* For each value, over how many values of the grown collection its rows are spread: 1 if it
     * stays, SPREAD_ENDLESS if every pass brings a new one. With a trend it is one of these two. */
    uint32_t *spreads;
    double single_spread;           /* that of a value seen once; 0 if the file missed none */
    size_t trend_first, trend_last; /* the lowest and highest value that follows the trend */
    struct scale scale;
    struct pace pace;
    bool tells_time; /* it is the clock, even if its text does not sort by time */
};

/* The caller frees the spreads. */
struct outlook outlook_of(const struct column *column, const struct chronology *chronology);
