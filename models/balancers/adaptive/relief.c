#include "models/balancers/adaptive/relief.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "models/balancers/adaptive/density.h"
#include "models/balancers/builtin.h"

#include <math.h>
#include <stdlib.h>

enum {
    MOVES_PER_ROUND = 16, /* of small chunks, up to a chunk size in all */
    COLDER_BY = 16,
};

struct choice {
    struct shardsim_cluster *cluster;
    const struct gauges *gauges;
    int32_t donor;
    struct relief_terms terms;
    const struct density *density;
    double own_load; /* the donor's, from this collection */
    double document_bytes, mean_bytes;
};

/* Some of a segment's samples, and the documents that they stand for. */
struct offer {
    const struct segment *segment;
    size_t first, end;
    int64_t documents;
    int32_t recipient;
    double relief, burden; /* the load that the donor loses, and that the recipient gains */
    shardsim_key last;     /* the highest key that they ask for, if they are wide */
    double score;
};

/* Reads that reach into the range from outside will go to both shards, and those that reach out of
 * it would too, so it grows to hold them. */
static void count_overlap(const struct choice *choice, struct offer *offer)
{
    const struct shardsim_operation *samples = offer->segment->samples;
    shardsim_key first = samples[offer->first].first;
    for (size_t i = offer->first; i < offer->end; i++) {
        offer->last = samples[i].last > offer->last ? samples[i].last : offer->last;
    }
    double touching = 0, starting = 0, count = (double)(offer->end - offer->first);
    for (size_t i = 0; i < choice->density->sample_count; i++) {
        const struct shardsim_operation *sample = &choice->density->samples[i];
        touching += sample->last >= first && sample->first <= offer->last;
        starting += sample->first >= first && sample->first <= offer->last;
    }
    bool stays_within = shardsim_chunk_at(choice->cluster, offer->last)->shard == choice->donor &&
                        shardsim_chunk_at(choice->cluster, offer->last)->max > offer->last + 1;
    offer->burden = offer->relief * touching / count;
    offer->documents =
        (int64_t)((double)offer->documents * fmax(starting, (touching + count) / 2) / count);
    offer->relief *= stays_within;
}

/* Takes the top of the segment, as hot spots drift upwards more often than down. */
static struct offer measure_out(const struct choice *choice, const struct segment *segment,
                                double wanted)
{
    double load = segment->share * choice->own_load;
    double part = segment->is_whole ? 1 : fmin(1, wanted / load);
    if (!segment->is_whole && !segment->is_coarse) {
        part = fmin(part,
                    choice->terms.most_bytes / choice->document_bytes / (double)segment->documents);
    }
    size_t count = (size_t)max64(1, llround(part * (double)segment->count));
    struct offer offer = {segment, segment->count - count, segment->count,
                          .documents = (int64_t)ceil(part * (double)segment->documents),
                          .relief = part * load};
    if (segment->is_coarse && !segment->is_whole) {
        const struct shardsim_operation *samples = segment->samples;
        while (offer.first > 0 && samples[offer.first - 1].first == samples[offer.first].first) {
            offer.first--;
        }
        part = (double)(offer.end - offer.first) / (double)segment->count;
        offer.documents = (int64_t)ceil(part * (double)segment->documents);
        offer.relief = part * load;
    }
    for (size_t i = 0; i < choice->density->segment_count && !segment->is_whole; i++) {
        const struct segment *key = &choice->density->segments[i];
        if (key->is_whole && key->samples->first >= segment->samples[offer.first].first &&
            key->samples->first < segment->samples[offer.end].first) {
            offer.relief += key->share * choice->own_load;
        }
    }
    offer.burden = offer.relief;
    if (segment->is_wide && !segment->is_whole) {
        count_overlap(choice, &offer);
    }
    return offer;
}

