/* Goes through the documents of a small file that describes a collection. */
#pragma once

#include "base/error.h"
#include "data/values.h"

typedef bool record_visitor(void *context, const bson_iter_t *document, struct error *error);

/* A visitor's error gains the place of its document. */
bool visit_records(const char *path, record_visitor *visit, void *context, struct error *error);
