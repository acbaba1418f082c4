#include "models/collection/paging.h"

#include "models/cluster/disk.h"
#include "models/collection/popularity.h"

#include <math.h>

/* WiredTiger keeps a compressed page within this, unless one document is larger. */
#define BLOCK_BYTES (32.0 * KIB)

/* What some work needs brought in, and later written back. */
struct bill {
    double missed;                /* pages */
    double read_in, written_back; /* in units of a usual page of documents */
    struct disk_traffic reads, writes;
};

/* So many pages of one tree. */
struct pages {
    struct tree_name tree;
    double count;
    bool in_a_row, changed;
};

static void add_traffic(struct disk_traffic *sum, struct disk_traffic traffic)
{
    sum->operations += traffic.operations;
    sum->bytes += traffic.bytes;
}

ALWAYS_INLINE double page_bytes(const struct cache *cache, struct tree_name tree)
{
    return tree.index ? cache->index_page_bytes
                      : max_real(cache->page_bytes, (double)portion_mean_bytes(tree.portion));
}

ALWAYS_INLINE struct disk_traffic traffic_for(const struct shard *shard, const struct pages *pages,
                                              double count)
{
    const struct cache *cache = &shard->cache;
    double bytes = page_bytes(cache, pages->tree);
    if (pages->tree.index) {
        return (struct disk_traffic){count, count * bytes};
    }
    struct disk_traffic each = disk_stream(shard->hardware, bytes);
    if (pages->in_a_row) {
        return (struct disk_traffic){max_real(count * each.operations, min_real(count, 1)),
                                     count * each.bytes};
    }
    double largest =
        max_real(BLOCK_BYTES, (double)portion_mean_bytes(pages->tree.portion) / cache->compression);
    return (struct disk_traffic){count * max_real(1, each.operations),
                                 count * min_real(each.bytes, largest)};
}

/* `missed` counts pages. One that is changed and has not been used lately is written back for that
 * change alone. */
ALWAYS_INLINE void add_pages(struct bill *bill, const struct shard *shard,
                             const struct pages *pages, struct miss_chances missed)
{
    if (missed.at[CACHE_ENGINE] > 0) {
        double size = max_real(1, page_bytes(&shard->cache, pages->tree) / shard->cache.page_bytes);
        bill->missed += missed.at[CACHE_ENGINE];
        bill->read_in += missed.at[CACHE_ENGINE] * size;
        add_traffic(&bill->reads, traffic_for(shard, pages, missed.at[CACHE_FILES]));
        if (pages->changed) {
            bill->written_back += missed.at[CACHE_ENGINE] * page_bytes(&shard->cache, pages->tree) /
                                  shard->cache.page_bytes;
            add_traffic(&bill->writes, traffic_for(shard, pages, missed.at[CACHE_ENGINE]));
        }
    }
}

static struct miss_chances times(struct miss_chances chances, double count)
{
    return (struct miss_chances){
        {chances.at[CACHE_ENGINE] * count, chances.at[CACHE_FILES] * count}};
}

/* A request misses whole pages, and which requests do decides the percentiles. */
ALWAYS_INLINE struct miss_chances whole(struct cache *cache, struct miss_chances missed)
{
    double luck = random_unit(random_next(&cache->luck));
    double pages = floor(missed.at[CACHE_ENGINE] + luck);
    return (struct miss_chances){{pages, min_real(pages, floor(missed.at[CACHE_FILES] + luck))}};
}

/* The disk's limits can let a lone reader use more than one place's share, so it takes several. */
static double read_disk(struct shard *shard, bool on_secondary, int64_t now_ns,
                        const struct bill *bill)
{
    const struct hardware *hardware = shard->hardware;
    struct disk_traffic all = bill->reads;
    add_traffic(&all, bill->writes);
    double own_ns = disk_alone_ns(hardware, bill->reads) * shard->slowdown;
    double held_ns = disk_queue_ns(hardware, all) * shard->slowdown;
    if (held_ns <= 0) {
        return 0;
    }
    double places = min_real(ceil(min_real(held_ns / max_real(own_ns, 1), bill->reads.operations)),
                             hardware->disk_queue);
    places = max_real(1, places);
    int64_t end_ns = now_ns;
    for (int i = 0; i < (int)places; i++) {
        end_ns = station_serve(on_secondary ? &shard->secondary_disks : &shard->disk, now_ns,
                               held_ns / places);
    }
    shard->tally.disk_ns += on_secondary ? 0 : held_ns / hardware->disk_queue;
    return max_real(0, (double)(end_ns - now_ns) - held_ns / places) + own_ns;
}

