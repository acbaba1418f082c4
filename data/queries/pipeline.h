/* What the server moves to the front of an aggregation pipeline, where a router can use it.
 *
 * Each part of a $match passes the stages listed in pipeline.c, unless they set its field. It
 * follows the rename of a top-level field, and passes a $group or $sortByCount if it is on such
 * a field in `_id`. An $or moves whole or not at all. */
#pragma once

#include "data/queries/filter.h"

/* Adds the pipeline's filters to the draft. Sets the operation's sort and limit, and whether it
 * summarizes and reads all its matches. */
void pipeline_read(struct filter_draft *draft, const bson_iter_t *pipeline,
                   struct replay_operation *operation);

/* Whether a $project's members keep only the fields that they name. */
bool projection_includes(const bson_iter_t *members);
