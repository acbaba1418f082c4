/* CSV has lost the types of its values, so they are read back from how exports write them. */
#pragma once

#include <bson/bson.h>

/* The cell ends with a zero byte and is valid UTF-8. With `bare_ids`, 24 hexadecimal digits are an
 * ObjectId, as Compass writes one. */
void csv_cell_append(bson_t *document, const char *key, int key_length, const char *cell,
                     bool bare_ids);

bool csv_cell_is_text(const char *cell);

/* For text that a spreadsheet may have made of a date or number, and that would sort wrongly as a
 * string: what is wrong with it and what to write. Otherwise NULL. */
const char *csv_cell_doubt(const char *text, size_t length);
