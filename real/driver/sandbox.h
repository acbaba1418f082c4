/* A temporary folder and the server processes in it, which end with this program however it ends.
 *
 * The kernel kills the servers when the thread that started them dies. A janitor process reads a
 * pipe that this program and every server hold open, and removes the folder and the servers'
 * control groups once all are gone. A watchdog kills them all if one stalls, which frees the
 * requests that wait for it. */
#pragma once

#include "base/memory.h"
#include "real/driver/cpu_group.h"
#include "real/driver/watchdog.h"

#include <sys/types.h>

struct server {
    struct server *next;
    const char *name, *log;
    const char *folder;    /* empty at first, for its data */
    int port;              /* on 127.0.0.1 */
    int reservation;       /* a socket that keeps the port from others, also across a restart */
    const char *cpu_group; /* the control group that it starts in, or NULL */
    double cpu_share;      /* of one core, for that whole group */
    char *const *command;
    _Atomic pid_t pid; /* 0 unless it runs */

    /* The watchdog's own: */
    double seen_cpu_ns;
    int64_t still_ns;
};

struct sandbox {
    struct arena arena;
    const char *folder;
    struct cpu_groups cpu_groups;
    const char *cpu_group_prefix; /* of the paths of its own groups; empty if it has none */
    struct server *_Atomic servers;
    pid_t janitor;
    _Atomic pid_t group;
    int lifeline;
    struct watchdog watchdog;
    const struct server *_Atomic stalled;
};

bool sandbox_init(struct sandbox *sandbox, bool limits_cpu, struct error *error);
void sandbox_finish(struct sandbox *sandbox);

/* False, with the server's name, if one has stalled. */
bool sandbox_check_stall(const struct sandbox *sandbox, struct error *error);

/* Gives a server its folder and a free port. The caller sets `command` and starts it. */
struct server *sandbox_add(struct sandbox *sandbox, const char *name, struct error *error);

/* Makes a control group for servers to name, in a sandbox that `limits_cpu`. NULL on failure. */
const char *sandbox_add_cpu_group(struct sandbox *sandbox, const char *name, struct error *error);

/* From now on, each of these groups is held to its servers' `cpu_share`. */
bool sandbox_limit_cpu(const struct sandbox *sandbox, struct error *error);

/* Call it on a thread that outlives the sandbox. */
bool sandbox_start(struct sandbox *sandbox, struct server *server, struct error *error);

/* Waits for it to end by itself, and reads the first line that it wrote. */
void server_await_line(struct server *server, char *line, size_t size);

void server_kill(struct server *server);

/* False, with the reason from its log, if it has ended by itself. */
bool server_check(struct server *server, struct error *error);

/* The CPU time of its present process. */
double server_cpu_ns(const struct server *server);
