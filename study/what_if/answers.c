/* A sentence for each question of a what-if, from the phases that asked it. */
#include "base/format.h"
#include "base/numbers.h"
#include "study/metrics.h"
#include "study/what_if/what_if.h"

#include <math.h>
#include <stdlib.h>

#define NOTABLE_GROWTH 0.01

/* The phases of one question. */
struct tally {
    const char *what; /* NULL until one of them says */
    double seconds, bytes, migrations, added, pause_seconds, disk_bytes;
    bool refused;
};

struct answering {
    const json_t *specs, *phases; /* of the scenario, and of the result */
    json_t *answers;
    struct arena arena;
};

#define TEXT(...) arena_format(&self->arena, __VA_ARGS__)
#define SAY(...) json_array_append_new(self->answers, json_sprintf(__VA_ARGS__))

static const char *text_at(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

static double figure(const json_t *phase, enum metric_id id)
{
    return fmax(0, metric_get(phase, id));
}

static struct formatted seconds_text(double seconds)
{
    return format_duration(seconds * SECOND_NS);
}

static void name_change(struct answering *self, struct tally *tally, const char *change)
{
    tally->what = tally->what ? TEXT("%s and %s", tally->what, change) : change;
}

static void count_phase(struct answering *self, struct tally *tally, size_t index)
{
    const json_t *spec = json_array_get(self->specs, index);
    const json_t *phase = json_array_get(self->phases, index);
    const char *kind = text_at(spec, "do"), *collection = text_at(spec, "collection");
    tally->added += !strcmp(kind, "add_shard");
    if (!strcmp(kind, "remove_shard")) {
        name_change(self, tally, TEXT("draining %s", text_at(spec, "shard")));
    } else if (json_object_get(spec, "shard_key")) {
        char *key = json_dumps(json_object_get(spec, "shard_key"), 0);
        name_change(self, tally,
                    TEXT("%s %s to %s",
                         strcmp(kind, "refine_shard_key") ? "resharding" : "refining",
                         *collection ? collection : "the collection", key));
        free(key);
    }
    tally->seconds += figure(phase, M_SECONDS);
    tally->migrations += figure(phase, M_MIGRATIONS);
    tally->bytes += figure(phase, M_MOVED_BYTES) + figure(phase, M_COMMAND_BYTES);
    tally->pause_seconds = fmax(tally->pause_seconds, figure(phase, M_WRITE_PAUSE));
    tally->disk_bytes = fmax(tally->disk_bytes, figure(phase, M_DISK_NEEDED));
    tally->refused |= json_is_true(json_object_get(json_object_get(phase, "command"), "refused"));
}

static void answer_change(struct answering *self, struct tally tally, const json_t *settle)
{
    if (tally.added > 0) {
        name_change(self, &tally,
                    TEXT("adding %.0f shard%s", tally.added, tally.added > 1 ? "s" : ""));
    }
    char *what = TEXT("%s", tally.what ? tally.what : "letting the balancer finish");
    what[0] = (char)(what[0] - 'a' + 'A');
    if (tally.refused) {
        SAY("%s fails, as MongoDB would refuse or abort a command; see below.", what);
        return;
    }
    const char *pause = tally.pause_seconds > 0 ? TEXT(" Some writes wait or fail for %s.",
                                                       seconds_text(tally.pause_seconds).text)
                                                : "";
    const char *disk = tally.disk_bytes > 0 ? TEXT(" A shard needs %s of spare disk.",
                                                   format_bytes(tally.disk_bytes).text)
                                            : "";
    const char *ending =
        json_is_true(json_object_get(settle, "settled")) ? "" : ", and leaves work undone";
    SAY("%s takes %s on idle shards and moves %s%s.%s%s The fullest shard then has %.2f times the "
        "mean.",
        what, seconds_text(tally.seconds).text,
        tally.bytes > 0 ? format_bytes(tally.bytes).text : "nothing", ending, pause, disk,
        figure(settle, M_SIZE_IMBALANCE));
}

static double data_after(const json_t *phase)
{
    return metric_sum(json_object_get(phase, "shards"), M_DATA_BYTES);
}

static void answer_growth(struct answering *self, const json_t *phase)
{
    double fill = metric_get(phase, M_DISK_FILL);
    struct formatted time = seconds_text(figure(phase, M_SECONDS));
    struct formatted size = format_bytes(data_after(phase));
    if (fill > 1) {
        SAY("At the measured pace a disk is full after %s, when the cluster holds %s.", time.text,
            size.text);
    } else {
        SAY("After %s at the measured pace the cluster holds %s, and %s.", time.text, size.text,
            isnan(fill) ? "no disk has a known size; give it as cluster.hardware.disk"
                        : TEXT("the fullest disk is %.0f%% full", 100 * fill));
    }
}

static void answer_replay(struct answering *self, const json_t *before, const json_t *balancing,
                          const json_t *after, const char *policy)
{
    SAY("Under the log's load the busiest shard serves %.2f times the mean now, and %.2f times "
        "after %s has balanced for %s and moved %s. The p99 goes from %s to %s. The balancer is "
        "stopped for both measurements.",
        figure(before, M_LOAD_IMBALANCE), figure(after, M_LOAD_IMBALANCE), policy,
        seconds_text(figure(balancing, M_SECONDS)).text,
        figure(balancing, M_MOVED_BYTES) > 0 ? format_bytes(figure(balancing, M_MOVED_BYTES)).text
                                             : "nothing",
        seconds_text(figure(before, M_P99) / 1000).text,
        seconds_text(figure(after, M_P99) / 1000).text);
}

/* A short log goes round many times, so one import in it can outweigh the cluster's own data. */
static void mention_repeated_inserts(struct answering *self, double inserted_bytes,
                                     const json_t *last)
{
    double other_bytes = data_after(last) - inserted_bytes;
    if (inserted_bytes > NOTABLE_GROWTH * other_bytes) {
        SAY("The log was repeated for as long as needed, and its inserts added %s to %s of data. "
            "If they were an import that does not go on, take them out of the log.",
            format_bytes(inserted_bytes).text, format_bytes(other_bytes).text);
    }
}

void what_if_answer(const struct what_if *what_if, json_t *result)
{
    const json_t *scenario = json_object_get(result, "scenario"), *replays[3];
    struct answering self = {json_object_get(scenario, "phases"), json_object_get(result, "phases"),
                             .answers = json_array()};
    struct tally tally = {0};
    size_t replay_count = 0;
    double inserted_bytes = 0;
    for (size_t i = json_array_size(what_if->opening); i < json_array_size(self.phases); i++) {
        const json_t *phase = json_array_get(self.phases, i);
        const char *kind = text_at(phase, "do");
        if (!strcmp(kind, "grow")) {
            answer_growth(&self, phase);
        } else if (!strcmp(kind, "replay") && replay_count < COUNT_OF(replays)) {
            replays[replay_count++] = phase;
            inserted_bytes += data_after(phase) - data_after(json_array_get(self.phases, i - 1));
        } else {
            count_phase(&self, &tally, i);
        }
        if (!strcmp(kind, "settle")) {
            answer_change(&self, tally, phase);
            tally = (struct tally){0};
        }
    }
    if (replay_count == COUNT_OF(replays)) {
        answer_replay(&self, replays[0], replays[1], replays[2],
                      text_at(json_object_get(scenario, "balancer"), "policy"));
        mention_repeated_inserts(&self, inserted_bytes, replays[2]);
    }
    json_array_extend(self.answers, what_if->notes);
    json_array_extend(self.answers, json_object_get(result, "findings"));
    json_object_set_new(result, "findings", self.answers);
    arena_finish(&self.arena);
}
