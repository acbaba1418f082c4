/* The tables of one run that both the summary and the page show. A table without rows is zeroed. */
#pragma once

#include "report/table.h"
#include "study/metrics.h"

/* A row for each phase and each member of a together, with the metrics that are marked `place`. */
struct table phases_table_of(const json_t *run, enum metric_place place);

/* What each resharding or other such command cost. */
struct table commands_table_of(const json_t *run);

/* The largest collections at the end, and the sums of the rest. */
struct table collections_table_of(const json_t *run, size_t rows_max);
