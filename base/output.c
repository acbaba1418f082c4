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
    FILE *stream; /* NULL if the file is to be deleted */
    char *data;
    size_t size;
};

/* One file on its way into the folder. Paths are NULL until there is such a file. */
struct placement {
    const char *name, *data; /* no data deletes the file */
    size_t size;
    char *path, *draft, *receipt, *old_receipt;
};

static bool fail(struct error *error, const char *path)
{
    int cause = errno;
    bool full = cause == ENOSPC || cause == EDQUOT || cause == EFBIG;
    error_system(error, "cannot write: %s; %s", strerror(cause),
                 full ? "make room, or give --out a folder on another disk"
                      : "give --out a folder that you can write to");
    return error_in_file(error, path);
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

static MD5_CTX hash_start(const char *name)
{
    MD5_CTX hash;
    MD5Init(&hash);
    MD5Update(&hash, (const uint8_t *)name, strlen(name) + 1);
    return hash;
}

static char *receipt_path(struct arena *arena, const char *folder, MD5_CTX *hash)
{
    char digest[MD5_DIGEST_STRING_LENGTH];
    return arena_format(arena, "%s/" RECEIPTS "/%s", folder, MD5End(hash, digest));
}

/* NULL unless shardsim wrote the file as it now is. */
static char *find_receipt(struct arena *arena, const char *folder, const struct placement *file)
{
    int descriptor = open(file->path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (descriptor < 0) {
        return NULL;
    }
    MD5_CTX hash = hash_start(file->name);
    uint8_t block[1 << 16];
    ssize_t size;
    while ((size = read(descriptor, block, sizeof block)) > 0) {
        MD5Update(&hash, block, size);
    }
    close(descriptor);
    char *receipt = receipt_path(arena, folder, &hash);
    return size == 0 && access(receipt, F_OK) == 0 ? receipt : NULL;
}

static bool claim(struct arena *arena, const char *folder, struct placement *file,
                  struct error *error)
{
    file->path = arena_format(arena, "%s/%s", folder, file->name);
    struct stat status;
    if (lstat(file->path, &status) != 0) {
        return errno == ENOENT || !file->data || fail(error, file->path);
    }
    file->old_receipt = S_ISREG(status.st_mode) ? find_receipt(arena, folder, file) : NULL;
    if (!file->old_receipt && file->data) {
        error_input(error, "shardsim did not write this file, or it has changed since; "
                           "move it away, or give --out another folder");
        return error_in_file(error, file->path);
    }
    return true;
}

static bool write_all(int descriptor, const char *data, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t written = write(descriptor, data + done, size - done);
        if (written < 0) {
            return false;
        }
        done += written;
    }
    return true;
}

/* The draft gets its name only once it is whole, except on file systems such as NFS, which have no
 * nameless files. */
static bool write_draft(struct arena *arena, const char *folder, struct placement *file)
{
    unsigned long long unique = 0;
    if (getrandom(&unique, sizeof unique, 0) < 0) {
        return false;
    }
    file->draft = arena_format(arena, "%s/" RECEIPTS "/draft-%llx", folder, unique);
    if (!make_parents(file->draft)) {
        return false;
    }
    int descriptor = open(folder, O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666);
    bool nameless = descriptor >= 0;
    if (!nameless && errno == EOPNOTSUPP) {
        descriptor = open(file->draft, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, 0666);
    }
    if (descriptor < 0) {
        return false;
    }
    bool written =
        write_all(descriptor, file->data, file->size) &&
        (!nameless || linkat(AT_FDCWD, arena_format(arena, "/proc/self/fd/%d", descriptor),
                             AT_FDCWD, file->draft, AT_SYMLINK_FOLLOW) == 0);
    return close(descriptor) == 0 && written;
}

static bool write_receipt(struct arena *arena, const char *folder, struct placement *file)
{
    MD5_CTX hash = hash_start(file->name);
    MD5Update(&hash, (const uint8_t *)file->data, file->size);
    file->receipt = receipt_path(arena, folder, &hash);
    int descriptor = open(file->receipt, O_CREAT | O_RDONLY | O_CLOEXEC, 0666);
    return descriptor >= 0 && close(descriptor) == 0;
}

static bool stage(struct arena *arena, const char *folder, struct placement *file,
                  struct error *error)
{
    return !file->data ||
           (write_draft(arena, folder, file) && make_parents(file->path) &&
            write_receipt(arena, folder, file)) ||
           fail(error, file->path);
}

static bool put_in_place(struct placement *file, struct error *error)
{
    if (file->data ? rename(file->draft, file->path) : file->old_receipt && unlink(file->path)) {
        return fail(error, file->path);
    }
    file->draft = NULL;
    if (file->old_receipt && (!file->data || strcmp(file->old_receipt, file->receipt) != 0)) {
        unlink(file->old_receipt);
    }
    return true;
}

static bool place_all(const char *folder, struct placement *files, size_t count,
                      struct error *error)
{
    struct arena arena = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < count; i++) {
        ok = claim(&arena, folder, &files[i], error);
    }

    /* Ctrl-C waits, so that old and new files are never left side by side. */
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    for (size_t i = 0; ok && i < count; i++) {
        ok = stage(&arena, folder, &files[i], error);
    }
    for (size_t i = 0; ok && i < count; i++) {
        ok = put_in_place(&files[i], error);
    }
    for (size_t i = 0; i < count; i++) {
        if (files[i].draft) {
            unlink(files[i].draft);
        }
    }
    /* Past `ulimit -f` a write raises this signal too, which would end us before the message. */
    sigset_t too_large;
    sigemptyset(&too_large);
    sigaddset(&too_large, SIGXFSZ);
    sigtimedwait(&too_large, NULL, &(struct timespec){0});
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    arena_finish(&arena);
    return ok;
}

bool output_prepare(const char *folder, const char *const *names, struct error *error)
{
    if (!folder[0]) {
        return error_input(error, "--out is empty; give it a folder, as in --out results");
    }
    struct arena arena = {0};
    bool ok = true;
    for (; ok && *names; names++) {
        ok = claim(&arena, folder, &(struct placement){.name = *names, .data = ""}, error);
    }
    struct placement probe = {.data = "\n", .size = 1};
    ok = ok && (write_draft(&arena, folder, &probe) || fail(error, folder));
    if (probe.draft) {
        unlink(probe.draft);
    }
    arena_finish(&arena);
    return ok;
}

bool output_write(const char *folder, const char *name, const char *data, size_t size,
                  struct error *error)
{
    struct placement file = {.name = name, .data = size ? data : "", .size = size};
    return place_all(folder, &file, 1, error);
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
        file->stream = memory_checked(open_memstream(&file->data, &file->size));
    }
    return file->stream;
}

void output_retire(struct output *output, const char *name)
{
    entry(output, name);
}

bool output_commit(struct output *output, struct error *error)
{
    struct placement *files = NULL;
    size_t count = 0, capacity = 0;
    for (struct output_file *file = output->first; file; file = file->next) {
        if (file->stream && (fflush(file->stream) != 0 || ferror(file->stream))) {
            memory_checked(NULL);
        }
        files = memory_reserve(files, &capacity, count + 1, sizeof *files);
        files[count++] =
            (struct placement){.name = file->name, .data = file->data, .size = file->size};
    }
    bool ok = place_all(output->folder, files, count, error);
    free(files);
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
        free(file->data);
        free(file->name);
        free(file);
    }
}
