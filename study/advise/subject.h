/* The collection that advice is asked about, and the size at which it is judged. */
#pragma once

#include "data/formats/export_path.h"
#include "models/key_rules.h"
#include "study/advise/advise.h"
#include "study/load/inputs.h"
#include "study/pattern.h"

/* Past the judged size, a value that outgrows a chunk before this still counts against a key. */
#define HORIZON_BYTES (INT64_C(1) << 40)

enum { STARTS_MAX = 2 };

struct subject {
    const struct advise_request *request;
    struct inputs *inputs;
    const char *data_path;
    struct collection_name name; /* the collection is NULL too if nothing names it */
    const struct source *source;
    struct source_summary file;
    const struct replay *log; /* may be NULL */
    const char **fields;      /* that were read */
    size_t field_count;

    struct collection_traits collection; /* as far as the user has told */
    bool indexes_known, options_known;
    /* For the simulation. Where the indexes are unknown, those that the queries need. */
    struct key_pattern *indexes;
    size_t index_count;

    const struct release *release;
    int64_t shards, chunk_size_bytes, cache_bytes, size_bytes;
    int64_t
        loaded_bytes[STARTS_MAX]; /* what the collection holds when it is sharded, least first */
    size_t start_count;
    int64_t scale;             /* the simulated collection is this many times smaller */
    int64_t model_chunk_bytes; /* and has chunks of this size */

    const struct documents *recorded; /* the file's own; their codes leave no gaps */
    enum source_part part;
    struct grown_documents grown; /* up to the horizon */
    struct arena arena;
};

/* The caller finishes the subject whatever the outcome. */
bool subject_init(struct subject *subject, const struct advise_request *request,
                  struct error *error);
void subject_finish(struct subject *subject);

int64_t subject_documents_in(const struct subject *subject, int64_t bytes);
int64_t subject_horizon_bytes(const struct subject *subject);

/* Whether the documents let a key have this field. */
bool subject_allows(const struct subject *subject, const char *field, struct error *error);

/* The key on which it is sharded already; NULL if it is not. */
const struct key_pattern *subject_present_key(const struct subject *subject);
bool subject_has_key(const struct subject *subject, const struct key_pattern *key);
