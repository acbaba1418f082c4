/* Writes into an output folder. A file appears whole or not at all, whatever ends the process, and
 * replaces only a file that shardsim wrote and nobody has changed since. Threads and processes may
 * write different files into one folder at once.
 *
 * A name is relative to the folder, and may have folders of its own: "runs/12.json". Somebody
 * else's file in the way is an input error; a full disk or a read-only folder is a system error. */
#pragma once

#include "base/error.h"

#include <stdio.h>

/* Call this before a long run, to learn now what would go wrong at its end. It creates the folder,
 * and checks that it takes files and that the names, which end with NULL, are free to write. */
bool output_prepare(const char *folder, const char *const *names, struct error *error);

bool output_write(const char *folder, const char *name, const char *data, size_t size,
                  struct error *error);

/* Files that belong together: none is put in place until all are on the disk. Set `folder` and
 * zero the rest. */
struct output {
    const char *folder;
    struct output_file *first;
};

/* A stream to memory that the output owns; do not close it. */
__attribute__((returns_nonnull)) FILE *output_add(struct output *output, const char *name);
/* For a file too large for memory: the commit calls `write`, and checks its stream for errors. */
typedef bool output_writer(FILE *out, void *context, struct error *error);
void output_add_writer(struct output *output, const char *name, output_writer *write,
                       void *context);
/* Unless this output adds it, the commit deletes what shardsim wrote earlier under the name. */
void output_retire(struct output *output, const char *name);
bool output_commit(struct output *output, struct error *error);
void output_finish(struct output *output);
