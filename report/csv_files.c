/* The result as tidy tables. Columns follow the result's own keys, so a figure that is added there
 * appears here too. */
#include "report/parts.h"
#include "report/reading.h"

#include <math.h>
#include <string.h>

enum {
    PHASES,
    MEMBERS,
    SHARDS,
    COLLECTIONS,
    COLLECTION_SHARDS,
    SUMMARY,
    DECISIONS,
    CHUNKS,
    SERIES,
    SHARD_SERIES
};
const char *const csv_file_names[] = {
    "phases.csv",  "members.csv",   "shards.csv", "collections.csv", "collection-shards.csv",
    "summary.csv", "decisions.csv", "chunks.csv", "series.csv",      "shard-series.csv",
    NULL,
};

/* A table with a row for each item of a list that each owner, a run or a combination, has. */
struct listing {
    struct csv csv;
    const json_t *owners;
    const char *owner_name, *owner_key; /* the columns that say whose a row is */
    const char *list, *index_name;
    json_t *(*rows_of)(json_t *item); /* if set, it makes a new array of each item's rows */
    json_t *parameters;               /* their paths, as keys; NULL to leave them out */
    json_t *columns;                  /* each key of an item, to null or to the keys nested in it */
};

static bool is_shard_key(const char *key)
{
    return strcmp(key, "min") == 0 || strcmp(key, "max") == 0;
}

static void collect_columns(json_t *columns, json_t *item)
{
    const char *key;
    json_t *value;
    json_object_foreach(item, key, value)
    {
        json_t *known = json_object_get(columns, key);
        if (strcmp(key, "collections") == 0) { /* They have files of their own. */
            continue;
        }
        if (json_is_object(value) && !is_shard_key(key)) {
            if (!json_is_object(known)) {
                json_object_set_new(columns, key, known = json_object());
            }
            collect_columns(known, value);
        } else if (!known && !json_is_array(value)) {
            json_object_set(columns, key, json_null());
        }
    }
}

static void write_column_names(struct csv *csv, json_t *columns, const char *prefix)
{
    const char *key;
    json_t *nested;
    json_object_foreach(columns, key, nested)
    {
        char name[256];
        snprintf(name, sizeof name, "%s%s%s", prefix, key, json_is_object(nested) ? "_" : "");
        if (json_is_object(nested)) {
            write_column_names(csv, nested, name);
        } else {
            csv_text(csv, name);
        }
    }
}

static void write_cells(struct csv *csv, json_t *columns, const json_t *item)
{
    const char *key;
    json_t *nested;
    json_object_foreach(columns, key, nested)
    {
        if (json_is_object(nested)) {
            write_cells(csv, nested, json_object_get(item, key));
        } else {
            csv_value(csv, json_object_get(item, key));
        }
    }
}

typedef void row_visitor(struct listing *listing, size_t owner, size_t index, json_t *item);

static void visit_rows(struct listing *listing, row_visitor *visit)
{
    size_t owner_index, index, inner_index;
    json_t *owner, *item, *inner;
    json_array_foreach(listing->owners, owner_index, owner)
    {
        json_array_foreach(json_object_get(owner, listing->list), index, item)
        {
            json_t *rows = listing->rows_of ? listing->rows_of(item) : json_pack("[O]", item);
            json_array_foreach(rows, inner_index, inner)
            {
                visit(listing, owner_index, index, inner);
            }
            json_decref(rows);
        }
    }
}

static void learn_row(struct listing *listing, size_t owner, size_t index, json_t *item)
{
    (void)owner, (void)index;
    collect_columns(listing->columns, item);
}

static void write_row(struct listing *listing, size_t owner_index, size_t index, json_t *item)
{
    struct csv *csv = &listing->csv;
    const json_t *owner = json_array_get(listing->owners, owner_index);
    csv_number(csv, (double)owner_index);
    if (listing->parameters) {
        const json_t *value = json_object_get(owner, listing->owner_key);
        csv_value(csv, value ? value : read_value(owner, "scenario.seed"));
        write_cells(csv, listing->parameters, json_object_get(owner, "parameters"));
    }
    csv_number(csv, (double)index);
    write_cells(csv, listing->columns, item);
    csv_end_row(csv);
}

static json_t *parameter_paths(const json_t *owners)
{
    json_t *paths = json_object(), *owner, *value;
    size_t index;
    const char *path;
    json_array_foreach(owners, index, owner)
    {
        json_object_foreach(json_object_get(owner, "parameters"), path, value)
        {
            json_object_set(paths, path, json_null());
        }
    }
    return paths;
}

static void add_listing(struct output *output, int file, struct listing listing)
{
    listing.columns = json_object();
    visit_rows(&listing, learn_row);
    if (json_object_size(listing.columns) > 0) {
        listing.csv.out = output_add(output, csv_file_names[file]);
        listing.owner_name = listing.owner_name ? listing.owner_name : "run";
        csv_text(&listing.csv, listing.owner_name);
        if (listing.owner_key) {
            listing.parameters = parameter_paths(listing.owners);
            json_object_del(listing.parameters, listing.owner_key);
            csv_text(&listing.csv, listing.owner_key);
            write_column_names(&listing.csv, listing.parameters, "");
        }
        csv_text(&listing.csv, listing.index_name);
        write_column_names(&listing.csv, listing.columns, "");
        csv_end_row(&listing.csv);
        visit_rows(&listing, write_row);
    }
    json_decref(listing.parameters);
    json_decref(listing.columns);
}

