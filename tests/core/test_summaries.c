/* Summarised key sets against the sorted keys themselves. */
#include "base/numbers.h"
#include "models/chunks/key_search.h"
#include "models/chunks/keyset.h"
#include "tests/core/test.h"

#include <stdlib.h>

enum { KEYS = 200000, PASS = 2000, BUCKET = 64, SIZE_BYTES = 700 };

enum shape { EVEN, RISING, FALLING, SKEWED, FEW_VALUES, MANY_FRONTS, SHIFTING, SHAPES };

static shardsim_key key_of(enum shape shape, int64_t document)
{
    uint64_t bits = random_at(random_stream(1, "keys"), document);
    switch (shape) {
    case RISING:
        return (shardsim_key)document;
    case FALLING:
        return (shardsim_key)(KEYS - document);
    case SKEWED:
        return (bits & UINT32_MAX) >> (bits >> 59);
    case FEW_VALUES:
        return bits % 20 << 50;
    case MANY_FRONTS:
        return (shardsim_key)(bits % 50) << 60 | (uint64_t)document;
    case SHIFTING:
        return document < KEYS / 4 ? bits : UINT64_C(1) << 63 | bits >> 20;
    default:
        return bits;
    }
}

struct trial {
    struct key_store store;
    struct keyset set;
    shardsim_key *sorted;
    int64_t count;
};

/* With `deleting`, the older half of the documents goes again. */
static struct trial fill(enum shape shape, bool sized, bool deleting)
{
    struct trial trial = {
        key_store_create(shape == MANY_FRONTS ? 66 : 64, sized, random_stream(shape, "pivots")),
        .sorted = calloc(KEYS, sizeof(shardsim_key))};
    for (int64_t i = 0; i < KEYS; i++) {
        keyset_add(&trial.store, &trial.set, key_of(shape, i), SIZE_BYTES);
        if (deleting && i % 2) {
            keyset_remove(&trial.store, &trial.set, key_of(shape, i / 2), SIZE_BYTES);
        }
        if (!deleting || i >= KEYS / 2) {
            trial.sorted[trial.count++] = key_of(shape, i);
        }
        if (i % PASS == PASS - 1) {
            trial.store.bucket_size = i < KEYS / 2 ? BUCKET / 2 : BUCKET;
            keyset_summarise(&trial.store, &trial.set);
        }
    }
    qsort(trial.sorted, trial.count, sizeof *trial.sorted, keys_compare);
    return trial;
}

static void finish(struct trial *trial)
{
    keyset_finish(&trial->set);
    key_store_finish(&trial->store);
    free(trial->sorted);
}

static int64_t really_below(const struct trial *trial, shardsim_key key)
{
    return key <= trial->sorted[0] ? 0
                                   : (int64_t)key_search(trial->sorted, trial->count, key - 1) + 1;
}

static int64_t worst_error(enum shape shape, bool deleting)
{
    struct trial trial = fill(shape, false, deleting);
    assert_int_equal(keyset_count(&trial.store, &trial.set), trial.count);
    int64_t worst = 0;
    for (int64_t rank = 0; rank < trial.count; rank += 397) {
        struct key_run run = keyset_at(&trial.store, &trial.set, rank);
        assert_true(run.first <= rank && rank < run.end);
        assert_int_equal(keyset_below(&trial.store, &trial.set, run.key), run.first);
        worst = max64(worst, llabs(run.first - really_below(&trial, run.key)));
    }
    finish(&trial);
    return worst;
}

TEST(ranks_are_off_by_a_few_buckets_at_most)
{
    for (enum shape shape = 0; shape < SHAPES; shape++) {
        int64_t allowed = (int64_t)BUCKET * (shape == MANY_FRONTS ? 6 : 3);
        assert_in_range(worst_error(shape, false), 0, allowed);
        assert_in_range(worst_error(shape, true), 0, allowed);
    }
}

TEST(counters_and_common_values_stay_exact)
{
    assert_int_equal(worst_error(RISING, false), 0);
    assert_int_equal(worst_error(FALLING, false), 0);
    assert_int_equal(worst_error(FEW_VALUES, false), 0);
}

TEST(the_ends_stay_exact_and_the_buckets_few)
{
    for (enum shape shape = 0; shape < SHAPES; shape++) {
        struct trial trial = fill(shape, false, false);
        assert_true(keyset_at(&trial.store, &trial.set, 0).key == trial.sorted[0]);
        assert_true(keyset_at(&trial.store, &trial.set, KEYS - 1).key == trial.sorted[KEYS - 1]);
        size_t buckets = 0;
        for (size_t leaf = 0; leaf < trial.set.leaf_count; leaf++) {
            assert_int_equal(trial.set.leaves[leaf].entries.count, 0);
            buckets += trial.set.leaves[leaf].summary.bucket_count;
        }
        assert_in_range(buckets, 1, 2 * KEYS / BUCKET);
        finish(&trial);
    }
}

TEST(cuts_and_joins_lose_no_document_and_no_byte)
{
    for (enum shape shape = 0; shape < SHAPES; shape++) {
        struct trial trial = fill(shape, true, true);
        for (int64_t rank = 1; rank < trial.count; rank += 9973) {
            struct key_run run = keyset_at(&trial.store, &trial.set, rank);
            struct keyset upper = {0};
            keyset_cut(&trial.store, &trial.set, run.key, &upper);
            assert_int_equal(keyset_count(&trial.store, &trial.set), run.first);
            assert_int_equal(trial.set.weight, run.first * SIZE_BYTES);
            assert_int_equal(upper.weight, (trial.count - run.first) * SIZE_BYTES);
            keyset_join(&trial.store, &trial.set, run.key, &upper);
            keyset_finish(&upper);
            assert_int_equal(keyset_count(&trial.store, &trial.set), trial.count);
        }
        finish(&trial);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ranks_are_off_by_a_few_buckets_at_most),
        cmocka_unit_test(counters_and_common_values_stay_exact),
        cmocka_unit_test(the_ends_stay_exact_and_the_buckets_few),
        cmocka_unit_test(cuts_and_joins_lose_no_document_and_no_byte),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
