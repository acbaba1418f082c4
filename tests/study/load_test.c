/* What valid scenarios load to. */
#include "base/numbers.h"
#include "study/hardware.h"
#include "study/json/file.h"
#include "study/load/loader.h"
#include "tests/study/support.h"

#include <stdlib.h>

static int load_everything(void **state)
{
    static struct loaded_scenario loaded;
    struct draft draft;
    struct error error = {0};
    if (!draft_read(&draft, TEST_FOLDER "/everything.json", &error) ||
        !scenario_load(&draft, NULL, &loaded, &error)) {
        fail_msg("%s: %s", error.path, error.message);
    }
    draft_finish(&draft);
    *state = &loaded;
    return 0;
}

static int unload(void **state)
{
    loaded_scenario_finish(*state);
    return 0;
}

static void load_valid(const char *settings, struct loaded_scenario *loaded)
{
    struct error error = {0};
    if (!load_changed(settings, loaded, &error)) {
        fail_msg("%s: %s", error.path, error.message);
    }
}

static void cluster_is_read(void **state)
{
    const struct cluster_spec *cluster = &((struct loaded_scenario *)*state)->scenario.cluster;
    assert_string_equal(cluster->release->name, "5.0");
    assert_int_equal(cluster->shard_count, 3);
    assert_int_equal(cluster->shard_total, 4);
    assert_int_equal(cluster->write_concern, WRITE_CONCERN_ONE);
    assert_int_equal(cluster->storage, STORAGE_MMAPV1);
    assert_int_equal(cluster->chunk_size_bytes, 256 * KIB);
    assert_int_equal(cluster->chunk_size_max_bytes, MIB);
    assert_int_equal(cluster->orphan_cleanup_delay_ns, 1500 * MILLISECOND_NS);
    assert_true(cluster->hardware.scan_key_ns == 123);
    assert_true(cluster->shards[1].hardware->disk_bytes == 1536.0 * MIB);
    assert_true(cluster->shards[1].hardware->shard_cores == 2);
    assert_true(cluster->shards[3].hardware->shard_cores == 8);
    assert_int_equal(cluster->shards[1].zones, 6);
    assert_int_equal(cluster->shards[3].zones, 4);
}

static void collection_is_read(void **state)
{
    const struct collection_spec *collection =
        &((struct loaded_scenario *)*state)->scenario.collections[0];
    const struct field_spec *day = &collection->fields[0];
    assert_int_equal(day->start, 1709251200000);
    assert_int_equal(day->step, 86400000);
    assert_true(collection->fields[1].exponent == 0.3);
    assert_int_equal(collection->fields[4].type, GENERATED_OBJECT_ID);
    assert_string_equal(collection->fields[5].name, "label"); /* after its parts */
    assert_true(collection->indexes[1].unique);

    const struct zone_range *first = &collection->zone_ranges[0];
    assert_string_equal(
        ((struct loaded_scenario *)*state)->scenario.cluster.zone_names[first->zone - 1], "old");
    assert_int_equal(first->max.values[0].integer, 1709337600000);
    assert_int_equal(first->max.values[1].type, VALUE_MIN_KEY);
    assert_int_equal(collection->chunks[1].shard, 1);
}

static void phases_are_read(void **state)
{
    const struct scenario *scenario = &((struct loaded_scenario *)*state)->scenario;
    assert_int_equal(scenario->balancer.active_until_ns, 390 * MINUTE_NS);
    assert_int_equal(scenario->phases[1].load.total, 6000);
    assert_int_equal(scenario->phases[3].shard, 2);

    const struct phase_spec *mix = &scenario->phases[6];
    const struct operation_spec *operations = mix->load.operations;
    assert_int_equal(mix->load.operation_count, 4);
    assert_true(operations[0].share == 0.6 && operations[3].share == 0.1);
    assert_int_equal(operations[0].range_width, 2 * 86400000);
    assert_int_equal(operations[0].limit_min, 3);
    assert_true(operations[0].pick.fraction == 0.2 && operations[0].pick.share == 0.8);
    assert_true(operations[1].pick.exponent == 0.99 && operations[1].pick.position < 0);
    assert_int_equal(operations[2].kind, OPERATION_DELETE);
    assert_int_equal(operations[3].kind, OPERATION_INSERT);
    assert_int_equal(mix->failures[0].target, 1);
    assert_int_equal(mix->failures[1].target, 5);
    assert_int_equal(mix->failures[3].target, 3);
}

static void resolving_twice_changes_nothing(void **state)
{
    char *first = json_dumps(((struct loaded_scenario *)*state)->resolved, JSON_PRINT_FLAGS);
    struct draft draft = {.json = json_loads(first, 0, NULL)};
    struct loaded_scenario again = {0};
    assert_true(scenario_load(&draft, NULL, &again, &(struct error){0}));
    char *second = json_dumps(again.resolved, JSON_PRINT_FLAGS);
    assert_string_equal(first, second);
    free(first);
    free(second);
    draft_finish(&draft);
    loaded_scenario_finish(&again);
}

