/* One field of a compressed bucket, in the format that MongoDB calls BSONColumn. */
#pragma once

#include <bson/bson.h>

enum column_step { STEP_READ, STEP_END, STEP_DAMAGED };

/* It borrows the element, which holds binary data, and takes its name. */
struct packed_column *packed_column_create(const bson_iter_t *element);
void packed_column_destroy(struct packed_column *column);

/* Appends the next measurement's value, if that has the field. */
enum column_step packed_column_next(struct packed_column *column, bson_t *measurement);
