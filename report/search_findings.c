/* A search's answer in sentences. */
#include "report/headroom.h"
#include "report/search.h"
#include "report/search_trials.h"
#include "study/same_json.h"

static const char *point_label(struct arena *arena, const json_t *search, const json_t *trial)
{
    return combination_label(arena, trial, read_value(search, "vary"), true);
}

/* Why a trial failed. */
static const char *miss_label(struct arena *arena, const json_t *trial)
{
    size_t index;
    const json_t *verdict;
    json_array_foreach(read_value(trial, "expect"), index, verdict)
    {
        bool is_low = read_number(verdict, "value") < read_number(verdict, "min") ||
                      !read_value(verdict, "max");
        if (!search_passed(verdict)) {
            return arena_format(
                arena, "%s is %s, and must be at %s %s", read_text(verdict, "path"),
                search_figure_label(arena, read_value(verdict, "value")), is_low ? "least" : "most",
                search_figure_label(arena, read_value(verdict, is_low ? "min" : "max")));
        }
    }
    return read_value(trial, "refused")
               ? arena_format(arena, "the scenario is invalid (%s)", read_text(trial, "refused"))
               : "the goal is null";
}

PRINTF_LIKE(2) static void say(json_t *findings, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    json_array_append_new(findings, json_vsprintf(format, arguments));
    va_end(arguments);
}

static void say_bottleneck(json_t *findings, const json_t *trial)
{
    const char *shard = read_text(trial, "bottleneck.shard");
    double headroom = read_number(trial, "headroom");
    if (headroom > 0) {
        say(findings,
            "The bottleneck there is the %s%s%s, at %.0f%% busy. That leaves headroom for %.2f "
            "times the load.",
            resource_words(read_text(trial, "bottleneck.resource")), *shard ? " " : "", shard,
            100 / headroom, headroom);
    }
}

static void say_key(json_t *findings, struct arena *arena, const json_t *search)
{
    const json_t *best = read_value(search, "best");
    const char *better = search_maximizes(search) ? "higher" : "lower";
    say(findings, "The %s value of %s that passes is %s%s%s.",
        search_maximizes(search) ? "highest" : "lowest", search_goal(search),
        value_label(arena, read_value(best, "value")),
        json_object_size(read_value(search, "vary")) > 1 ? ", at " : "",
        json_object_size(read_value(search, "vary")) > 1 ? point_label(arena, search, best) : "");
    say_bottleneck(findings, best);
    struct ranked *ranks = search_rank(arena, search);
    size_t centre = search_centre(search, ranks), before = centre;
    while (before > 0 && ranks[before].first == ranks[centre].first) {
        before--;
    }
    while (before > 0 && ranks[before - 1].first == ranks[before].first) {
        before--;
    }
    if (ranks[before].first != ranks[centre].first) {
        say(findings, "With %s, %s.", point_label(arena, search, ranks[before].trial),
            miss_label(arena, ranks[before].trial));
    }
    say(findings,
        "The best point passes on %.0f seeds, of which the search had not used the last %.0f.",
        read_number(best, "seeds"), read_number(search, "seeds"));
    if (read_number(search, "untried") > 0) {
        say(findings, "Every %s value that was tried fails, but not all were tried.%s", better,
            json_is_true(read_value(search, "out_of_tries")) ? " It ran out of --tries." : "");
    } else if (ranks[before].first == ranks[centre].first) {
        say(findings, "That is the end of the range, so a %s value may pass too.", better);
    } else {
        say(findings, "Every %s value in the range fails.", better);
    }
}

static void say_figure(json_t *findings, struct arena *arena, const json_t *search)
{
    const json_t *best = read_value(search, "best"), *fresh = read_value(best, "fresh");
    say(findings, "The %s %s %s is %s, at %s.", search_maximizes(search) ? "highest" : "lowest",
        search_goal(search), read_number(search, "untried") > 0 ? "found" : "of all the points",
        search_figure_label(arena, read_value(best, "value")), point_label(arena, search, best));
    const char *interval = read_number(fresh, "low") < read_number(fresh, "high")
                               ? arena_format(arena, " (95%% confidence: %s to %s)",
                                              search_figure_label(arena, read_value(fresh, "low")),
                                              search_figure_label(arena, read_value(fresh, "high")))
                               : "";
    say(findings,
        "On %.0f fresh seed%s it is %s%s. Quote this figure: the best of many tries is partly "
        "luck.",
        read_number(search, "seeds"), read_number(search, "seeds") > 1 ? "s" : "",
        search_figure_label(arena, read_value(fresh, "mean")), interval);
    const char *path;
    const json_t *range;
    json_object_foreach(read_value(search, "vary"), path, range)
    {
        double place = search_place(search, best, path);
        const json_t *value = json_object_get(read_value(best, "parameters"), path);
        const json_t *end = json_object_get(range, place < 0.5 ? "low" : "high");
        if (end && json_same(end, value)) {
            say(findings, "%s is at the end of its range, so a wider one may do better.", path);
        }
    }
}

json_t *search_findings(const json_t *search)
{
    struct arena arena = {0};
    json_t *findings = json_array();
    if (json_is_object(read_value(search, "best"))) {
        (search_goal_is_key(search) ? say_key : say_figure)(findings, &arena, search);
    } else {
        struct ranked *ranks = search_rank(&arena, search);
        const json_t *nearest = ranks[search_centre(search, ranks)].trial;
        say(findings, "Nothing %spasses. The nearest is %s, where %s.",
            read_number(search, "untried") > 0 ? "that was tried " : "in the ranges ",
            point_label(&arena, search, nearest), miss_label(&arena, nearest));
        say_bottleneck(findings, nearest);
    }
    arena_finish(&arena);
    return findings;
}
