#include "data/growth/coverage.h"

#include "base/format.h"

#include <math.h>

/* Logs are often a little newer than the export. This many passes make it the mere start. */
#define FAR_PASSES 2.0
#define CLOCKWORK_ERROR 1e-4 /* of a pace, as a share of it */
/* Few collections are older. */
#define AGE_MAX_MS (20 * YEAR_MS)

enum { POINTS_MIN = 20, SURE_STRIDE = 20, STRIDE_MAX = 10000 };

/* What the mentions of all fields come to. Each member is a field that shows it, or NULL. */
struct findings {
    const char *all_found, *few_found; /* of the logged values of a unique field */
    const char *later, *earlier;       /* lie far outside the file */
    const char *within;
    double oldest, newest;
};

static struct findings findings_of(const struct evidence *evidence)
{
    struct findings found = {.newest = 1};
    for (size_t i = 0; i < evidence->count; i++) {
        const struct column *column = evidence->columns[i];
        const struct mentions *mentions = &evidence->mentions[i];
        if (column->value_count == column->row_count && mentions->points >= POINTS_MIN) {
            double share = (double)mentions->found / (double)mentions->points;
            found.all_found = share > 0.9 ? column->name : found.all_found;
            found.few_found =
                share < 0.5 && evidence->outlooks[i].trend ? column->name : found.few_found;
        }
        if (mentions->placed) {
            *(mentions->oldest < 1 - FAR_PASSES && mentions->newest <= FAR_PASSES ? &found.earlier
              : mentions->newest > FAR_PASSES                                     ? &found.later
                                              : &found.within) = column->name;
            found.oldest = fmin(found.oldest, mentions->oldest);
            found.newest = fmax(found.newest, mentions->newest);
        }
    }
    return found;
}

/* Gaps may also come from a counter that skips or that other collections share. Those of a sample
 * are wide, or about as wide as the collection's size suggests. */
static bool gaps_show_a_sample(struct stride stride, double ratio)
{
    bool counts = stride.object_ids || stride.documents <= fmin(4 * ratio, STRIDE_MAX);
    return counts && stride.documents > 0 && stride.documents >= fmin(ratio / 4, SURE_STRIDE);
}

/* Why the file is a run of consecutive documents; NULL if nothing says so. */
static const char *reason_for_run(const struct evidence *evidence, const struct findings *found,
                                  struct arena *arena)
{
    if (evidence->stride.documents > 0 && evidence->stride.documents < 1.2) {
        return arena_format(arena, "%s counts on without gaps", evidence->stride.field);
    }
    if (found->all_found) {
        return arena_format(arena, "it has every logged %s in its range", found->all_found);
    }
    const char *outside = found->later ? found->later : found->earlier;
    return outside && !evidence->chronology->mixed
               ? arena_format(arena, "logged values or chunk bounds of %s lie far outside it",
                              outside)
               : NULL;
}

/* Why it is a sample from all over; NULL if nothing says so. */
static const char *reason_for_sample(const struct evidence *evidence, const struct findings *found,
                                     double ratio, struct arena *arena)
{
    const struct chronology *chronology = evidence->chronology;
    bool preloaded = evidence->setting->preloaded;
    if (gaps_show_a_sample(evidence->stride, ratio)) {
        return arena_format(arena, "%s counts in steps of about %s", evidence->stride.field,
                            format_count(round(evidence->stride.documents)).text);
    }
    if (chronology->mixed && (preloaded || !chronology->sorted)) {
        return "its documents are not in the order of their age";
    }
    if (found->few_found) {
        return arena_format(arena, "it lacks most logged values of %s in its range",
                            found->few_found);
    }
    if (preloaded && found->within) {
        return arena_format(arena, "logged values or chunk bounds of %s lie in its range",
                            found->within);
    }
    return preloaded && chronology->span_ms * ratio > AGE_MAX_MS
               ? "at its pace the collection would have taken decades"
               : NULL;
}

struct coverage coverage_of(const struct evidence *evidence, struct arena *arena)
{
    const struct source_setting *setting = evidence->setting;
    int64_t rows = (int64_t)evidence->columns[0]->row_count;
    if (setting->existing <= rows) {
        return (struct coverage){.spanned = rows};
    }
    if (setting->part != SOURCE_PART_AUTO) {
        return (struct coverage){setting->part == SOURCE_PART_SAMPLE ? setting->existing : rows,
                                 setting->part == SOURCE_PART_END ? setting->existing - rows : 0,
                                 "the scenario says so"};
    }
    struct findings found = findings_of(evidence);
    double ratio = (double)setting->existing / (double)rows;
    struct coverage coverage = {rows, .reason = reason_for_run(evidence, &found, arena)};
    if (coverage.reason) {
        if (found.earlier && !found.later) {
            double passes = setting->preloaded ? ratio - 1 : fmin(ratio - 1, -found.oldest);
            coverage.earlier = llround(passes * (double)rows);
        }
        return coverage;
    }
    coverage.reason = reason_for_sample(evidence, &found, ratio, arena);
    if (coverage.reason) {
        struct stride stride = evidence->stride;
        bool counted = stride.documents > 0 && !stride.at_least && stride.documents < 0.9 * ratio;
        double each = counted ? stride.documents : ratio / (setting->preloaded ? found.newest : 1);
        /* A sample's newest document falls a little short of the collection's. */
        coverage.spanned =
            each > 0.99 * ratio ? setting->existing : llround(fmax(each, 1) * (double)rows);
    }
    return coverage;
}

/* Whether the file's pace, which would bring the newest mention after this share of the existing
 * documents, must give way to one that brings it at their end. A counter keeps its pace unless that
 * is too slow or uncertain. Collections seldom fill at one rate, unless they do so like clockwork.
 */
static bool needs_other_pace(const struct outlook *outlook, const struct mentions *mentions,
                             double share)
{
    bool time = outlook->scale.step_ms > 0;
    if (share > 1 || mentions->is_now || (time && share < 1 / 3.0)) {
        return true;
    }
    bool clockwork = outlook->pace.error < CLOCKWORK_ERROR;
    return mentions->logged && (share > 1 - 4 * outlook->pace.error || (time && !clockwork));
}

struct course coverage_course(const struct evidence *evidence, struct coverage coverage,
                              size_t field)
{
    const struct source_setting *setting = evidence->setting;
    const struct mentions *mentions = &evidence->mentions[field];
    double spanned = (double)coverage.spanned, existing = (double)setting->existing;
    double end = (double)coverage.earlier + spanned;
    if (coverage.earlier) {
        double stretch = -mentions->oldest * spanned / (double)coverage.earlier;
        return (struct course){fmax(stretch, 1), (int64_t)end};
    }
    double reached = fmin(fmax(mentions->newest, 1) * spanned, DOCUMENTS_MAX);
    if (existing <= end || mentions->newest <= FAR_PASSES) {
        return (struct course){1, llround(mentions->logged ? reached : end)};
    }
    /* Unless the scenario gives the real count, the log's newest value marks it. */
    double share = reached / existing;
    if (!setting->preloaded && fabs(share - 1) > 0.1) {
        return (struct course){1, llround(reached)};
    }
    bool adjusts = needs_other_pace(&evidence->outlooks[field], mentions, share);
    return (struct course){adjusts ? (reached - end) / (existing - end) : 1, setting->existing};
}
