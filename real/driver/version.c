#include "real/driver/version.h"

#include "base/numbers.h"
#include "real/driver/sandbox.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

static bool check_programs(const char *bin, struct arena *arena, struct error *error)
{
    static const char *const programs[] = {"mongod", "mongos"};
    for (size_t i = 0; i < COUNT_OF(programs); i++) {
        if (access(arena_format(arena, "%s/%s", bin, programs[i]), X_OK)) {
            return error_input(error,
                               "no program %s here; --local takes the folder with mongod and "
                               "mongos, such as the one that scripts/install-mongodb prints",
                               programs[i]);
        }
    }
    return true;
}

static bool ask_version(struct sandbox *sandbox, const char *bin, char version[VERSION_BYTES],
                        struct error *error)
{
    struct server *server = sandbox_add(sandbox, "version", error);
    if (!server) {
        return false;
    }
    char *command[] = {arena_format(&sandbox->arena, "%s/mongod", bin), "--version", NULL};
    server->command = command;
    if (!sandbox_start(sandbox, server, error)) {
        return false;
    }
    char line[256] = "";
    server_await_line(server, line, sizeof line);
    return sscanf(line, "db version v%31[-.0-9a-z]", version) == 1 ||
           error_input(error, "mongod --version names no version, but says \"%s\"", line);
}

bool local_version(const char *bin, char version[VERSION_BYTES], struct error *error)
{
    struct sandbox sandbox;
    bool ok =
        sandbox_init(&sandbox, false, error) && ((check_programs(bin, &sandbox.arena, error) &&
                                                  ask_version(&sandbox, bin, version, error)) ||
                                                 error_in_file(error, bin));
    sandbox_finish(&sandbox);
    return ok;
}

const struct release *release_of_version(const char *version)
{
    for (const struct release *release = releases; release->name; release++) {
        size_t length = strlen(release->name);
        if (strncmp(version, release->name, length) == 0 && version[length] == '.') {
            return release;
        }
    }
    return NULL;
}
