/* Numbers as people read them. The text comes back by value, for use in an argument list:
 *     printf("%s", format_bytes(size).text); */
#pragma once

#include <stdint.h>

struct formatted {
    char text[40];
};

struct formatted format_count(double count);  /* 1,500,000 */
struct formatted format_bytes(double bytes);  /* 366 MiB */
struct formatted format_duration(double ns);  /* 2.29 ms, 15 min */
struct formatted format_shard(int64_t shard); /* shard01 for 0 */
