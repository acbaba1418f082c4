#include "report/diagnosis.h"

#include "base/format.h"
#include "base/memory.h"
#include "report/reading.h"
#include "report/table.h"
#include "report/text.h"

#include <math.h>

enum { SHARDS_LISTED = 24 };

static void add_size(struct table *table, const json_t *shard, const char *key)
{
    double bytes = read_number(shard, key);
    table_cell(table, "%s", bytes > 0 ? format_bytes(bytes).text : "");
}

/* Of many shards, the fullest and the emptiest. */
static void print_shards(const json_t *shards, double total_bytes, struct arena *arena, FILE *out)
{
    size_t count = json_array_size(shards);
    const size_t *order = read_shard_order(arena, shards, M_DATA_BYTES, count > SHARDS_LISTED);
    struct table table = {0};
    table_row(&table, "Shard", "Data", "Share", "Documents", "Chunks", "Unsharded", "Orphans",
              NULL);
    for (size_t i = 0; i < count; i++) {
        if (i == SHARDS_LISTED / 2 && count > SHARDS_LISTED) {
            table_row(&table, arena_format(arena, "(%zu more)", count - SHARDS_LISTED), NULL);
            i = count - SHARDS_LISTED / 2;
        }
        const json_t *shard = json_array_get(shards, order[i]);
        double bytes = metric_get(shard, M_DATA_BYTES);
        table_row(&table, NULL);
        table_cell(&table, "%s%s", read_text(shard, "name"),
                   metric_get(shard, M_DRAINING) > 0 ? " (draining)" : "");
        table_cell(&table, "%s", format_bytes(bytes).text);
        table_cell(&table, "%.1f%%", 100 * bytes / fmax(1, total_bytes));
        table_cell(&table, "%s", format_count(metric_get(shard, M_DOCUMENTS)).text);
        table_cell(&table, "%s", format_count(metric_get(shard, M_CHUNKS)).text);
        add_size(&table, shard, "unsharded_bytes");
        add_size(&table, shard, "orphan_bytes");
    }
    table_print(&table, out);
    table_finish(&table);
}

static void print_cause(const json_t *cause, size_t number, struct arena *arena, FILE *out)
{
    fputc('\n', out);
    text_print_paragraph(out, arena_format(arena, "%zu. ", number), read_text(cause, "finding"));
    text_print_paragraph(out, "   Cure: ", read_text(cause, "cure"));
    if (json_object_get(cause, "outcome")) {
        const char *scenario = json_string_value(json_object_get(cause, "scenario"));
        text_print_paragraph(out, "   Twin: ",
                             arena_format(arena, "%s%s%s%s", read_text(cause, "outcome"),
                                          scenario ? " (" : "", scenario ? scenario : "",
                                          scenario ? ")" : ""));
    }
}

void diagnosis_print(const json_t *diagnosis, FILE *out)
{
    struct arena arena = {0};
    const json_t *shards = json_object_get(diagnosis, "shards");
    const json_t *causes = json_object_get(diagnosis, "causes");
    const json_t *notes = json_object_get(diagnosis, "notes");
    double bytes = metric_sum(shards, M_DATA_BYTES),
           collections = read_number(diagnosis, "collections");
    text_print_paragraph(out, "",
                         arena_format(&arena, "MongoDB %s, %s in %s collection%s",
                                      read_text(diagnosis, "mongodb"), format_bytes(bytes).text,
                                      format_count(collections).text, collections == 1 ? "" : "s"));
    fputc('\n', out);
    print_shards(shards, bytes, &arena, out);
    if (!json_array_size(causes)) {
        fputs("\nNothing needs a cure: the data is as even as the balancer keeps it.\n", out);
    }
    for (size_t i = 0; i < json_array_size(causes); i++) {
        print_cause(json_array_get(causes, i), i + 1, &arena, out);
    }
    fputc('\n', out);
    for (size_t i = 0; i < json_array_size(notes); i++) {
        text_print_paragraph(out, "Note: ", json_string_value(json_array_get(notes, i)));
    }
    text_print_paragraph(out, "",
                         arena_format(&arena, "The twin is %s", read_text(diagnosis, "twin")));
    arena_finish(&arena);
}
