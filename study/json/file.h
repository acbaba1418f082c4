/* JSON files as people write them: scenarios, hardware profiles and results. */
#pragma once

#include "base/error.h"

#include <jansson.h>

/* Prints 0.99 as 0.99. Scenarios and results hold only reals that survive these 15 digits. */
#define JSON_PRINT_FLAGS JSON_REAL_PRECISION(15)

/* Both give NULL with an error that names the line and the cause. A byte order mark is skipped,
 * and a key may not occur twice. */
json_t *json_file_read(const char *path, size_t size_limit_bytes, struct error *error);
json_t *json_text_read(const char *text, size_t size, struct error *error);

/* A value as typed after `--set KEY=`: JSON if it parses as JSON, otherwise a string. NULL if it is
 * NULL or not UTF-8. */
json_t *json_from_setting(const char *text);

/* A measured figure, to six digits; null if it is not finite. */
json_t *json_figure(double figure);

/* The figure under a key; NAN if it is null or absent. */
double json_figure_at(const json_t *object, const char *key);

/* The nearest real that survives printing. */
double json_printable(double real);

/* A time in seconds, to the microsecond; null if it is not finite. */
json_t *json_seconds(double ns);

/* Text from users' data. JSON holds only UTF-8, so other text gets question marks. */
json_t *json_text(const char *text);
json_t *json_textn(const char *bytes, size_t length);

/* Compact, and with a newline. The caller checks the stream. */
void json_write_line(const json_t *json, FILE *out);
