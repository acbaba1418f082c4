/* A pipe can be read only once, but readers may open their file again. So the first to open a pipe
 * copies it to a nameless temporary file, which stands in for it until the process ends. */
#pragma once

#include "base/error.h"

/* Whether the path is "-" for standard input, or another of the process's open files. */
bool path_is_stream(const char *path);

/* Opens any file for reading from its start. -1, with an error, on failure. */
int open_from_start(const char *path, struct error *error);
