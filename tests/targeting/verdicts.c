/* For each logged operation of a scenario, prints what `advise` learns without simulating: its
 * reach, and why it is refused on a spread collection and on one shard. */
#include "models/workload/write_rules.h"
#include "study/load/load.h"

#include <stdio.h>

int main(int count, char **arguments)
{
    struct draft draft = {0};
    struct loaded_scenario loaded = {0};
    struct error error = {0};
    if (count != 2 || !draft_read(&draft, arguments[1], &error) ||
        !scenario_load(&draft, NULL, &loaded, &error)) {
        fprintf(stderr, "verdicts SCENARIO: %s\n", error.message);
        return 1;
    }
    const struct scenario *scenario = &loaded.scenario;
    for (size_t phase = 0; phase < scenario->phase_count; phase++) {
        const struct replay *log = scenario->phases[phase].load.replay;
        struct keyed_log keyed = {log, &scenario->collections->shard_key, scenario->collections,
                                  scenario->cluster.release};
        for (size_t i = 0; log && i < log->operation_count; i++) {
            struct write_verdict verdict = write_judge(&keyed, &log->operations[i]);
            printf("%d %d %d %d\n", key_filter_reach(&keyed, &log->operations[i]), verdict.refusal,
                   verdict.refusal_on_one_shard, verdict.changes_key);
        }
    }
    loaded_scenario_finish(&loaded);
    draft_finish(&draft);
    return 0;
}
