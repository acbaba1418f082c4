/* Changes, in place, what servers write but libbson refuses, and finds what it would misread. */
#pragma once

#include <stdbool.h>

/* The room that any date needs as milliseconds. */
enum { AMENDED_DATE_BYTES = 16 };

/* Dates become milliseconds, if they and the spaces before them leave room. With `queries`, the
 * operators that libbson would take for the legacy spelling of a value get a capital letter:
 * $Regex, $Options and $Type.
 *
 * False if an ObjectId or a number is malformed, which libbson would quietly read as 0 or NaN. */
bool json_amend(char *text, bool queries);