static struct offer weigh_offer(const struct choice *choice, const struct segment *segment,
                                int32_t recipient)
{
    const struct relief_terms *terms = &choice->terms;
    const struct gauge *from = &choice->gauges->shards[choice->donor];
    const struct gauge *to = &choice->gauges->shards[recipient];
    /* A higher cost on the recipient may be its hardware, and a lower one its kind of requests. */
    double weight = to->load > 0 ? fmax(1, to->load / to->rate / (from->load / from->rate)) : 1;
    double gap = from->load - to->load, room = (choice->gauges->mean_load - to->load) / weight;
    double wanted =
        fmin(from->load - terms->level, room > terms->grain ? room : gap / (1 + weight));
    if (gap < 2 * terms->grain) {
        return (struct offer){0};
    }
    /* It gives a little too little, as its orphans would keep it from taking any back. */
    struct offer offer = measure_out(choice, segment, 0.9 * wanted);
    offer.recipient = recipient;

    double gain = fmin(offer.relief, gap - weight * offer.burden);
    double bytes = (double)offer.documents * choice->document_bytes;
    double time_ns = MOVE_OVERHEAD_NS + bytes * choice->cluster->move_ns_per_byte;
    bool overfills =
        (double)choice->cluster->shards[recipient].bytes + bytes >
        terms->size_limit * choice->mean_bytes + (double)size_gap_bytes(choice->cluster);
    bool is_worth_it = 4 * gain > offer.burden && time_ns <= terms->budget_ns &&
                       time_ns * from->load <= terms->patience_ns * gain;
    offer.score = is_worth_it && !overfills ? gain / time_ns : 0;
    return offer;
}

static bool may_take(const struct shardsim_cluster *cluster, int32_t shard,
                     const struct shardsim_chunk *chunk)
{
    return !chunk->jumbo && shardsim_accepts(cluster, shard, chunk) &&
           !shardsim_has_orphans(cluster, shard, chunk);
}

/* The segment's offer to the least loaded shard that is free to take it. */
static struct offer make_offer(const struct choice *choice, const struct segment *segment)
{
    const struct shardsim_cluster *cluster = choice->cluster;
    const struct gauge *gauges = choice->gauges->shards;
    struct offer best = {0};
    for (int32_t shard = 0; shard < cluster->shard_count && segment->share > 0; shard++) {
        if (cluster->shards[shard].busy ||
            (best.segment && gauges[shard].load >= gauges[best.recipient].load)) {
            continue;
        }
        struct offer offer = weigh_offer(choice, segment, shard);
        if (offer.score > 0 &&
            may_take(cluster, shard,
                     shardsim_chunk_at(cluster, segment->samples[offer.first].first))) {
            best = offer;
        }
    }
    return best;
}

/* The key that has so many of the donor's documents between `min` and it, but at most `max`. */
static shardsim_key key_beyond(const struct choice *choice, shardsim_key min, shardsim_key max,
                               int64_t documents)
{
    const struct shardsim_cluster *cluster = choice->cluster;
    const struct shardsim_chunk *chunk = shardsim_chunk_at(cluster, min);
    documents += shardsim_documents_below(cluster, chunk, min);
    for (; chunk && chunk->max < max && documents >= chunk->documents;
         chunk = shardsim_next_chunk_on(cluster, choice->donor, chunk)) {
        documents -= chunk->documents;
    }
    shardsim_key key = chunk ? shardsim_key_at(cluster, chunk, documents) : max;
    key = key > min ? key : key_after(cluster, chunk, min);
    return key < max ? key : max;
}

/* Makes the key a bound between chunks, if the donor owns it. */
static bool cut_at(const struct choice *choice, shardsim_key key, const char *why)
{
    const struct shardsim_chunk *chunk = shardsim_chunk_at(choice->cluster, key);
    return chunk->shard != choice->donor || key == chunk->min || key >= chunk->max ||
           shardsim_split(choice->cluster, chunk, key, why);
}

