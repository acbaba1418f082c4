#include "models/balancers/adaptive/relief.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "models/balancers/adaptive/density.h"
#include "models/balancers/builtin.h"

#include <math.h>
#include <stdlib.h>

/* The most moves of a transfer. One that reads span must not be left half done, and gets more. */
enum { MOVES_MAX = 8, WIDE_MOVES_MAX = 128 };

#define TRIAL_PARTS 32 /* of a chunk size */
#define GAPS_TO_A_CUT 6
#define OVERHEAD_IN_WAITING 0.75
#define COLDER_BY 16

struct choice {
    struct shardsim_cluster *cluster;
    const struct gauges *gauges;
    int32_t donor;
    struct relief_terms terms;
    const struct density *density;
    double own_load; /* the donor's, from this collection */
    double document_bytes, mean_bytes;
    double move_bytes; /* the most in one move */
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
    part = segment->is_whole ? 1 : fmin(part, most_bytes / bytes);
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
    if (segment->is_wide) {
        count_overlap(choice, &offer);
    }
    return offer;
}

static struct offer measure_within(const struct choice *choice, const struct segment *segment,
                                   double wanted, double most_bytes)
{
    struct offer offer = measure_out(choice, segment, wanted, most_bytes);
    bool parts_reads = offer.burden > 1.25 * offer.relief;
    return parts_reads ? measure_out(choice, segment, wanted, INFINITY) : offer;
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
    /* It keeps a little too much, as its orphans would keep it from taking any back. */
    double excess =
        (choice->gauges->is_unsure ? 0.5 : 0.9) * (from->load - choice->gauges->mean_load);
    double wanted = fmin(excess, room > terms->grain ? room : gap / (1 + weight));
    if (gap < 2 * terms->grain) {
        return (struct offer){0};
    }
    struct offer offer = measure_within(choice, segment, wanted, choice->most_bytes);
    offer.recipient = recipient;

    /* Waits grow with the square of a load, so the gain is by how much the squares' sum falls. */
    double burden = weight * offer.burden;
    double gain =
        (offer.relief * (from->load - offer.relief / 2) - burden * (to->load + burden / 2)) /
        from->load;
    double bytes = (double)offer.documents * choice->document_bytes;
    double overhead_ns = ceil(bytes / choice->move_bytes) * terms->pace.overhead_ns;
    double time_ns = overhead_ns + bytes * terms->pace.ns_per_byte;
    double work_ns = time_ns - OVERHEAD_IN_WAITING * overhead_ns;
    bool keeps_up =
        segment->is_rising ||
        time_ns * from->load <= terms->chasing_share * choice->density->turnover_ns * offer.relief;
    bool overfills =
        (double)choice->cluster->shards[recipient].bytes + bytes >
        terms->size_limit * choice->mean_bytes + (double)size_gap_bytes(choice->cluster);
    bool is_worth_it = gain > 0 && gap > 1.25 * burden &&
                       bytes <= WIDE_MOVES_MAX * choice->move_bytes &&
                       time_ns <= terms->budget_ns && keeps_up &&
                       work_ns * from->load <= terms->patience_ns * gain;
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
    return key < max ? key : max;
}

/* Makes the key a bound between chunks, if the donor owns it. */
static bool cut_at(const struct choice *choice, shardsim_key key, const char *why)
{
    const struct shardsim_chunk *chunk = shardsim_chunk_at(choice->cluster, key);
    return chunk->shard != choice->donor || key == chunk->min || key >= chunk->max ||
           shardsim_split(choice->cluster, chunk, key, why);
}

/* Every move has its overhead, so this makes the chunk as large as a move may be, up to `max`. */
static bool fit_to_a_move(const struct choice *choice, const struct shardsim_chunk *chunk,
                          shardsim_key max, int32_t recipient)
{
    struct shardsim_cluster *cluster = choice->cluster;
    while (chunk->max < max) {
        const struct shardsim_chunk *next = shardsim_next_chunk(cluster, chunk);
        if (next->shard != chunk->shard || next->zone != chunk->zone ||
            (double)(chunk->bytes + next->bytes) > choice->move_bytes ||
            !may_take(cluster, recipient, next) || !shardsim_merge(cluster, chunk, "one move")) {
            break;
        }
    }
    double moves = ceil((double)chunk->bytes / choice->move_bytes);
    if (moves <= 1) {
        return true;
    }
    shardsim_key key = shardsim_key_at(cluster, chunk, (int64_t)((double)chunk->documents / moves));
    /* If one key fills it, the donor will flag it as jumbo. */
    key = key > shardsim_key_at(cluster, chunk, 0) ? key : key_after(cluster, chunk, key);
    return cut_at(choice, key, "too big for one move");
}

