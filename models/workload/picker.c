#include "models/workload/picker.h"

#include "base/numbers.h"

#include <math.h>

/* Unless the keys rise, a hot spot draws from a sample of the documents: a small one, which stays
 * in the cache, if that leaves it enough of them. */
enum { HOT_DOCUMENTS = 1 << 13, ORDERED_DOCUMENTS_MIN = 1 << 17, ORDERED_DOCUMENTS_MAX = 1 << 20 };

struct pick {
    int64_t document; /* negative if there is none */
    float coldness;
};

void picker_init(struct picker *picker, const struct operation_spec *spec, uint64_t seed,
                 struct arena *arena)
{
    *picker = (struct picker){.spec = &spec->pick,
                              .uses_up = spec->kind == OPERATION_DELETE,
                              .places = random_stream(seed, "hot"),
                              .arena = arena};
}

static void rank_documents(struct picker *picker, struct population *population)
{
    picker->ranked = population->numbered;
    picker->rank_bits = bit_width((uint64_t)(picker->ranked - 1) | 1);
    if (picker->spec->distribution == PICK_HOTSPOT) {
        double wanted = picker->uses_up ? INFINITY : HOT_DOCUMENTS / picker->spec->fraction;
        struct key_order *order = &population->order;
        key_order_update(order, population->shard_key, picker->ranked, ORDERED_DOCUMENTS_MIN);
        if (!order->rises) {
            key_order_update(order, population->shard_key, picker->ranked,
                             (size_t)fmin(wanted, ORDERED_DOCUMENTS_MAX));
        }
    } else if (picker->spec->distribution != PICK_UNIFORM) {
        zipf_init(&picker->zipf, (uint64_t)picker->ranked, picker->spec->exponent, picker->arena);
    }
}

/* Step by step for all, as one pick alone is a long chain of waits. Walking a shuffle's cycle until
 * it is back in range is a shuffle of that range. */
ALWAYS_INLINE void pick_zipfs(const struct picker *picker, const uint64_t *bits, size_t count,
                              struct pick *picks)
{
    uint64_t numbers[PICKS_MAX], ranked = (uint64_t)picker->ranked;
    uint16_t strays[PICKS_MAX];
    for (size_t i = 0; i < count; i++) {
        numbers[i] = zipf_draw(&picker->zipf, bits[i]);
    }
    size_t stray_count = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t number = random_shuffled(picker->places, numbers[i], picker->rank_bits);
        picks[i] =
            (struct pick){(int64_t)number, (float)(int64_t)numbers[i] / (float)picker->ranked};
        strays[stray_count] = (uint16_t)i;
        stray_count += number >= ranked;
    }
    for (size_t left; (left = stray_count);) {
        stray_count = 0;
        for (size_t i = 0; i < left; i++) {
            struct pick *pick = &picks[strays[stray_count] = strays[i]];
            pick->document =
                (int64_t)random_shuffled(picker->places, pick->document, picker->rank_bits);
            stray_count += pick->document >= picker->ranked;
        }
    }
}

/* Where the hot spot starts in key order, from 0 to 1. */
static double hot_start(const struct picker *picker, int64_t elapsed_ns)
{
    const struct pick_spec *spec = picker->spec;
    int64_t jumps = spec->shift_every_ns ? elapsed_ns / spec->shift_every_ns : 0;
    double start = jumps == 0 && spec->position >= 0
                       ? fmin(spec->position, 1 - spec->fraction)
                       : random_unit(random_at(picker->places, jumps)) * (1 - spec->fraction);
    if (spec->slide_ns) {
        start += (double)(elapsed_ns % spec->slide_ns) / (double)spec->slide_ns;
    }
    return start;
}

ALWAYS_INLINE struct pick pick_hot(const struct picker *picker, const struct key_order *order,
                                   uint64_t bits, int64_t elapsed_ns)
{
    const struct pick_spec *spec = picker->spec;
    int64_t count = order->rises ? order->population : (int64_t)order->count;
    int64_t hot = max64(1, (int64_t)(spec->fraction * (double)count + 0.5));
    int64_t cold = -(int64_t)(random_unit(bits) >= spec->share && hot < count);
    uint64_t choices = (uint64_t)(hot + (cold & (count - 2 * hot)));
    int64_t offset = (cold & hot) + (int64_t)random_below(random_mix(bits), choices);
    int64_t rank = (int64_t)(hot_start(picker, elapsed_ns) * (double)count) + offset;
    rank -= count * ((rank >= count) + (rank >= 2 * count));
    return (struct pick){order->rises ? rank : order->documents[rank],
                         (float)offset / (float)count};
}

static struct pick pick_by_rank(const struct population *population, uint64_t bits)
{
    int64_t alive = population->numbered - population->survivors.deleted;
    int64_t rank = (int64_t)random_below(bits, (uint64_t)alive);
    return (struct pick){survivors_at(&population->survivors, rank), (float)random_unit(bits)};
}

/* A few blind tries mostly find a survivor, and cost far less than counting up to one. */
ALWAYS_INLINE struct pick pick_any(const struct population *population, uint64_t bits, bool whole)
{
    enum { TRIES = 8 };
    for (int try = 0; try < TRIES; try++, bits = random_mix(bits + RANDOM_STRIDE)) {
        int64_t document = (int64_t)random_below(bits, (uint64_t)population->numbered);
        if (whole || survivors_has(&population->survivors, document)) {
            return (struct pick){document, (float)random_unit(bits)};
        }
    }
    return pick_by_rank(population, bits);
}

