#include "models/workload/picker.h"

#include "base/numbers.h"

#include <math.h>

/* A hot spot draws from a sample of the documents: a small one, which stays in the cache, if that
 * leaves it enough of them. */
enum { HOT_DOCUMENTS = 1 << 13, ORDERED_DOCUMENTS_MIN = 1 << 17, ORDERED_DOCUMENTS_MAX = 1 << 20 };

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
        key_order_update(&population->order, population->shard_key, picker->ranked,
                         (size_t)fmin(fmax(wanted, ORDERED_DOCUMENTS_MIN), ORDERED_DOCUMENTS_MAX));
    } else if (picker->spec->distribution != PICK_UNIFORM) {
        zipf_init(&picker->zipf, (uint64_t)picker->ranked, picker->spec->exponent, picker->arena);
    }
}

static struct pick pick_zipf(const struct picker *picker, uint64_t bits)
{
    uint64_t number = zipf_draw(&picker->zipf, bits);
    float coldness = (float)(int64_t)number / (float)picker->ranked;
    do { /* Walking a shuffle's cycle until it is back in range is a shuffle of that range. */
        number = random_shuffled(picker->places, number, picker->rank_bits);
    } while (number >= (uint64_t)picker->ranked);
    return (struct pick){(int64_t)number, coldness};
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

static struct pick pick_hot(const struct picker *picker, const struct key_order *order,
                            uint64_t bits, int64_t elapsed_ns)
{
    const struct pick_spec *spec = picker->spec;
    int64_t count = (int64_t)order->count;
    int64_t hot = max64(1, (int64_t)(spec->fraction * (double)count + 0.5));
    int64_t cold = -(int64_t)(random_unit(bits) >= spec->share && hot < count);
    uint64_t choices = (uint64_t)(hot + (cold & (count - 2 * hot)));
    int64_t offset = (cold & hot) + (int64_t)random_below(random_mix(bits), choices);
    int64_t start = (int64_t)(hot_start(picker, elapsed_ns) * (double)count);
    return (struct pick){order->documents[(uint32_t)(start + offset) % (uint32_t)count],
                         (float)offset / (float)count};
}

/* A few blind tries mostly find a survivor, and cost far less than counting up to one. */
static struct pick pick_any(const struct population *population, int64_t alive, uint64_t bits)
{
    enum { TRIES = 8 };
    for (int try = 0; try < TRIES; try++, bits = random_mix(bits + RANDOM_STRIDE)) {
        int64_t document = (int64_t)random_below(bits, (uint64_t)population->numbered);
        if (survivors_has(&population->survivors, document)) {
            return (struct pick){document, (float)random_unit(bits)};
        }
    }
    int64_t rank = (int64_t)random_below(bits, (uint64_t)alive);
    return (struct pick){survivors_at(&population->survivors, rank), (float)random_unit(bits)};
}

static struct pick pick_survivor(struct picker *picker, struct population *population,
                                 uint64_t bits, int64_t elapsed_ns)
{
    const struct survivors *survivors = &population->survivors;
    int64_t alive = population->numbered - survivors->deleted;
    if (alive == 0) {
        return (struct pick){.document = -1};
    }
    if (population->numbered > 2 * picker->ranked) {
        rank_documents(picker, population);
    }
    if (picker->spec->distribution == PICK_UNIFORM) {
        return pick_any(population, alive, bits);
    }
    struct pick pick;
    int64_t rank;
    if (picker->spec->distribution == PICK_LATEST) {
        int64_t age = (int64_t)zipf_draw(&picker->zipf, bits);
        age = age < alive ? age : age % alive;
        rank = alive - 1 - age;
        pick.coldness = (float)age / (float)alive;
    } else {
        pick = picker->spec->distribution == PICK_ZIPF
                   ? pick_zipf(picker, bits)
                   : pick_hot(picker, &population->order, bits, elapsed_ns);
        rank =
            survivors->deleted ? survivors_below(survivors, pick.document) % alive : pick.document;
    }
    pick.document = survivors->deleted ? survivors_at(survivors, rank) : rank;
    return pick;
}

struct pick picker_pick(struct picker *picker, struct population *population, uint64_t bits,
                        int64_t elapsed_ns)
{
    enum { TRIES = 1000 };
    for (int try = 0; try < TRIES; try++, bits = random_mix(bits + RANDOM_STRIDE)) {
        struct pick pick = pick_survivor(picker, population, bits, elapsed_ns);
        if (!population_purged(population, pick.document)) {
            return pick;
        }
    }
    return (struct pick){.document = -1};
}
