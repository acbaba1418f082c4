/* A file's columns as the documents of a collection that may be larger. */
#pragma once

#include "data/growth/outlook.h"
#include "data/growth/setting.h"
#include "data/growth/stride.h"

/* What the file shows by itself. */
struct growth {
    const struct column_set *set; /* with its rows in order of age */
    struct chronology chronology;
    struct stride stride;
    struct outlook *outlooks; /* one for each named column */
};

/* They are made in the arena, and borrow from the growth and its columns. */
struct grown_documents grow(const struct growth *growth, const struct source_setting *setting,
                            struct arena *arena);
