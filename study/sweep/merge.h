/* Joins the saved runs of a sweep into its result. */
#pragma once

#include "study/sweep/store.h"

/* An error that names the missing parts, unless every run is there. */
bool merge_check(struct store *store, struct error *error);

/* The sweep's result with only a brief of each run: enough for summaries and reports. */
json_t *merge_briefs(struct store *store, struct error *error);

/* False if later briefs had to go without their phases' `shards`. */
bool merge_has_all_shards(const json_t *briefs);

/* Replaces the first briefs with their whole runs, as far as memory allows. */
bool merge_add_detail(struct store *store, json_t *briefs, struct error *error);

/* Writes the whole result, with one run in memory at a time. */
bool merge_write(struct store *store, const json_t *briefs, FILE *out, struct error *error);
