/* Changes, in place, what servers write but libbson refuses. */
#pragma once

#include <stdbool.h>

/* Dates become milliseconds. With `queries`, the operators that libbson would take for the legacy
 * spelling of a value get a capital letter: $Regex, $Options and $Type. */
void json_amend(char *text, bool queries);
