/* What the server moves to the front of an aggregation pipeline, where a router can use it. */
#pragma once

#include "data/queries/filter.h"

/* Adds the pipeline's filters to the draft. Sets the operation's sort and limit, and whether it
 * summarizes and reads all its matches. */
void pipeline_read(struct filter_draft *draft, const bson_iter_t *pipeline,
                   struct replay_operation *operation);

/* Whether a $project's members keep only the fields that they name. */
bool projection_includes(const bson_iter_t *members);
