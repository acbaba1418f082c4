#include "real/driver/run.h"

#include "base/numbers.h"
#include "real/driver/clients.h"
#include "real/driver/collection.h"
#include "real/driver/interrupt.h"
#include "real/driver/session.h"
#include "real/driver/watch.h"

#include <stdio.h>
#include <string.h>
#include <sys/random.h>

/* No phase goes on for longer, however slow the cluster is. */
#define PHASE_LIMIT_NS (20 * SECOND_NS)

struct remote {
    mongoc_uri_t *uri;
    mongoc_client_t *router;
};

/* An unescaped @ or / in a password would pass a piece of it off as a host, which errors name. */
static bool has_stray_at_sign(const char *text)
{
    const char *scheme_end = strstr(text, "://"), *at = strrchr(text, '@');
    return scheme_end && at && scheme_end + 3 + strcspn(scheme_end + 3, "@/?") != at;
}

/* The parser's own message may quote a password, so it is not passed on. */
static bool remote_open(struct remote *remote, const char *text, struct error *error)
{
    if (!mongo_init(error)) {
        return false;
    }
    remote->uri = has_stray_at_sign(text) ? NULL : mongoc.uri_new_with_error(text, NULL);
    if (!remote->uri) {
        return error_input(error, "--uri is no valid connection string; write it like "
                                  "mongodb://USER:PASSWORD@HOST:PORT, with any of :/?#[]@%% in the "
                                  "user and password percent-encoded");
    }
    remote->router = mongo_open(remote->uri, error);
    return remote->router != NULL;
}

static void remote_close(struct remote *remote)
{
    if (remote->uri) {
        mongoc.client_destroy(remote->router);
        mongoc.uri_destroy(remote->uri);
    }
}

/* Of "host:port" and of "set/host:port,...", whose other members are then on loopback too. */
static bool is_loopback(const char *address)
{
    static const char *const starts[] = {"127.", "localhost:", "[::1]"};
    const char *slash = strchr(address, '/');
    bool found = false;
    for (size_t i = 0; i < COUNT_OF(starts); i++) {
        found |= strncmp(slash ? slash + 1 : address, starts[i], strlen(starts[i])) == 0;
    }
    return found;
}

static bool count_shards(mongoc_client_t *router, struct cluster_facts *facts, struct error *error)
{
    bson_t reply;
    bool ok = mongo_run(router, "admin", BCON_NEW("isMaster", BCON_INT32(1)), &reply, error);
    bool sharded = strcmp(member_text(&reply, "msg"), "isdbgrid") == 0;
    bson_destroy(&reply);
    if (!ok || !sharded) {
        return ok &&
               error_input(error, "--uri leads to no sharded cluster; give a mongos's address");
    }
    ok = mongo_run(router, "admin", BCON_NEW("listShards", BCON_INT32(1)), &reply, error);
    for (facts->shards = 0;; facts->shards++) {
        char path[48];
        snprintf(path, sizeof path, "shards.%lld.host", (long long)facts->shards);
        const char *hosts = member_text(&reply, path);
        if (!*hosts) {
            break;
        }
        facts->cores = is_loopback(hosts) ? facts->cores : 0;
        for (facts->replicas = 1; (hosts = strchr(hosts, ',')); hosts++) {
            facts->replicas++;
        }
    }
    bson_destroy(&reply);
    return ok && (facts->shards || error_input(error, "the cluster at --uri has no shards"));
}

bool remote_describe(const char *uri, struct cluster_facts *facts, struct error *error)
{
    struct remote remote = {0};
    bool ok = remote_open(&remote, uri, error);
    const mongoc_host_list_t *router = ok ? mongoc.uri_get_hosts(remote.uri) : NULL;
    facts->cores = router && is_loopback(router->host_and_port) ? host_cores() : 0;
    ok = ok && count_shards(remote.router, facts, error) &&
         mongo_version(remote.router, facts->version, sizeof facts->version, error);
    remote_close(&remote);
    return ok;
}

static bool run_load(struct real_run *run, struct session *session, size_t index,
                     struct error *error)
{
    workload_start_phase(&session->workload, index);
    struct clients *clients =
        clients_start(&session->target, &run->scenario->phases[index], &session->workload);
    bool in_time = clients_wait(clients, clock_ns() + PHASE_LIMIT_NS);
    bool ok = clients_finish(clients, &run->result->phases[index], error) &&
              (in_time || error_system(error, "the cluster is too slow or too busy for the probe, "
                                              "which gives up on a phase after 20 s"));
    workload_end_phase(&session->workload);
    return ok || error_in_phase(error, index);
}

static bool run_phases(struct real_run *run, struct session *session, mongoc_client_t *router,
                       struct error *error)
{
    const struct scenario *scenario = run->scenario;
    const char *database = session->target.database;
    bool ok = mongo_admin(router, BCON_NEW("enableSharding", BCON_UTF8(database)), error) &&
              collection_create(router, database, &scenario->collection, error) &&
              collection_shard_plainly(router, database, &scenario->collection, error);
    int64_t start_ns = clock_ns();
    for (size_t i = 0; ok && i < scenario->phase_count; i++) {
        run->result->phases[i].start_ns = clock_ns() - start_ns;
        report_phase(run, i, clock_ns() - start_ns);
        ok = !phase_is_load(&scenario->phases[i]) || run_load(run, session, i, error);
    }
    return ok;
}

static bool use_scratch_database(struct real_run *run, struct session *session,
                                 const struct remote *remote, struct error *error)
{
    uint64_t random;
    if (getentropy(&random, sizeof random)) {
        return error_system(error, "no random name for a scratch database");
    }
    const char *database =
        arena_format(&run->result->arena, "shardsim_probe_%016llx", (unsigned long long)random);
    session->target.database = database;
    session->target.routers = (const mongoc_uri_t *const *)&remote->uri;
    session->target.router_count = 1;
    bool ok = run_phases(run, session, remote->router, error);

    struct error failure;
    if (mongo_run(remote->router, database, BCON_NEW("dropDatabase", BCON_INT32(1)), NULL,
                  &failure)) {
        return ok;
    }
    return error_system(error, "%s; the database %s may be left, so please drop it",
                        ok ? failure.message : error->message, database);
}

bool run_remote(struct real_run *run, const char *uri, struct error *error)
{
    struct remote remote = {0};
    struct session session = {0};
    bool ok = remote_open(&remote, uri, error) &&
              mongo_version(remote.router, run->version, sizeof run->version, error) &&
              session_init(&session, run, error) &&
              use_scratch_database(run, &session, &remote, error);
    session_finish(&session);
    remote_close(&remote);
    return ok;
}