/* The keys of a series, or of one of its shards, that hold a value for each point. */
static json_t *series_columns(json_t *series)
{
    json_t *names = json_array(), *column;
    const char *key;
    json_object_foreach(series, key, column)
    {
        if (json_is_array(column) && strcmp(key, "shards") != 0) {
            json_array_append_new(names, json_string(key));
        }
    }
    return names;
}

static void write_point(struct csv *csv, const json_t *names, const json_t *series, size_t point)
{
    size_t index;
    json_t *name;
    json_array_foreach(names, index, name)
    {
        const json_t *column = json_object_get(series, json_string_value(name));
        csv_value(csv, series ? json_array_get(column, point) : name);
    }
    csv_end_row(csv);
}

static void add_series(struct output *output, const json_t *runs)
{
    json_t *first = json_object_get(json_array_get(runs, 0), "series");
    if (!json_object_get(first, "time")) {
        return;
    }
    json_t *names = series_columns(first), *run, *shard;
    json_t *shard_names = series_columns(json_array_get(json_object_get(first, "shards"), 0));
    struct csv whole = {.out = output_add(output, csv_file_names[SERIES])};
    struct csv by_shard = {.out = output_add(output, csv_file_names[SHARD_SERIES])};
    fputs("run,", whole.out);
    write_point(&whole, names, NULL, 0);
    fputs("run,shard,time,", by_shard.out);
    write_point(&by_shard, shard_names, NULL, 0);
    size_t run_index, shard_index;
    json_array_foreach(runs, run_index, run)
    {
        const json_t *series = json_object_get(run, "series"), *times = read_value(series, "time");
        for (size_t point = 0; point < json_array_size(times); point++) {
            csv_number(&whole, (double)run_index);
            write_point(&whole, names, series, point);
        }
        json_array_foreach(json_object_get(series, "shards"), shard_index, shard)
        {
            for (size_t point = 0; point < json_array_size(times); point++) {
                csv_number(&by_shard, (double)run_index);
                csv_text(&by_shard, read_text(shard, "name"));
                csv_value(&by_shard, json_array_get(times, point));
                write_point(&by_shard, shard_names, shard, point);
            }
        }
    }
    json_decref(names);
    json_decref(shard_names);
}

static json_t *shard_rows(json_t *phase)
{
    return json_incref(json_object_get(phase, "shards"));
}

/* Adds a row that starts with `lead`, which it takes over, and goes on as `rest` does. */
static json_t *add_row(json_t *rows, json_t *lead, json_t *rest)
{
    json_object_update(lead, rest);
    json_array_append_new(rows, lead);
    return lead;
}

static json_t *member_rows(json_t *phase)
{
    json_t *rows = json_array(), *member;
    size_t index;
    json_array_foreach(json_object_get(phase, "of"), index, member)
    {
        add_row(rows, json_pack("{sI}", "member", (json_int_t)index), member);
    }
    return rows;
}

static json_t *collection_rows(json_t *phase)
{
    json_t *rows = json_array(), *collection;
    const char *name;
    json_object_foreach(json_object_get(phase, "collections"), name, collection)
    {
        json_t *row = add_row(rows, json_pack("{ss}", "collection", name), collection);
        const json_t *shards = json_object_get(collection, "shards");
        for (enum metric_id id = 0; id < METRIC_COUNT; id++) {
            if (!isnan(metric_get(json_array_get(shards, 0), id))) {
                metric_put(row, id, metric_sum(shards, id));
            }
        }
    }
    return rows;
}

/* Most collections of a large cluster are on few of its shards, and the others get no row. */
static json_t *collection_shard_rows(json_t *phase)
{
    json_t *rows = json_array(), *collection, *shard;
    const char *name;
    size_t index;
    json_object_foreach(json_object_get(phase, "collections"), name, collection)
    {
        json_array_foreach(json_object_get(collection, "shards"), index, shard)
        {
            if (metric_get(shard, M_DOCUMENTS) > 0 || metric_get(shard, M_CHUNKS) > 0 ||
                metric_get(shard, M_ORPHANS) > 0 || metric_get(shard, M_SHARD_OPERATIONS) > 0) {
                add_row(rows, json_pack("{ss}", "collection", name), shard);
            }
        }
    }
    return rows;
}

void csv_files_add(struct output *output, const json_t *result)
{
    json_t *runs = json_array();
    for (size_t i = 0; i < read_run_count(result); i++) {
        json_array_append(runs, (json_t *)read_run(result, i));
    }
    struct listing phases = {
        .owners = runs, .owner_key = "seed", .list = "phases", .index_name = "phase"};
    json_t *(*const rows_of[SUMMARY])(json_t *) = {
        [MEMBERS] = member_rows,
        [SHARDS] = shard_rows,
        [COLLECTIONS] = collection_rows,
        [COLLECTION_SHARDS] = collection_shard_rows,
    };
    for (int file = PHASES; file < SUMMARY; file++) {
        struct listing listing = phases;
        listing.rows_of = rows_of[file];
        add_listing(output, file, listing);
    }

    struct listing summary = phases;
    summary.owners = json_object_get(result, "summary");
    summary.owner_name = "combination";
    summary.owner_key = "runs";
    add_listing(output, SUMMARY, summary);

    add_listing(output, DECISIONS,
                (struct listing){.owners = runs, .list = "decisions", .index_name = "decision"});
    add_listing(output, CHUNKS,
                (struct listing){.owners = runs, .list = "chunks", .index_name = "chunk"});
    add_series(output, runs);
    json_decref(runs);
}
