#include "study/series_json.h"

#include "base/format.h"
#include "base/numbers.h"
#include "study/json/extended.h"
#include "study/json/file.h"
#include "study/metrics.h"

#include <math.h>

static double per_second(int64_t count, const struct series_point *point)
{
    return (double)count * SECOND_NS / (double)(point->end_ns - point->start_ns);
}

/* Whole numbers are the commonest cells, and print several times as fast as reals. */
static json_t *cell(double figure)
{
    return figure == floor(figure) && fabs(figure) < 1e15 ? json_integer((json_int_t)figure)
                                                          : json_figure(figure);
}

/* Appends to a column that it makes on first use. Takes over the value. */
static void add_cell(json_t *table, const char *name, json_t *value)
{
    json_t *column = json_object_get(table, name);
    if (!column) {
        column = json_array();
        json_object_set_new(table, name, column);
    }
    /* Most cells repeat the one before, and sharing it takes a fifth of the memory. */
    json_t *previous = json_array_get(column, json_array_size(column) - 1);
    json_array_append(column, json_equal(previous, value) ? previous : value);
    json_decref(value);
}

static void add_point(json_t *series, const struct series_point *point, bool expires)
{
    add_cell(series, "start", json_seconds((double)point->start_ns));
    add_cell(series, "time", json_seconds((double)point->end_ns));
    add_cell(series, "throughput", cell(per_second(point->operations, point)));
    add_cell(series, "failed", cell(per_second(point->failed_operations, point)));
    add_cell(series, "p50_ms", cell(point->p50_ns / MILLISECOND_NS));
    add_cell(series, "p99_ms", cell(point->p99_ns / MILLISECOND_NS));
    add_cell(series, "load_imbalance", cell(point->load_imbalance));
    add_cell(series, "load_floor", cell(point->load_floor));
#define ADD_TOTAL(id, member, ...)                                                                 \
    if (metric_is_in(M_##id, IN_SERIES) && (expires || metrics[M_##id].of != OF_EXPIRY)) {         \
        add_cell(series, metric_name(M_##id), json_integer(point->totals.member));                 \
    }
    COUNTER_METRICS(ADD_TOTAL)
    add_cell(series, "chunk_size_bytes", json_integer(point->chunk_size_bytes));
}

static void add_shard_point(json_t *columns, const struct series_point *point,
                            const struct series_shard *shard)
{
    add_cell(columns, "documents", json_integer(shard->documents));
    add_cell(columns, "chunks", json_integer(shard->chunks));
    add_cell(columns, "jumbo", json_integer(shard->jumbo));
    add_cell(columns, "data_bytes", json_integer(shard->data_bytes));
    add_cell(columns, "allocated_bytes", json_integer(shard->allocated_bytes));
    add_cell(columns, "reads", cell(per_second(shard->reads, point)));
    add_cell(columns, "writes", cell(per_second(shard->writes, point)));
    add_cell(columns, "inserts", cell(per_second(shard->inserts, point)));
    add_cell(columns, "read_ms",
             cell(shard->read_ns / (double)shard->read_requests / MILLISECOND_NS));
    add_cell(columns, "write_ms",
             cell(shard->write_ns / (double)shard->write_requests / MILLISECOND_NS));
}

json_t *series_json(const struct scenario *scenario, const struct result *result)
{
    json_t *series = json_object();
    bool expires = scenario_expires(scenario);
    for (size_t i = 0; i < result->series_count; i++) {
        add_point(series, &result->series[i], expires);
    }
    json_t *shards = json_array();
    for (int64_t shard = 0; shard < scenario->cluster.shard_total; shard++) {
        json_t *columns = json_pack("{ss}", "name", shard_name(&scenario->cluster, shard));
        for (size_t i = 0; i < result->series_count; i++) {
            add_shard_point(columns, &result->series[i], &result->series[i].shards[shard]);
        }
        json_array_append_new(shards, columns);
    }
    json_object_set_new(series, "shards", shards);
    return series;
}

static json_t *load_cell(double operations, const struct key_space_frame *frame)
{
    double seconds = (double)(frame->end_ns - frame->start_ns) / SECOND_NS;
    double rate = seconds > 0 ? operations / seconds : 0;
    return cell(rate >= 100 ? round(rate) : rate);
}

/* Nothing is added for a bin that only its last owner served. */
static void add_shares(json_t *served, const struct key_space_frame *frame, size_t bin)
{
    const struct bin_share *shares = frame->shares[bin], *end = shares + BIN_SHARES;
    bool by_others = false;
    for (const struct bin_share *share = shares; share < end; share++) {
        by_others |= share->operations > 0 && share->shard != frame->owner[bin];
    }
    for (const struct bin_share *share = shares; by_others && share < end; share++) {
        if (share->operations > 0) {
            json_array_append_new(served, json_pack("[iio]", (int)bin, share->shard,
                                                    load_cell(share->operations, frame)));
        }
    }
}

static json_t *frame_json(const struct key_space_frame *frame)
{
    json_t *load = json_array();
    json_t *owner = json_array();
    json_t *served = json_array();
    for (size_t bin = 0; bin < KEY_SPACE_BINS; bin++) {
        json_array_append_new(load, load_cell(frame->operations[bin], frame));
        add_shares(served, frame, bin);
        json_array_append_new(owner, json_integer(frame->owner[bin]));
    }
    return json_pack("{sososososo}", "start", json_seconds((double)frame->start_ns), "time",
                     json_seconds((double)frame->end_ns), "load", load, "owner", owner, "served",
                     served);
}

json_t *key_space_json(const struct result *result)
{
    const struct collection_spec *collection = result->key_space_of;
    json_t *bins = json_array();
    for (size_t bin = 0; bin < KEY_SPACE_BINS; bin++) {
        json_array_append_new(bins, key_json(&collection->shard_key, result->bin_keys[bin]));
    }
    json_t *frames = json_array();
    for (size_t i = 0; i < result->frame_count; i++) {
        json_array_append_new(frames, frame_json(&result->frames[i]));
    }
    return json_pack("{ss*so*soso}", "collection", collection->namespace, "key_since",
                     result->key_space_since_ns ? json_seconds((double)result->key_space_since_ns)
                                                : NULL,
                     "bins", bins, "frames", frames);
}
