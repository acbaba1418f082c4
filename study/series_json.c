#include "study/series_json.h"

#include "base/format.h"
#include "base/numbers.h"
#include "study/json/extended.h"
#include "study/json/file.h"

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

/* Appends a row to columns that it makes on first use. Takes over the cells. */
static void add_row(json_t *table, const char *const *names, json_t *const *cells, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        json_t *column = json_object_get(table, names[i]);
        if (!column) {
            column = json_array();
            json_object_set_new(table, names[i], column);
        }
        /* Most cells repeat the one before, and sharing it takes a fifth of the memory. */
        json_t *previous = json_array_get(column, json_array_size(column) - 1);
        json_array_append(column, json_equal(previous, cells[i]) ? previous : cells[i]);
        json_decref(cells[i]);
    }
}

static void add_point(json_t *series, const struct series_point *point)
{
    static const char *const names[] = {
        "start",          "time",       "throughput", "failed",      "p50_ms",          "p99_ms",
        "load_imbalance", "load_floor", "migrations", "moved_bytes", "chunk_size_bytes"};
    json_t *const cells[COUNT_OF(names)] = {
        json_seconds((double)point->start_ns),
        json_seconds((double)point->end_ns),
        cell(per_second(point->operations, point)),
        cell(per_second(point->failed_operations, point)),
        cell(point->p50_ns / MILLISECOND_NS),
        cell(point->p99_ns / MILLISECOND_NS),
        cell(point->load_imbalance),
        cell(point->load_floor),
        json_integer(point->migrations),
        json_integer(point->moved_bytes),
        json_integer(point->chunk_size_bytes),
    };
    add_row(series, names, cells, COUNT_OF(names));
}

static void add_shard_point(json_t *columns, const struct series_point *point,
                            const struct series_shard *shard)
{
    static const char *const names[] = {"documents",       "chunks",  "jumbo",  "data_bytes",
                                        "allocated_bytes", "reads",   "writes", "inserts",
                                        "read_ms",         "write_ms"};
    json_t *const cells[COUNT_OF(names)] = {
        json_integer(shard->documents),
        json_integer(shard->chunks),
        json_integer(shard->jumbo),
        json_integer(shard->data_bytes),
        json_integer(shard->allocated_bytes),
        cell(per_second(shard->reads, point)),
        cell(per_second(shard->writes, point)),
        cell(per_second(shard->inserts, point)),
        cell(shard->read_ns / (double)shard->read_requests / MILLISECOND_NS),
        cell(shard->write_ns / (double)shard->write_requests / MILLISECOND_NS),
    };
    add_row(columns, names, cells, COUNT_OF(names));
}

json_t *series_json(const struct scenario *scenario, const struct result *result)
{
    json_t *series = json_object();
    for (size_t i = 0; i < result->series_count; i++) {
        add_point(series, &result->series[i]);
    }
    json_t *shards = json_array();
    for (int64_t shard = 0; shard < scenario->cluster.shard_total; shard++) {
        json_t *columns = json_pack("{ss}", "name", format_shard(shard).text);
        for (size_t i = 0; i < result->series_count; i++) {
            add_shard_point(columns, &result->series[i], &result->series[i].shards[shard]);
        }
        json_array_append_new(shards, columns);
    }
    json_object_set_new(series, "shards", shards);
    return series;
}

static json_t *frame_json(const struct key_space_frame *frame)
{
    json_t *load = json_array();
    json_t *owner = json_array();
    double seconds = (double)(frame->end_ns - frame->start_ns) / SECOND_NS;
    for (size_t bin = 0; bin < KEY_SPACE_BINS; bin++) {
        double rate = seconds > 0 ? frame->operations[bin] / seconds : 0;
        json_array_append_new(load, cell(rate >= 100 ? round(rate) : rate));
        json_array_append_new(owner, json_integer(frame->owner[bin]));
    }
    return json_pack("{sosososo}", "start", json_seconds((double)frame->start_ns), "time",
                     json_seconds((double)frame->end_ns), "load", load, "owner", owner);
}

json_t *key_space_json(const struct scenario *scenario, const struct result *result)
{
    const struct collection_spec *collection =
        result->key_space_of ? result->key_space_of : scenario->collections;
    json_t *bins = json_array();
    for (size_t bin = 0; bin < KEY_SPACE_BINS; bin++) {
        json_array_append_new(bins, key_json(&collection->shard_key, result->bin_keys[bin]));
    }
    json_t *frames = json_array();
    for (size_t i = 0; i < result->frame_count; i++) {
        json_array_append_new(frames, frame_json(&result->frames[i]));
    }
    return json_pack("{ss*soso}", "collection", collection->namespace, "bins", bins, "frames",
                     frames);
}