/* Takes the deck's next documents, and lets the cache fetch them side by side. A deck that has just
 * been shuffled may not last, so the first hands are small. */
static void draw_hand(struct picker *picker, const struct population *population)
{
    int width = bit_width((uint64_t)(picker->deck_size - 1) | 1);
    int64_t held = 0;
    for (int64_t left = min64(PICKER_HAND, 1 + (int64_t)picker->dealt); left > 0; left--) {
        picker->hand[held] = (int64_t)random_shuffled(picker->deck, picker->dealt++, width);
        held += picker->hand[held] < picker->deck_size;
    }
    for (int64_t i = 0; held > 1 && i < held; i++) {
        survivors_prefetch(&population->survivors, picker->hand[i]);
    }
    picker->held = held;
    picker->played = 0;
}

/* The same as pick_any for deletes, whose blind tries would ever more often meet their own earlier
 * picks. */
static struct pick deal_any(struct picker *picker, const struct population *population,
                            uint64_t bits)
{
    enum { TRIES = 12 };
    if (picker->deck_size != population->numbered) {
        picker->deck = (struct random){bits};
        picker->deck_size = population->numbered;
        picker->dealt = picker->held = picker->played = 0;
    }
    for (int try = 0; try < TRIES; try++) {
        while (picker->played == picker->held) {
            draw_hand(picker, population);
        }
        int64_t document = picker->hand[picker->played++];
        if (survivors_has(&population->survivors, document)) {
            return (struct pick){document, (float)random_unit(bits)};
        }
    }
    return pick_by_rank(population, bits);
}

/* `whole` says that no document has been deleted. Some survive. */
ALWAYS_INLINE struct pick pick_survivor(const struct picker *picker,
                                        const struct population *population, uint64_t bits,
                                        int64_t elapsed_ns, enum pick_distribution distribution,
                                        bool whole)
{
    const struct survivors *survivors = &population->survivors;
    int64_t alive = population->numbered - survivors->deleted;
    if (distribution == PICK_UNIFORM) {
        return pick_any(population, bits, whole);
    }
    struct pick pick;
    int64_t rank;
    if (distribution == PICK_LATEST) {
        int64_t age = (int64_t)zipf_draw(&picker->zipf, bits);
        age = age < alive ? age : age % alive;
        rank = alive - 1 - age;
        pick.coldness = (float)age / (float)alive;
    } else {
        if (distribution == PICK_ZIPF) {
            pick_zipfs(picker, &bits, 1, &pick);
        } else {
            pick = pick_hot(picker, &population->order, bits, elapsed_ns);
        }
        rank = whole ? pick.document : survivors_below(survivors, pick.document) % alive;
    }
    pick.document = whole ? rank : survivors_at(survivors, rank);
    return pick;
}

/* For a population that has lost documents, or is about to. */
OUT_OF_LINE struct pick pick_living(struct picker *picker, struct population *population,
                                    uint64_t bits, int64_t elapsed_ns)
{
    enum { TRIES = 1000 };
    for (int try = 0; try < TRIES && population->numbered > population->survivors.deleted;
         try++, bits = random_mix(bits + RANDOM_STRIDE)) {
        enum pick_distribution distribution = picker->spec->distribution;
        struct pick pick =
            picker->uses_up && distribution == PICK_UNIFORM
                ? deal_any(picker, population, bits)
                : pick_survivor(picker, population, bits, elapsed_ns, distribution, false);
        if (!population_purged(population, pick.document)) {
            if (picker->uses_up) {
                population_claim(population, pick.document);
            }
            return pick;
        }
    }
    return (struct pick){.document = -1};
}

ALWAYS_INLINE void pick_each(struct picker *picker, struct population *population,
                             const uint64_t *bits, int64_t elapsed_ns,
                             struct operation *const *operations, size_t count,
                             enum pick_distribution distribution, bool whole)
{
    for (size_t i = 0; i < count; i++) {
        int64_t at_ns = operations[i]->due_ns < 0 ? elapsed_ns : operations[i]->due_ns;
        struct pick pick =
            whole ? pick_survivor(picker, population, bits[i], at_ns, distribution, true)
                  : pick_living(picker, population, bits[i], at_ns);
        operations[i]->document = pick.document;
        operations[i]->coldness = pick.coldness;
    }
}

FOR_EACH_PROCESSOR void picker_pick(struct picker *picker, struct population *population,
                                    const uint64_t *bits, int64_t elapsed_ns,
                                    struct operation *const *operations, size_t count)
{
    int64_t deleted = population->survivors.deleted;
    if (RARELY(population->numbered > 2 * picker->ranked) && population->numbered > deleted) {
        rank_documents(picker, population);
    }
    /* The constants give each of the usual cases a loop of its own. */
    enum pick_distribution distribution = picker->spec->distribution;
    if (deleted || population->purges.count || picker->uses_up || !population->numbered) {
        pick_each(picker, population, bits, elapsed_ns, operations, count, distribution, false);
    } else if (distribution == PICK_UNIFORM) {
        pick_each(picker, population, bits, elapsed_ns, operations, count, PICK_UNIFORM, true);
    } else if (distribution == PICK_ZIPF && count > 1) {
        struct pick picks[PICKS_MAX];
        pick_zipfs(picker, bits, count, picks);
        for (size_t i = 0; i < count; i++) {
            operations[i]->document = picks[i].document;
            operations[i]->coldness = picks[i].coldness;
        }
    } else {
        pick_each(picker, population, bits, elapsed_ns, operations, count, distribution, true);
    }
}
