#include "study/advise/wording.h"

#include "base/format.h"
#include "base/numbers.h"
#include "study/advise/ranking.h"

#include <math.h>

/* Adds a sentence to `*text`. */
#define SAY(text, arena, format, ...)                                                              \
    (*(text) = arena_format(arena, "%s%s" format, *(text), **(text) ? " " : "", __VA_ARGS__))

static void say_splitting(const char **text, const struct candidate *candidate,
                          const struct subject *subject, struct arena *arena)
{
    const struct key_traits *traits = &candidate->traits;
    if (candidate->findings[FINDING_LOW_CARDINALITY]) {
        SAY(text, arena, "Its number of values, %s, is the most chunks there can ever be.",
            format_count(traits->grown_distinct).text);
    }
    if (candidate->findings[FINDING_JUMBO]) {
        SAY(text, arena,
            "One value has %.2g%% of the documents and outgrows a chunk when the collection "
            "reaches %s; by %s, %s cannot be split.",
            fmin(100 * traits->largest_share, 99), format_bytes(traits->first_jumbo_bytes).text,
            format_bytes((double)subject->size_bytes).text,
            traits->jumbo_chunks == 1
                ? "one chunk"
                : arena_format(arena, "%s chunks", format_count(traits->jumbo_chunks).text));
    } else if (isfinite(traits->first_jumbo_bytes)) {
        SAY(text, arena, "Its commonest value will outgrow a chunk near %s.",
            format_bytes(traits->first_jumbo_bytes).text);
    }
}

static void say_load(const char **text, const struct candidate *candidate,
                     const struct subject *subject, struct arena *arena)
{
    const char *cause = candidate->insert_share * (double)subject->shards < 1.15
                            ? "Inserts spread well: the"
                            : "The";
    if (candidate->findings[FINDING_MONOTONIC]) {
        cause = "New values all lie at one end of the key, so the";
    } else if (candidate->findings[FINDING_HOT_SHARD]) {
        cause = "Inserts crowd together: the";
    }
    SAY(text, arena, "%s busiest shard takes %.0f%% of the inserts, where %.0f%% would be even.",
        cause, 100 * candidate->insert_share, 100 / (double)subject->shards);
    if (!isnan(candidate_outcome(candidate)->query_share)) {
        const struct reach_counts *reach = &candidate->reach;
        SAY(text, arena,
            "Of the queries, updates and deletes, %.0f%% name one value of the key, %.0f%% narrow "
            "it, and %.0f%% must go to every shard.",
            100 * reach_share(reach, REACH_SINGLE_SHARD),
            100 * reach_share(reach, REACH_MULTI_SHARD),
            100 * reach_share(reach, REACH_SCATTER_GATHER));
    }
}

static void say_writes(const char **text, const struct write_effects *writes, struct arena *arena)
{
    if (writes->failing.count) {
        SAY(text, arena,
            "%s of the %s logged updates and deletes would fail, as MongoDB refuses %s. One is %s.",
            format_count((double)writes->failing.count).text,
            format_count((double)writes->total).text, write_refusal_text(writes->reason),
            writes->failing.example);
    }
    if (writes->changing.count) {
        SAY(text, arena,
            "%s of the %s logged updates and deletes change a field of the key. They may move a "
            "document to another shard, and fail unless they are retryable or in a transaction. "
            "One is %s.",
            format_count((double)writes->changing.count).text,
            format_count((double)writes->total).text, writes->changing.example);
    }
}

static void say_moving(const char **text, const struct outcome *start,
                       const struct subject *subject, struct arena *arena)
{
    if (!start->loaded_bytes) {
        SAY(text, arena, "If it is sharded while empty, the balancer moves %s on the way to %s.",
            start->moved_bytes > 0 ? format_bytes(start->moved_bytes).text : "nothing",
            format_bytes((double)subject->size_bytes).text);
        return;
    }
    const char *balancing =
        isnan(start->balance_seconds) ? "never finishes"
        : start->balance_bytes > 0
            ? arena_format(arena, "moves %s, which takes about %s on idle shards",
                           format_bytes(start->balance_bytes).text,
                           format_duration(start->balance_seconds * SECOND_NS).text)
            : "moves nothing";
    const char *left = start->size_imbalance > 1.25
                           ? arena_format(arena, ", and leaves a shard with %.1f times its share",
                                          start->size_imbalance)
                           : "";
    SAY(text, arena, "If it is sharded at %s, the balancer %s%s.",
        format_bytes((double)start->loaded_bytes).text, balancing, left);
}

static const char *refusal_reason(const struct candidate *candidate, const struct subject *subject,
                                  struct arena *arena)
{
    return key_refusal_reason(candidate->refusal, &subject->collection, subject->release, arena);
}

const char *wording_of_key(const struct candidate *candidate, const struct subject *subject,
                           struct arena *arena)
{
    const char *text = "";
    if (candidate->refusal.fault) {
        SAY(&text, arena, "MongoDB refuses it, as %s.", refusal_reason(candidate, subject, arena));
    }
    say_writes(&text, &candidate->writes, arena);
    say_splitting(&text, candidate, subject, arena);
    say_load(&text, candidate, subject, arena);
    for (size_t i = 0; i < subject->start_count && !subject_present_key(subject); i++) {
        say_moving(&text, &candidate->starts[i], subject, arena);
    }
    if (candidate->key.fields[0].hashed) {
        SAY(&text, arena, "A query for a range of %s has to ask every shard.",
            candidate->key.fields[0].name);
    }
    return text;
}

