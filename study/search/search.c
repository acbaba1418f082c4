#include "study/search/search.h"

#include "base/numbers.h"
#include "study/expect.h"
#include "study/json/path.h"
#include "study/search/outcome.h"
#include "study/search/strategies.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { DEFAULT_SEEDS = 3, TRIES_PER_AXIS = 40, KEY_TRIES_PER_AXIS = 150, LINES_MAX = 16 };

static bool blame_range(const struct search *search, int axis, struct error *error)
{
    snprintf(error->path, sizeof error->path, "--vary %.200s", search->request->ranges[axis]);
    return false;
}

static bool read_axes(struct search *search, struct error *error)
{
    const struct search_request *request = search->request;
    if (request->range_count > AXES_MAX) {
        return error_input(error, "too many ranges; use --vary at most %d times", AXES_MAX);
    }
    for (int i = 0; i < (int)request->range_count; i++) {
        search->axis_count++;
        if (!axis_parse(&search->axes[i], request->ranges[i], error)) {
            return blame_range(search, i, error);
        }
        for (int other = 0; other < i; other++) {
            if (json_paths_equal(search->axes[other].path, search->axes[i].path)) {
                error_input(error, "this path is varied twice; give it one range");
                return blame_range(search, i, error);
            }
        }
        if (json_paths_equal(search->axes[i].path, request->goal)) {
            search->goal_axis = i;
        }
    }
    return true;
}

static bool read_scenario(struct search *search, size_t number, struct error *error)
{
    struct sweep *sweep = &search->sweeps[number];
    struct draft draft = draft_copy(&search->request->drafts[number]);
    bool valid = true;
    for (int i = 0; valid && i < search->axis_count; i++) {
        valid = draft_pin(&draft, search->axes[i].path, error) || blame_range(search, i, error);
    }
    valid = valid && sweep_init(sweep, &draft, error);
    if (valid && !search->seeds && json_object_get(draft.json, "repeat")) {
        search->seeds = (int)min64((int64_t)sweep->repeat, SEARCH_SEEDS_MAX);
    }
    search->reads_sweeps |= json_array_size(sweep->expect) > 0;
    draft_finish(&draft);
    return valid;
}

static bool check_goal(const struct search *search, struct error *error)
{
    const struct search_request *request = search->request;
    bool expects = false;
    for (size_t i = 0; i < request->draft_count; i++) {
        expects |= json_array_size(json_object_get(request->drafts[i].json, "expect")) > 0;
    }
    if (search->goal_axis >= 0 && !expects) {
        error_input(error, "every value would pass; say what must hold, like "
                           "\"expect\": [{\"path\": \"phases.0.latency_ms.p99\", \"max\": 20}]");
        error_prepend_key(error, "expect");
        return error_in_file(error, request->drafts->file ? request->drafts->file : "");
    }
    return true;
}

/* Whether the scenario loads with this value, beside the others' middle, lowest or highest. */
static bool is_valid(const struct search *search, int axis, json_t *value, struct error *error)
{
    static const double places[] = {0.5, 0, 1};
    for (size_t i = 0; i < (search->axis_count > 1 ? COUNT_OF(places) : 1); i++) {
        struct point point = {0};
        for (int other = 0; other < search->axis_count; other++) {
            point.at[other] = axis_index(&search->axes[other], places[i]);
        }
        json_t *parameters = point_parameters(search, &point);
        json_object_set(parameters, search->axes[axis].path, value);
        bool valid = parameters_check(search, parameters, i == 0 ? error : &(struct error){0});
        json_decref(parameters);
        if (valid) {
            return true;
        }
    }
    return false;
}

/* A mistyped path or value shows before anything runs. Only the loader knows a key's type, so it
 * also says whether 0..1 has fractions. */
static bool check_axis(struct search *search, int number, struct error *error)
{
    struct axis *axis = &search->axes[number];
    int last = axis_size(axis) - 1;
    bool valid = false;
    for (int i = last; i >= 0; i -= axis->is_ordered ? (int)max64(1, last) : 1) {
        struct error refusal = {0};
        bool takes = is_valid(search, number, json_array_get(axis->values, (size_t)i), &refusal);
        *error = takes ? *error : refusal;
        if (!takes && (!axis->is_ordered || json_paths_equal(refusal.path, axis->path))) {
            return false;
        }
        valid |= takes;
    }
    if (valid && axis->may_take_fractions && !search->request->shape) {
        double middle = json_number_value(json_array_get(axis->values, (size_t)last / 2));
        json_t *fraction = json_real(middle + 0.5);
        if (is_valid(search, number, fraction, &(struct error){0})) {
            axis_use_fractions(axis);
        }
        json_decref(fraction);
    }
    return valid;
}

