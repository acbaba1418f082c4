/* Explains what a phase's averages hide, from the monitor's record: failures and hot spots. */
#include "models/run/findings.h"

#include "base/format.h"
#include "models/documents/generated.h"

#include <math.h>

/* A hot spot is an eighth of the keys that draws at least this share of the operations. */
#define HOT_SHARE 0.6
enum { HOT_BINS = KEY_SPACE_BINS / 8, FAILURES_NAMED_MAX = 5, OPERATIONS_MIN = 200 };

/* The requests that a failure held up end just after it, so the next point counts too. */
static const char *effects_of(struct run *run, const struct log_entry *failure)
{
    static const struct series_point none = {.p99_ns = NAN};
    const struct series_point *point = run->result->series, *before = &none;
    const struct series_point *end = point + run->result->series_count;
    while (point < end && point->end_ns <= failure->at_ns) {
        before = point++;
    }
    double p99_ns = NAN;
    int64_t failed = 0, retries = 0;
    for (bool over = false; point < end && !over; point++) {
        over = point->start_ns >= failure->at_ns + failure->duration_ns;
        p99_ns = fmax(p99_ns, point->p99_ns);
        failed += point->failed_operations;
        retries = point->totals.retries - before->totals.retries;
    }
    if (isnan(p99_ns) && !failed) {
        return "No operation ended meanwhile";
    }
    return arena_format(
        &run->arena, "Meanwhile %s failed and routers made %s %s%s%s",
        failed ? counted(run, failed, "operation") : "no operation",
        retries ? format_count((double)retries).text : "no", retries == 1 ? "retry" : "retries",
        isnan(p99_ns)
            ? ""
            : arena_format(&run->arena, "; p99 latency reached %s", format_duration(p99_ns).text),
        isnan(p99_ns + before->p99_ns) ? ""
                                       : arena_format(&run->arena, ", against %s just before",
                                                      format_duration(before->p99_ns).text));
}

static void explain_failures(struct run *run)
{
    const struct log *log = &run->cluster.log;
    int64_t failures = 0;
    for (size_t i = 0; i < log->count; i++) {
        const struct log_entry *entry = &log->entries[i];
        if (entry->is_failure && ++failures <= FAILURES_NAMED_MAX) {
            say(run, "A failure struck%s%s at %s: %s. %s.", entry->shard >= 0 ? " " : "",
                entry->shard >= 0 ? shard_name(&run->scenario->cluster, entry->shard) : "",
                format_duration((double)entry->at_ns).text, entry->reason, effects_of(run, entry));
        }
    }
    if (failures > FAILURES_NAMED_MAX) {
        say(run, "The log of decisions has %s.",
            counted(run, failures - FAILURES_NAMED_MAX, "later failure"));
    }
}

struct spot {
    double operations, total; /* in the spot, and in the whole frame */
    double centre;            /* in bins */
};

/* The busiest run of bins. It may go on from the highest keys to the lowest. */
static struct spot hottest_spot(const struct key_space_frame *frame)
{
    struct spot hottest = {0};
    for (size_t first = 0; first < KEY_SPACE_BINS; first++) {
        double operations = 0, moment = 0;
        for (size_t bin = first; bin < first + HOT_BINS; bin++) {
            operations += frame->operations[bin % KEY_SPACE_BINS];
            moment += frame->operations[bin % KEY_SPACE_BINS] * (double)bin;
        }
        if (operations > hottest.operations) {
            hottest.operations = operations;
            hottest.centre = moment / operations;
        }
        hottest.total += frame->operations[first];
    }
    return hottest;
}

static bool is_within(const struct result_phase *phase, int64_t start_ns, int64_t end_ns)
{
    return start_ns >= phase->start_ns && end_ns <= phase->start_ns + phase->elapsed_ns;
}

/* Such as " At worst, at 8 min, shard02 served 83% of all operations." */
static const char *worst_moment(struct run *run, const struct result_phase *phase)
{
    const struct result *result = run->result;
    const char *sentence = "";
    double worst = 0;
    for (size_t i = 0; phase->shard_count > 1 && i < result->series_count; i++) {
        const struct series_point *point = &result->series[i];
        int64_t total = 0, most = 0, busiest = 0;
        for (size_t shard = 0; shard < phase->shard_count; shard++) {
            int64_t operations = point->shards[shard].reads + point->shards[shard].writes;
            busiest = operations > most ? (int64_t)shard : busiest;
            most = max64(most, operations);
            total += operations;
        }
        if (is_within(phase, point->start_ns, point->end_ns) && total >= OPERATIONS_MIN &&
            (double)most > worst * (double)total) {
            worst = (double)most / (double)total;
            sentence =
                arena_format(&run->arena, " At worst, at %s, %s served %.0f%% of all operations.",
                             format_duration((double)point->end_ns).text,
                             shard_name(&run->scenario->cluster, busiest), 100 * worst);
        }
    }
    return sentence;
}

/* Bins count documents that are yet to come, so an even load on a collection that has few of them
 * would pass for a hot spot. */
static bool starts_half_full(const struct run *run, size_t index)
{
    const struct collection_spec *spec = run->result->key_space_of;
    int64_t documents = index ? 0 : spec->preloaded_documents;
    const struct result_phase *before = &run->result->phases[index - (index > 0)];
    for (size_t shard = 0; index && shard < before->shard_count; shard++) {
        documents += before->collections[spec->number].shards[shard].documents;
    }
    return 2 * documents >= documents_expected(run->scenario, spec);
}

static bool explain_hot_spot(struct run *run, size_t index)
{
    const struct result *result = run->result;
    const struct result_phase *phase = &result->phases[index];
    double total = 0, in_spots = 0, centre = NAN;
    int64_t moves = 0;
    for (size_t i = 0; i < result->frame_count; i++) {
        const struct key_space_frame *frame = &result->frames[i];
        if (!is_within(phase, frame->start_ns, frame->end_ns)) {
            continue;
        }
        struct spot spot = hottest_spot(frame);
        total += spot.total;
        if (spot.total >= OPERATIONS_MIN && spot.operations >= HOT_SHARE * spot.total) {
            in_spots += spot.operations;
            moves += 2 * fabs(remainder(spot.centre - centre, KEY_SPACE_BINS)) > HOT_BINS;
            centre = spot.centre;
        }
    }
    if (in_spots <= total / 2 || !starts_half_full(run, index)) {
        return false;
    }
    say(run,
        "In phase %zu (%s), a hot spot within an eighth of the keys%s drew about %.0f%% of the "
        "operations that had a key%s.%s",
        index, run->scenario->phases[index].name, of_collection(run, result->key_space_of),
        100 * in_spots / total,
        moves > 1
            ? arena_format(&run->arena, ", and it jumped at least %s", counted(run, moves, "time"))
        : moves ? ", and it jumped at least once"
                : "",
        worst_moment(run, phase));
    return true;
}

void explain_episodes(struct run *run)
{
    explain_failures(run);
    for (size_t i = 0, named = 0; i < run->scenario->phase_count && named < NAMED_MAX; i++) {
        named += explain_hot_spot(run, i);
    }
}
