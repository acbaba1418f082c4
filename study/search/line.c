/* Climbs from the goal's best end in doubling strides until a value passes, and then narrows the
 * gap before it. Passing need not be monotonic, so it also looks between the values that failed. */
#include "study/search/strategies.h"

#include "base/numbers.h"

#include <stdlib.h>

enum {
    WIDTH = 2,          /* points in a round; fixed, so that the cores decide nothing */
    FIRST_STRIDES = 64, /* the first stride is this share of a long axis */
    PROOF_MAX = 32,     /* untried values are all tried if they are this few */
    SPREAD = 16,        /* otherwise no gap is left that is over this share of them */
};

/* Ranks count from the goal's best end. */
struct line {
    const struct search *search;
    struct point point;
    struct wishes *wishes;
    int size;
    int limit;   /* the rank of the best trial, or `size` */
    int *tried;  /* the ranks below it that failed, in order; then the limit */
    int count;   /* of those that failed */
    int nearest; /* which of them missed by least */
};

static int rank_of(const struct line *line, int index)
{
    return line->search->request->maximizes ? line->size - 1 - index : index;
}

static const struct point *point_at(struct line *line, int rank)
{
    line->point.at[line->search->goal_axis] = rank_of(line, rank);
    return &line->point;
}

static bool wish(struct line *line, int rank)
{
    return wish_for(line->search, line->wishes, point_at(line, rank));
}

static void survey(struct line *line)
{
    double least = 0;
    for (int rank = 0; rank < line->limit; rank++) {
        const struct trial *trial = trial_at(line->search, point_at(line, rank));
        if (trial && (line->count == 0 || trial->miss < least)) {
            line->nearest = line->count;
            least = trial->miss;
        }
        if (trial) {
            line->tried[line->count++] = rank;
        }
    }
    line->tried[line->count] = line->limit;
}

static bool climb(struct line *line)
{
    int first = (int)max64(1, line->size / FIRST_STRIDES), asked = 0;
    for (int rank = 0; rank < line->limit && asked < WIDTH; rank = 2 * rank + first) {
        asked += wish(line, rank);
    }
    if (asked < WIDTH && line->limit == line->size) {
        asked += wish(line, line->size - 1);
    }
    return asked > 0;
}

/* Cuts the gap after a failed value into equal parts. */
static bool divide(struct line *line, int gap, int cuts)
{
    bool asked = false;
    if (gap < 0 || gap >= line->count) {
        return false;
    }
    int low = line->tried[gap], width = line->tried[gap + 1] - low;
    for (int cut = 1; cut <= cuts && width > 1; cut++) {
        asked |= wish(line, low + (int)max64(1, width * cut / (cuts + 1)));
    }
    return asked;
}

static void look_between(struct line *line)
{
    bool proves = line->limit - line->count <= PROOF_MAX;
    for (int gap = 0; gap < line->count; gap++) {
        int untried = line->tried[gap + 1] - line->tried[gap] - 1;
        divide(line, gap, proves ? untried : untried * SPREAD / line->limit);
    }
}

void line_wish(const struct search *search, struct point through, struct wishes *wishes)
{
    struct line line = {.search = search,
                        .point = through,
                        .wishes = wishes,
                        .size = axis_size(&search->axes[search->goal_axis])};
    const struct trial *best = trial_best(search);
    line.limit = best ? rank_of(&line, best->point.at[search->goal_axis]) : line.size;
    line.tried = memory_allocate((size_t)line.limit + 1, sizeof *line.tried);
    survey(&line);
    if (!climb(&line) && !(best && divide(&line, line.count - 1, WIDTH))) {
        /* A narrow stretch that passes lies next to the nearest miss, if anywhere. */
        bool before = divide(&line, line.nearest - 1, 1), after = divide(&line, line.nearest, 1);
        if (!before && !after) {
            look_between(&line);
        }
    }
    free(line.tried);
}
