/* Turns questions about a cluster into ordinary phases, and their result into answers. The phases
 * replace a twin's, and follow those of any other scenario. */
#pragma once

#include "study/search/search.h"

enum change_kind { CHANGE_ADD_SHARDS, CHANGE_DRAIN, CHANGE_RESHARD, CHANGE_REFINE, CHANGE_GROW };

struct change {
    enum change_kind kind;
    int64_t count;    /* of shards to add */
    const char *name; /* of the shard, or of the collection, which may be NULL */
    json_t *value;    /* the shard key, or the duration */
};

struct questions {
    struct change *changes; /* in the order in which they happen */
    size_t change_count;
    const char *log; /* whose traffic the cluster serves; may be NULL */
    double rate;     /* 0 for the log's, the scenario's or the measured one */
    double p99_ms;   /* if not 0, the question is how few shards keep to it */
};

struct what_if {
    const struct questions *questions;
    struct inputs *inputs;
    struct loaded_scenario start; /* the cluster that the questions are about */
    json_t *opening;              /* the phases that make it */
    json_t *load;                 /* the phase that sends its traffic; NULL if none is needed */
    json_t *notes;                /* sentences on what was assumed */
    bool is_twin;
};

/* Gives the draft its phases. The caller finishes `what_if` either way. */
bool what_if_init(struct what_if *what_if, const struct questions *questions, struct draft *draft,
                  struct error *error);
void what_if_finish(struct what_if *what_if);

/* Puts the answers first among the findings of that draft's result. */
void what_if_answer(const struct what_if *what_if, json_t *result);

/* For a question with a p99: the result of a search, which varies "shards". The caller has set the
 * request's draft, jobs and progress. */
json_t *what_if_size(const struct what_if *what_if, struct search_request request,
                     struct error *error);

/* What that search found, as a sentence in the words of the question. It is made in the arena. */
const char *what_if_size_answer(const struct what_if *what_if, const json_t *search,
                                struct arena *arena);
