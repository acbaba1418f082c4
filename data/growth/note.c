#include "data/growth/note.h"

#include "base/format.h"

enum future { FUTURE_RISES, FUTURE_FALLS, FUTURE_UNIQUE, FUTURE_WIDENS, FUTURE_SAME, FUTURES };

static enum future future_of(const struct column *column, const struct outlook *outlook)
{
    if (outlook->trend || outlook->tells_time) {
        return outlook->trend == TREND_FALLING ? FUTURE_FALLS : FUTURE_RISES;
    }
    size_t endless = 0, spread = 0;
    for (size_t i = 0; i < column->value_count; i++) {
        endless += outlook->spreads[i] == SPREAD_ENDLESS;
        spread += outlook->spreads[i] > 1;
    }
    return endless == column->row_count ? FUTURE_UNIQUE : spread ? FUTURE_WIDENS : FUTURE_SAME;
}

static const char *order_sentence(const struct chronology *chronology, struct arena *arena)
{
    if (!chronology->order) {
        return "";
    }
    return chronology->clock
               ? arena_format(arena,
                              " Its documents are taken to have been made in the order of %s.",
                              chronology->clock->name)
               : " It is sorted by a random _id, so its documents were shuffled.";
}

static const char *part_sentence(const struct evidence *evidence, struct coverage coverage,
                                 struct arena *arena)
{
    int64_t rows = (int64_t)evidence->columns[0]->row_count, total = evidence->setting->expected;
    const char *part = coverage.spanned > rows
                           ? arena_format(arena, "a sample from all over %s documents",
                                          format_count((double)coverage.spanned).text)
                       : coverage.earlier ? "the end of the collection"
                                          : "the start of the collection";
    const char *done = coverage.spanned == rows   ? "continued"
                       : coverage.spanned < total ? "filled in and continued"
                                                  : "filled in";
    return arena_format(arena, "The file is taken for %s%s%s, and was %s from %s to %s documents.",
                        part, coverage.reason ? ", as " : "",
                        coverage.reason ? coverage.reason : "", done,
                        format_count((double)rows).text, format_count((double)total).text);
}

const char *growth_note(const struct evidence *evidence, struct coverage coverage,
                        struct arena *arena)
{
    static const char *const titles[FUTURES] = {"keep rising", "keep falling", "stay unique",
                                                "gain values that the file missed",
                                                "keep their values"};
    const char *order = order_sentence(evidence->chronology, arena);
    if (evidence->setting->expected <= (int64_t)evidence->columns[0]->row_count) {
        return *order ? arena_format(arena, "The file is not in the order of time.%s", order)
                      : NULL;
    }
    const char *lists[FUTURES] = {0};
    for (size_t i = 0; i < evidence->count; i++) {
        const struct column *column = evidence->columns[i];
        if (!column_is_absent(column)) {
            const char **list = &lists[future_of(column, &evidence->outlooks[i])];
            *list = *list ? arena_format(arena, "%s, %s", *list, column->name) : column->name;
        }
    }
    const char *note = arena_format(arena, "%s%s", part_sentence(evidence, coverage, arena), order);
    for (size_t i = 0; i < FUTURES; i++) {
        note = lists[i] ? arena_format(arena, "%s These fields %s: %s.", note, titles[i], lists[i])
                        : note;
    }
    return note;
}
