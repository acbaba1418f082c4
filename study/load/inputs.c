#include "study/load/inputs.h"

#include "study/load/files.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

struct input {
    struct input *next;
    const char *name;
    struct source *source;       /* or */
    const struct query_log *log; /* or */
    const struct trace *trace;   /* or */
    const struct census_file *census;
};

/* The lock is held while a file is read: whoever waits most likely wants the same file. */
struct inputs {
    pthread_mutex_t lock;
    struct input *first;
    struct arena arena;
};

struct inputs *inputs_create(void)
{
    struct inputs *inputs = memory_allocate(1, sizeof *inputs);
    pthread_mutex_init(&inputs->lock, NULL);
    return inputs;
}

void inputs_destroy(struct inputs *inputs)
{
    if (!inputs) {
        return;
    }
    for (struct input *input = inputs->first; input; input = input->next) {
        if (input->source) {
            source_close(input->source);
        }
    }
    arena_finish(&inputs->arena);
    pthread_mutex_destroy(&inputs->lock);
    free(inputs);
}

/* One spelling for all the paths of a file. */
static const char *name_of(const char *path, struct arena *arena)
{
    const char *absolute = path ? file_locate(path, NULL, arena, &(struct error){0}) : "";
    return absolute ? absolute : path;
}

static struct input *add(struct inputs *inputs, const char *name)
{
    struct input *input = arena_allocate(&inputs->arena, 1, sizeof *input);
    *input =
        (struct input){.next = inputs->first, .name = arena_format(&inputs->arena, "%s", name)};
    inputs->first = input;
    return input;
}

static struct input *find_source(const struct inputs *inputs, const char *name,
                                 const char *const *fields, size_t field_count)
{
    struct input *input = inputs->first;
    while (input && !(input->source && !strcmp(input->name, name) &&
                      source_covers(input->source, fields, field_count))) {
        input = input->next;
    }
    return input;
}

const struct source *inputs_source(struct inputs *inputs, const char *path,
                                   const char *const *fields, size_t field_count,
                                   struct error *error)
{
    struct arena scratch = {0};
    const char *name = name_of(path, &scratch);
    pthread_mutex_lock(&inputs->lock);
    struct input *input = find_source(inputs, name, fields, field_count);
    if (!input) {
        input = add(inputs, name);
        input->source = source_open(path, fields, field_count, error);
    }
    pthread_mutex_unlock(&inputs->lock);
    arena_finish(&scratch);
    return input->source;
}

const struct source *inputs_keys(struct inputs *inputs, const char *path,
                                 const struct source_keys *keys, const char *const *fields,
                                 size_t field_count)
{
    char name[64];
    snprintf(name, sizeof name, "%p %lld", (const void *)keys->values, (long long)keys->size_bytes);
    pthread_mutex_lock(&inputs->lock);
    struct input *input = find_source(inputs, name, fields, field_count);
    if (!input) {
        input = add(inputs, name);
        input->source = source_of_keys(path, keys, fields, field_count);
    }
    pthread_mutex_unlock(&inputs->lock);
    return input->source;
}

const struct trace *inputs_trace(struct inputs *inputs, const char *path,
                                 const struct trace_layout *layout, const char *layout_name,
                                 struct error *error)
{
    struct arena scratch = {0};
    const char *name = arena_format(&scratch, "%s\n%s", name_of(path, &scratch), layout_name);
    pthread_mutex_lock(&inputs->lock);
    struct input *input = inputs->first;
    while (input && !(input->trace && !strcmp(input->name, name))) {
        input = input->next;
    }
    if (!input) {
        input = add(inputs, name);
        input->trace = trace_read(path, layout, &inputs->arena, error);
    }
    pthread_mutex_unlock(&inputs->lock);
    arena_finish(&scratch);
    return input->trace;
}

const struct census_file *inputs_census(struct inputs *inputs, const char *path,
                                        struct error *error)
{
    pthread_mutex_lock(&inputs->lock);
    struct input *input = inputs->first;
    while (input && !(input->census && !strcmp(input->name, path))) {
        input = input->next;
    }
    if (!input) {
        input = add(inputs, path);
        input->census = census_file_read(path, &inputs->arena, error);
    }
    pthread_mutex_unlock(&inputs->lock);
    return input->census;
}

const struct query_log *inputs_log_parts(struct inputs *inputs, const char *path,
                                         const struct log_target *targets, size_t target_count,
                                         struct error *error)
{
    struct arena scratch = {0};
    char *name;
    size_t size;
    FILE *naming = memory_checked(open_memstream(&name, &size));
    fputs(name_of(path, &scratch), naming);
    for (size_t i = 0; i < target_count; i++) {
        fprintf(naming, "\n%s\n%s", targets[i].namespace ? targets[i].namespace : "",
                name_of(targets[i].source_path, &scratch));
    }
    fclose(naming);
    pthread_mutex_lock(&inputs->lock);
    struct input *input = inputs->first;
    while (input && !(input->log && !strcmp(input->name, name))) {
        input = input->next;
    }
    if (!input) {
        input = add(inputs, name);
        input->log = query_log_read_parts(path, targets, target_count, &inputs->arena, error);
    }
    pthread_mutex_unlock(&inputs->lock);
    arena_finish(&scratch);
    free(name);
    return input->log;
}

const struct replay *inputs_log(struct inputs *inputs, const char *path, const char *namespace,
                                const char *source_path, struct error *error)
{
    const struct query_log *log =
        inputs_log_parts(inputs, path, &(struct log_target){namespace, source_path}, 1, error);
    return log ? log->whole : NULL;
}
