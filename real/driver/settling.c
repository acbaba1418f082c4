#include "real/driver/settling.h"

#include "real/driver/history.h"
#include "real/driver/interrupt.h"

#include <string.h>

bool activity_read(struct activity *activity, struct local_cluster *cluster, struct error *error)
{
    struct activity before = *activity;
    activity->attempts = 0;
    activity->migrating = false;
    bool ok = true;
    for (size_t i = 0; ok && i < cluster->shards_added; i++) {
        bson_t reply;
        ok = mongo_run(cluster->shards[i].clients[0], "admin",
                       BCON_NEW("serverStatus", BCON_INT32(1)), &reply, error);
        activity->attempts +=
            member_number(&reply, "shardingStatistics.countDonorMoveChunkStarted");
        activity->migrating |= *member_text(&reply, "sharding.migrations.source") != '\0';
        bson_destroy(&reply);
    }
    ok = ok && history_count(cluster->router, NULL, &activity->commits, error);
    int64_t now_ns = clock_ns();
    activity->commit_ns = activity->commits != before.commits ? now_ns : before.commit_ns;
    activity->attempt_ns = activity->attempts != before.attempts ? now_ns : before.attempt_ns;
    return ok;
}

bool activity_start(struct activity *activity, struct local_cluster *cluster, struct error *error)
{
    int64_t start_ns = clock_ns();
    bool ok = activity_read(activity, cluster, error);
    activity->commit_ns = activity->attempt_ns = start_ns;
    return ok;
}

struct spread {
    bool sharded;
    bool drain_pending;
    bool uneven_counts; /* enough for a balancer that counts chunks to move one */
};

static bool has_draining_primary(const struct handle *handle, bool *draining, struct error *error)
{
    bson_t reply;
    bool ok = mongo_run(handle->router, "config",
                        BCON_NEW("find", "databases", "filter", "{", "_id",
                                 BCON_UTF8(handle->names->database), "}"),
                        &reply, error);
    int32_t shard =
        local_shard_named(handle->cluster, member_text(&reply, "cursor.firstBatch.0.primary"));
    *draining = shard >= 0 && handle->cluster->shards[shard].membership != MEMBER;
    bson_destroy(&reply);
    return ok;
}

static bool read_spread(const struct handle *handle, struct spread *spread, struct error *error)
{
    const struct local_cluster *cluster = handle->cluster;
    struct arena arena = {0};
    struct placement table = {0};
    bool ok = placement_read_table(handle, &arena, &table, error);
    int64_t *counts = arena_allocate(&arena, cluster->shards_added, sizeof *counts);
    for (size_t i = 0; ok && i < table.chunk_count; i++) {
        counts[table.chunks[i].shard]++;
    }
    *spread = (struct spread){.sharded = table.chunk_count > 0};
    int64_t least = INT64_MAX, most = 0;
    for (size_t i = 0; i < cluster->shards_added; i++) {
        if (cluster->shards[i].membership == MEMBER) {
            least = min64(least, counts[i]);
            most = max64(most, counts[i]);
        } else {
            spread->drain_pending |= counts[i] > 0 || table.pinned_to == (int32_t)i;
        }
    }
    spread->uneven_counts = !handle->spec->zone_range_count && most - least > 1;
    arena_finish(&arena);
    /* A scenario that names no database cannot move its primary, so that is taken as done. */
    return ok && ((spread->sharded && !handle->spec->namespace) || spread->drain_pending ||
                  has_draining_primary(handle, &spread->drain_pending, error));
}

/* Whether the balancer would pick a move. Before 4.4 it cannot be asked, and `guess` stands. */
static bool wants_moves(const struct handle *handle, bool guess, bool *wanted, struct error *error)
{
    bson_t reply;
    bool ok = mongo_run(handle->router, "admin",
                        BCON_NEW("balancerCollectionStatus", BCON_UTF8(handle->names->namespace)),
                        &reply, error);
    bool unknown = member_number(&reply, "code") == MONGOC_ERROR_QUERY_COMMAND_NOT_FOUND;
    const char *violation =
        unknown && guess ? "chunksImbalance" : member_text(&reply, "firstComplianceViolation");
    /* Without MongoDB's balancer, an imbalance is what the scenario asks for. */
    *wanted =
        *violation && (handle->cluster->balances || strcmp(violation, "chunksImbalance") != 0);
    bson_destroy(&reply);
    return ok || unknown;
}

bool find_work_left(struct census *census, const struct activity *activity, struct outside *outside,
                    enum work_left *left, struct error *error)
{
    /* An idle balancer wakes twice in a pause, and so does one that retries a move. */
    bool idle = clock_ns() - activity->attempt_ns >= SETTLE_PAUSE_NS;
    *left = WORK_MOVES;
    if (activity->migrating || (!idle && activity->attempt_ns > activity->commit_ns)) {
        return true;
    }
    if (outside && (*left = outside_work_left(outside, activity->commit_ns)) != WORK_NONE) {
        return true;
    }
    int64_t stopped;
    bool ok = mongo_number(census->cluster->router, "config",
                           BCON_NEW("count", "settings", "query", "{", "_id", "balancer", "stopped",
                                    BCON_BOOL(true), "}"),
                           "n", &stopped, error);
    bool wanted = false, drain_pending = false;
    for (size_t i = 0; ok && !wanted && i < census->count; i++) {
        const struct handle *handle = census_handle(census, i);
        struct spread spread;
        ok = read_spread(handle, &spread, error) &&
             (!spread.sharded || outside || handle->spec->no_balance ||
              wants_moves(handle, spread.uneven_counts && (stopped || !idle), &wanted, error));
        drain_pending |= spread.drain_pending;
    }
    if (!wanted || stopped) {
        *left = wanted ? WORK_STOPPED : drain_pending ? WORK_STUCK : WORK_NONE;
    }
    return ok;
}
