#include "real/driver/settling.h"

#include "base/numbers.h"
#include "real/driver/history.h"
#include "real/driver/interrupt.h"
#include "real/driver/placement.h"

#include <string.h>

/* An idle balancer wakes twice in this time, and so does one that retries a move. */
#define PAUSE_NS (25 * SECOND_NS)
#define POLL_NS (200 * MILLISECOND_NS)

struct activity {
    int64_t commits, attempts;
    bool migrating; /* or stalled in a migration */
};

static bool read_activity(struct local_cluster *cluster, struct activity *activity,
                          struct error *error)
{
    *activity = (struct activity){0};
    bool ok = true;
    for (size_t i = 0; ok && i < cluster->shards_added; i++) {
        bson_t reply;
        ok = mongo_run(cluster->shards[i].client, "admin", BCON_NEW("serverStatus", BCON_INT32(1)),
                       &reply, error);
        activity->attempts +=
            member_number(&reply, "shardingStatistics.countDonorMoveChunkStarted");
        activity->migrating |= *member_text(&reply, "sharding.migrations.source") != '\0';
        bson_destroy(&reply);
    }
    return ok && history_count(cluster, &activity->commits, error);
}

struct layout {
    bool sharded;
    bool drain_pending;
    bool uneven_counts; /* enough for a balancer that counts chunks to move one */
};

static bool read_layout(struct local_cluster *cluster, struct layout *layout, struct error *error)
{
    struct arena arena = {0};
    struct placement table = {0};
    bool ok = placement_read_table(cluster, &arena, &table, error);
    int64_t *counts = arena_allocate(&arena, cluster->shards_added, sizeof *counts);
    for (size_t i = 0; ok && i < table.chunk_count; i++) {
        counts[table.chunks[i].shard]++;
    }
    *layout = (struct layout){.sharded = table.chunk_count > 0};
    int64_t least = INT64_MAX, most = 0;
    for (size_t i = 0; i < cluster->shards_added; i++) {
        if (cluster->shards[i].membership == MEMBER) {
            least = min64(least, counts[i]);
            most = max64(most, counts[i]);
        } else {
            layout->drain_pending |= counts[i] > 0;
        }
    }
    layout->uneven_counts = !cluster->scenario->collections[0].zone_range_count && most - least > 1;
    arena_finish(&arena);
    return ok;
}

/* Whether the balancer would pick a move. Before 4.4 it cannot be asked, and `guess` stands. */
static bool wants_moves(struct local_cluster *cluster, bool guess, bool *wanted,
                        struct error *error)
{
    bson_t reply;
    bool ok = mongo_run(cluster->router, "admin",
                        BCON_NEW("balancerCollectionStatus", LOCAL_NAMESPACE), &reply, error);
    bool unknown = member_number(&reply, "code") == MONGOC_ERROR_QUERY_COMMAND_NOT_FOUND;
    const char *violation =
        unknown && guess ? "chunksImbalance" : member_text(&reply, "firstComplianceViolation");
    /* Under the policy "none", an imbalance is what the scenario asks for. */
    *wanted = *violation &&
              !(never_balances(cluster->scenario) && strcmp(violation, "chunksImbalance") == 0);
    bson_destroy(&reply);
    return ok || unknown;
}

enum outlook { SETTLED, MOVING, STUCK };

/* `idle`: for a whole pause, the balancer has not tried a move. */
static bool find_outlook(struct local_cluster *cluster, bool idle, enum outlook *outlook,
                         struct error *error)
{
    struct layout layout;
    int64_t stopped;
    bool wanted = false;
    if (!read_layout(cluster, &layout, error) ||
        !mongo_number(cluster->router, "config",
                      BCON_NEW("count", "settings", "query", "{", "_id", "balancer", "stopped",
                               BCON_BOOL(true), "}"),
                      "n", &stopped, error) ||
        (layout.sharded &&
         !wants_moves(cluster, layout.uneven_counts && (stopped || !idle), &wanted, error))) {
        return false;
    }
    *outlook = wanted && !stopped ? MOVING : wanted || layout.drain_pending ? STUCK : SETTLED;
    return true;
}

bool settle_cluster(struct local_cluster *cluster, const struct phase_spec *phase,
                    struct result_phase *result, struct error *error)
{
    int64_t start_ns = clock_ns(), commit_ns = start_ns, attempt_ns = start_ns;
    struct activity activity;
    if (!read_activity(cluster, &activity, error)) {
        return false;
    }
    for (;;) {
        struct activity before = activity;
        if (!sleep_until(clock_ns() + POLL_NS, error) ||
            !read_activity(cluster, &activity, error)) {
            return false;
        }
        int64_t now_ns = clock_ns();
        commit_ns = activity.commits != before.commits ? now_ns : commit_ns;
        attempt_ns = activity.attempts != before.attempts ? now_ns : attempt_ns;
        bool at_limit = now_ns - start_ns >= phase->duration_ns;
        if (!at_limit && now_ns - commit_ns < (phase->quiet_ns ? phase->quiet_ns : PAUSE_NS)) {
            continue;
        }
        bool idle = now_ns - attempt_ns >= PAUSE_NS;
        bool retrying = !idle && attempt_ns > commit_ns;
        enum outlook outlook = MOVING;
        if (!activity.migrating && !retrying && !find_outlook(cluster, idle, &outlook, error)) {
            return false;
        }
        if (outlook != MOVING || at_limit || phase->quiet_ns) {
            result->settled = outlook == SETTLED;
            result->duration_ns = commit_ns - start_ns;
            return true;
        }
    }
}