/* The flaw that ranks a key behind the best, whatever its throughput; NULL if there is none. */
static const char *flaw_beside(const struct candidate *best, const struct candidate *other,
                               const struct subject *subject, struct arena *arena)
{
    switch (ranking_flaw(best, other)) {
    case FINDING_REFUSED:
        return arena_format(arena, "MongoDB refuses it, as %s",
                            refusal_reason(other, subject, arena));
    case FINDING_LOW_CARDINALITY:
        return "it has too few values";
    case FINDING_BREAKS_WRITES:
        return arena_format(arena, "it breaks %s of the logged writes, such as %s",
                            format_count((double)other->writes.failing.count).text,
                            other->writes.failing.example);
    case FINDING_JUMBO:
        return "it leaves chunks that cannot be split";
    default:
        return NULL;
    }
}

static const char *tie_breaker(enum burden burden)
{
    static const char *const texts[BURDENS + 1] = {
        [BURDEN_NEW] = "That one comes second as it is not the present key",
        [BURDEN_CHANGES] = "That one comes second as writes change its fields",
        [BURDEN_HOT_SHARD] = "That one comes second as its inserts crowd together more",
        [BURDEN_FAN_OUT] = "That one comes second as its operations ask more shards",
        [BURDEN_LOOSE] =
            "That one comes second as its operations will ask more shards as the collection grows",
        [BURDEN_JUMBO] = "That one comes second as one of its values outgrows a chunk sooner",
        [BURDEN_MIGRATIONS] = "That one comes second as it migrates more",
        [BURDEN_ID] = "That one comes second as MongoDB would keep _id unique only within a shard",
        [BURDEN_INDEX] = "That one comes second as it needs a new index",
        [BURDEN_FIELDS] = "That one comes second as it has more fields",
        [BURDENS] = "Nothing else tells them apart",
    };
    return texts[burden];
}

static double speed_beside(const struct candidate *best, const struct candidate *other)
{
    return candidate_outcome(other)->throughput / candidate_outcome(best)->throughput;
}

static void say_runner_up(const char **text, const struct candidate *ranked,
                          const struct subject *subject, struct arena *arena)
{
    const struct candidate *next = &ranked[1];
    const char *flaw = flaw_beside(ranked, next, subject, arena);
    if (next->rank == ranked->rank) {
        SAY(text, arena, "It ties with %s, at %s operations a second against %s. %s.", next->text,
            format_count(candidate_outcome(ranked)->throughput).text,
            format_count(candidate_outcome(next)->throughput).text,
            tie_breaker(ranking_reason(ranked, next, subject)));
        double gap = fmax(ranked->cost, next->cost);
        if (gap > TIE_FACTOR) {
            SAY(text, arena,
                "The fastest key leads by %.0f%%, which so short a log can give by chance.",
                100 * (gap - 1));
        }
    } else if (flaw) {
        SAY(text, arena, "The next is %s, but %s.", next->text, flaw);
    } else {
        SAY(text, arena, "The next, %s, has %.0f%% of its throughput.", next->text,
            100 * speed_beside(ranked, next));
    }
}

/* A flaw may be cheaper to mend than to design around. */
static void say_faster(const char **text, const struct candidate *ranked, size_t count,
                       const struct subject *subject, struct arena *arena)
{
    const struct candidate *fastest = ranked;
    for (const struct candidate *other = ranked; other < ranked + count; other++) {
        if (flaw_beside(ranked, other, subject, arena) &&
            speed_beside(fastest, other) > TIE_FACTOR) {
            fastest = other;
        }
    }
    if (fastest == ranked + 1) {
        SAY(text, arena, "Otherwise it would have %.1f times the throughput.",
            speed_beside(ranked, fastest));
    } else if (fastest != ranked) {
        SAY(text, arena, "The key %s would have %.1f times the throughput, but %s.", fastest->text,
            speed_beside(ranked, fastest), flaw_beside(ranked, fastest, subject, arena));
    }
}

/* With two unique indexes, each forbids the key that the other allows. */
static const char *wording_of_impossibility(const struct candidate *ranked, size_t count,
                                            const struct subject *subject, struct arena *arena)
{
    const char *text = subject->request->only_given_keys
                           ? "No shard key is possible among those given."
                           : "No shard key is possible.";
    const struct candidate *other = ranked;
    while (other + 1 < ranked + count && other->refusal.index == ranked->refusal.index) {
        other++;
    }
    SAY(&text, arena, "MongoDB refuses the best, %s, as %s.", ranked->text,
        refusal_reason(ranked, subject, arena));
    if (other->refusal.index != ranked->refusal.index) {
        SAY(&text, arena, "It refuses %s, as %s.", other->text,
            refusal_reason(other, subject, arena));
    }
    return text;
}

const char *wording_of_verdict(const struct candidate *ranked, size_t count,
                               const struct subject *subject, struct arena *arena)
{
    if (ranked->refusal.fault) {
        return wording_of_impossibility(ranked, count, subject, arena);
    }
    const char *text = arena_format(arena, "%s %s. %s",
                                    candidate_is_flawed(ranked)
                                        ? "Every key tried has a serious flaw. The least bad is"
                                        : "The best key is",
                                    ranked->text, wording_of_key(ranked, subject, arena));
    if (count > 1) {
        say_runner_up(&text, ranked, subject, arena);
        say_faster(&text, ranked, count, subject, arena);
    }
    return text;
}
