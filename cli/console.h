/* What commands say: results on standard output, and all else on standard error. */
#pragma once

#include "study/batch.h"

enum { EXIT_EXPECTATION_FAILED = 1 };

/* Prints the error, and returns the exit status that goes with it. */
int console_fail(const struct error *error);

/* A line for the user, after the program's name. */
PRINTF_LIKE(1) void console_note(const char *format, ...);

/* One line of JSON. main() turns a failed write to standard output into exit status 3. */
void console_json(const json_t *json);

/* Keeps one line up to date, on a terminal and once the work has lasted a moment. */
void console_progress(const struct batch_progress *progress);

/* The same for reading something, of which there are `total` parts unless that is 0. Elsewhere than
 * on a terminal it prints a line now and then. */
void console_reading(const char *what, size_t done, size_t total);

/* Wipes that line. The functions above do so themselves. */
void console_progress_end(void);