/* The transfer ends where its moves do. */
static void ask_for_moves(const struct choice *choice, struct transfer *transfer,
                          const struct offer *offer, const char *why)
{
    struct shardsim_cluster *cluster = choice->cluster;
    shardsim_key max = transfer->max;
    int moves = offer->segment->is_wide ? WIDE_MOVES_MAX : MOVES_MAX;
    transfer->max = transfer->min;
    for (const struct shardsim_chunk *chunk = chunk_from(cluster, choice->donor, transfer->min);
         chunk && chunk->max <= max && moves-- > 0 &&
         may_take(cluster, transfer->recipient, chunk) &&
         fit_to_a_move(choice, chunk, max, transfer->recipient);
         chunk = shardsim_next_chunk_on(cluster, choice->donor, chunk)) {
        /* A sliver between earlier transfers is not worth a move of its own. */
        if (offer->segment->is_wide ||
            2 * (int64_t)MOVES_MAX * chunk->documents >= offer->documents ||
            !transfer_is_open(transfer)) {
            shardsim_move(cluster, chunk, transfer->recipient, why);
            transfer->max = chunk->max;
        }
    }
}

static struct transfer hand_over(const struct choice *choice, struct offer offer)
{
    const struct segment *segment = offer.segment;
    const struct gauge *donor = &choice->gauges->shards[choice->donor];
    shardsim_key min = segment->samples[offer.first].first;
    shardsim_key max = segment->is_whole  ? segment_end(choice->cluster, segment)
                       : segment->is_wide ? offer.last + 1
                                          : segment->samples[offer.end].first;
    if (!segment->is_whole && !segment->is_coarse && min < max) {
        /* What lies between the last sample and an earlier cut goes too, if it is only a few gaps.
         */
        const struct shardsim_chunk *chunk = shardsim_chunk_at(choice->cluster, max);
        int64_t rest = chunk->documents - shardsim_documents_below(choice->cluster, chunk, max);
        bool takes_rest = rest * (int64_t)segment->count <= GAPS_TO_A_CUT * segment->documents;
        max = takes_rest ? chunk->max : max;
        min = key_beyond(choice, segment->samples->first, max,
                         segment->documents + (takes_rest ? rest : 0) - offer.documents);
    }
    const char *why = segment->is_rising                       ? "the newest keys"
                      : segment->is_whole && !segment->is_wide ? "a hot key"
                                                               : "a hot range";
    if (min >= max || !cut_at(choice, max, why) || !cut_at(choice, min, why)) {
        return (struct transfer){0};
    }
    double share = offer.relief / donor->load * donor->rate / choice->gauges->rate;
    struct transfer transfer = {min, max, offer.recipient, share / (double)offer.documents,
                                segment->is_whole && !segment->is_rising};
    ask_for_moves(choice, &transfer, &offer, why);
    return transfer;
}

struct transfer relief_give(struct shardsim_cluster *cluster, const struct gauges *gauges,
                            int32_t donor, struct relief_terms terms)
{
    const struct gauge *gauge = &gauges->shards[donor];
    const struct shardsim_shard *shard = &cluster->shards[donor];
    double move_bytes = 0.9 * (double)cluster->move_limit_bytes;
    struct choice choice = {
        .cluster = cluster,
        .gauges = gauges,
        .donor = donor,
        .terms = terms,
        .own_load = gauge->load * gauge->own_rate / gauge->rate,
        .document_bytes = (double)max64(shard->bytes, 1) / (double)max64(shard->documents, 1),
        .mean_bytes = mean_shard_bytes(cluster),
        .move_bytes = move_bytes,
        /* The cut may fall a little off, and must not make two moves of one. */
        .most_bytes = 0.98 * fmin(move_bytes, terms.copying_ns / terms.pace.ns_per_byte),
    };
    struct density *density = memory_resize(NULL, 1, sizeof *density);
    choice.density = density;
    density_survey(density, cluster, donor, terms.since_ns, terms.most_samples);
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
    if (best.segment && terms.is_trial) {
        int32_t recipient = best.recipient;
        best = measure_within(
            &choice, best.segment, best.relief,
            fmin(choice.most_bytes, (double)cluster->chunk_size_bytes / TRIAL_PARTS));
        best.recipient = recipient;
    }
    struct transfer transfer = best.segment ? hand_over(&choice, best) : (struct transfer){0};
    free(density);
    return transfer;
}

struct delivery relief_collect(const struct shardsim_cluster *cluster,
                               const struct transfer *transfer, int64_t since_ns)
{
    struct delivery moved = {0};
    if (!transfer_is_open(transfer)) {
        return moved;
    }
    for (const struct shardsim_chunk *chunk =
             chunk_from(cluster, transfer->recipient, transfer->min);
         chunk && chunk->min < transfer->max;
         chunk = shardsim_next_chunk_on(cluster, transfer->recipient, chunk)) {
        if (chunk->moved_ns >= since_ns) {
            moved.documents += chunk->documents;
            moved.bytes += chunk->bytes;
            moved.ended_ns = max64(moved.ended_ns, chunk->moved_ns);
            moved.moves++;
        }
    }
    return moved;
}
