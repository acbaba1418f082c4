#include "real/driver/outside/link.h"

#include "real/driver/interrupt.h"

#include <stdlib.h>

void link_init(struct link *link, const struct local_cluster *cluster, struct target *target)
{
    size_t count = (size_t)cluster->scenario->cluster.shard_total;
    *link = (struct link){
        .cluster = cluster,
        .target = target,
        .router = mongo_connect(cluster->routers[0]->port, cluster->request_limit_ns),
        .shards = memory_allocate(count, sizeof *link->shards),
    };
    for (size_t i = 0; i < count; i++) {
        link->shards[i] =
            mongo_connect(cluster->shards[i].members[0]->port, cluster->request_limit_ns);
    }
}

void link_finish(struct link *link)
{
    for (int64_t i = 0; i < link->cluster->scenario->cluster.shard_total; i++) {
        mongoc.client_destroy(link->shards[i]);
    }
    free(link->shards);
    mongoc.client_destroy(link->router);
}

int64_t link_now_ns(const struct link *link)
{
    return clock_ns() - link->target->start_ns;
}

bool link_ask(struct link *link, int32_t shard, const char *database, bson_t *command,
              bson_t *reply)
{
    if (link_is_well(link)) {
        return mongo_run(link->shards[shard], database, command, reply, &link->error);
    }
    bson_destroy(command);
    bson_init(reply);
    return false;
}

bool link_change(struct link *link, bson_t *command)
{
    if (!link_is_well(link)) {
        bson_destroy(command);
        return false;
    }
    bson_t reply;
    struct error failure;
    bool done = mongo_run(link->router, "admin", command, &reply, &failure);
    if (!done) {
        link_note_failure(link, member_number(&reply, "code"), &failure);
    }
    bson_destroy(&reply);
    return done;
}

void link_note_failure(struct link *link, int64_t code, const struct error *failure)
{
    if (code) {
        link->refusals++;
        link->last_refusal = *failure;
    } else if (link_is_well(link)) {
        link->error = *failure;
    }
}

void batch_open(struct batch *batch, const bson_t *owner, const char *path)
{
    member_document(owner, path, &batch->array);
    bson_iter_init(&batch->place, &batch->array);
}

bool batch_next(struct batch *batch)
{
    if (!bson_iter_next(&batch->place)) {
        return false;
    }
    element_document(&batch->place, &batch->document);
    return true;
}
