#include "models/documents/history.h"

#include "base/numbers.h"
#include "models/load_operations.h"

#include <math.h>
#include <string.h>

/* Times are kept to a millisecond at first. That doubles with each so many entries, which bounds
 * the memory where arrivals are uneven. */
enum { ENTRIES_PER_DOUBLING = 1 << 18 };

/* Documents from `first` up to the next entry's. */
struct chronicle_entry {
    int64_t first;
    union {
        struct { /* batches at an even pace */
            int64_t batch, start_ns, step_ns;
        };
        size_t variant;
    };
};

/* NULL before the first entry. */
static struct chronicle_entry *entry_of(const struct chronicle *chronicle, int64_t document)
{
    size_t count = chronicle->count;
    struct chronicle_entry *entry = chronicle->entries;
    if (!count || document < entry->first) {
        return NULL;
    }
    if (document >= entry[count - 1].first) {
        return &entry[count - 1];
    }
    for (; count > 1; count -= count / 2) {
        entry += entry[count / 2].first <= document ? count / 2 : 0;
    }
    return entry;
}

/* An outgrown array stays in the arena, as another thread may be reading it. */
static void append(struct chronicle *chronicle, struct chronicle_entry entry, struct arena *arena)
{
    size_t count = chronicle->count;
    if (count == chronicle->capacity) {
        chronicle->capacity = count ? 2 * count : 16;
        struct chronicle_entry *larger = arena_allocate(arena, chronicle->capacity, sizeof entry);
        chronicle->entries =
            count ? memcpy(larger, chronicle->entries, count * sizeof entry) : larger;
    }
    chronicle->entries[count] = entry;
    chronicle->count = count + 1;
}

static void note_insert(struct history *history, const struct load_spec *load,
                        const struct operation_spec *insert)
{
    if (insert->field_count) {
        history->inserts[history->insert_count++] = insert;
    }
    if (history->expected_gap_ns == 0 && load->rate > 0) {
        history->expected_gap_ns = SECOND_NS / (load->rate * insert->share);
    }
}

struct history *history_create(const struct scenario *scenario,
                               const struct collection_spec *collection, struct arena *arena)
{
    struct history *history = arena_allocate(arena, 1, sizeof *history);
    for (size_t i = 0; i < collection->field_count; i++) {
        history->dates |= collection->fields[i].generator == GENERATOR_CLOCK;
    }
    const struct phase_spec *end = scenario->phases + scenario_phase_total(scenario);
    size_t most = 0;
    for (const struct phase_spec *phase = scenario->phases; phase < end; phase++) {
        struct operation_span own = load_operations_on(&phase->load, collection->number);
        for (size_t i = own.first; i < own.end; i++) {
            most += phase->load.operations[i].field_count > 0;
        }
    }
    history->inserts = arena_allocate(arena, most, sizeof *history->inserts);
    for (const struct phase_spec *phase = scenario->phases; phase < end; phase++) {
        struct operation_span own = load_operations_on(&phase->load, collection->number);
        for (size_t i = own.first; i < own.end; i++) {
            const struct operation_spec *spec = &phase->load.operations[i];
            if (spec->kind == OPERATION_INSERT) {
                note_insert(history, &phase->load, spec);
            }
        }
    }
    for (const struct phase_spec *phase = scenario->phases; phase < end; phase++) {
        if (history->expected_gap_ns == 0 && phase_growth(phase, collection->number) > 0) {
            history->expected_gap_ns = SECOND_NS / phase->growth_rates[collection->number];
        }
    }
    if (history->expected_gap_ns == 0) { /* the order of a closed loop's pace */
        history->expected_gap_ns = 100 * MICROSECOND_NS;
    }
    history->documents_of = arena_allocate(arena, history->insert_count + 1, sizeof(int64_t));
    history->recorded = history->documents_of[0] = collection->preloaded_documents;
    return history->dates || history->insert_count ? history : NULL;
}

void history_finish(struct history *history)
{
    arena_finish(&history->arena);
}

static int64_t time_in(const struct chronicle_entry *entry, int64_t document)
{
    int64_t steps = (document - entry->first) / entry->batch;
    return steps ? entry->start_ns + steps * entry->step_ns : entry->start_ns;
}

/* Whether the last entry's pace also gives the time of the next documents. */
static bool keeps_pace(struct history *history, int64_t count, int64_t now_ns)
{
    int64_t first = history->recorded;
    struct chronicle_entry *last = entry_of(&history->times, first);
    if (!last || count > last->batch || (first - last->first) % last->batch) {
        return false;
    }
    if (first - last->first == last->batch) {
        last->step_ns = max64(0, now_ns - last->start_ns);
    }
    int64_t tolerance_ns = MILLISECOND_NS << history->times.count / ENTRIES_PER_DOUBLING;
    int64_t error_ns = time_in(last, first) - now_ns;
    return -tolerance_ns < error_ns && error_ns < tolerance_ns;
}

void history_record(struct history *history, const struct operation_spec *insert, int64_t count,
                    int64_t now_ns)
{
    int64_t first = history->recorded;
    if (history->dates) {
        if (!keeps_pace(history, count, now_ns)) {
            append(&history->times,
                   (struct chronicle_entry){first, .batch = count,
                                            .start_ns = max64(now_ns, history->latest_ns)},
                   &history->arena);
        }
        history->latest_ns = time_in(entry_of(&history->times, first), first);
    }
    size_t variant = insert->field_count ? history->insert_count : 0;
    while (variant && history->inserts[variant - 1] != insert) {
        variant--;
    }
    if (variant != history_variant(history, first)) {
        append(&history->variants, (struct chronicle_entry){first, .variant = variant},
               &history->arena);
    }
    history->documents_of[variant] += count;
    history->recorded = first + count;
}

void history_record_stretch(struct history *history, int64_t end, int64_t from_ns, int64_t to_ns)
{
    int64_t first = history->recorded, start_ns = max64(from_ns, history->latest_ns);
    if (history->dates) {
        struct chronicle_entry entry = {first, .batch = 1, .start_ns = start_ns,
                                        .step_ns = max64(0, to_ns - start_ns) / (end - first)};
        append(&history->times, entry, &history->arena);
        history->latest_ns = time_in(&entry, end - 1);
    }
    if (history_variant(history, first)) {
        append(&history->variants, (struct chronicle_entry){first, .variant = 0}, &history->arena);
    }
    history->documents_of[0] += end - first;
    history->recorded = end;
}

int64_t history_time_ns(const struct history *history, int64_t document)
{
    int64_t ahead = document - history->recorded;
    if (ahead >= 0) {
        return (int64_t)fmin((double)history->latest_ns + (double)ahead * history->expected_gap_ns,
                             TIME_MAX_NS);
    }
    return min64(time_in(entry_of(&history->times, document), document), TIME_MAX_NS);
}

size_t history_variant(const struct history *history, int64_t document)
{
    const struct chronicle_entry *entry = entry_of(&history->variants, document);
    return entry ? entry->variant : 0;
}
