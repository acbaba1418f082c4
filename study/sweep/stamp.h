/* Tells whether saved runs belong to a sweep. The stamp is a digest of all that decides a result:
 * the program's own file, each run's resolved scenario, and the bytes of the files that it names.
 */
#pragma once

#include <jansson.h>

#include <md5.h>
#include <pthread.h>

struct stamp {
    char text[MD5_DIGEST_STRING_LENGTH];
};

struct stamper {
    pthread_mutex_t lock;
    uint8_t digest[sizeof(struct stamp)];
    json_t *files_seen;
};

void stamper_init(struct stamper *stamper);
void stamper_finish(struct stamper *stamper);

/* Threads may add at once, and in any order. */
void stamper_add(struct stamper *stamper, size_t place, const json_t *json);
void stamper_add_file(struct stamper *stamper, const char *path);

struct stamp stamp_of_json(const json_t *json);
struct stamp stamper_stamp(const struct stamper *stamper);
