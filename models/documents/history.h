/* What only the run can tell about a document: when it was inserted, and by which insert's own
 * distributions. An entry never changes once it is made, so fields stay pure functions of the
 * numbers handed out so far. One thread may record while others read. */
#pragma once

#include "base/memory.h"
#include "models/scenario.h"

/* Entries in the order of their first documents. */
struct chronicle {
    struct chronicle_entry *_Atomic entries;
    _Atomic size_t count;
    size_t capacity;
};

struct history {
    bool dates; /* the collection has a clock field */
    /* The inserts that have fields of their own. Variant v is inserts[v - 1]; 0 is any other. */
    const struct operation_spec **inserts;
    size_t insert_count;
    int64_t *documents_of; /* how many each variant has had */

    _Atomic int64_t recorded; /* documents, the preloaded ones included */
    int64_t latest_ns;
    double expected_gap_ns; /* between documents that are yet to come */
    struct chronicle times, variants;
    struct arena arena;
};

/* NULL if the collection's fields need none. It is made in the arena, but history_finish must free
 * what it records. */
struct history *history_create(const struct scenario *scenario,
                               const struct collection_spec *collection, struct arena *arena);
void history_finish(struct history *history);

/* The next `count` documents are sent now, counting from the start of the run. */
void history_record(struct history *history, const struct operation_spec *insert, int64_t count,
                    int64_t now_ns);

/* The documents up to `end` came evenly between two times, with the collection's own fields. */
void history_record_stretch(struct history *history, int64_t end, int64_t from_ns, int64_t to_ns);

/* For a document that is not preloaded. The time never falls as the number rises, and is a forecast
 * for one that is not recorded yet. */
int64_t history_time_ns(const struct history *history, int64_t document);

size_t history_variant(const struct history *history, int64_t document);
