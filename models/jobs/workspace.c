#include "models/jobs/workspace.h"

#include <stdlib.h>

void workspace_init(struct workspace *workspace, const struct cluster *cluster)
{
    *workspace = (struct workspace){
        .files = memory_allocate(cluster->shard_total, sizeof *workspace->files),
        .bytes = memory_allocate(cluster->shard_total, sizeof *workspace->bytes),
        .full_shard = -1,
    };
}

void workspace_finish(struct workspace *workspace)
{
    free(workspace->files);
    free(workspace->bytes);
}

void workspace_add(struct workspace *workspace, struct cluster *cluster, int32_t shard,
                   double bytes)
{
    struct shard *own = &cluster->shards[shard];
    struct portion *files = &workspace->files[shard];
    workspace->bytes[shard] += bytes;
    files->bytes = (int64_t)workspace->bytes[shard];
    shard_allocate(own, files, cluster->scenario->cluster.storage);
    double disk_bytes = own->hardware->disk_bytes;
    if (disk_bytes > 0 && (double)own->allocated_bytes > disk_bytes) {
        workspace->full_shard = shard;
    }
}

int64_t workspace_drop(struct workspace *workspace, struct cluster *cluster)
{
    int64_t most_bytes = 0;
    for (int32_t i = 0; i < cluster->shard_count; i++) {
        struct portion *files = &workspace->files[i];
        most_bytes = max64(most_bytes, files->file_bytes);
        files->bytes = 0;
        workspace->bytes[i] = 0;
        shard_drop_files(&cluster->shards[i], files, cluster->scenario->cluster.storage);
    }
    return most_bytes;
}
