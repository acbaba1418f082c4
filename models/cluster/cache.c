#include "models/cluster/cache.h"

#include <math.h>

/* The cache is shared out anew after this many reads, and some more for each collection. */
enum { SHARE_READS = 1024, SHARE_READS_EACH = 16 };

/* What stays of a portion if bytes are evicted `age` after their last use. This is Che's
 * approximation of a cache that evicts the least recently used. */
static double kept_bytes(const struct portion *portion, double age)
{
    double size = (double)(portion->bytes + portion_index_bytes(portion));
    return portion->heat > 0 && size > 0 ? -size * expm1(-portion->heat * age / size) : 0;
}

static double kept_in_all(const struct cache *cache, double age)
{
    double sum = 0;
    for (size_t i = 0; i < cache->portion_count; i++) {
        sum += kept_bytes(&cache->portions[i * cache->portion_stride], age);
    }
    return sum;
}

/* The age at which the cache is just full, to within a few percent. */
static double eviction_age(const struct cache *cache)
{
    double exponent = 0;
    for (int halvings = 0; halvings < 10; halvings++) {
        double step = ldexp(32, -halvings);
        exponent += kept_in_all(cache, exp2(exponent)) < (double)cache->bytes ? step : -step;
    }
    return exp2(exponent);
}

static void share_out(struct cache *cache)
{
    double age = eviction_age(cache);
    double kept = kept_in_all(cache, age);
    double users = 1;
    for (size_t i = 0; i < cache->portion_count; i++) {
        struct portion *portion = &cache->portions[i * cache->portion_stride];
        double own = kept_bytes(portion, age);
        portion->cache_bytes = own > 0 ? own / kept * (double)cache->bytes : 0;
        portion->heat = floor(portion->heat / 2);
        users += own > 0;
    }
    cache->newcomer_bytes = fmax((double)cache->bytes - kept, (double)cache->bytes / users);
    cache->reads = 0;
}

double cache_use(struct cache *cache, struct portion *portion, double bytes)
{
    portion->heat += bytes;
    if (++cache->reads > SHARE_READS + SHARE_READS_EACH * cache->portion_count) {
        share_out(cache);
    }
    return portion->cache_bytes > 0 ? portion->cache_bytes : cache->newcomer_bytes;
}
