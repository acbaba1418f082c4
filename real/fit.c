#include "real/fit.h"

#include "base/numbers.h"
#include "study/json/file.h"

#include <gsl/gsl_blas.h>
#include <gsl/gsl_errno.h>
#include <gsl/gsl_multifit_nlinear.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* The unknowns are the logarithms of the costs over their starting values, and the residuals are
 * logarithms of ratios, so everything here is a relative size. */
static const double METRIC_NOISE[METRICS] = {
    [METRIC_THROUGHPUT] = 0.06, [METRIC_P50] = 0.12,         [METRIC_P99] = 0.2,
    [METRIC_CLIENT_WORK] = 0.2, [METRIC_ROUTER_WORK] = 0.12, [METRIC_SHARD_WORK] = 0.12,
};
static const double PRIOR_WIDTH = 1.0; /* holds a cost that the data leave free near its start */
static const double UNKNOWN_MAX = 20.0;
/* To each side of a derivative. It is wide, as a simulation's figures are not smooth. */
static const double STEP = 0.3;
static const double USED_SENSITIVITY = 0.02, PINNED_FACTOR = 2.0, PROGRESS_MIN = 0.001;
enum { ITERATIONS_MAX = 15 };

struct datum {
    size_t experiment, phase;
    enum metric metric;
    double measured;
};

struct problem {
    const struct experiments *experiments;
    int jobs;
    struct hardware start;
    struct fitted_cost **unknowns;
    size_t unknown_count;
    struct datum *data;
    size_t datum_count;
    struct error *error;
};

/* These were read off traces of real servers. The probe says too little about them, and a few noisy
 * tails would pull them to values that no server has, so the fit leaves them as they are. */
static bool is_traced(const struct param *param)
{
    return param->offset == offsetof(struct hardware, time_slice_ns) ||
           param->offset == offsetof(struct hardware, config_read_ns) ||
           param->offset == offsetof(struct hardware, config_chunk_ns);
}

static void gather_data(struct problem *problem)
{
    size_t capacity = 0;
    for (size_t e = 0; e < problem->experiments->count; e++) {
        const struct experiment *experiment = &problem->experiments->each[e];
        for (size_t i = 0; i < experiment->phase_count * METRICS; i++) {
            struct datum datum = {e, i / METRICS, i % METRICS, 0};
            datum.measured = experiment_observed(experiment, datum.phase, datum.metric).median;
            if (!isnan(datum.measured)) {
                problem->data = memory_reserve(problem->data, &capacity, problem->datum_count + 1,
                                               sizeof datum);
                problem->data[problem->datum_count++] = datum;
            }
        }
    }
}

/* The starting value times exp(x), bent so that it nears the parameter's limit but never meets it:
 * at a hard limit the derivatives would promise gains that no step brings. */
static double scaled(const struct param *param, double start, double x)
{
    double least = param->type == PARAM_BYTES ? KIB : param->type == PARAM_DURATION;
    double most = param->type == PARAM_BYTES      ? TIB
                  : param->type == PARAM_DURATION ? SECOND_NS
                                                  : strtod(param->max, NULL);
    if (start == 0 || start > most) {
        return start;
    }
    double odds = start / fmax(most - start, most / 20) * exp(fmin(x, UNKNOWN_MAX));
    return fmax(least, most * odds / (1 + odds));
}

/* With one unknown moved by `step`. */
static struct hardware profile_at(const struct problem *problem, const gsl_vector *x, size_t moved,
                                  double step)
{
    struct hardware hardware = problem->start;
    for (size_t i = 0; i < problem->unknown_count; i++) {
        const struct param *param = problem->unknowns[i]->param;
        double *cost = hardware_member(&hardware, param);
        *cost = scaled(param, *cost, gsl_vector_get(x, i) + (i == moved ? step : 0));
    }
    return hardware;
}

/* Past about two widths of noise the loss grows only linearly, so that a phase which background
 * work disturbed cannot drag the fit along. */
static double residual(const struct problem *problem, const json_t *results, size_t profile,
                       const struct datum *datum)
{
    const json_t *result =
        json_array_get(results, profile * problem->experiments->count + datum->experiment);
    double miss = log(metric_of(result, datum->phase, datum->metric) / datum->measured) /
                  METRIC_NOISE[datum->metric];
    return isnan(miss) ? 0 : miss * sqrt(2 / (1 + sqrt(1 + miss * miss / 2)));
}

