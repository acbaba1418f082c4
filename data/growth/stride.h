/* How many of the collection's documents lie between two of the file's, by its counters. */
#pragma once

#include "data/growth/chronology.h"

struct stride {
    double documents;  /* for each row; 0 if no field counts */
    const char *field; /* that shows it */
    bool object_ids;   /* which surely count; other numbers may only happen to rise */
    bool at_least;     /* the file shows too few ids of each client to tell how many more */
};

/* A counter may skip, or be shared with other collections, so the smallest stride is the truest. */
struct stride stride_of(const struct witnesses *witnesses, const struct chronology *chronology);
