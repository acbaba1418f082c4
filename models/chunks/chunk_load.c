#include "models/chunks/chunk_load.h"

#include "base/memory.h"
#include "base/numbers.h"

#include <stdlib.h>

static struct chunk_load *roll(struct chunk_load *load, int64_t bucket_ns, int64_t now_ns)
{
    load = load ? load : memory_allocate(1, sizeof *load);
    int64_t current = now_ns / bucket_ns;
    for (int64_t bucket = max64(load->bucket_end_ns / bucket_ns, current - LOAD_RING + 1);
         bucket <= current; bucket++) {
        load->total_at[bucket % LOAD_RING] = load->total;
    }
    load->bucket_end_ns = (current + 1) * bucket_ns;
    return load;
}

static void keep_sample(struct chunk_load *load, struct shardsim_sample sample)
{
    size_t place = load->sample_count++ % SHARDSIM_SAMPLES_MAX;
    if (place == load->sample_capacity) {
        load->sample_capacity = place ? 2 * place : 2;
        load->samples = memory_resize(load->samples, load->sample_capacity, sizeof *load->samples);
    }
    load->samples[place] = sample;
}

void chunk_load_add(struct chunk_load **load, int64_t bucket_ns, int64_t now_ns, shardsim_key key,
                    double weight)
{
    if (!*load || now_ns >= (*load)->bucket_end_ns) {
        *load = roll(*load, bucket_ns, now_ns);
    }
    (*load)->total += weight;
    keep_sample(*load, (struct shardsim_sample){key, now_ns});
}

void chunk_load_destroy(struct chunk_load *load)
{
    if (load) {
        free(load->samples);
    }
    free(load);
}

double chunk_load_rate(const struct chunk_load *load, int64_t bucket_ns, int64_t since_ns,
                       int64_t now_ns, int64_t span_ns)
{
    /* The boundary nearest to the span's start, but at least half a bucket back. */
    span_ns = max64(bucket_ns, min64(span_ns, LOAD_BUCKETS * bucket_ns));
    int64_t bucket = max64(0, now_ns - span_ns + bucket_ns / 2) / bucket_ns;
    int64_t elapsed_ns = now_ns - max64(bucket * bucket_ns, since_ns);
    if (!load || bucket * bucket_ns >= load->bucket_end_ns || elapsed_ns <= 0) {
        return 0;
    }
    return (load->total - load->total_at[bucket % LOAD_RING]) * SECOND_NS / (double)elapsed_ns;
}

size_t chunk_load_samples(const struct chunk_load *load, int64_t since_ns,
                          struct shardsim_sample samples[SHARDSIM_SAMPLES_MAX])
{
    size_t count = 0;
    uint64_t end = load ? load->sample_count : 0;
    for (uint64_t n = end < SHARDSIM_SAMPLES_MAX ? 0 : end - SHARDSIM_SAMPLES_MAX; n < end; n++) {
        size_t place = n % SHARDSIM_SAMPLES_MAX;
        if (load->samples[place].at_ns >= since_ns) {
            samples[count++] = load->samples[place];
        }
    }
    return count;
}

struct chunk_load *chunk_load_cut(struct chunk_load *load, shardsim_key key, double upper_share)
{
    if (!load) {
        return NULL;
    }
    struct shardsim_sample samples[SHARDSIM_SAMPLES_MAX];
    size_t count = chunk_load_samples(load, 0, samples);
    struct chunk_load *upper = memory_allocate(1, sizeof *upper);
    load->sample_count = 0;
    for (size_t i = 0; i < count; i++) {
        keep_sample(samples[i].key < key ? load : upper, samples[i]);
    }
    double share = ((double)upper->sample_count + upper_share) / ((double)count + 1);
    upper->bucket_end_ns = load->bucket_end_ns;
    upper->total = load->total * share;
    load->total *= 1 - share;
    for (size_t i = 0; i < LOAD_RING; i++) {
        upper->total_at[i] = load->total_at[i] * share;
        load->total_at[i] *= 1 - share;
    }
    return upper;
}

/* A full ring says nothing of the time before its oldest sample, so the other's samples from then
 * would overstate its side. */
static int64_t complete_since_ns(const struct chunk_load *load)
{
    return load->sample_count > SHARDSIM_SAMPLES_MAX
               ? load->samples[load->sample_count % SHARDSIM_SAMPLES_MAX].at_ns
               : 0;
}

struct chunk_load *chunk_load_join(struct chunk_load *lower, struct chunk_load *upper,
                                   int64_t bucket_ns, int64_t now_ns)
{
    if (!lower || !upper) {
        return lower ? lower : upper;
    }
    roll(lower, bucket_ns, now_ns);
    roll(upper, bucket_ns, now_ns);
    lower->total += upper->total;
    for (size_t i = 0; i < LOAD_RING; i++) {
        lower->total_at[i] += upper->total_at[i];
    }
    struct shardsim_sample a[SHARDSIM_SAMPLES_MAX];
    struct shardsim_sample b[SHARDSIM_SAMPLES_MAX];
    int64_t since_ns = max64(complete_since_ns(lower), complete_since_ns(upper));
    size_t a_count = chunk_load_samples(lower, since_ns, a);
    size_t b_count = chunk_load_samples(upper, since_ns, b);
    lower->sample_count = 0;
    for (size_t i = 0, j = 0; i < a_count || j < b_count;) {
        bool from_a = j == b_count || (i < a_count && a[i].at_ns <= b[j].at_ns);
        keep_sample(lower, from_a ? a[i++] : b[j++]);
    }
    chunk_load_destroy(upper);
    return lower;
}
