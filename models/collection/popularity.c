#include "models/collection/popularity.h"

#include <math.h>

/* The operations on a collection that favour the same documents, whatever they do with them. */
struct habit {
    struct habit *next;
    struct pick_spec pick;
    enum habit_kind { HABIT_PICKS, HABIT_LOGGED, HABIT_SCANS } kind;
    enum neighbours neighbours; /* of the documents */
    double requests;
    double ranked, zipf_sum; /* the sum of the weights of so many ranks */
};

static bool same_picks(const struct pick_spec *a, const struct pick_spec *b)
{
    return a->distribution == b->distribution && a->exponent == b->exponent &&
           a->fraction == b->fraction && a->share == b->share && a->position == b->position &&
           a->shift_every_ns == b->shift_every_ns && a->slide_ns == b->slide_ns;
}

static struct habit *habit_for(struct collection *collection, enum habit_kind kind,
                               const struct pick_spec *pick, enum neighbours neighbours)
{
    struct habit *habit = collection->habits;
    while (habit && (habit->kind != kind || habit->neighbours != neighbours ||
                     (kind == HABIT_PICKS && !same_picks(&habit->pick, pick)))) {
        habit = habit->next;
    }
    if (!habit) {
        habit = arena_allocate(&collection->habit_arena, 1, sizeof *habit);
        *habit = (struct habit){
            .next = collection->habits, .pick = *pick, .kind = kind, .neighbours = neighbours};
        collection->habits = habit;
    }
    return habit;
}

/* The first terms, and an integral for the rest. */
static double zipf_sum(double ranks, double exponent)
{
    enum { TERMS = 16 };
    double sum = 0;
    for (int rank = 1; rank <= TERMS && rank <= ranks; rank++) {
        sum += pow(rank, -exponent);
    }
    double from = TERMS + 0.5, span = log(max_real(1, (ranks + 0.5) / from)), power = 1 - exponent;
    return sum + pow(from, power) * (power == 0 ? span : expm1(power * span) / power);
}

/* The chance that one pick falls on the operation's document. */
static double pick_chance(struct habit *habit, double coldness, double documents)
{
    const struct pick_spec *pick = &habit->pick;
    switch (pick->distribution) {
    case PICK_HOTSPOT:
        return coldness < pick->fraction || pick->share >= 1
                   ? pick->share / max_real(1, pick->fraction * documents)
                   : (1 - pick->share) / max_real(1, (1 - pick->fraction) * documents);
    case PICK_ZIPF:
    case PICK_LATEST:
        if (fabs(documents - habit->ranked) > habit->ranked / 64) {
            habit->ranked = documents;
            habit->zipf_sum = zipf_sum(documents, pick->exponent);
        }
        return powf((float)(coldness * documents + 1), (float)-pick->exponent) / habit->zipf_sum;
    default:
        return 1 / documents;
    }
}

/* A logged filter counts as the kind of pick that favours documents in the same way. */
static enum pick_distribution distribution_of(const struct operation *operation)
{
    struct logged_popularity logged = operation->access->popularity;
    return logged.repeated     ? PICK_ZIPF
           : logged.weight > 0 ? PICK_LATEST
                               : operation->spec->pick.distribution;
}

/* Whether the index has the documents in the order of their popularity. */
static bool index_follows_picks(const struct layout *layout, const struct operation *operation)
{
    const struct access *access = operation->access;
    switch (distribution_of(operation)) {
    case PICK_HOTSPOT:
        return access->in_key_order || (layout->key_rises && access->sequential);
    case PICK_LATEST:
        return access->sequential;
    case PICK_UNIFORM:
        return true;
    default:
        return false;
    }
}

/* Documents are stored in the order in which they came. */
static enum neighbours neighbours_of(const struct layout *layout, const struct operation *operation,
                                     bool several)
{
    enum pick_distribution distribution = distribution_of(operation);
    if (distribution == PICK_ZIPF || (several && !index_follows_picks(layout, operation))) {
        return NEIGHBOURS_UNALIKE;
    }
    bool by_age = distribution == PICK_LATEST || layout->key_rises;
    return by_age && (!several || operation->access->sequential) ? NEIGHBOURS_ALIKE
                                                                 : NEIGHBOURS_STREWN;
}

struct touches popularity_of(struct collection *collection, int32_t shard,
                             const struct operation *operation, const struct search *search)
{
    const struct access *access = operation->access;
    const struct layout *layout = &collection->layout;
    const struct pick_spec *pick = &operation->spec->pick;
    struct portion *portion = &collection->portions[shard];
    double documents = max_real(1, (double)layout->table.documents);
    /* The shards' parts of one operation add up to 1. */
    double part = operation->matches >= 1 ? search->found / operation->matches
                                          : search->found >= operation->matches;
    struct touch touch = {
        .tree.portion = portion, .chance = 1, .entries = search->examined, .overlap = 1};
    if (!access->bound_fields) { /* Every such scan starts at the same place. */
        struct habit *habit = habit_for(collection, HABIT_SCANS, pick, NEIGHBOURS_ALIKE);
        habit->requests += part;
        touch.requests = &habit->requests;
        touch.sequential = !search->indexed || search->sequential;
        touch.neighbours = touch.sequential ? NEIGHBOURS_ALIKE : NEIGHBOURS_STREWN;
    } else {
        double group = access->ranges ? 1 : max_real(1, operation->candidates);
        if (access->ranges && search->examined > 0) {
            touch.overlap = max_real(1, search->examined / max_real(part, 1 / documents));
            touch.entries = search->examined / touch.overlap;
        }
        touch.neighbours = neighbours_of(layout, operation, operation->candidates > 1);
        struct logged_popularity logged = access->popularity;
        struct habit *habit = habit_for(collection, logged.weight > 0 ? HABIT_LOGGED : HABIT_PICKS,
                                        pick, touch.neighbours);
        habit->requests += part;
        touch.requests = &habit->requests;
        touch.sequential = search->sequential;
        /* Picking any document with the same values gives the same filter. */
        double own = logged.weight > 0 ? logged.weight / documents
                                       : pick_chance(habit, operation->coldness, documents);
        double each_other = touch.neighbours == NEIGHBOURS_UNALIKE ? 1 / documents : own;
        touch.chance = logged.repeated ? logged.weight : own + (group - 1) * each_other;
        touch.chance = min_real(1, max_real(touch.chance, 1e-20));
    }
    struct touches touches = {touch, touch};
    touches.index.tree.index = access->index;
    touches.index.sequential = true;
    if (touch.neighbours != NEIGHBOURS_UNALIKE) {
        touches.index.neighbours = !access->bound_fields || index_follows_picks(layout, operation)
                                       ? NEIGHBOURS_ALIKE
                                       : NEIGHBOURS_STREWN;
    }
    return touches;
}
