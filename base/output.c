/* For each file that it writes, shardsim leaves an empty receipt in a hidden folder, named by the
 * hash of the file's name and contents. The receipt comes before the file and goes after it, so a
 * crash never makes our file look foreign, and writers need no lock. */
#include "base/output.h"

#include "base/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <md5.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#define RECEIPTS ".shardsim"

struct output_file {
    struct output_file *next;
    char *name;
    output_writer *write; /* NULL if the file is to be deleted */
    void *context;
    FILE *stream; /* to `bytes` */
    struct bytes {
        char *data;
        size_t size;
    } bytes;
};

/* One file on its way into the folder. */
struct placement {
    const struct output_file *file;
    char *path, *receipt, *old_receipt;
    FILE *draft;
    char *draft_path;
    bool draft_is_named;
};

static bool fail(struct error *error, const char *path)
{
    int cause = errno;
    bool full = cause == ENOSPC || cause == EDQUOT || cause == EFBIG;
    error_system(error, "cannot write: %s; %s", strerror(cause),
                 full ? "make room, or give --out a folder on another disk"
                      : "give --out a folder that you can write to");
    error_in_file(error, path);
    return false;
}

static bool make_parents(char *path)
{
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        bool made = mkdir(path, 0777) == 0 || errno == EEXIST;
        *slash = '/';
        if (!made) {
            return false;
        }
    }
    return true;
}

/* NULL if the file cannot be read. */
static char *receipt_path(struct arena *arena, const char *folder, const char *name, int descriptor)
{
    MD5_CTX hash;
    MD5Init(&hash);
    MD5Update(&hash, (const uint8_t *)name, strlen(name) + 1);
    uint8_t block[1 << 16];
    ssize_t size;
    for (off_t at = 0; (size = pread(descriptor, block, sizeof block, at)) > 0; at += size) {
        MD5Update(&hash, block, size);
    }
    char digest[MD5_DIGEST_STRING_LENGTH];
    return size < 0 ? NULL
                    : arena_format(arena, "%s/" RECEIPTS "/%s", folder, MD5End(&hash, digest));
}

/* NULL unless shardsim wrote the file as it now is. */
static char *find_receipt(struct arena *arena, const char *folder, const struct placement *place)
{
    int descriptor = open(place->path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) {
        return NULL;
    }
    char *receipt = receipt_path(arena, folder, place->file->name, descriptor);
    close(descriptor);
    return receipt && access(receipt, F_OK) == 0 ? receipt : NULL;
}

static bool claim(struct arena *arena, const char *folder, struct placement *place,
                  struct error *error)
{
    place->path = arena_format(arena, "%s/%s", folder, place->file->name);
    struct stat status;
    if (lstat(place->path, &status) != 0) {
        return errno == ENOENT || !place->file->write || fail(error, place->path);
    }
    place->old_receipt = S_ISREG(status.st_mode) ? find_receipt(arena, folder, place) : NULL;
    if (!place->old_receipt && place->file->write) {
        error_input(error, "shardsim did not write this file, or it has changed since; "
                           "move it away, or give --out another folder");
        return error_in_file(error, place->path);
    }
    return true;
}

/* A draft has no name until it is whole, except on file systems such as NFS, which need one. */
static bool open_draft(struct arena *arena, const char *folder, struct placement *place)
{
    unsigned long long unique = 0;
    if (getrandom(&unique, sizeof unique, 0) < 0) {
        return false;
    }
    place->draft_path = arena_format(arena, "%s/" RECEIPTS "/draft-%llx", folder, unique);
    if (!make_parents(place->draft_path)) {
        return false;
    }
    int descriptor = open(folder, O_TMPFILE | O_RDWR | O_CLOEXEC, 0666);
    if (descriptor < 0 && errno == EOPNOTSUPP) {
        descriptor = open(place->draft_path, O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC, 0666);
        place->draft_is_named = descriptor >= 0;
    }
    place->draft = descriptor < 0 ? NULL : fdopen(descriptor, "w");
    return place->draft;
}

static bool write_draft(struct arena *arena, const char *folder, struct placement *place,
                        struct error *error)
{
    if (!open_draft(arena, folder, place)) {
        return fail(error, folder);
    }
    bool written = place->file->write(place->draft, place->file->context, error);
    if (ferror(place->draft) || fflush(place->draft) != 0) {
        return fail(error, place->path);
    }
    place->receipt = receipt_path(arena, folder, place->file->name, fileno(place->draft));
    return written && (place->receipt || fail(error, place->path));
}

