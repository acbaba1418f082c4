#include "models/jobs/expiry.h"

#include <gsl/gsl_sort_long.h>
#include <stdlib.h>
#include <string.h>

#define NO_DATE INT64_MAX

/* Preloaded documents that are kept as summaries expire in at most so many lots if their dates are
 * in no order. All their lots together are judged by so many documents. */
enum { LOTS_MAX = 1 << 17, SAMPLES = 1 << 22, LOT_SAMPLE_MIN = 16 };

enum { BLOCK = 256 };

struct deadline {
    int64_t date_ms, document; /* the first of its lot */
};

static void push(struct expiry *expiry, struct deadline deadline)
{
    struct deadline *heap = expiry->deadlines = memory_reserve(
        expiry->deadlines, &expiry->deadline_capacity, expiry->deadline_count + 1, sizeof deadline);
    size_t place = expiry->deadline_count++;
    for (; place && heap[(place - 1) / 2].date_ms > deadline.date_ms; place = (place - 1) / 2) {
        heap[place] = heap[(place - 1) / 2];
    }
    heap[place] = deadline;
}

static int64_t pop(struct expiry *expiry)
{
    struct deadline *heap = expiry->deadlines;
    size_t count = --expiry->deadline_count, place = 0;
    int64_t document = heap->document;
    for (size_t child; (child = 2 * place + 1) < count; place = child) {
        child += child + 1 < count && heap[child + 1].date_ms < heap[child].date_ms;
        if (heap[child].date_ms >= heap[count].date_ms) {
            break;
        }
        heap[place] = heap[child];
    }
    heap[place] = heap[count];
    return document;
}

void expiry_init(struct expiry *expiry, const struct ttl_index *index,
                 struct collection *collection, struct traffic *traffic)
{
    const struct collection_spec *spec = collection->layout.spec;
    const struct field *field = documents_field(collection->documents, index->field);
    *expiry = (struct expiry){
        .backlog = {collection, traffic, .deletes = true, .indexed = true,
                    .sequential = field && field->monotonic},
        .field = field,
        .after_ms = index->expire_after_ns / MILLISECOND_NS,
    };
    backlog_init(&expiry->backlog);
    if (!chunks_are_exact(&collection->layout.table)) {
        expiry->lot_size = spec->preloaded_documents / LOTS_MAX + 1;
    }
    for (const struct field_spec *own = spec->fields; own && own < spec->fields + spec->field_count;
         own++) {
        if (own->generator == GENERATOR_CLOCK &&
            (!expiry->dated || strcmp(own->name, index->field) == 0)) {
            expiry->start_ms = own->start;
            expiry->dated = expiry->steady = true;
        }
    }
}

void expiry_finish(struct expiry *expiry)
{
    backlog_finish(&expiry->backlog);
    free(expiry->deadlines);
}

/* A value of another type never expires. Dates are clamped so that sums of them cannot overflow. */
static int64_t date_of(const struct expiry *expiry, int64_t document)
{
    const struct field *field = expiry->field;
    struct field_scratch scratch;
    struct value value = field->type->value(field, field_code(field, document), &scratch);
    return value.type == VALUE_DATE ? max64(INT64_MIN / 8, min64(value.integer, INT64_MAX / 8))
                                    : NO_DATE;
}

/* The date that this share of the stretch's dates lie below, by a sample. A share other than 1
 * passes over the odd date that is far off. */
static int64_t date_at_share(const struct expiry *expiry, struct stretch stretch, double share)
{
    enum { SAMPLE = 1000 };
    long dates[SAMPLE];
    int64_t width = stretch.end - stretch.first, tries = min64(width, SAMPLE);
    size_t count = 0;
    for (int64_t i = 0; i < tries; i++) {
        dates[count] = date_of(expiry, stretch.first + i * width / tries);
        count += dates[count] != NO_DATE;
    }
    gsl_sort_long(dates, 1, count);
    return count ? dates[(size_t)(share * (double)(count - 1) + 0.5)] : NO_DATE;
}

static int64_t now_ms(const struct expiry *expiry)
{
    return expiry->backlog.collection->cluster->sim.now_ns / MILLISECOND_NS;
}

/* Without a clock field, the date is taken from the documents. They are not from the future, unless
 * they expire at once: each date is then a deadline, and the first is now. */
static void update_date(struct expiry *expiry)
{
    enum { NEWEST = 9, UNORDERED_MIN = 1000 };
    const struct population *population = expiry->backlog.collection->population;
    const struct field *field = expiry->field;
    int64_t stored = population->stored_end;
    if (!expiry->dated && stored) {
        int64_t end =
            field->monotonic ? stored : max64(stored, min64(population->limit, UNORDERED_MIN));
        int64_t date = date_at_share(expiry, (struct stretch){0, end}, expiry->after_ms ? 0.99 : 0);
        expiry->dated = date != NO_DATE;
        expiry->start_ms = date - now_ms(expiry);
        expiry->steady = expiry->dated && !(field->monotonic && expiry->after_ms);
    }
    if (expiry->dated && !expiry->steady) {
        struct stretch newest = {max64(0, stored - (field->ordered ? 1 : NEWEST)), stored};
        int64_t date = date_at_share(expiry, newest, 0.5);
        if (date != NO_DATE) {
            expiry->start_ms = max64(expiry->start_ms, date - now_ms(expiry));
        }
    }
}