static int64_t pay(struct shard *shard, bool on_secondary, int64_t now_ns, const struct bill *bill)
{
    if (bill->missed <= 0) {
        return 0;
    }
    double miss_ns = shard->hardware->cache_miss_ns;
    (on_secondary ? shard_work_on_secondary : shard_work)(
        shard, now_ns,
        bill->read_in * miss_ns + bill->written_back * shard->hardware->write_back_ns);
    /* The request has queued for a core already, so that work delays it only by its length. */
    double delay_ns =
        read_disk(shard, on_secondary, now_ns, bill) + bill->read_in * miss_ns * shard->slowdown;
    return (int64_t)min_real(delay_ns, TIME_MAX_NS);
}

static int64_t pay_for_request(struct shard *shard, bool on_secondary, int64_t now_ns,
                               const struct bill *bill)
{
    shard->tally.misses += bill->missed > 0;
    return pay(shard, on_secondary, now_ns, bill);
}

static struct miss_chances touch_tree(struct shard *shard, const struct touch *touch)
{
    return shard_fits_cache(shard) ? (struct miss_chances){0} : cache_touch(&shard->cache, touch);
}

/* Each document has an entry at any place in each index whose keys do not only rise. */
static void change_indexes(struct bill *bill, struct collection *collection, int32_t index,
                           double documents)
{
    struct shard *shard = &collection->cluster->shards[index];
    struct portion *portion = &collection->portions[index];
    portion->indexed += documents;
    for (int i = 0; i < (int)collection->layout.scattered_indexes; i++) {
        struct pages pages = {{portion, collection->layout.scattered[i]}, documents, false, true};
        struct touch touch = {.tree = pages.tree,
                              .requests = &portion->indexed,
                              .neighbours = NEIGHBOURS_STREWN,
                              .chance = 1 / max_real(1, (double)portion->documents),
                              .entries = documents,
                              .overlap = 1};
        add_pages(bill, shard, &pages,
                  whole(&shard->cache, times(touch_tree(shard, &touch), documents)));
    }
}

int64_t paging_insert(struct collection *collection, int32_t index, double documents, double bytes)
{
    struct shard *shard = &collection->cluster->shards[index];
    struct bill bill = {0};
    cache_pass(&shard->cache, bytes);
    change_indexes(&bill, collection, index, documents);
    return pay_for_request(shard, false, collection->cluster->sim.now_ns, &bill);
}

/* The pages that so many entries take, if they lie side by side from any place on. */
static double pages_in_a_row(double entries, double entry_bytes, double page_bytes)
{
    return entries > 1 ? 1 + (entries - 1) * entry_bytes / page_bytes : entries;
}

ALWAYS_INLINE void read_documents(struct bill *bill, struct shard *shard, const struct touch *touch,
                                  const struct operation *operation, const struct search *search)
{
    struct cache *cache = &shard->cache;
    struct pages pages = {touch->tree, search->examined, touch->sequential && search->examined > 1,
                          false};
    if (pages.in_a_row) {
        pages.count =
            pages_in_a_row(search->examined, (double)portion_mean_bytes(pages.tree.portion),
                           page_bytes(cache, pages.tree));
    }
    struct miss_chances missed = times(touch_tree(shard, touch), pages.count);
    if (cache->arrival_count) {
        double cold = cache_warm(cache, pages.tree.portion, operation->key, pages.count);
        missed.at[CACHE_ENGINE] = max_real(missed.at[CACHE_ENGINE], cold);
        missed.at[CACHE_FILES] = max_real(missed.at[CACHE_FILES], cache->file_bytes > 0 ? 0 : cold);
    }
    missed = whole(cache, missed);
    /* Of the documents that it looks at, a write changes only its matches. */
    double changed =
        operation->kind == OPERATION_QUERY ? 0 : min_real(1, search->returned / search->examined);
    struct pages dirty = {pages.tree, 0, pages.in_a_row, true};
    add_pages(bill, shard, &dirty, times(missed, changed));
    add_pages(bill, shard, &pages, times(missed, 1 - changed));
}

