#include "data/formats/pipes.h"

#include "base/format.h"
#include "base/memory.h"
#include "base/numbers.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define PIPE_BYTES_MAX (64 * GIB)

struct copy {
    struct copy *next;
    dev_t device;
    ino_t inode;
    FILE *file;
    struct error error; /* a pipe that failed cannot be tried again */
};

static struct copy *copies;
static pthread_mutex_t copies_lock = PTHREAD_MUTEX_INITIALIZER;

static bool is_standard_input(const char *path)
{
    return !strcmp(path, "-") || !strcmp(path, "/dev/stdin");
}

bool path_is_stream(const char *path)
{
    return is_standard_input(path) || !strncmp(path, "/dev/fd/", 8) ||
           !strncmp(path, "/proc/self/fd/", 14);
}

static FILE *temporary_file(void)
{
    struct arena arena = {0};
    const char *folder = getenv("TMPDIR");
    char *name = arena_format(&arena, "%s/shardsim-XXXXXX", folder && *folder ? folder : P_tmpdir);
    int descriptor = mkostemp(name, O_CLOEXEC);
    if (descriptor >= 0) {
        unlink(name);
    }
    arena_finish(&arena);
    return descriptor < 0 ? NULL : fdopen(descriptor, "w");
}

static bool fill(struct copy *copy, FILE *pipe)
{
    char block[64 * KIB];
    copy->file = temporary_file();
    bool written = copy->file;
    for (size_t size, total = 0; written && (size = fread(block, 1, sizeof block, pipe));) {
        total += size;
        if (total > PIPE_BYTES_MAX) {
            return error_input(&copy->error, "a pipe may bring at most %s; send a sample",
                               format_bytes(PIPE_BYTES_MAX).text);
        }
        written = fwrite(block, 1, size, copy->file) == size;
    }
    if (!written || fflush(copy->file)) {
        return error_system(
            &copy->error,
            "cannot keep a temporary copy of it: %s; set TMPDIR to a folder with room",
            strerror(errno));
    }
    return !ferror(pipe) || error_input(&copy->error, "cannot read it: %s", strerror(errno));
}

static const struct copy *copy_of(const char *path, const struct stat *status)
{
    for (const struct copy *copy = copies; copy; copy = copy->next) {
        if (copy->device == status->st_dev && copy->inode == status->st_ino) {
            return copy;
        }
    }
    struct copy *copy = memory_allocate(1, sizeof *copy);
    *copy = (struct copy){.next = copies, .device = status->st_dev, .inode = status->st_ino};
    copies = copy;
    if (is_standard_input(path)) {
        fill(copy, stdin);
        return copy;
    }
    FILE *pipe = fopen(path, "re");
    if (pipe) {
        fill(copy, pipe);
        fclose(pipe);
    } else {
        error_input(&copy->error, "cannot open it: %s", strerror(errno));
    }
    return copy;
}

int open_from_start(const char *path, struct error *error)
{
    if (is_standard_input(path) && isatty(STDIN_FILENO)) {
        error_input(error, "standard input is the terminal; send a file to it with < or |");
        return -1;
    }
    char stand_in[32];
    struct stat status;
    path = is_standard_input(path) ? "/dev/stdin" : path;
    if (!stat(path, &status) && (S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode))) {
        pthread_mutex_lock(&copies_lock);
        const struct copy *copy = copy_of(path, &status);
        pthread_mutex_unlock(&copies_lock);
        if (copy->error.kind) {
            *error = copy->error;
            return -1;
        }
        /* Opened by name, each reader has its own position. */
        snprintf(stand_in, sizeof stand_in, "/proc/self/fd/%d", fileno(copy->file));
        path = stand_in;
    }
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) {
        error_input(error, "cannot open it: %s", strerror(errno));
    }
    return descriptor;
}