/* Does all that may still need room on the disk. */
static bool stage(struct arena *arena, struct placement *place)
{
    const char *nameless = arena_format(arena, "/proc/self/fd/%d", fileno(place->draft));
    if (!place->draft_is_named &&
        linkat(AT_FDCWD, nameless, AT_FDCWD, place->draft_path, AT_SYMLINK_FOLLOW) != 0) {
        return false;
    }
    place->draft_is_named = true;
    bool closed = fclose(place->draft) == 0;
    place->draft = NULL;
    if (!closed || !make_parents(place->path)) {
        return false;
    }
    int receipt = open(place->receipt, O_CREAT | O_RDONLY | O_CLOEXEC, 0666);
    return receipt >= 0 && close(receipt) == 0;
}

static bool put_in_place(struct placement *place)
{
    if (place->receipt ? rename(place->draft_path, place->path) != 0
                       : place->old_receipt && unlink(place->path) != 0 && errno != ENOENT) {
        return false;
    }
    place->draft_is_named = false;
    if (place->old_receipt &&
        (!place->receipt || strcmp(place->old_receipt, place->receipt) != 0)) {
        unlink(place->old_receipt);
    }
    return true;
}

static void discard_draft(struct placement *place)
{
    if (place->draft) {
        fclose(place->draft);
    }
    if (place->draft_is_named) {
        unlink(place->draft_path);
    }
}

static bool place_all(const char *folder, struct placement *places, size_t count,
                      struct error *error)
{
    struct arena arena = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < count; i++) {
        ok = claim(&arena, folder, &places[i], error) &&
             (!places[i].file->write || write_draft(&arena, folder, &places[i], error));
    }

    /* Ctrl-C waits for these few steps, so that old and new files are never left side by side. */
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    for (size_t i = 0; ok && i < count; i++) {
        ok = !places[i].draft || stage(&arena, &places[i]) || fail(error, places[i].path);
    }
    for (size_t i = 0; ok && i < count; i++) {
        ok = put_in_place(&places[i]) || fail(error, places[i].path);
    }
    for (size_t i = 0; i < count; i++) {
        discard_draft(&places[i]);
    }
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    arena_finish(&arena);
    return ok;
}

static bool write_bytes(FILE *out, void *context, struct error *error)
{
    (void)error;
    const struct bytes *bytes = context;
    fwrite(bytes->data, 1, bytes->size, out);
    return true;
}

bool output_prepare(const char *folder, const char *const *names, struct error *error)
{
    if (!folder[0]) {
        return error_input(error, "--out is empty; give it a folder, as in --out results");
    }
    struct arena arena = {0};
    struct output_file file = {
        .name = "", .write = write_bytes, .context = &(struct bytes){"\n", 1}};
    struct placement probe = {.file = &file, .path = arena_format(&arena, "%s", folder)};
    bool ok = write_draft(&arena, folder, &probe, error);
    discard_draft(&probe);
    for (; ok && *names; names++) {
        file.name = (char *)*names;
        ok = claim(&arena, folder, &(struct placement){.file = &file}, error);
    }
    arena_finish(&arena);
    return ok;
}

bool output_write(const char *folder, const char *name, const char *data, size_t size,
                  struct error *error)
{
    struct bytes bytes = {size ? (char *)data : "", size};
    struct output_file file = {.name = (char *)name, .write = write_bytes, .context = &bytes};
    return place_all(folder, &(struct placement){.file = &file}, 1, error);
}

static struct output_file *entry(struct output *output, const char *name)
{
    struct output_file **link = &output->first;
    while (*link && strcmp((*link)->name, name) != 0) {
        link = &(*link)->next;
    }
    if (!*link) {
        *link = memory_allocate(1, sizeof **link);
        (*link)->name = memory_checked(strdup(name));
    }
    return *link;
}

FILE *output_add(struct output *output, const char *name)
{
    struct output_file *file = entry(output, name);
    if (!file->stream) {
        file->stream = memory_checked(open_memstream(&file->bytes.data, &file->bytes.size));
        output_add_writer(output, name, write_bytes, &file->bytes);
    }
    return file->stream;
}

void output_add_writer(struct output *output, const char *name, output_writer *write, void *context)
{
    struct output_file *file = entry(output, name);
    file->write = write;
    file->context = context;
}

void output_retire(struct output *output, const char *name)
{
    entry(output, name);
}

bool output_commit(struct output *output, struct error *error)
{
    struct placement *places = NULL;
    size_t count = 0, capacity = 0;
    for (struct output_file *file = output->first; file; file = file->next) {
        if (file->stream && (fflush(file->stream) != 0 || ferror(file->stream))) {
            memory_checked(NULL);
        }
        places = memory_reserve(places, &capacity, count + 1, sizeof *places);
        places[count++] = (struct placement){.file = file};
    }
    bool ok = place_all(output->folder, places, count, error);
    free(places);
    return ok;
}

void output_finish(struct output *output)
{
    while (output->first) {
        struct output_file *file = output->first;
        output->first = file->next;
        if (file->stream) {
            fclose(file->stream);
        }
        free(file->bytes.data);
        free(file->name);
        free(file);
    }
}
