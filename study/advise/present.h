/* Advice on a twin's collection: its present key is a candidate, and each other has a price. */
#pragma once

#include "study/advise/advise.h"

/* Whether the path is a twin's folder or its scenario. */
bool path_is_twin(const char *path);

/* As advise(), where the request's `data_path` is the twin. `documents` is an export to use in
 * place of the twin's sample, or NULL. The twin decides the shards if the request has none. */
json_t *advise_on_twin(struct advise_request request, const char *documents, struct error *error);
