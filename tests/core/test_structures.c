/* Each structure against a plain array that answers the same questions slowly. */
#include "base/numbers.h"
#include "models/chunks/chunk_load.h"
#include "models/chunks/key_map.h"
#include "models/chunks/keyset.h"
#include "models/journal.h"
#include "models/workload/survivors.h"
#include "tests/core/test.h"

#include <stdlib.h>

enum { KEYS = 30000 };

struct plain_set {
    shardsim_key keys[KEYS];
    int64_t count;
};

static int32_t size_of(shardsim_key key)
{
    return 100 + (int32_t)(key % 1000);
}

static int64_t plain_below(const struct plain_set *plain, shardsim_key key)
{
    int64_t below = 0;
    for (int64_t i = 0; i < plain->count; i++) {
        below += plain->keys[i] < key;
    }
    return below;
}

static void check_cut(struct key_store *store, struct keyset *set, const struct plain_set *plain,
                      shardsim_key key)
{
    int64_t weight = 0;
    for (int64_t i = 0; i < plain->count; i++) {
        weight += plain->keys[i] >= key ? (store->weight_bits ? size_of(plain->keys[i]) : 1) : 0;
    }
    struct keyset upper = {0};
    keyset_cut(store, set, key, &upper);
    assert_int_equal(keyset_count(store, set), plain_below(plain, key));
    assert_int_equal(upper.weight, weight);
    keyset_join(store, set, key, &upper);
    keyset_finish(&upper);
}

static void exercise(uint64_t distinct, int shift, bool sized)
{
    struct random random = random_stream(distinct, "keys");
    struct key_store store = key_store_create(bit_width(distinct) + shift, sized, random);
    struct keyset set = {0};
    struct plain_set *plain = calloc(1, sizeof *plain);
    for (int round = 0; round < 10; round++) {
        for (int i = 0; i < KEYS / 10; i++) {
            shardsim_key key = (shardsim_key)random_below(random_next(&random), distinct) << shift;
            keyset_add(&store, &set, plain->keys[plain->count++] = key, size_of(key));
            if (round % 2 && i % 3 == 0) {
                shardsim_key *gone = &plain->keys[random_below(random_next(&random), plain->count)];
                keyset_remove(&store, &set, *gone, size_of(*gone));
                *gone = plain->keys[--plain->count];
            }
        }
        for (int question = 0; question < 12; question++) {
            int64_t rank = (int64_t)random_below(random_next(&random), plain->count);
            struct key_run run = keyset_at(&store, &set, rank);
            assert_true(run.first <= rank && rank < run.end);
            assert_int_equal(run.first, plain_below(plain, run.key));
            assert_int_equal(run.end, plain_below(plain, run.key + 1));
            if (question % 4 == 0) {
                assert_int_equal(keyset_below(&store, &set, run.key + 1), run.end);
                check_cut(&store, &set, plain, run.key + question % 8);
            }
        }
    }
    keyset_finish(&set);
    key_store_finish(&store);
    free(plain);
}

TEST(a_keyset_answers_as_a_sorted_array_would)
{
    static const uint64_t distinct[] = {1, 3, 500, UINT64_C(1) << 40};
    for (size_t i = 0; i < COUNT_OF(distinct); i++) {
        exercise(distinct[i], 0, false);
        exercise(distinct[i], 60, false);
        exercise(distinct[i], 0, true);
    }
}

TEST(a_key_map_finds_neighbours_as_keys_come_and_go)
{
    enum { RANGE = 3000 };
    static bool present[RANGE] = {true};
    struct key_map map = {0};
    key_map_insert(&map, 0, &present[0]);
    struct random random = random_stream(2, "map");
    for (int step = 0; step < 30000; step++) {
        size_t key = 1 + random_below(random_next(&random), RANGE - 1);
        if (present[key]) {
            key_map_remove(&map, key);
        } else if (step < 10000) {
            key_map_insert(&map, key, &present[key]);
        }
        present[key] = !present[key] && step < 10000;
        size_t floor = random_below(random_next(&random), RANGE);
        size_t ceiling = floor;
        void *found_floor = key_map_floor(&map, floor);
        void *found_ceiling = key_map_ceiling(&map, ceiling);
        while (!present[floor]) {
            floor--;
        }
        while (ceiling < RANGE && !present[ceiling]) {
            ceiling++;
        }
        assert_ptr_equal(found_floor, &present[floor]);
        assert_ptr_equal(found_ceiling, ceiling < RANGE ? &present[ceiling] : NULL);
    }
    key_map_finish(&map);
}

TEST(a_journal_tells_each_reader_of_every_change_since_its_last_look)
{
    enum { COLLECTIONS = 20, READERS = 2 };
    struct journal journal = journal_create(COLLECTIONS);
    struct random random = random_stream(4, "journal");
    int64_t places[READERS] = {0}, told = 0, looks = 0;
    uint32_t all = (1U << COLLECTIONS) - 1, unseen[READERS] = {all, all};
    for (int step = 0; step < 20000; step++) {
        size_t choice = random_below(random_next(&random), 200);
        size_t reader = choice % 8 == 0; /* The second seldom looks. */
        if (choice < 40) {
            struct unread unread = journal_read(&journal, &places[reader]);
            for (int64_t i = 0; i < unread.count; i++) {
                unseen[reader] &= ~(1U << journal_entry(&journal, unread, i));
            }
            assert_int_equal(unseen[reader], 0);
            told += unread.count;
            looks++;
            continue;
        }
        uint32_t changed = choice == 40 ? all : 1U << choice % COLLECTIONS;
        if (changed == all) {
            journal_note_all(&journal);
        } else {
            journal_note(&journal, choice % COLLECTIONS);
        }
        unseen[0] |= changed;
        unseen[1] |= changed;
    }
    assert_true(told < looks * COLLECTIONS / 3);
    journal_finish(&journal);
}