static struct transfer cut_out(const struct choice *choice, struct offer offer)
{
    const struct segment *segment = offer.segment;
    const struct gauge *donor = &choice->gauges->shards[choice->donor];
    shardsim_key min = segment->samples[offer.first].first;
    shardsim_key max = segment->is_whole  ? operation_end(choice->cluster, segment->samples)
                       : segment->is_wide ? offer.last + 1
                                          : segment->samples[offer.end].first;
    if (!segment->is_whole && !segment->is_coarse && min < max) {
        max = key_beyond(choice, min, max, offer.documents);
    }
    const char *why = segment->is_whole && !segment->is_wide ? "a hot key" : "a hot range";
    if (min >= max || !cut_at(choice, max, why) || !cut_at(choice, min, why)) {
        return (struct transfer){0};
    }
    double share = offer.relief / donor->load * donor->rate / choice->gauges->rate;
    return (struct transfer){
        min, max, offer.recipient, share / (double)offer.documents, segment->is_wide, why};
}

struct transfer relief_choose(struct shardsim_cluster *cluster, const struct gauges *gauges,
                              int32_t donor, struct relief_terms terms)
{
    const struct gauge *gauge = &gauges->shards[donor];
    const struct shardsim_shard *shard = &cluster->shards[donor];
    struct choice choice = {
        .cluster = cluster,
        .gauges = gauges,
        .donor = donor,
        .terms = terms,
        .own_load = gauge->load * gauge->own_rate / gauge->rate,
        .document_bytes = (double)max64(shard->bytes, 1) / (double)max64(shard->documents, 1),
        .mean_bytes = mean_shard_bytes(cluster),
    };
    struct density *density = memory_resize(NULL, 1, sizeof *density);
    choice.density = density;
    density_survey(density, cluster, donor, terms.since_ns);
    double densest = 0;
    for (size_t i = 0; i < density->segment_count; i++) {
        const struct segment *segment = &density->segments[i];
        densest = fmax(densest, segment->is_whole ? 0 : density_of(segment));
    }
    struct offer best = {0};
    for (size_t i = 0; i < density->segment_count; i++) {
        /* Where orphans bar a shard from a hot spot, topping it up with cold data costs too much.
         */
        if (density_of(&density->segments[i]) < densest / COLDER_BY) {
            continue;
        }
        struct offer offer = make_offer(&choice, &density->segments[i]);
        best = offer.score > best.score ? offer : best;
    }
    struct transfer transfer = best.segment ? cut_out(&choice, best) : (struct transfer){0};
    free(density);
    return transfer;
}

void relief_continue(struct shardsim_cluster *cluster, int32_t donor, struct transfer *transfer)
{
    int64_t moves = 0, bytes = 0;
    const struct shardsim_chunk *chunk = chunk_from(cluster, donor, transfer->min);
    transfer->min = chunk ? chunk->min : transfer->max;
    for (; chunk && chunk->max <= transfer->max && moves < MOVES_PER_ROUND &&
           2 * bytes < cluster->chunk_size_bytes && may_take(cluster, transfer->recipient, chunk);
         chunk = shardsim_next_chunk_on(cluster, donor, chunk)) {
        shardsim_move_range(cluster, chunk, transfer->recipient, transfer->why);
        moves++;
        bytes += chunk->bytes;
    }
    if (!moves) {
        *transfer = (struct transfer){0};
    }
}

struct shardsim_chunk relief_collect(const struct shardsim_cluster *cluster,
                                     struct transfer *transfer, int64_t since_ns)
{
    struct shardsim_chunk moved = {0};
    const struct shardsim_chunk *chunk = shardsim_chunk_at(cluster, transfer->min);
    for (int moves = 0;
         chunk && chunk->shard == transfer->recipient && chunk->moved_ns >= since_ns &&
         chunk->max <= transfer->max && moves < MOVES_PER_ROUND;
         moves++, chunk = shardsim_next_chunk_on(cluster, transfer->recipient, chunk)) {
        moved.documents += chunk->documents;
        moved.bytes += chunk->bytes;
        transfer->min = chunk->max;
    }
    return moved;
}
