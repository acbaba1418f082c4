#include "report/advice.h"

#include "report/reading.h"
#include "report/text.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { VALUE_CHARACTERS_MAX = 32, LINES_MAX = 8, RANKS_RETIRED = 40 };

static void add_percent(struct table *table, double percent)
{
    if (isnan(percent)) {
        table_cell(table, "-");
    } else {
        table_cell(table, percent > 0 && percent < 0.95 ? "%.1f%%" : "%.0f%%", percent);
    }
}

static void start_row(struct table *table, struct arena *arena, const json_t *key)
{
    table_row(table, format_count(read_number(key, "rank")).text,
              value_label(arena, read_value(key, "shard_key")), NULL);
}

static struct table ranking_table(const json_t *keys, struct arena *arena)
{
    struct table table = {0};
    table_row(&table, "", "Shard key", "Throughput", "p99", "Asks", "Hottest", "Findings", NULL);
    for (size_t rank = 0; rank < json_array_size(keys); rank++) {
        const json_t *key = json_array_get(keys, rank), *words = read_value(key, "findings");
        start_row(&table, arena, key);
        table_cell(&table, "%s", format_rate(read_number(key, "throughput")).text);
        table_cell(&table, "%s", format_milliseconds(read_number(key, "p99_ms")).text);
        table_cell(&table, "%s", format_ratio(read_number(key, "shards_asked")).text);
        add_percent(&table, 100 * read_number(key, "hottest_insert_share"));
        const char *list = "";
        for (size_t i = 0; i < json_array_size(words); i++) {
            list = arena_format(arena, "%s%s%s", list, i ? ", " : "",
                                json_string_value(json_array_get(words, i)));
        }
        table_cell(&table, "%s", list);
    }
    return table;
}

/* Without rows unless the collection is sharded already. */
static struct table changes_table(const json_t *keys, struct arena *arena)
{
    struct table table = {0};
    if (!read_value(json_array_get(keys, 0), "present")) {
        return table;
    }
    table_row(&table, "", "Shard key", "Change", "Takes", "Copies", "Spare disk", "Write pause",
              NULL);
    for (size_t rank = 0; rank < json_array_size(keys); rank++) {
        const json_t *key = json_array_get(keys, rank), *change = read_value(key, "change");
        bool possible = change && !read_value(change, "refused");
        start_row(&table, arena, key);
        table_cell(&table, "%s",
                   json_is_true(read_value(key, "present"))              ? "present"
                   : !possible                                           ? "refused"
                   : strcmp(read_text(change, "do"), "refine_shard_key") ? "reshard"
                                                                         : "refine");
        if (possible) {
            table_cell(&table, "%s", format_seconds(read_number(change, "seconds")).text);
            table_cell(&table, "%s", format_bytes(read_number(change, "bytes")).text);
            table_cell(&table, "%s", format_bytes(read_number(change, "disk_needed_bytes")).text);
            table_cell(&table, "%s",
                       format_seconds(read_number(change, "write_pause_seconds")).text);
        }
    }
    return table;
}

static struct table starts_table(const json_t *keys, struct arena *arena)
{
    struct table table = {0};
    if (read_value(json_array_get(keys, 0), "present")) {
        return table;
    }
    table_row(&table, "", "Shard key", NULL);
    const json_t *start;
    size_t i;
    json_array_foreach(read_value(json_array_get(keys, 0), "starts"), i, start)
    {
        double loaded = read_number(start, "loaded_bytes");
        table_cell(&table, "%s: throughput", loaded > 0 ? format_bytes(loaded).text : "Empty");
        table_cell(&table, "moved");
        if (loaded > 0) {
            table_cell(&table, "takes");
        }
    }
    for (size_t rank = 0; rank < json_array_size(keys); rank++) {
        start_row(&table, arena, json_array_get(keys, rank));
        json_array_foreach(read_value(json_array_get(keys, rank), "starts"), i, start)
        {
            double seconds = read_number(start, "balance_seconds");
            table_cell(&table, "%s", format_rate(read_number(start, "throughput")).text);
            table_cell(&table, "%s", format_bytes(read_number(start, "moved_bytes")).text);
            if (read_number(start, "loaded_bytes") > 0) {
                table_cell(&table, "%s",
                           seconds > 0 && read_number(start, "moved_bytes") > 0
                               ? format_duration(seconds * 1e9).text
                               : "-");
            }
        }
    }
    return table;
}

