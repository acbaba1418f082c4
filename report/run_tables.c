#include "report/run_tables.h"

#include "report/collections.h"
#include "report/text.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { NAME_CHARACTERS_MAX = 40, STRIP_SHARDS_MAX = 24 };

static void add_name(struct table *table, const char *name)
{
    char *plain = text_plain(name, NAME_CHARACTERS_MAX);
    table_cell(table, "%s", plain);
    free(plain);
}

/* A count of nothing is left blank, so that the others stand out. */
static void add_figure(struct table *table, enum metric_id id, double figure)
{
    bool counts = metrics[id].unit == UNIT_COUNT || metrics[id].unit == UNIT_BYTES;
    table_cell(table, "%s", counts && !(figure > 0) ? "" : format_metric(id, figure).text);
}

/* A column of dashes says nothing, such as the latency of phases without clients. */
static bool needs_column(const json_t *phases, enum metric_id id)
{
    bool known = false;
    for (size_t i = 0; !known && i < json_array_size(phases); i++) {
        known = !isnan(metric_get(json_array_get(phases, i), id));
    }
    return metrics[id].if_any ? metric_sum(phases, id) > 0 : known;
}

/* `phases` is as read_numbered_phases() makes it, and is taken over. */
static struct table metrics_table(json_t *phases, const char *title, unsigned places)
{
    enum metric_id columns[METRIC_COUNT];
    size_t count = 0, index;
    for (int occasional = 0; occasional < 2; occasional++) {
        for (enum metric_id id = 0; id < METRIC_COUNT; id++) {
            if (metric_is_in(id, places) && metrics[id].if_any == occasional &&
                needs_column(phases, id)) {
                columns[count++] = id;
            }
        }
    }
    /* The page has room for both a settle's time on the clock and that to its last change. */
    bool named = false, settles = false;
    json_t *phase;
    json_array_foreach(phases, index, phase)
    {
        named |= json_object_get(phase, "collection") || json_object_get(phase, "database");
        settles |= places == IN_PAGE && !isnan(metric_get(phase, M_SETTLED));
    }
    struct table table = {0};
    if (json_array_size(phases)) {
        table_row(&table, "", title, named ? "On" : NULL, NULL);
        for (size_t i = 0; i < count; i++) {
            table_cell(&table, "%s", metrics[columns[i]].heading);
        }
        if (settles) {
            table_cell(&table, "Settled after");
        }
    }
    json_array_foreach(phases, index, phase)
    {
        table_row(&table, read_text(phase, "number"), NULL);
        table_cell(&table, "%s%s", read_text(phase, "do"),
                   metric_get(phase, M_REFUSED) > 0 ? " (failed)" : "");
        if (named) {
            add_name(&table, read_text(phase, json_object_get(phase, "database") ? "database"
                                                                                 : "collection"));
        }
        for (size_t i = 0; i < count; i++) {
            enum metric_id id = settles && columns[i] == M_SECONDS ? M_ELAPSED : columns[i];
            add_figure(&table, id, metric_get(phase, id));
        }
        if (settles) {
            double settled = metric_get(phase, M_SETTLED);
            table_cell(&table, "%s",
                       settled > 0    ? format_seconds(metric_get(phase, M_SECONDS)).text
                       : settled == 0 ? "work was left"
                                      : "");
        }
    }
    json_decref(phases);
    return table;
}

struct table phases_table_of(const json_t *run, enum metric_place place)
{
    return metrics_table(read_numbered_phases(json_object_get(run, "phases")), "Phase", place);
}

struct table commands_table_of(const json_t *run)
{
    json_t *phases = read_numbered_phases(json_object_get(run, "phases"));
    json_t *commands = json_array(), *phase;
    size_t index;
    json_array_foreach(phases, index, phase)
    {
        if (!isnan(metric_get(phase, M_REFUSED))) {
            json_array_append(commands, phase);
        }
    }
    json_decref(phases);
    return metrics_table(commands, "Command", IN_COMMAND_TABLES);
}

static void add_spread(struct table *table, const struct holding *holding, const json_t *shards)
{
    size_t shard_count = json_array_size(shards);
    const double *bytes = holding->shard_bytes;
    size_t fullest = 0;
    for (size_t i = 0; i < shard_count; i++) {
        fullest = bytes[i] > bytes[fullest] ? i : fullest;
    }
    table_cell(table, "%s %3.0f%%", read_text(json_array_get(shards, fullest), "name"),
               100 * bytes[fullest] / holding->bytes);
    char strip[STRIP_SHARDS_MAX * sizeof "█"] = "", *end = strip;
    for (size_t i = 0; shard_count <= STRIP_SHARDS_MAX && i < shard_count; i++) {
        end = stpcpy(end, text_column_bar(bytes[i] / bytes[fullest]));
    }
    table_cell(table, "%s", strip);
}

struct table collections_table_of(const json_t *run, size_t rows_max)
{
    struct arena arena = {0};
    struct holdings holdings = holdings_of(&arena, run, rows_max);
    size_t shard_count = json_array_size(holdings.shards);
    struct table table = {0};
    if (holdings.count > 1) {
        table_row(&table,
                  holdings.count < holdings.collections ? "Largest collections" : "Collection",
                  "Shard key", "Documents", "Data", "Chunks", "Migrations", "Most on",
                  shard_count <= STRIP_SHARDS_MAX ? "By shard" : NULL, NULL);
    }
    for (const struct holding *row = holdings.each;
         table.rows && row < holdings.each + holdings.count; row++) {
        table_row(&table, NULL);
        add_name(&table, row->name);
        add_name(&table, !row->sharded    ? "unsharded"
                         : row->shard_key ? value_label(&arena, row->shard_key)
                                          : "sharded");
        table_cell(&table, "%s", format_count(row->documents).text);
        table_cell(&table, "%s", format_bytes(row->bytes).text);
        add_figure(&table, M_CHUNKS, row->chunks);
        add_figure(&table, M_MIGRATIONS, row->migrations);
        if (row->bytes > 0) {
            add_spread(&table, row, holdings.shards);
        }
    }
    arena_finish(&arena);
    return table;
}
