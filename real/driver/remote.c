#include "real/driver/remote_state.h"

#include "base/memory.h"
#include "real/driver/interrupt.h"
#include "real/driver/watch.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* After a failure the user is waiting, and the cluster is likely to fail again. */
#define HASTY_CLEAN_UP_NS (10 * SECOND_NS)

static bool connect_to(struct remote *remote, const char *text, struct error *error)
{
    remote->uri = mongo_parse_uri(text, error);
    remote->router = remote->uri ? mongo_open(remote->uri, error) : NULL;
    return remote->router != NULL;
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

static bool describe(struct remote *remote, struct error *error)
{
    struct cluster_facts *facts = &remote->facts;
    const mongoc_host_list_t *router = mongoc.uri_get_hosts(remote->uri);
    facts->cores = router && is_loopback(router->host_and_port) ? host_cores() : 0;
    return count_shards(remote->router, facts, error) &&
           mongo_version(remote->router, facts->version, sizeof facts->version, error);
}

bool remote_open(struct remote **opened, const char *uri, const char *database,
                 struct cluster_facts *facts, struct error *error)
{
    struct remote *remote = *opened = memory_allocate(1, sizeof *remote);
    if (!scratch_init(&remote->scratch, database, error) || !mongo_init(error) ||
        !patience_init(&remote->patience, error)) {
        return false;
    }
    bool ok = connect_to(remote, uri, error) && describe(remote, error) &&
              scratch_claim(&remote->scratch, remote->router, error);
    *facts = remote->facts;
    return ok || patience_explain(&remote->patience, error);
}

/* With a new client, as one whose socket was cut waits five seconds before it connects again. */
static bool clean_up(struct remote *remote, int64_t limit_ns, struct error *error)
{
    patience_clean_up(&remote->patience, limit_ns);
    mongoc_client_t *router = mongo_open(remote->uri, error);
    bool ok = (router && scratch_release(&remote->scratch, router, error)) ||
              patience_explain(&remote->patience, error);
    mongoc.client_destroy(router);
    return ok;
}

bool remote_close(struct remote *remote, bool ok, struct error *error)
{
    if (!remote) {
        return ok;
    }
    struct error failure;
    if (remote->scratch.claimed &&
        !clean_up(remote, ok ? STEP_LIMIT_NS : HASTY_CLEAN_UP_NS, &failure)) {
        ok = error_system(error, "%.300s%sthe clean-up failed (%.200s), so %s",
                          ok ? "" : error->message, ok ? "" : "; ", failure.message,
                          remote->scratch.if_left);
    }
    if (remote->uri) {
        patience_clean_up(&remote->patience, STEP_GRACE_NS); /* a client says goodbye */
        mongoc.client_destroy(remote->router);
        mongoc.uri_destroy(remote->uri);
    }
    patience_finish(&remote->patience);
    interrupt_last_words(NULL);
    free(remote);
    return ok;
}