static int residuals(const gsl_vector *x, void *context, gsl_vector *f)
{
    const struct problem *problem = context;
    struct hardware profile = profile_at(problem, x, 0, 0);
    json_t *results =
        experiments_simulate(problem->experiments, &profile, 1, problem->jobs, problem->error);
    if (!results) {
        return GSL_EBADFUNC;
    }
    for (size_t i = 0; i < problem->datum_count; i++) {
        gsl_vector_set(f, i, residual(problem, results, 0, &problem->data[i]));
    }
    for (size_t i = 0; i < problem->unknown_count; i++) {
        gsl_vector_set(f, problem->datum_count + i, gsl_vector_get(x, i) / PRIOR_WIDTH);
    }
    json_decref(results);
    return GSL_SUCCESS;
}

/* Unlike GSL's own differences, these run as one batch on all cores. */
static int derivatives(const gsl_vector *x, void *context, gsl_matrix *jacobian)
{
    const struct problem *problem = context;
    size_t count = problem->unknown_count;
    struct hardware *profiles = memory_allocate(2 * count, sizeof *profiles);
    for (size_t i = 0; i < 2 * count; i++) {
        profiles[i] = profile_at(problem, x, i / 2, i % 2 ? STEP : -STEP);
    }
    json_t *results = experiments_simulate(problem->experiments, profiles, 2 * count, problem->jobs,
                                           problem->error);
    free(profiles);
    if (!results) {
        return GSL_EBADFUNC;
    }
    gsl_matrix_set_zero(jacobian);
    for (size_t j = 0; j < count; j++) {
        for (size_t i = 0; i < problem->datum_count; i++) {
            double change = residual(problem, results, 2 * j + 1, &problem->data[i]) -
                            residual(problem, results, 2 * j, &problem->data[i]);
            gsl_matrix_set(jacobian, i, j, change / (2 * STEP));
        }
        gsl_matrix_set(jacobian, problem->datum_count + j, j, 1 / PRIOR_WIDTH);
    }
    json_decref(results);
    return GSL_SUCCESS;
}

/* Leaves only the unknowns that some figure depends on. */
static bool drop_unused(struct problem *problem)
{
    size_t count = problem->unknown_count;
    gsl_vector *x = memory_checked(gsl_vector_calloc(count));
    gsl_matrix *jacobian = memory_checked(gsl_matrix_alloc(problem->datum_count + count, count));
    bool ok = derivatives(x, problem, jacobian) == GSL_SUCCESS;
    problem->unknown_count = 0;
    for (size_t j = 0; ok && j < count; j++) {
        gsl_vector_view column = gsl_matrix_subcolumn(jacobian, j, 0, problem->datum_count);
        problem->unknowns[j]->used = gsl_blas_dnrm2(&column.vector) > USED_SENSITIVITY;
        if (problem->unknowns[j]->used) {
            problem->unknowns[problem->unknown_count++] = problem->unknowns[j];
        }
    }
    gsl_matrix_free(jacobian);
    gsl_vector_free(x);
    return ok;
}

static void judge(const struct problem *problem, const gsl_multifit_nlinear_workspace *solver)
{
    size_t count = problem->unknown_count;
    gsl_matrix *covariance = memory_checked(gsl_matrix_alloc(count, count));
    gsl_multifit_nlinear_covar(gsl_multifit_nlinear_jac(solver), 0, covariance);
    /* Residuals larger than the assumed noise widen every interval. */
    double misfit =
        gsl_blas_dnrm2(gsl_multifit_nlinear_residual(solver)) / sqrt((double)problem->datum_count);
    for (size_t i = 0; i < count; i++) {
        struct fitted_cost *cost = problem->unknowns[i];
        cost->factor = exp(1.96 * fmax(misfit, 1) * sqrt(gsl_matrix_get(covariance, i, i)));
        cost->pinned = cost->factor <= PINNED_FACTOR;
    }
    gsl_matrix_free(covariance);
}

static void round_to_three_digits(const struct param *param, double *cost)
{
    double unit = param->type == PARAM_BYTES && *cost >= 100 * MIB ? MIB : 1;
    char text[32];
    snprintf(text, sizeof text, "%.3g", *cost / unit);
    *cost = strtod(text, NULL) * unit;
}

