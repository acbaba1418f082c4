#include "real/driver/sandbox.h"

#include "base/numbers.h"
#include "real/driver/interrupt.h"

#include <errno.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { STALL_LIMIT_S = 20 };

static void reap(pid_t pid)
{
    while (waitpid(pid, NULL, 0) < 0 && errno == EINTR) {
    }
}

/* A dying server closes the pipe a moment before it leaves its control group. */
static const char janitor_script[] =
    "trap '' HUP INT TERM; read -r _; rm -rf -- \"$0\"; "
    "[ -z \"$1\" ] || for group in \"$1\"*; do for try in 1 2 3 4 5 6 7 8 9 10; do "
    "[ -d \"$group\" ] && ! rmdir -- \"$group\" 2>/dev/null || break; sleep 1; done; done";

/* A shell in a group of its own, so that killing this program by name or by group spares it. */
static int spawn_janitor(struct sandbox *sandbox, int lifeline_end)
{
    char *command[] = {"sh",
                       "-c",
                       (char *)janitor_script,
                       (char *)sandbox->folder,
                       (char *)sandbox->cpu_group_prefix,
                       NULL};
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_adddup2(&files, lifeline_end, STDIN_FILENO);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
    int failure = posix_spawn(&sandbox->janitor, "/bin/sh", &files, &attributes, command, environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&files);
    return failure;
}

/* Even an idle server does some work every second, so one whose CPU time stands still is stopped or
 * frozen. Looks are counted in place of time, which also passes while the host is suspended. */
static void kill_if_stalled(void *context)
{
    struct sandbox *sandbox = context;
    for (struct server *server = sandbox->servers; server; server = server->next) {
        double cpu_ns = server_cpu_ns(server);
        bool still = server->pid && cpu_ns == server->seen_cpu_ns;
        server->still_ns = still ? server->still_ns + WATCHDOG_INTERVAL_NS : 0;
        server->seen_cpu_ns = cpu_ns;
        if (server->still_ns >= STALL_LIMIT_S * SECOND_NS && !sandbox->stalled) {
            sandbox->stalled = server;
            kill(-sandbox->group, SIGKILL);
        }
    }
}

bool sandbox_check_stall(const struct sandbox *sandbox, struct error *error)
{
    const struct server *server = sandbox->stalled;
    return !server ||
           error_system(error, "the server %s has not run for %d s", server->name, STALL_LIMIT_S);
}

bool sandbox_init(struct sandbox *sandbox, bool limits_cpu, struct error *error)
{
    *sandbox = (struct sandbox){0};
    if (limits_cpu &&
        !cpu_groups_find(&sandbox->cpu_groups, "/proc/self", &sandbox->arena, error)) {
        return false;
    }
    const char *parent = getenv("TMPDIR");
    parent = parent && *parent ? parent : P_tmpdir;
    sandbox->folder = mkdtemp(arena_format(&sandbox->arena, "%s/shardsim-cluster-XXXXXX", parent));
    if (!sandbox->folder) {
        return error_system(error, "cannot make a folder in %s: %s; set TMPDIR to another place",
                            parent, strerror(errno));
    }
    sandbox->cpu_group_prefix =
        limits_cpu ? arena_format(&sandbox->arena, "%s/%s-%d-", sandbox->cpu_groups.folder,
                                  basename(sandbox->folder), getpid())
                   : "";
    int ends[2] = {-1, -1};
    int failure = pipe2(ends, O_CLOEXEC) ? errno : spawn_janitor(sandbox, ends[0]);
    close(ends[0]);
    if (failure) {
        close(ends[1]);
        rmdir(sandbox->folder);
        sandbox->janitor = 0;
        return error_system(error, "cannot start /bin/sh: %s", strerror(failure));
    }
    sandbox->lifeline = ends[1];
    return watchdog_start(&sandbox->watchdog, kill_if_stalled, sandbox, error);
}

void sandbox_finish(struct sandbox *sandbox)
{
    watchdog_stop(&sandbox->watchdog);
    interrupt_kills(0);
    for (struct server *server = sandbox->servers; server; server = server->next) {
        server_kill(server);
        close(server->reservation);
    }
    if (sandbox->janitor) {
        close(sandbox->lifeline);
        reap(sandbox->janitor);
    }
    arena_finish(&sandbox->arena);
    *sandbox = (struct sandbox){0};
}

/* The kernel gives a bound port to nobody who asks for a free one, yet lets a server that names it
 * listen there, as both sockets allow reuse. */
static bool reserve_port(struct server *server)
{
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    server->reservation = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (server->reservation < 0 || bind(server->reservation, (struct sockaddr *)&address, size) ||
        setsockopt(server->reservation, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) ||
        getsockname(server->reservation, (struct sockaddr *)&address, &size)) {
        return false;
    }
    server->port = ntohs(address.sin_port);
    return true;
}

