#include "study/sweep/stamp.h"

#include "data/formats/pipes.h"
#include "study/json/file.h"

#include <stdbool.h>
#include <unistd.h>

void stamper_init(struct stamper *stamper)
{
    *stamper = (struct stamper){.lock = PTHREAD_MUTEX_INITIALIZER, .files_seen = json_object()};
    /* The version number would miss a model that was changed and built again. */
    stamper_add_file(stamper, "/proc/self/exe");
}

void stamper_finish(struct stamper *stamper)
{
    json_decref(stamper->files_seen);
}

static int digest_text(const char *text, size_t size, void *context)
{
    MD5Update(context, (const uint8_t *)text, size);
    return 0;
}

struct stamp stamp_of_json(const json_t *json)
{
    MD5_CTX context;
    MD5Init(&context);
    json_dump_callback(json, digest_text, &context, JSON_PRINT_FLAGS | JSON_COMPACT);
    struct stamp stamp;
    MD5End(&context, stamp.text);
    return stamp;
}

void stamper_add(struct stamper *stamper, size_t place, const json_t *json)
{
    json_t *placed = json_pack("[IO]", (json_int_t)place, json);
    struct stamp part = stamp_of_json(placed);
    json_decref(placed);
    pthread_mutex_lock(&stamper->lock);
    for (size_t i = 0; i < sizeof stamper->digest; i++) {
        stamper->digest[i] ^= (uint8_t)part.text[i];
    }
    pthread_mutex_unlock(&stamper->lock);
}

void stamper_add_file(struct stamper *stamper, const char *path)
{
    pthread_mutex_lock(&stamper->lock);
    bool seen = json_object_get(stamper->files_seen, path) != NULL;
    json_object_set_new(stamper->files_seen, path, json_true());
    pthread_mutex_unlock(&stamper->lock);
    if (!seen) {
        char digest[MD5_DIGEST_STRING_LENGTH];
        /* A pipe can be read only once, so its copy is digested. */
        int descriptor = open_from_start(path, &(struct error){0});
        char name[32];
        snprintf(name, sizeof name, "/proc/self/fd/%d", descriptor);
        json_t *file = json_pack("[ss?]", path, MD5File(name, digest));
        close(descriptor);
        stamper_add(stamper, 0, file);
        json_decref(file);
    }
}

struct stamp stamper_stamp(const struct stamper *stamper)
{
    struct stamp stamp;
    MD5Data(stamper->digest, sizeof stamper->digest, stamp.text);
    return stamp;
}
