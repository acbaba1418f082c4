#include "real/driver/library.h"

#include <dlfcn.h>
#include <stdlib.h>

struct mongoc_library mongoc;

bool mongoc_library_load(struct error *error)
{
    setenv("MONGOC_DISABLE_SHM", "1", true);
    void *library = dlopen("libmongoc-1.0.so.0", RTLD_NOW);
    bool complete = library != NULL;
#define FIND(name) complete = complete && (mongoc.name = dlsym(library, "mongoc_" #name));
    MONGOC_FUNCTIONS(FIND)
#undef FIND
    return complete || error_system(error,
                                    "cannot load MongoDB's C driver (%s); install it, on Debian "
                                    "with `apt install libmongoc-1.0-0`",
                                    dlerror());
}
