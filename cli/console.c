#include "cli/console.h"

#include "base/format.h"
#include "base/numbers.h"
#include "study/json/file.h"

#include <ctype.h>
#include <math.h>
#include <stdarg.h>
#include <time.h>
#include <unistd.h>

static int64_t next_progress_ns;
static bool progress_shown;

void console_note(const char *format, ...)
{
    char text[4096];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    /* Messages quote users' files, whose text must not steer the terminal. */
    for (char *at = text; *at; at++) {
        if (iscntrl((unsigned char)*at) && *at != '\n') {
            *at = '?';
        }
    }
    console_progress_end();
    fprintf(stderr, "shardsim: %s\n", text);
}

int console_fail(const struct error *error)
{
    console_note("%s%s%s%s%s", error->file, error->file[0] ? ": " : "", error->path,
                 error->path[0] ? ": " : "", error->message);
    return (int)error->kind;
}

void console_json(const json_t *json)
{
    console_progress_end();
    json_write_line(json, stdout);
}

static bool progress_is_due(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    int64_t now_ns = time.tv_sec * SECOND_NS + time.tv_nsec;
    if (!next_progress_ns) {
        next_progress_ns = isatty(STDERR_FILENO) ? now_ns + 500 * MILLISECOND_NS : INT64_MAX;
    }
    if (now_ns < next_progress_ns) {
        return false;
    }
    next_progress_ns = now_ns + 100 * MILLISECOND_NS;
    return true;
}

void console_progress(const struct batch_progress *progress)
{
    if (!progress_is_due()) {
        return;
    }
    progress_shown = true;
    if (progress->run_count > 1) {
        fprintf(stderr, "\r%zu of %zu runs done\033[K", progress->runs_done, progress->run_count);
        return;
    }
    char share[16] = "";
    if (!isnan(progress->phase_done)) {
        snprintf(share, sizeof share, " %.0f%%", 100 * progress->phase_done);
    }
    fprintf(stderr, "\rphase %zu of %zu, %s%s, at %s\033[K", progress->phase + 1,
            progress->phase_count, progress->phase_name, share,
            format_duration((double)progress->now_ns).text);
}

void console_reading(const char *what, size_t done, size_t total)
{
    enum { LINE_EVERY_SECONDS = 10 };
    static time_t last_line;
    char count[64] = "";
    if (total) {
        snprintf(count, sizeof count, " %zu of %zu", done + 1, total);
    }
    if (progress_is_due()) {
        progress_shown = true;
        fprintf(stderr, "\rreading %s%s\033[K", what, count);
    } else if (!isatty(STDERR_FILENO) && time(NULL) - last_line >= LINE_EVERY_SECONDS) {
        last_line = time(NULL);
        console_note("reading %s%s", what, count);
    }
}

void console_progress_end(void)
{
    if (progress_shown) {
        fputs("\r\033[K", stderr);
        progress_shown = false;
    }
}
