/* Opens the data files of scenarios, each once. What it gives is a loan from `inputs`. */
#pragma once

#include "data/catalog/census.h"
#include "data/logs/query_log.h"
#include "data/source.h"
#include "data/traces/trace.h"
#include "study/load/load.h"

/* As source_open(), unless a source with these fields is open already. */
const struct source *inputs_source(struct inputs *inputs, const char *path,
                                   const char *const *fields, size_t field_count,
                                   struct error *error);

/* As source_of_keys() and trace_read(). Layouts with the same name must be equal. */
const struct source *inputs_keys(struct inputs *inputs, const char *path,
                                 const struct source_keys *keys, const char *const *fields,
                                 size_t field_count);
const struct trace *inputs_trace(struct inputs *inputs, const char *path,
                                 const struct trace_layout *layout, const char *layout_name,
                                 struct error *error);

/* As query_log_read_parts() and query_log_read(), unless that was asked before. */
const struct query_log *inputs_log_parts(struct inputs *inputs, const char *path,
                                         const struct log_target *targets, size_t target_count,
                                         struct error *error);
const struct replay *inputs_log(struct inputs *inputs, const char *path, const char *namespace,
                                const char *source_path, struct error *error);

/* The path is absolute. */
const struct census_file *inputs_census(struct inputs *inputs, const char *path,
                                        struct error *error);
