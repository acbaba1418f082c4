#include "real/driver/outside/mirror.h"

#include "base/numbers.h"
#include "real/driver/collection.h"

#include <stdlib.h>

void mirror_init(struct mirror *mirror, struct link *link, const struct collection_spec *spec)
{
    const struct scenario *scenario = link->cluster->scenario;
    *mirror = (struct mirror){
        .link = link,
        .names = &link->target->collections[spec->number],
        .spec = spec,
    };
    keys_init(&mirror->keys, scenario, link->target, spec, &link->error);
    index_init(&mirror->index, link, mirror->names, &mirror->keys);
    chunks_init(&mirror->table, scenario, spec, 0, mirror->keys.codec.bits,
                mirror->names->documents);
}

void mirror_finish(struct mirror *mirror)
{
    chunks_finish(&mirror->table);
    keys_finish(&mirror->keys);
    free(mirror->leftovers);
    index_finish(&mirror->index);
}

int64_t mirror_chunk_size_bytes(const struct mirror *mirror)
{
    int64_t own = mirror->spec->chunk_size_bytes;
    return own ? own : mirror->link->cluster->scenario->cluster.chunk_size_bytes;
}

static struct handle handle_of(const struct mirror *mirror)
{
    return (struct handle){mirror->link->cluster, mirror->link->router, mirror->names,
                           mirror->spec};
}

struct shardsim_chunk mirror_part_below(struct mirror *mirror, const struct chunk *chunk,
                                        shardsim_key key)
{
    struct shardsim_chunk part = chunk->view;
    part.max = key;
    return index_count(&mirror->index, part);
}

static void set_size(struct mirror *mirror, struct chunk *chunk, int64_t documents, int64_t bytes)
{
    chunks_count(&mirror->table, chunk, documents - chunk->view.documents,
                 bytes - chunk->view.bytes);
}

static void count(struct mirror *mirror, struct chunk *chunk)
{
    struct shardsim_chunk now = index_count(&mirror->index, chunk->view);
    if (link_is_well(mirror->link)) {
        mirror->standing.upheavals += now.bytes != chunk->view.bytes;
        set_size(mirror, chunk, now.documents, now.bytes);
    }
}

void mirror_note_writes(struct mirror *mirror)
{
    mirror->recounts_due = mirror->table.count;
    index_forget(&mirror->index);
}

void mirror_recount(struct mirror *mirror)
{
    struct chunk *chunk = chunks_find(&mirror->table, mirror->recount_from);
    count(mirror, chunk);
    mirror->recount_from = chunk->next ? chunk->view.max : KEY_MIN;
    mirror->recounts_due--;
}

/* The table has no keys to share the size out by, so the owner is asked. */
static struct chunk *cut(struct mirror *mirror, struct chunk *chunk, shardsim_key key)
{
    set_size(mirror, chunk, 0, 0);
    return chunks_split(&mirror->table, chunk, key);
}

struct chunk *mirror_split(struct mirror *mirror, struct chunk *chunk, shardsim_key key)
{
    shardsim_key middle = keys_round_up(&mirror->keys, key);
    if (middle <= keys_round_up(&mirror->keys, chunk->view.min) ||
        middle >= keys_round_up(&mirror->keys, chunk->view.max)) {
        return NULL;
    }
    bson_t *command = BCON_NEW("split", BCON_UTF8(mirror->names->namespace));
    keys_append(&mirror->keys, command, "middle", key);
    if (!link_change(mirror->link, command)) {
        return NULL;
    }
    struct shardsim_chunk whole = chunk->view, lower = mirror_part_below(mirror, chunk, key);
    index_note_cut(&mirror->index, lower);
    struct chunk *upper = cut(mirror, chunk, key);
    set_size(mirror, chunk, lower.documents, lower.bytes);
    set_size(mirror, upper, max64(0, whole.documents - lower.documents),
             max64(0, whole.bytes - lower.bytes));
    mirror->recounts_due += mirror->recounts_due > 0;
    return upper;
}

bool mirror_merge(struct mirror *mirror, struct chunk *chunk)
{
    bson_t *command = BCON_NEW("mergeChunks", BCON_UTF8(mirror->names->namespace));
    keys_append_bounds(&mirror->keys, command, chunk->view.min, chunk->next->view.max);
    if (!link_change(mirror->link, command)) {
        return false;
    }
    chunks_merge(&mirror->table, chunk, link_now_ns(mirror->link));
    return true;
}

bool mirror_cut_after(struct mirror *mirror, struct chunk *chunk, int64_t documents)
{
    struct shardsim_chunk rest = chunk->view;
    shardsim_key key = index_key_at(&mirror->index, rest, documents);
    if (key < rest.max && key == index_key_at(&mirror->index, rest, 0)) {
        rest.min = key + 1;
        key = index_key_at(&mirror->index, rest, 0);
        if (key == rest.max) {
            return false;
        }
    }
    if (key < rest.max) {
        mirror_split(mirror, chunk, key);
    }
    return true;
}

