/* Scripts, tables and pictures pass through files in memory, so nothing is left on any disk. One
 * gnuplot for each format draws every plot, as starting it costs more than a plot does. */
#include "report/plots.h"

#include "base/embedded.h"
#include "base/memory.h"

#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

extern const struct embedded_file plot_scripts[];

const char *const plot_endings[] = {"svg", "png", "pdf"};
enum { SVG, PNG, PDF, DATA };

struct plot {
    struct plot *next;
    char *name, *settings, *svg;
    const char *script;
    struct csv table;
    FILE *files[PLOT_FORMATS + 1];
};

/* Child processes inherit it, and open it as /dev/fd/N. */
static FILE *memory_file(void)
{
    return memory_checked(fdopen(memfd_create("plot", 0), "w+"));
}

static char *contents(FILE *file, size_t *size)
{
    fseek(file, 0, SEEK_END);
    *size = ftell(file);
    rewind(file);
    char *data = memory_allocate(*size + 1, 1);
    *size = fread(data, 1, *size, file);
    return data;
}

static const char *script_text(const char *name)
{
    const struct embedded_file *script = embedded_find(plot_scripts, name);
    assert(script && "the script is missing from report/meson.build");
    return script->text;
}

struct csv *plots_add(struct plots *plots, const char *name, const char *script,
                      const char *settings)
{
    struct plot **link = &plots->first;
    while (*link) {
        link = &(*link)->next;
    }
    struct plot *plot = *link = memory_allocate(1, sizeof *plot);
    plots->count++;
    plot->name = memory_checked(strdup(name));
    plot->settings = memory_checked(strdup(settings));
    plot->script = script_text(script);
    for (int i = 0; i <= PLOT_FORMATS; i++) {
        plot->files[i] = memory_file();
    }
    plot->table = (struct csv){.out = plot->files[DATA], .for_plot = true};
    return &plot->table;
}

static FILE *write_program(const struct plots *plots, int format)
{
    FILE *program = memory_file();
    for (const struct plot *plot = plots->first; plot; plot = plot->next) {
        fflush(plot->files[DATA]);
        fprintf(program, "reset session\nformat = '%s'\n", plot_endings[format]);
        fprintf(program, "data = '/dev/fd/%d'\ntarget = '/dev/fd/%d'\n", fileno(plot->files[DATA]),
                fileno(plot->files[format]));
        fprintf(program, "%s\n%s\n%s\n%s\nunset output\n", script_text("style.gp"), plot->settings,
                script_text("terminal.gp"), plot->script);
    }
    rewind(program);
    return program;
}

/* Returns 0 or an errno. */
static int start_gnuplot(pid_t *child, FILE *program, FILE *messages)
{
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, fileno(program), STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, fileno(messages), STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, fileno(messages), STDERR_FILENO);
    /* We ignore this signal, but gnuplot would then cut a picture short without a word. */
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    sigset_t too_large;
    sigemptyset(&too_large);
    sigaddset(&too_large, SIGXFSZ);
    posix_spawnattr_setsigdefault(&attributes, &too_large);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF);

    char *arguments[] = {"gnuplot", "--default-settings", "/dev/stdin", NULL};
    int failure = posix_spawnp(child, arguments[0], &actions, &attributes, arguments, environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return failure;
}

static bool explain_failure(FILE *messages, int cause, struct error *error)
{
    if (cause) {
        return error_system(error,
                            "no plots were drawn, as gnuplot %s; install it, on Debian with "
                            "`apt install gnuplot-nox`",
                            cause == ENOENT ? "is missing" : "does not start");
    }
    size_t size;
    char *text = contents(messages, &size);
    while (size > 0 && text[size - 1] == '\n') {
        text[--size] = '\0';
    }
    const char *last_line = strrchr(text, '\n');
    error_system(error, "no plots were drawn, as gnuplot failed (5.4 or later is needed): %s",
                 last_line ? last_line + 1 : text);
    free(text);
    return false;
}

static bool run_gnuplot(const struct plots *plots, struct error *error)
{
    pid_t children[PLOT_FORMATS];
    FILE *messages[PLOT_FORMATS];
    int causes[PLOT_FORMATS];
    for (int format = 0; format < PLOT_FORMATS; format++) {
        FILE *program = write_program(plots, format);
        messages[format] = memory_file();
        causes[format] = start_gnuplot(&children[format], program, messages[format]);
        fclose(program);
    }
    bool ok = true;
    for (int format = 0; format < PLOT_FORMATS; format++) {
        int status = -1;
        if (causes[format] || waitpid(children[format], &status, 0) < 0 || status != 0) {
            ok = explain_failure(messages[format], causes[format], error);
        }
        fclose(messages[format]);
    }
    return ok;
}

/* The date would make two runs of one scenario differ. Spaces keep the file's offsets right. */
static void blank_creation_date(char *pdf, size_t size)
{
    static const char key[] = "/CreationDate (";
    char *start = memmem(pdf, size, key, strlen(key));
    char *end = start ? memchr(start, ')', pdf + size - start) : NULL;
    if (end) {
        memset(start, ' ', end + 1 - start);
    }
}

static void add_file(struct plot *plot, int format, struct output *output)
{
    char name[256];
    snprintf(name, sizeof name, "plots/%s.%s", plot->name, plot_endings[format]);
    size_t size;
    char *data = contents(plot->files[format], &size);
    if (format == PDF) {
        blank_creation_date(data, size);
    }
    fwrite(data, 1, size, output_add(output, name));
    if (format == SVG) {
        plot->svg = data;
    } else {
        free(data);
    }
}

bool plots_draw(struct plots *plots, struct output *output, struct error *error)
{
    if (plots->first && !run_gnuplot(plots, error)) {
        return false;
    }
    for (struct plot *plot = plots->first; plot; plot = plot->next) {
        for (int format = 0; format < PLOT_FORMATS; format++) {
            add_file(plot, format, output);
        }
    }
    return true;
}

const char *plots_svg(const struct plots *plots, size_t index)
{
    const struct plot *plot = plots->first;
    for (; plot && index > 0; index--) {
        plot = plot->next;
    }
    return plot ? plot->svg : NULL;
}

void plots_finish(struct plots *plots)
{
    while (plots->first) {
        struct plot *plot = plots->first;
        plots->first = plot->next;
        for (int i = 0; i <= PLOT_FORMATS; i++) {
            fclose(plot->files[i]);
        }
        free(plot->name);
        free(plot->settings);
        free(plot->svg);
        free(plot);
    }
    plots->count = 0;
}
