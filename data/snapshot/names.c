#include "data/snapshot/names.h"

#include <search.h>

struct named {
    const char *name;
    intptr_t thing;
};

static int compare_entries(const void *a, const void *b)
{
    return strcmp(((const struct named *)a)->name, ((const struct named *)b)->name);
}

void names_put(void **names, const char *name, intptr_t thing, struct pool *pool)
{
    memory_checked(tsearch(pool_copy(pool, &(struct named){name, thing}, sizeof(struct named)),
                           names, compare_entries));
}

intptr_t names_get(void *const *names, const char *name, intptr_t otherwise)
{
    struct named **found = tfind(&(struct named){.name = name}, names, compare_entries);
    return found ? (*found)->thing : otherwise;
}

static void leave_in_pool(void *entry)
{
    (void)entry;
}

void names_finish(void **names)
{
    tdestroy(*names, leave_in_pool);
    *names = NULL;
}
