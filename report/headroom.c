#include "report/headroom.h"

#include "base/numbers.h"
#include "report/reading.h"

#include <math.h>
#include <string.h>

const char *resource_words(const char *resource)
{
    static const char *const words[][2] = {
        {"shard_cores", "cores of"},   {"disk", "disk of"},          {"routers", "routers' cores"},
        {"clients", "clients' cores"}, {"config", "config servers"}, {"host", "host's cores"},
    };
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        if (strcmp(resource, words[i][0]) == 0) {
            return words[i][1];
        }
    }
    return resource;
}

struct table headroom_table_of(const json_t *run)
{
    static const enum metric_id shares[] = {M_SHARDS_USE, M_DISKS_USE, M_ROUTER_USE, M_MISS_RATIO};
    struct table table = {0};
    size_t index;
    json_t *phase;
    json_array_foreach(json_object_get(run, "phases"), index, phase)
    {
        if (!isfinite(metric_get(phase, M_HEADROOM))) {
            continue;
        }
        if (!table.rows) {
            table_row(&table, "", "Load", "Bottleneck", "Headroom", "Cores", "Disk", "Routers",
                      "Cache misses", NULL);
        }
        const char *shard = read_text(phase, "bottleneck.shard");
        table_row(&table, NULL);
        table_cell(&table, "%zu", index);
        table_cell(&table, "%s", read_text(phase, "do"));
        table_cell(&table, "%s%s%s", resource_words(read_text(phase, "bottleneck.resource")),
                   *shard ? " " : "", shard);
        if (json_is_true(read_value(phase, "bottleneck.saturated"))) {
            table_cell(&table, "none");
        } else {
            double headroom = metric_get(phase, M_HEADROOM);
            table_cell(&table, "%.*f x", headroom < 10, headroom);
        }
        for (size_t i = 0; i < COUNT_OF(shares); i++) {
            table_cell(&table, "%.0f%%", 100 * fmax(0, metric_get(phase, shares[i])));
        }
    }
    return table;
}