static void add_commonest(struct table *table, struct arena *arena, const json_t *traits)
{
    const json_t *common = json_array_get(read_value(traits, "mostCommonValues"), 0);
    const char *list = "", *name;
    const json_t *value;
    json_object_foreach(read_value(common, "value"), name, value)
    {
        list = arena_format(arena, "%s%s%s", list, *list ? ", " : "", value_label(arena, value));
    }
    char *shown =
        text_plain(read_number(common, "frequency") > 1 ? list : "-", VALUE_CHARACTERS_MAX);
    table_cell(table, "%s", shown);
    free(shown);
    add_percent(table,
                100 * read_number(common, "frequency") / read_number(traits, "numDocsTotal"));
}

static struct table values_table(const json_t *keys, struct arena *arena)
{
    struct table table = {0};
    table_row(&table, "", "Shard key", "Distinct", "Commonest", "Share", "Monotonicity", "Jumbo",
              "First at", NULL);
    for (size_t rank = 0; rank < json_array_size(keys); rank++) {
        const json_t *key = json_array_get(keys, rank);
        const json_t *traits = read_value(key, "keyCharacteristics");
        double first_jumbo = read_number(key, "first_jumbo_bytes");
        start_row(&table, arena, key);
        table_cell(&table, "%s", format_count(read_number(traits, "numDistinctValues")).text);
        add_commonest(&table, arena, traits);
        table_cell(
            &table, "%s",
            format_ratio(read_number(traits, "monotonicity.recordIdCorrelationCoefficient")).text);
        table_cell(&table, "%s", format_count(read_number(key, "jumbo_chunks")).text);
        table_cell(&table, "%s", isnan(first_jumbo) ? "-" : format_bytes(first_jumbo).text);
    }
    return table;
}

/* Without rows if no operation has a filter. */
static struct table targeting_table(const json_t *keys, struct arena *arena)
{
    static const char *const paths[] = {
        "readDistribution.percentageOfSingleShardReads",
        "readDistribution.percentageOfMultiShardReads",
        "readDistribution.percentageOfScatterGatherReads",
        "writeDistribution.percentageOfSingleShardWrites",
        "writeDistribution.percentageOfMultiShardWrites",
        "writeDistribution.percentageOfScatterGatherWrites",
    };
    struct table table = {0};
    if (isnan(read_number(json_array_get(keys, 0), "hottest_query_share"))) {
        return table;
    }
    table_row(&table, "", "Shard key", "Reads: single", "multi", "scatter", "Writes: single",
              "multi", "scatter", NULL);
    for (size_t rank = 0; rank < json_array_size(keys); rank++) {
        start_row(&table, arena, json_array_get(keys, rank));
        for (size_t i = 0; i < sizeof paths / sizeof *paths; i++) {
            add_percent(&table, read_number(json_array_get(keys, rank), paths[i]));
        }
    }
    return table;
}

static const struct {
    const char *title;
    struct table (*make)(const json_t *keys, struct arena *arena);
} sections[] = {
    {"Ranking (asks: shards for each query; hottest: the busiest shard's share of inserts)",
     ranking_table},
    {"By what the collection holds when it is sharded", starts_table},
    {"The price of changing the key", changes_table},
    {"Values in the file, and jumbo chunks as it grows", values_table},
    {"Shards that an operation may need", targeting_table},
};

enum { SECTIONS = sizeof sections / sizeof *sections };

/* The next line of a key's `command`, or NULL at its end. `*rest` may be NULL. */
static const char *next_statement(const char **rest, struct arena *arena)
{
    const char *line = *rest;
    if (!line || !*line) {
        return NULL;
    }
    const char *end = strchrnul(line, '\n');
    *rest = *end ? end + 1 : NULL;
    return arena_format(arena, "%.*s", (int)(end - line), line);
}

static void print_statements(const json_t *key, FILE *out, struct arena *arena)
{
    const char *rest = json_string_value(read_value(key, "command"));
    for (const char *line; (line = next_statement(&rest, arena));) {
        fprintf(out, "    %s\n%s", line, rest ? "" : "\n");
    }
}