struct server *sandbox_add(struct sandbox *sandbox, const char *name, struct error *error)
{
    struct server *server = arena_allocate(&sandbox->arena, 1, sizeof *server);
    server->name = arena_format(&sandbox->arena, "%s", name);
    server->folder = arena_format(&sandbox->arena, "%s/%s", sandbox->folder, name);
    server->log = arena_format(&sandbox->arena, "%s.log", server->folder);
    server->next = sandbox->servers;
    sandbox->servers = server;
    if (!reserve_port(server) || mkdir(server->folder, 0700)) {
        error_system(error, "cannot prepare a port and a folder for %s: %s", name, strerror(errno));
        return NULL;
    }
    return server;
}

const char *sandbox_add_cpu_group(struct sandbox *sandbox, const char *name, struct error *error)
{
    const char *path = arena_format(&sandbox->arena, "%s%s", sandbox->cpu_group_prefix, name);
    return cpu_group_make(&sandbox->cpu_groups, path, error) ? path : NULL;
}

bool sandbox_limit_cpu(const struct sandbox *sandbox, struct error *error)
{
    for (const struct server *server = sandbox->servers; server; server = server->next) {
        if (server->cpu_group &&
            !cpu_group_limit(&sandbox->cpu_groups, server->cpu_group, server->cpu_share, error)) {
            return false;
        }
    }
    return true;
}

_Noreturn static void become_server(const struct sandbox *sandbox, const struct server *server,
                                    pid_t parent)
{
    int log = open(server->log, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
    if (log >= 0 && dup2(log, STDOUT_FILENO) >= 0 && dup2(log, STDERR_FILENO) >= 0 &&
        !prctl(PR_SET_PDEATHSIG, SIGKILL) && getppid() == parent && !setpgid(0, sandbox->group) &&
        !fcntl(sandbox->lifeline, F_SETFD, 0)) {
        execv(server->command[0], server->command);
    }
    _exit(127);
}

bool sandbox_start(struct sandbox *sandbox, struct server *server, struct error *error)
{
    pid_t parent = getpid();
    pid_t pid = fork();
    if (pid < 0) {
        return error_system(error, "cannot start %s: %s", server->name, strerror(errno));
    }
    if (pid == 0) {
        become_server(sandbox, server, parent);
    }
    server->pid = pid;
    sandbox->group = sandbox->group ? sandbox->group : pid;
    setpgid(pid, sandbox->group); /* here too, so that the group exists for the next one */
    interrupt_kills(sandbox->group);
    return !server->cpu_group || cpu_group_join(server->cpu_group, pid, error);
}

void server_await_line(struct server *server, char *line, size_t size)
{
    reap(server->pid);
    server->pid = 0;
    FILE *log = fopen(server->log, "re");
    if (log) {
        line[fgets(line, (int)size, log) ? strcspn(line, "\n") : 0] = '\0';
        fclose(log);
    }
}

void server_kill(struct server *server)
{
    if (server->pid) {
        kill(server->pid, SIGKILL);
        reap(server->pid);
        server->pid = 0;
    }
}

/* The first line marked as an error or as fatal, in either format of the log; else the last. */
static void read_reason(const struct server *server, char *reason, size_t size)
{
    FILE *log = fopen(server->log, "re");
    if (!log) {
        return;
    }
    static const char *const marks[] = {"\"s\":\"E\"", "\"s\":\"F\"", " E  ", " F  "};
    bool marked = false;
    while (!marked && fgets(reason, (int)size, log)) {
        for (size_t i = 0; i < COUNT_OF(marks); i++) {
            marked |= strstr(reason, marks[i]) != NULL;
        }
    }
    reason[strcspn(reason, "\n")] = '\0';
    fclose(log);
}

bool server_check(struct server *server, struct error *error)
{
    int status;
    if (!server->pid || waitpid(server->pid, &status, WNOHANG) <= 0) {
        return true;
    }
    server->pid = 0;
    if (WIFSIGNALED(status)) {
        return error_system(error, "the server %s ended on a signal: %s", server->name,
                            strsignal(WTERMSIG(status)));
    }
    char reason[600] = "it wrote no log";
    read_reason(server, reason, sizeof reason);
    return error_system(error, "the server %s ended with status %d: %s", server->name,
                        WEXITSTATUS(status), reason);
}

double server_cpu_ns(const struct server *server)
{
    clockid_t clock;
    struct timespec used;
    pid_t pid = server->pid;
    if (!pid || clock_getcpuclockid(pid, &clock) || clock_gettime(clock, &used)) {
        return 0;
    }
    return (double)(used.tv_sec * SECOND_NS + used.tv_nsec);
}