static void defaults_follow_the_release(void **state)
{
    (void)state;
    struct loaded_scenario loaded;
    const struct scenario *scenario = &loaded.scenario;
    load_valid("", &loaded);
    assert_string_equal(scenario->balancer.policy->name, "data_size");
    assert_int_equal(scenario->cluster.chunk_size_bytes, 128 * MIB);
    assert_int_equal(scenario->cluster.shard_count, 3);
    assert_int_equal(scenario->collections[0].document_size_bytes, 256);
    assert_true(scenario->cluster.first_round_ns < 0);
    assert_true(scenario->phases[0].load.operations->ordered);
    loaded_scenario_finish(&loaded);

    load_valid("cluster.mongodb=3.2", &loaded);
    assert_int_equal(scenario->cluster.chunk_size_bytes, 64 * MIB);
    assert_true(json_is_true(
        json_object_get(json_object_get(loaded.resolved, "balancer"), "one_at_a_time")));
    loaded_scenario_finish(&loaded);
}

static void settings_reach_through_short_forms(void **state)
{
    (void)state;
    struct loaded_scenario loaded;
    const struct cluster_spec *cluster = &loaded.scenario.cluster;
    load_valid("cluster.hardware=8.0;cluster.hardware.shard_cores=7;cluster.shards=2;cluster."
               "shards.1.hardware.cache=1GiB;"
               "cluster.chunk_size=1MiB;cluster.chunk_size.max=4MiB;phases[0].documents=5",
               &loaded);
    assert_true(cluster->shards[1].hardware->shard_cores == 7);
    assert_true(cluster->shards[1].hardware->cache_bytes == GIB);
    assert_int_equal(cluster->chunk_size_bytes, MIB);
    assert_int_equal(cluster->chunk_size_max_bytes, 4 * MIB);
    assert_int_equal(loaded.scenario.phases[0].load.total, 5);
    loaded_scenario_finish(&loaded);
}

static void another_policy_drops_foreign_parameters(void **state)
{
    (void)state;
    struct loaded_scenario loaded;
    load_valid("balancer={\"policy\":\"fodo\",\"window\":\"5min\"};balancer.policy=data_size",
               &loaded);
    assert_int_equal(loaded.scenario.balancer.window_ns, 0);
    assert_null(json_object_get(json_object_get(loaded.resolved, "balancer"), "window"));
    loaded_scenario_finish(&loaded);

    load_valid("balancer.window=5min;balancer.policy=fodo", &loaded);
    assert_int_equal(loaded.scenario.balancer.window_ns, 5 * MINUTE_NS);
    assert_true(loaded.scenario.balancer.weights[OPERATION_QUERY] == 1);
    loaded_scenario_finish(&loaded);
}

static void another_choice_drops_foreign_keys(void **state)
{
    (void)state;
    struct loaded_scenario loaded;
    load_valid(
        "collection.fields.user.generator=unique;phases.1={\"do\":\"query\",\"operations\":1};"
        "phases.1.pick.fraction=0.1;phases.1.pick.distribution=zipf",
        &loaded);
    assert_int_equal(loaded.scenario.collections[0].fields[0].values, 0);
    assert_int_equal(loaded.scenario.phases[1].load.operations->pick.distribution, PICK_ZIPF);
    loaded_scenario_finish(&loaded);
}

static void assert_limit(const struct param *params, const char *key, int64_t limit)
{
    assert_int_equal((int64_t)strtod(params_find(params, key)->max, NULL), limit);
}

static void tables_hold_the_model_s_limits(void **state)
{
    (void)state;
    assert_limit(cluster_section.params, "routers", ROUTERS_MAX);
    assert_limit(phase_section.params, "clients", CLIENTS_MAX);
    assert_limit(phase_section.params, "batch", BATCH_MAX);
    assert_limit(phase_section.params, "documents", DOCUMENTS_MAX);
    assert_limit(phase_section.params, "operations", DOCUMENTS_MAX);
    assert_limit(hardware_params, "shard_cores", CORES_MAX);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(cluster_is_read),
        cmocka_unit_test(collection_is_read),
        cmocka_unit_test(phases_are_read),
        cmocka_unit_test(resolving_twice_changes_nothing),
        cmocka_unit_test(defaults_follow_the_release),
        cmocka_unit_test(settings_reach_through_short_forms),
        cmocka_unit_test(another_policy_drops_foreign_parameters),
        cmocka_unit_test(another_choice_drops_foreign_keys),
        cmocka_unit_test(tables_hold_the_model_s_limits),
    };
    return cmocka_run_group_tests(tests, load_everything, unload);
}
