/* How the numbers of a collection's documents lead to the rows of a smaller file, oldest first.
 *
 * An era is a stretch of the collection as long as the one that the file was drawn from. The file
 * is one era, and the others repeat it. If the file is a sample, each row stands for several copies
 * within an era. */
#pragma once

#include <bson/bson.h>

struct passes {
    uint64_t rows;
    uint64_t era_documents, copies; /* `rows` and 1, unless the file is a sample */
    uint64_t eras, own_era;         /* the file's is the first, unless it is the collection's end */
    uint64_t skipped;               /* documents of the first era that the collection lacks */
};

struct position {
    uint64_t era, copy;
    uint32_t row;
};

static inline uint64_t passes_count(const struct passes *passes)
{
    return passes->eras * passes->copies;
}

/* The era, and in `copy` the document's number within it. */
static inline struct position passes_era(const struct passes *passes, int64_t document)
{
    uint64_t number = (uint64_t)document + passes->skipped;
    if (number < passes->era_documents) {
        return (struct position){.copy = number};
    }
    /* A load that runs by the clock may overshoot its bound a little. */
    return (struct position){BSON_MIN(number / passes->era_documents, passes->eras - 1),
                             number % passes->era_documents, 0};
}

/* The row of the same age, for a field with a trend. Its copies follow one another. */
static inline struct position passes_by_age(const struct passes *passes, int64_t document)
{
    struct position at = passes_era(passes, document);
    uint64_t age = at.copy;
    at.copy = 0;
    if (passes->copies > 1) {
        unsigned __int128 scaled = (unsigned __int128)age * passes->rows;
        age = (uint64_t)(scaled / passes->era_documents);
        at.copy = ((uint64_t)scaled - age * passes->era_documents) / passes->rows;
    }
    at.row = (uint32_t)age;
    return at;
}

/* A row of about the same age, for the other fields. The rows of a window take turns, as otherwise
 * one customer, say, would make a hundred documents in a row. */
static inline struct position passes_in_turn(const struct passes *passes, int64_t document)
{
    enum { WINDOW_ROWS = 512 };
    struct position at = passes_era(passes, document);
    uint64_t age = at.copy;
    at.copy = 0;
    if (passes->copies > 1) {
        uint64_t rows = passes->rows, documents = passes->era_documents;
        uint64_t last_window = BSON_MAX(rows / WINDOW_ROWS, 1) - 1;
        uint64_t window = (uint64_t)((unsigned __int128)age * rows / documents) / WINDOW_ROWS;
        uint64_t first = BSON_MIN(window, last_window) * WINDOW_ROWS;
        uint64_t width = window < last_window ? WINDOW_ROWS : rows - first;
        uint64_t turn = age - (uint64_t)(((unsigned __int128)first * documents + rows - 1) / rows);
        at.copy = turn / width;
        age = first + turn % width;
    }
    at.row = (uint32_t)age;
    return at;
}