FOR_EACH_PROCESSOR int64_t paging_search(struct collection *collection, int32_t index,
                                         const struct operation *operation,
                                         const struct search *search)
{
    struct cluster *cluster = collection->cluster;
    struct shard *shard = &cluster->shards[index];
    if (!shard->cache.watched && !shard_fits_cache(shard)) {
        for (int32_t i = 0; i < cluster->shard_total; i++) {
            cache_watch(&cluster->shards[i].cache);
        }
    }
    struct touches touches = popularity_of(collection, index, operation, search);
    struct bill bill = {0};
    if (search->indexed) {
        struct pages pages = {touches.index.tree,
                              pages_in_a_row(max_real(1, search->examined), INDEX_ENTRY_BYTES,
                                             shard->cache.index_page_bytes),
                              false, false};
        add_pages(&bill, shard, &pages,
                  whole(&shard->cache, times(touch_tree(shard, &touches.index), pages.count)));
    }
    if (search->examined > 0) {
        read_documents(&bill, shard, &touches.documents, operation, search);
    }
    if (operation->kind == OPERATION_DELETE && search->returned > 0) {
        change_indexes(&bill, collection, index, search->returned);
    }
    return pay_for_request(shard, search->on_secondary, cluster->sim.now_ns, &bill);
}

struct sweep sweep_to_copy(const struct collection *collection, int32_t shard, int64_t documents)
{
    const struct portion *portion = &collection->portions[shard];
    if (collection->layout.key_rises || documents <= 0 || documents >= portion->documents) {
        return (struct sweep){SWEEP_READS, 0};
    }
    double pages =
        (double)portion->bytes / page_bytes(&collection->cluster->shards[shard].cache,
                                            (struct tree_name){&collection->portions[shard], NULL});
    return (struct sweep){SWEEP_READS,
                          -pages * expm1(-(double)documents / pages) / (double)documents};
}

struct sweep sweep_to_delete(const struct collection *collection)
{
    return (struct sweep){SWEEP_DELETES, !collection->layout.key_rises};
}

static struct bill bill_for_sweep(const struct collection *collection, int32_t index,
                                  struct sweep sweep, double documents)
{
    const struct shard *shard = &collection->cluster->shards[index];
    struct portion *portion = &collection->portions[index];
    struct bill bill = {0};
    if (shard_fits_cache(shard)) {
        return bill;
    }
    struct pages pages = {
        {portion, NULL}, documents * sweep.pages, sweep.pages == 0, sweep.action != SWEEP_READS};
    if (pages.in_a_row) {
        pages.count =
            documents * (double)portion_mean_bytes(portion) / page_bytes(&shard->cache, pages.tree);
    }
    add_pages(&bill, shard, &pages, times(cache_peek(&shard->cache, pages.tree), pages.count));
    for (int i = 0; sweep.action == SWEEP_DELETES && i < (int)collection->layout.scattered_indexes;
         i++) {
        pages = (struct pages){{portion, collection->layout.scattered[i]}, documents, false, true};
        if (pages.tree.index != collection->layout.spec->shard_key.fields) {
            add_pages(&bill, shard, &pages,
                      times(cache_peek(&shard->cache, pages.tree), documents));
        }
    }
    return bill;
}

int64_t paging_sweep(struct collection *collection, int32_t index, struct sweep sweep,
                     int64_t documents)
{
    struct shard *shard = &collection->cluster->shards[index];
    struct bill bill = bill_for_sweep(collection, index, sweep, (double)documents);
    cache_pass(&shard->cache, bill.missed * shard->cache.page_bytes);
    return pay(shard, false, collection->cluster->sim.now_ns, &bill);
}

double paging_sweep_each_ns(const struct collection *collection, int32_t index, struct sweep sweep)
{
    enum { DOCUMENTS = 1 << 20 }; /* so many that the first read does not count */
    const struct hardware *hardware = collection->cluster->shards[index].hardware;
    struct bill bill = bill_for_sweep(collection, index, sweep, DOCUMENTS);
    return (disk_alone_ns(hardware, bill.reads) + bill.read_in * hardware->cache_miss_ns) /
           DOCUMENTS;
}

void paging_restart(struct cluster *cluster, struct collection *collections, size_t count)
{
    for (int32_t i = 0; i < cluster->shard_total; i++) {
        cache_forget(&cluster->shards[i].cache);
    }
    for (size_t i = 0; i < count; i++) {
        arena_finish(&collections[i].habit_arena);
        collections[i].habits = NULL;
    }
}