/* Of any width up to `bits`, so that most lie close together and a few far out. */
static shardsim_key skewed_key(struct random *random, int bits)
{
    shardsim_key key = (shardsim_key)random_next(random) << 64 | random_next(random);
    return key >> (127 - random_below(random_next(random), (uint64_t)bits));
}

TEST(keys_looked_up_in_bulk_get_the_same_answers_with_a_guide_as_without)
{
    enum { ADDED = 300, ASKED = 700 };
    struct random random = random_stream(3, "guide");
    int guided = 0;
    const int widths[] = {4, 20, 44, 64, 68};
    for (size_t width = 0; width < COUNT_OF(widths); width++) {
        int bits = widths[width];
        static char values[ADDED];
        struct key_map map = {0};
        key_map_insert(&map, 0, values);
        for (int added = 1; added < ADDED; added++) {
            shardsim_key key = skewed_key(&random, bits);
            if (key_map_floor(&map, key) != key_map_ceiling(&map, key)) {
                key_map_insert(&map, key, &values[added]);
            }
            for (int round = 0; round < (added % 60 == 2 ? 120 : 1); round++) {
                shardsim_key asked[ASKED];
                void *found[ASKED];
                size_t count = 1 + random_below(random_next(&random), ASKED);
                for (size_t i = 0; i < count; i++) {
                    asked[i] = i ? skewed_key(&random, bits) : key - (key && round % 2);
                }
                guided += map.guide != NULL;
                key_map_floors(&map, asked, count, found);
                for (size_t i = 0; i < count; i++) {
                    assert_ptr_equal(found[i], key_map_floor(&map, asked[i]));
                }
            }
        }
        key_map_finish(&map);
    }
    assert_true(guided > 500);
}

TEST(survivors_are_counted_and_found)
{
    enum { RANGE = 1500 };
    bool deleted[RANGE + 200] = {false};
    struct survivors survivors = {0};
    struct random random = random_stream(3, "deletions");
    for (int step = 1; step <= RANGE; step++) {
        int64_t document = (int64_t)random_below(random_next(&random), step);
        survivors_toggle(&survivors, document);
        deleted[document] = !deleted[document];
    }
    for (int64_t document = 0, rank = 0; document < RANGE + 200; rank += !deleted[document++]) {
        assert_int_equal(survivors_below(&survivors, document), rank);
        assert_true(deleted[document] || survivors_at(&survivors, rank) == document);
    }
    survivors_finish(&survivors);
}

TEST(survivors_can_be_deleted_one_by_one_until_none_is_left)
{
    enum { BITS = 14, RANGE = 1 << BITS };
    struct survivors survivors = {0};
    for (int64_t step = 0; step < RANGE; step++) {
        int64_t document = (int64_t)random_shuffled(random_stream(4, "order"), step, BITS);
        int64_t rank = survivors_below(&survivors, document);
        assert_int_equal(survivors_at(&survivors, rank), document);
        survivors_delete_one(&survivors, document);
        survivors_delete_one(&survivors, document);
        assert_false(survivors_has(&survivors, document));
        assert_int_equal(survivors_below(&survivors, document + 1), rank);
        assert_int_equal(survivors_below(&survivors, RANGE), RANGE - step - 1);
    }
    survivors_finish(&survivors);
}

TEST(load_fades_with_the_window_and_follows_a_split)
{
    const int64_t window_ns = LOAD_BUCKETS * SECOND_NS;
    struct chunk_load *load = NULL;
    for (int64_t i = 0; i < 6000; i++) { /* 100 a second, three quarters of them on key 9 */
        chunk_load_add(&load, SECOND_NS, i * 10 * MILLISECOND_NS, i % 4 ? 9 : 1, 1);
    }
    assert_close(chunk_load_rate(load, SECOND_NS, 0, MINUTE_NS, window_ns), 100, 0.001);
    assert_close(chunk_load_rate(load, SECOND_NS, 0, 75 * SECOND_NS, window_ns), 50, 0.001);
    assert_true(chunk_load_rate(load, SECOND_NS, 0, 91 * SECOND_NS, window_ns) == 0);
    struct chunk_load *upper = chunk_load_cut(load, 5, 0.5);
    assert_close(chunk_load_rate(upper, SECOND_NS, 0, MINUTE_NS, window_ns), 75, 0.01);
    load = chunk_load_join(load, upper, SECOND_NS, MINUTE_NS);
    assert_close(chunk_load_rate(load, SECOND_NS, 0, MINUTE_NS, window_ns), 100, 0.001);
    chunk_load_destroy(load);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_keyset_answers_as_a_sorted_array_would),
        cmocka_unit_test(a_key_map_finds_neighbours_as_keys_come_and_go),
        cmocka_unit_test(a_journal_tells_each_reader_of_every_change_since_its_last_look),
        cmocka_unit_test(keys_looked_up_in_bulk_get_the_same_answers_with_a_guide_as_without),
        cmocka_unit_test(survivors_are_counted_and_found),
        cmocka_unit_test(survivors_can_be_deleted_one_by_one_until_none_is_left),
        cmocka_unit_test(load_fades_with_the_window_and_follows_a_split),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
