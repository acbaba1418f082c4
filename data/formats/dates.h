#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Reads text that is wholly a date with the year first, such as 2024-01-31, 2024/1/31 09:30 or
 * 2024-01-31T09:30:00.250+08:00, as milliseconds since 1970. Without an offset it is in UTC. */
bool date_from_text(const char *text, size_t length, int64_t *milliseconds);