static bool is_in_lot(const struct expiry *expiry, int64_t document)
{
    return expiry->lot_size && document < expiry->backlog.collection->population->preloaded;
}

/* The documents that share a deadline with this first one. */
static struct stretch lot_from(const struct expiry *expiry, int64_t document)
{
    int64_t preloaded = expiry->backlog.collection->population->preloaded;
    return (struct stretch){document, is_in_lot(expiry, document)
                                          ? min64(document + expiry->lot_size, preloaded)
                                          : document + 1};
}

/* Takes in the documents that have been stored since the last look. An ordered field needs no
 * deadlines, as its documents expire in the order of their numbers. */
static void catch_up(struct expiry *expiry)
{
    const struct population *population = expiry->backlog.collection->population;
    update_date(expiry);
    while (!expiry->field->ordered && expiry->seen < population->stored_end) {
        struct stretch lot = lot_from(expiry, expiry->seen);
        uint64_t bits = random_mix((uint64_t)lot.first);
        int64_t date =
            date_of(expiry, lot.first + (int64_t)random_below(bits, lot.end - lot.first));
        if (date != NO_DATE) {
            push(expiry, (struct deadline){date, lot.first});
        }
        expiry->seen = lot.end;
    }
}

static void queue_lot(struct expiry *expiry, struct stretch lot)
{
    int64_t preloaded = expiry->backlog.collection->population->preloaded;
    backlog_add_stretch(&expiry->backlog, lot, NULL,
                        max64(LOT_SAMPLE_MIN, (lot.end - lot.first) * SAMPLES / preloaded));
}

/* Takes the next expired documents off the deadlines, or off those not seen yet. */
static struct stretch take_expired(struct expiry *expiry, int64_t cutoff_ms, int64_t ordered_end)
{
    if (expiry->deadline_count && expiry->deadlines->date_ms <= cutoff_ms) {
        return lot_from(expiry, pop(expiry));
    }
    int64_t first = expiry->seen, preloaded = expiry->backlog.collection->population->preloaded;
    /* A long stretch goes in parts, so that the shards' progress shows. */
    int64_t end =
        is_in_lot(expiry, first) ? min64(preloaded, first + preloaded / 1024 + 1) : first + 1;
    expiry->seen = max64(first, min64(end, ordered_end));
    return (struct stretch){first, expiry->seen};
}

void expiry_collect(struct expiry *expiry)
{
    if (expiry_next_ns(expiry) > expiry->backlog.collection->cluster->sim.now_ns) {
        return;
    }
    const struct population *population = expiry->backlog.collection->population;
    const struct field *field = expiry->field;
    int64_t cutoff_ms = expiry->start_ms + now_ms(expiry) - expiry->after_ms, ordered_end = 0;
    if (field->ordered) {
        uint64_t code =
            field_code_from(field, &(struct value){VALUE_DATE, .integer = cutoff_ms + 1});
        ordered_end = field_documents_below(field, code, population->stored_end);
    }
    int64_t documents[BLOCK];
    size_t count = 0;
    for (struct stretch due;
         due = take_expired(expiry, cutoff_ms, ordered_end), due.first < due.end;) {
        if (is_in_lot(expiry, due.first)) {
            queue_lot(expiry, due);
        } else if (population_awaits(population, due.first)) {
            /* Its insert is late or has failed, so it is looked for again ever more seldom. */
            int64_t overdue_ms = min64(cutoff_ms - date_of(expiry, due.first), now_ms(expiry));
            push(expiry, (struct deadline){cutoff_ms + 1 + overdue_ms / 8, due.first});
        } else if (population_holds(population, due.first)) {
            documents[count++] = due.first;
        }
        if (count == BLOCK) {
            backlog_add(&expiry->backlog, documents, count);
            count = 0;
        }
    }
    backlog_add(&expiry->backlog, documents, count);
}

int64_t expiry_next_ns(struct expiry *expiry)
{
    if (!expiry->field) {
        return SIM_NEVER;
    }
    catch_up(expiry);
    int64_t date = expiry->deadline_count ? expiry->deadlines->date_ms : NO_DATE;
    if (expiry->seen < expiry->backlog.collection->population->stored_end) {
        date = min64(date, date_of(expiry, expiry->seen));
    }
    if (date == NO_DATE || !expiry->dated) {
        return SIM_NEVER;
    }
    int64_t due_ms = max64(0, date + expiry->after_ms - expiry->start_ms);
    return due_ms < TIME_MAX_NS / MILLISECOND_NS ? due_ms * MILLISECOND_NS : SIM_NEVER;
}