void mirror_flag_jumbo(struct mirror *mirror, struct chunk *chunk)
{
    struct handle handle = handle_of(mirror);
    bson_t filter = BSON_INITIALIZER;
    keys_append(&mirror->keys, &filter, "min", chunk->view.min);
    if (link_is_well(mirror->link) &&
        collection_flag_jumbo(&handle, &filter, &mirror->link->error)) {
        chunks_set_jumbo(&mirror->table, chunk, true);
    }
    bson_destroy(&filter);
}

static bool overlap(const struct leftover *leftover, int32_t shard,
                    const struct shardsim_chunk *chunk)
{
    return leftover->shard == shard && leftover->min < chunk->max && chunk->min < leftover->max;
}

bool mirror_has_leftovers(const struct mirror *mirror, int32_t shard,
                          const struct shardsim_chunk *chunk)
{
    bool found = false;
    for (size_t i = 0; !found && i < mirror->leftover_count; i++) {
        found = overlap(&mirror->leftovers[i], shard, chunk);
    }
    return found;
}

void mirror_check_leftovers(struct mirror *mirror)
{
    int64_t now_ns = link_now_ns(mirror->link);
    for (size_t i = mirror->leftover_count; i-- > 0;) {
        struct leftover *leftover = &mirror->leftovers[i];
        struct shardsim_chunk range = {leftover->min, leftover->max, .shard = leftover->shard};
        if (now_ns >= leftover->check_ns && index_key_at(&mirror->index, range, 0) == range.max) {
            *leftover = mirror->leftovers[--mirror->leftover_count];
            mirror->standing.upheavals++;
        }
    }
}

static void hand_over(struct mirror *mirror, struct chunk *chunk, int32_t owner)
{
    const struct shardsim_chunk *view = &chunk->view;
    if (view->shard == owner) {
        return;
    }
    int64_t now_ns = mirror->standing.sharded ? link_now_ns(mirror->link) : 0;
    /* A recipient has deleted whatever leftovers were in the way. */
    for (size_t i = mirror->leftover_count; i-- > 0;) {
        if (overlap(&mirror->leftovers[i], owner, view)) {
            mirror->leftovers[i] = mirror->leftovers[--mirror->leftover_count];
        }
    }
    if (mirror->standing.sharded) {
        int64_t delay_ns = mirror->link->cluster->scenario->cluster.orphan_cleanup_delay_ns;
        mirror->leftovers = memory_reserve(mirror->leftovers, &mirror->leftover_capacity,
                                           mirror->leftover_count + 1, sizeof *mirror->leftovers);
        mirror->leftovers[mirror->leftover_count++] =
            (struct leftover){view->min, view->max, view->shard, now_ns + delay_ns};
    }
    chunks_move(&mirror->table, chunk, owner, now_ns);
    index_forget(&mirror->index);
}

static void follow(struct mirror *mirror, const struct placement *real)
{
    struct chunk *chunk = mirror->table.first;
    bool was_cut = !mirror->standing.sharded; /* so that its size is not known */
    for (size_t i = 0; chunk && i < real->chunk_count; i++, chunk = chunk->next) {
        shardsim_key max = i + 1 < real->chunk_count
                               ? keys_encode(&mirror->keys, real->chunks[i + 1].min)
                               : KEY_MAX;
        int32_t owner = real->chunks[i].shard;
        bool unknown = was_cut || chunk->view.shard != owner;
        while (keys_round_up(&mirror->keys, chunk->view.max) < max) {
            hand_over(mirror, chunk, owner);
            hand_over(mirror, chunk->next, owner);
            chunks_merge(&mirror->table, chunk, link_now_ns(mirror->link));
        }
        was_cut = max > chunk->view.min && max < chunk->view.max;
        if (was_cut) {
            cut(mirror, chunk, max);
        }
        hand_over(mirror, chunk, owner);
        chunks_set_jumbo(&mirror->table, chunk, real->chunks[i].jumbo);
        if (unknown || was_cut) {
            count(mirror, chunk);
        }
    }
}

/* MongoDB's own balancer would cut the chunks at the zones' edges. */
static void mark_zones(struct mirror *mirror)
{
    for (size_t i = 0; i < mirror->spec->zone_range_count; i++) {
        const struct zone_range *range = &mirror->spec->zone_ranges[i];
        shardsim_key edges[] = {keys_encode(&mirror->keys, range->min),
                                keys_encode(&mirror->keys, range->max)};
        for (size_t k = 0; k < COUNT_OF(edges); k++) {
            mirror_split(mirror, chunks_find(&mirror->table, edges[k]), edges[k]);
        }
        for (struct chunk *chunk = chunks_find(&mirror->table, edges[0]);
             chunk && chunk->view.min < edges[1]; chunk = chunk->next) {
            chunks_set_zone(&mirror->table, chunk, range->zone);
        }
    }
}

void mirror_read_table(struct mirror *mirror)
{
    struct handle handle = handle_of(mirror);
    struct arena arena = {0};
    struct placement real;
    if (!mirror->held && link_is_well(mirror->link) &&
        placement_read_table(&handle, &arena, &real, &mirror->link->error) && real.chunk_count) {
        follow(mirror, &real);
        if (!mirror->standing.sharded) {
            mark_zones(mirror);
        }
        mirror->standing.sharded = true;
        chunks_free_retired(&mirror->table);
    }
    arena_finish(&arena);
}