/* How many points there are, without the axis `except`. A double, as it may be vast. */
static double grid_size(const struct search *search, int except)
{
    double size = 1;
    for (int i = 0; i < search->axis_count; i++) {
        size *= i == except ? 1 : axis_size(&search->axes[i]);
    }
    return size;
}

static struct point grid_point(const struct search *search, int except, int number)
{
    struct point point = {0};
    for (int i = search->axis_count - 1; i >= 0; i--) {
        int size = i == except ? 1 : axis_size(&search->axes[i]);
        point.at[i] = number % size;
        number /= size;
    }
    return point;
}

static bool prepare(struct search *search, struct error *error)
{
    const struct search_request *request = search->request;
    bool valid = read_axes(search, error) && check_goal(search, error);
    for (size_t i = 0; valid && i < request->draft_count; i++) {
        valid = read_scenario(search, i, error);
    }
    for (int i = 0; valid && i < search->axis_count; i++) {
        valid = check_axis(search, i, error);
    }
    search->reads_sweeps |= expect_path_is_of_sweep(request->goal);
    search->seeds = search->seeds ? search->seeds : DEFAULT_SEEDS;
    int tries = search->axis_count * (search->goal_axis < 0 ? TRIES_PER_AXIS : KEY_TRIES_PER_AXIS);
    search->tries = request->tries ? request->tries : tries;
    search->trials = memory_allocate((size_t)search->tries, sizeof *search->trials);
    return valid;
}

static void wish(const struct search *search, struct wishes *wishes)
{
    int goal = search->goal_axis;
    double size = grid_size(search, goal);
    if (size <= (goal < 0 ? search->tries : LINES_MAX)) {
        for (int i = 0; i < (int)size; i++) {
            struct point point = grid_point(search, goal, i);
            if (goal < 0) {
                wish_for(search, wishes, &point);
            } else {
                line_wish(search, point, wishes);
            }
        }
        return;
    }
    simplex_wish(search, goal < 0 ? search->tries : (search->tries + 1) / 2, wishes);
    const struct trial *best = trial_best(search);
    if (goal >= 0 && best && wishes->count == 0) {
        line_wish(search, best->point, wishes);
    }
}

/* A miss on one seed is a miss. So where only passing matters, points start with one seed, and get
 * more once the best of them has failed on a later one. */
static json_t *explore(struct search *search, struct error *error)
{
    int depth = search->goal_axis < 0 || search->reads_sweeps ? search->seeds : 1;
    struct wishes wishes = {0};
    struct trial *best = NULL;
    bool ran = true;
    while (ran) {
        wishes.count = 0;
        wish(search, &wishes);
        int64_t count = min64((int64_t)wishes.count, search->tries - search->trial_count);
        if (count > 0) {
            ran = points_run(search, wishes.points, (size_t)count, depth, error);
            continue;
        }
        best = trial_best(search);
        int known = (int)max64(depth, search->seeds);
        if (!best || best->seeds > known) {
            break;
        }
        int seeds = best->seeds < known ? known : known + search->seeds;
        ran = points_run(search, &best->point, 1, seeds, error);
        depth = best->miss > 0 && search->goal_axis >= 0 ? seeds : depth;
    }
    free(wishes.points);
    if (ran && search->run_count == 0) {
        *error = search->first_refusal;
        return NULL;
    }
    return ran ? search_json(search, best, search->goal_axis >= 0 && wishes.count > 0) : NULL;
}

json_t *search_run(const struct search_request *request, struct error *error)
{
    struct search search = {.request = request,
                            .sweeps = memory_allocate(request->draft_count, sizeof *search.sweeps),
                            .goal_axis = -1,
                            .seeds = request->seeds,
                            .inputs = request->inputs ? request->inputs : inputs_create()};
    json_t *result = prepare(&search, error) ? explore(&search, error) : NULL;
    trials_finish(&search);
    for (int i = 0; i < search.axis_count; i++) {
        axis_finish(&search.axes[i]);
    }
    for (size_t i = 0; i < request->draft_count; i++) {
        sweep_finish(&search.sweeps[i]);
    }
    free(search.sweeps);
    inputs_destroy(request->inputs ? NULL : search.inputs);
    return result;
}
