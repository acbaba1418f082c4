#include "models/balancers/adaptive/relief.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "models/balancers/builtin.h"

#include <math.h>
#include <stdlib.h>

/* A transfer reaches up to an earlier cut that is within so many gaps between samples. */
#define GAPS_TO_A_CUT 6

/* Loads that differ by less are left as they are. */
#define GRAINS_IN_A_GAP 1.4

/* The share of a move's overhead in which it only waits, and costs nobody anything. */
#define OVERHEAD_IN_WAITING 0.75

/* Where orphans bar a shard from a hot spot, it gets no data that is colder by this factor. */
#define COLDER_BY 16

/* Wide reads are parted if the recipient gains so much of the load that the donor loses. */
#define PARTED_BURDEN 1.25

/* A drifting load's next keys go in stripes that will have this share of the mean load. They spare
 * the donor several small moves, and so count for more. */
#define STRIPE_SHARE 0.7
#define STRIPE_WORTH 2

struct choice {
    const struct shardsim_cluster *cluster;
    const struct gauges *gauges;
    int32_t donor;
    struct relief_terms terms;
    const struct density *density;
    double own_load; /* the donor's, from this collection */
    double document_bytes, mean_bytes;
    double most_bytes; /* in one transfer, where its keys allow a cut */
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

static bool owns_any(const struct choice *choice, shardsim_key first, shardsim_key last)
{
    const struct shardsim_chunk *chunk = chunk_from(choice->cluster, choice->donor, first);
    return first <= last && chunk && chunk->min <= last;
}

/* Reads that reach into the range from outside will go to both shards, and those that reach out of
 * it would too, so it grows to hold them. */
static void count_overlap(const struct choice *choice, struct offer *offer)
{
    const struct shardsim_operation *samples = offer->segment->samples;
    shardsim_key first = samples[offer->first].first;
    for (size_t i = offer->first; i < offer->end; i++) {
        offer->last = samples[i].last > offer->last ? samples[i].last : offer->last;
    }
    double touching = 0, starting = 0, leaving = 0, count = (double)(offer->end - offer->first);
    for (size_t i = 0; i < choice->density->sample_count; i++) {
        const struct shardsim_operation *sample = &choice->density->samples[i];
        bool starts = sample->first >= first && sample->first <= offer->last;
        touching += sample->last >= first && sample->first <= offer->last;
        starting += starts;
        leaving += starts && !owns_any(choice, offer->last + 1, sample->last);
    }
    offer->burden = offer->relief * touching / count;
    offer->relief *= leaving / count;
    offer->documents =
        (int64_t)((double)offer->documents * fmax(starting, (touching + count) / 2) / count);
}

/* Takes the top of the segment, as hot spots drift upwards more often than down. */
static struct offer measure_out(const struct choice *choice, const struct segment *segment,
                                double wanted, double most_bytes)
{
    double load = segment->share * choice->own_load;
    double part = fmin(1, wanted / load);
    double bytes = (double)segment->documents * choice->document_bytes;
    part = is_whole(segment) ? 1 : fmin(part, most_bytes / bytes);
    size_t count = (size_t)max64(1, llround(part * (double)segment->count));
    struct offer offer = {segment, segment->count - count, segment->count,
                          .documents = (int64_t)ceil(part * (double)segment->documents),
                          .relief = part * load};
    if (segment->is_coarse && !is_whole(segment)) {
        const struct shardsim_operation *samples = segment->samples;
        while (offer.first > 0 && samples[offer.first - 1].first == samples[offer.first].first) {
            offer.first--;
        }
        part = (double)(offer.end - offer.first) / (double)segment->count;
        offer.documents = (int64_t)ceil(part * (double)segment->documents);
        offer.relief = part * load;
    }
    for (size_t i = 0; i < choice->density->segment_count && !is_whole(segment); i++) {
        const struct segment *key = &choice->density->segments[i];
        if (is_whole(key) && key->samples->first >= segment->samples[offer.first].first &&
            key->samples->first < segment->max) {
            offer.relief += key->share * choice->own_load;
        }
    }
    offer.burden = offer.relief;
    if (segment->is_wide) {
        count_overlap(choice, &offer);
    }
    return offer;
}

/* A longer range keeps wide reads together, so for those it passes `most_bytes`. */
static struct offer measure_within(const struct choice *choice, const struct segment *segment,
                                   double wanted, double most_bytes)
{
    struct offer offer = measure_out(choice, segment, wanted, most_bytes);
    bool parts_reads = offer.burden > PARTED_BURDEN * offer.relief;
    return parts_reads ? measure_out(choice, segment, wanted, INFINITY) : offer;
}

/* Its gain for its time; 0 unless it meets the terms. */
static double score_of(const struct choice *choice, const struct offer *offer, double gain)
{
    const struct shardsim_cluster *cluster = choice->cluster;
    const struct relief_terms *terms = &choice->terms;
    double load = choice->gauges->shards[choice->donor].load;
    double bytes = (double)offer->documents * choice->document_bytes;
    double moves = ceil(bytes / largest_move_bytes(cluster));
    double time_ns = moves * terms->pace.overhead_ns + bytes * terms->pace.ns_per_byte;
    double work_ns = time_ns - OVERHEAD_IN_WAITING * moves * terms->pace.overhead_ns;

    bool pays = gain > 0 && work_ns * load <= terms->patience_ns * gain;
    bool is_affordable = moves <= WIDE_MOVES_MAX && time_ns <= terms->budget_ns;
    bool keeps_up =
        offer->segment->kind == SEGMENT_TOP || offer->segment->kind == SEGMENT_LATEST ||
        time_ns * load <= terms->chasing_share * choice->density->turnover_ns * offer->relief;
    bool fits = (double)cluster->shards[offer->recipient].bytes + bytes <=
                terms->size_limit * choice->mean_bytes + (double)size_gap_bytes(cluster);
    return pays && is_affordable && keeps_up && fits ? gain / time_ns : 0;
}

/* How many times its own room a recipient gets, to pass the rest on. Where a move's time is mostly
 * overhead, halving the load again and again is far quicker than one move for each shard. */
static double rooms_to_relay(const struct choice *choice, const struct segment *segment,
                             double excess, double room)
{
    const struct pace *pace = &choice->terms.pace;
    double documents = room / choice->own_load / density_of(segment);
    double copying_ns = documents * choice->document_bytes * pace->ns_per_byte;
    double rooms = fmin(excess / room / 2 + 1, pace->overhead_ns / copying_ns);
    return choice->terms.may_relay ? fmax(1, floor(rooms)) : 1;
}

/* At least half of the stripe's load is yet to come, so it gains by all of the gap. */
static struct offer offer_a_stripe(const struct choice *choice, const struct segment *ahead,
                                   int32_t recipient, double gap)
{
    double document_load = density_of(ahead) * choice->own_load;
    double documents = fmin(STRIPE_SHARE * choice->gauges->mean_load / document_load,
                            choice->most_bytes / choice->document_bytes);
    struct offer offer = {.segment = ahead,
                          .documents = (int64_t)ceil(documents),
                          .recipient = recipient,
                          .relief = documents * document_load};
    double gain = offer.relief * gap / choice->gauges->shards[choice->donor].load;
    offer.score = STRIPE_WORTH * score_of(choice, &offer, gain);
    offer.relief *= fmin((double)ahead->documents / documents, 0.5);
    return offer;
}

static struct offer weigh_offer(const struct choice *choice, const struct segment *segment,
                                int32_t recipient)
{
    const struct gauges *gauges = choice->gauges;
    const struct gauge *from = &gauges->shards[choice->donor], *to = &gauges->shards[recipient];
    double size = to->cores / from->cores;
    /* A higher cost on the recipient may be its hardware, and a lower one its kind of requests. */
    double weight =
        fmax(1 / size, to->load > 0 ? to->load / to->rate / (from->load / from->rate) : 0);
    double gap = from->load - to->load, room = (gauges->mean_load - to->load) / weight;
    /* It keeps a little too much, as its orphans would keep it from taking any back. */
    double excess = (gauges->is_unsure ? 0.5 : 0.9) * (from->load - gauges->mean_load);
    double wanted = fmin(excess, room > choice->terms.grain
                                     ? room * rooms_to_relay(choice, segment, excess, room)
                                     : gap / (1 + weight));
    bool is_too_far = to->detour_ns - from->detour_ns > fmax(0, from->request_ns - to->request_ns);
    if (gap < GRAINS_IN_A_GAP * choice->terms.grain || is_too_far) {
        return (struct offer){0};
    }
    if (segment->kind == SEGMENT_AHEAD) {
        return offer_a_stripe(choice, segment, recipient, gap);
    }
    struct offer offer = measure_within(choice, segment, wanted, choice->most_bytes);
    offer.recipient = recipient;

    /* Waits grow with the square of a load, so the gain is by how much the squares' sum falls. */
    double burden = weight * offer.burden;
    double gain =
        (offer.relief * (from->load - offer.relief / 2) - size * burden * (to->load + burden / 2)) /
        from->load;
    bool trades_places = burden >= 0.8 * gap;
    offer.score = trades_places ? 0 : score_of(choice, &offer, gain);
    return offer;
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
    return key < max ? key : max;
}

/* The samples only mark off about so many documents, so the index has the last word. */
static void count_off(const struct choice *choice, const struct offer *offer,
                      struct transfer *transfer)
{
    const struct segment *segment = offer->segment;
    const struct shardsim_chunk *chunk = shardsim_chunk_at(choice->cluster, transfer->max - 1);
    int64_t rest =
        transfer->max == chunk->max
            ? 0
            : chunk->documents - shardsim_documents_below(choice->cluster, chunk, transfer->max);
    bool takes_rest = rest * (int64_t)segment->count <= GAPS_TO_A_CUT * segment->documents;
    transfer->max = takes_rest ? chunk->max : transfer->max;
    transfer->min = key_beyond(choice, segment->min, transfer->max,
                               segment->documents + (takes_rest ? rest : 0) - offer->documents);
}

/* The lowest key above all that a repeated filter asks for. */
static shardsim_key filter_end(const struct shardsim_cluster *cluster,
                               const struct shardsim_operation *filter)
{
    const struct shardsim_chunk *chunk = shardsim_chunk_at(cluster, filter->last);
    if (filter->last > filter->first && filter->last < chunk->max) {
        return filter->last + 1; /* the next document's key would cut into the next range */
    }
    return key_after(cluster, chunk, filter->last);
}

static struct transfer transfer_of(const struct choice *choice, const struct offer *offer)
{
    const struct segment *segment = offer->segment;
    double share = offer->relief / choice->gauges->shards[choice->donor].load;
    struct transfer transfer = {
        .kind = segment->kind,
        .min = segment->min,
        .max = segment->max,
        .donor = choice->donor,
        .recipient = offer->recipient,
        .documents = offer->documents,
        .document_share = share / (double)offer->documents,
        .is_wide = segment->is_wide,
    };
    if (segment->kind == SEGMENT_KEY) {
        transfer.min = segment->samples->first;
        transfer.max = filter_end(choice->cluster, segment->samples);
    } else if (segment->kind == SEGMENT_AHEAD) {
        int64_t passed = max64(0, segment->documents - offer->documents / 2);
        transfer.min = key_beyond(choice, segment->min, segment->max, passed);
        transfer.max = key_beyond(choice, transfer.min, segment->max, offer->documents);
    } else if (segment->kind == SEGMENT_RANGE) {
        transfer.min = segment->samples[offer->first].first;
        transfer.max = segment->is_wide ? offer->last + 1 : segment->max;
        if (!segment->is_coarse && transfer_is_open(&transfer)) {
            count_off(choice, offer, &transfer);
        }
    }
    return transfer;
}

struct transfer relief_choose(const struct shardsim_cluster *cluster, const struct gauges *gauges,
                              int32_t donor, struct relief_terms terms, struct front *front)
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
        /* The cut may fall a little off, and must not make two moves of one. */
        .most_bytes =
            0.98 * fmin(largest_move_bytes(cluster), terms.copying_ns / terms.pace.ns_per_byte),
    };
    struct density *density = memory_resize(NULL, 1, sizeof *density);
    choice.density = density;
    density_survey(density, cluster, donor, terms.evidence, front);
    double densest = 0;
    for (size_t i = 0; i < density->segment_count; i++) {
        const struct segment *segment = &density->segments[i];
        densest = fmax(densest, segment->kind == SEGMENT_RANGE ? density_of(segment) : 0);
    }
    struct offer best = {0};
    for (size_t i = 0; i < density->segment_count; i++) {
        if (density_of(&density->segments[i]) < densest / COLDER_BY) {
            continue;
        }
        struct offer offer = make_offer(&choice, &density->segments[i]);
        best = offer.score > best.score ? offer : best;
    }
    struct transfer transfer = best.segment ? transfer_of(&choice, &best) : (struct transfer){0};
    free(density);
    return transfer;
}