static void add_statements(const json_t *keys, struct report *report, struct arena *arena)
{
    size_t rank;
    const json_t *key;
    json_array_foreach(keys, rank, key)
    {
        if (*read_text(key, "command")) {
            report_add_commands(report,
                                arena_format(arena, "To apply %s in mongosh",
                                             value_label(arena, read_value(key, "shard_key"))),
                                read_text(key, "command"));
        }
    }
}

void advice_print(const json_t *advice, FILE *out)
{
    struct arena arena = {0};
    const json_t *keys = read_value(advice, "keys"), *findings = read_value(advice, "findings");
    text_print_paragraph(out, "", json_string_value(json_array_get(findings, 0)));
    fputc('\n', out);
    print_statements(json_array_get(keys, 0), out, &arena);
    for (size_t i = 0; i < SECTIONS; i++) {
        struct table table = sections[i].make(keys, &arena);
        if (table.rows) {
            fprintf(out, "%s\n", sections[i].title);
            table_print(&table, out);
            fputc('\n', out);
        }
        table_finish(&table);
    }
    for (size_t i = 1; i < json_array_size(findings); i++) {
        text_print_paragraph(out, "- ", json_string_value(json_array_get(findings, i)));
    }
    arena_finish(&arena);
}

static void add_plot(const json_t *advice, struct plots *plots, struct arena *arena)
{
    const json_t *keys = read_value(advice, "keys");
    size_t lines = json_array_size(keys) < LINES_MAX ? json_array_size(keys) : LINES_MAX;
    size_t steps = json_array_size(read_value(json_array_get(keys, 0), "hottest_insert_shares"));
    double gibibytes = read_number(advice, "size_bytes") / 0x1p30;
    const char *settings = arena_format(arena,
                                        "set xlabel 'Size of the collection (GiB)'; set ylabel "
                                        "'Inserts on the busiest shard (%%)'; end = %g; lines = "
                                        "%zu; dots = 1; set title 'The best %zu of %zu keys'",
                                        gibibytes, lines, lines, json_array_size(keys));
    struct csv *csv = plots_add(plots, "hottest_shard", "lines.gp", settings);
    csv_text(csv, "size");
    for (size_t rank = 0; rank < lines; rank++) {
        csv_text(csv, value_label(arena, read_value(json_array_get(keys, rank), "shard_key")));
    }
    csv_end_row(csv);
    for (size_t step = 0; step < steps; step++) {
        csv_number(csv, gibibytes * ((double)step + 0.5) / (double)steps);
        for (size_t rank = 0; rank < lines; rank++) {
            const json_t *shares = read_value(json_array_get(keys, rank), "hottest_insert_shares");
            csv_number(csv, 100 * read_number_at(shares, step));
        }
        csv_end_row(csv);
    }
}

void advice_add_to_report(const json_t *advice, struct report *report)
{
    struct arena arena = {0};
    const json_t *keys = read_value(advice, "keys");
    report->title = "Which shard key?";
    add_statements(keys, report, &arena);
    for (size_t i = 0; i < SECTIONS; i++) {
        struct table table = sections[i].make(keys, &arena);
        if (table.rows) {
            report_add_table(report, sections[i].title, &table);
        }
        table_finish(&table);
    }
    add_plot(advice, &report->plots, &arena);
    struct table words = {0};
    table_row(&words, "", "Shard key", "Reasons", NULL);
    for (size_t rank = 0; rank < json_array_size(keys) || rank < RANKS_RETIRED; rank++) {
        const json_t *key = json_array_get(keys, rank);
        const char *name = arena_format(&arena, "keys/%02zu.json", rank + 1);
        output_retire(&report->files, name);
        if (key) {
            start_row(&words, &arena, key);
            table_cell(&words, "%s", read_text(key, "explanation"));
            FILE *out = output_add(&report->files, name);
            json_dumpf(read_value(key, "scenario"), out, JSON_INDENT(2) | JSON_REAL_PRECISION(15));
            fputc('\n', out);
        }
    }
    report_add_table(report, "Each key in words", &words);
    table_finish(&words);
    arena_finish(&arena);
}