static bool solve(struct problem *problem, struct hardware *fitted)
{
    gsl_multifit_nlinear_fdf function = {.f = residuals,
                                         .df = derivatives,
                                         .n = problem->datum_count + problem->unknown_count,
                                         .p = problem->unknown_count,
                                         .params = problem};
    gsl_multifit_nlinear_parameters settings = gsl_multifit_nlinear_default_parameters();
    settings.scale = gsl_multifit_nlinear_scale_levenberg; /* the unknowns have one scale already */
    gsl_multifit_nlinear_workspace *solver = memory_checked(
        gsl_multifit_nlinear_alloc(gsl_multifit_nlinear_trust, &settings, function.n, function.p));
    gsl_vector *x = memory_checked(gsl_vector_calloc(function.p));
    int status = gsl_multifit_nlinear_init(x, &function, solver);
    for (int i = 0; status == GSL_SUCCESS && i < ITERATIONS_MAX; i++) {
        double before = gsl_blas_dnrm2(gsl_multifit_nlinear_residual(solver));
        status = gsl_multifit_nlinear_iterate(solver);
        if (gsl_blas_dnrm2(gsl_multifit_nlinear_residual(solver)) > before * (1 - PROGRESS_MIN)) {
            break;
        }
    }
    bool ok = !problem->error->kind;
    if (ok) {
        *fitted = profile_at(problem, gsl_multifit_nlinear_position(solver), 0, 0);
        for (size_t i = 0; i < problem->unknown_count; i++) {
            const struct param *param = problem->unknowns[i]->param;
            round_to_three_digits(param, hardware_member(fitted, param));
        }
        judge(problem, solver);
    }
    gsl_vector_free(x);
    gsl_multifit_nlinear_free(solver);
    return ok;
}

bool fit_costs(struct fit *fit, const struct experiments *experiments, int jobs,
               struct error *error)
{
    struct fitted_cost *unknowns[sizeof fit->costs / sizeof *fit->costs];
    struct problem problem = {experiments, jobs, fit->hardware, unknowns, .error = error};
    fit->cost_count = 0;
    for (const struct param *param = hardware_params; param->key; param++) {
        if (hardware_is_cost(param) && !is_traced(param)) {
            fit->costs[fit->cost_count] = (struct fitted_cost){.param = param, .factor = INFINITY};
            unknowns[problem.unknown_count++] = &fit->costs[fit->cost_count++];
        }
    }
    gather_data(&problem);
    error->kind = ERROR_NONE;
    bool ok = (problem.datum_count ||
               error_input(error, "these results have no load phase, so nothing to fit")) &&
              drop_unused(&problem) && (!problem.unknown_count || solve(&problem, &fit->hardware));
    free(problem.data);
    return ok;
}

json_t *fit_costs_json(const struct fit *fit)
{
    json_t *costs = json_array();
    for (size_t i = 0; i < fit->cost_count; i++) {
        const struct fitted_cost *cost = &fit->costs[i];
        json_array_append_new(costs, json_pack("{ss so sb so sb}", "name", cost->param->key,
                                               "value", param_json(cost->param, &fit->hardware),
                                               "used", cost->used, "factor",
                                               json_figure(cost->factor), "pinned", cost->pinned));
    }
    return costs;
}

static const char *describe(const struct fit *fit, const struct experiments *experiments,
                            struct arena *arena)
{
    size_t runs = 0;
    for (size_t i = 0; i < experiments->count; i++) {
        runs += json_array_size(experiments->each[i].runs);
    }
    const json_t *run = json_array_get(experiments->each[0].runs, 0);
    const char *text = arena_format(
        arena, "Fitted by shardsim calibrate to %zu runs of %zu scenarios on MongoDB %s.", runs,
        experiments->count, json_string_value(json_object_get(run, "server")));
    const char *lead = " The data do not pin down ";
    for (size_t i = 0; i < fit->cost_count; i++) {
        if (!fit->costs[i].pinned) {
            text = arena_format(arena, "%s%s%s", text, lead, fit->costs[i].param->key);
            lead = ", ";
        }
    }
    return lead[0] == ',' ? arena_format(arena, "%s.", text) : text;
}

json_t *fit_profile_json(const struct fit *fit, const struct experiments *experiments)
{
    struct hardware hardware = fit->hardware;
    hardware.shared_cores = experiments->each[0].hardware.shared_cores;
    struct arena arena = {0};
    json_t *profile = json_pack("{ss}", "description", describe(fit, experiments, &arena));
    json_object_update_new(profile, hardware_json(&hardware));
    arena_finish(&arena);
    return profile;
}
