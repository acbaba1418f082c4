/* Holds values and time series to what real servers said; record_answers.py asked them. */
#include "base/numbers.h"
#include "data/formats/records.h"
#include "data/values.h"
#include "models/values/hash.h"
#include "tests/data/files.h"

static const char *const releases[] = {"6.0", "7.0", "8.0"};
static const char *folder = ANSWERS;

struct answers {
    struct record *documents;
    size_t count;
};

static struct answers read_answers(const char *release, const char *file, struct arena *arena)
{
    enum { DOCUMENTS_MAX = 10000 };
    struct answers answers = {arena_allocate(arena, DOCUMENTS_MAX, sizeof(struct record)), 0};
    struct pool pool = {.arena = arena};
    struct records records;
    struct record record;
    struct error error = {0};
    bool ok = records_init(&records, arena_format(arena, "%s/%s/%s", folder, release, file),
                           RECORDS_DOCUMENTS, &error);
    while (ok && records_next(&records, &record, &error) && record.bson) {
        assert_true(answers.count < DOCUMENTS_MAX);
        record.bson = pool_copy(&pool, record.bson, record.size);
        answers.documents[answers.count++] = record;
    }
    records_finish(&records);
    assert_string_equal(error.message, "");
    assert_true(answers.count >= 800);
    return answers;
}

static bson_iter_t members_of(struct record document)
{
    bson_iter_t members;
    assert_true(bson_iter_init_from_data(&members, document.bson, document.size));
    return members;
}

static struct value member_value(struct record document, const char *name, struct pool *pool)
{
    bson_iter_t members = members_of(document);
    struct value value;
    assert_true(bson_iter_find(&members, name));
    assert_true(value_from_bson(&members, pool, &value));
    return value;
}

static const char *spelling(const struct value *value)
{
    bson_t holder = BSON_INITIALIZER;
    value_to_bson(&holder, "", value);
    return bson_as_canonical_extended_json(&holder, NULL);
}

static int sign(int64_t number)
{
    return (number > 0) - (number < 0);
}

static void check_order(const struct value *values, const int64_t *ranks, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        for (size_t j = 0; j < count; j++) {
            int order = sign(value_compare(&values[i], &values[j]));
            if (order != sign(ranks[i] - ranks[j]) ||
                (!order && value_digest(&values[i]) != value_digest(&values[j]))) {
                fail_msg("%s and %s", spelling(&values[i]), spelling(&values[j]));
            }
        }
    }
}

static void values_hash_and_sort_as_on_a_server(void **state)
{
    (void)state;
    for (size_t release = 0; release < COUNT_OF(releases); release++) {
        struct arena arena = {0};
        struct pool pool = {.arena = &arena};
        struct answers answers = read_answers(releases[release], "values.bson.gz", &arena);
        struct value *values = arena_allocate(&arena, answers.count, sizeof *values);
        int64_t *ranks = arena_allocate(&arena, answers.count, sizeof *ranks);
        for (size_t i = 0; i < answers.count; i++) {
            int64_t hash;
            values[i] = member_value(answers.documents[i], "value", &pool);
            ranks[i] = member_value(answers.documents[i], "rank", &pool).integer;
            hash_values(&values[i], 1, &hash);
            if (hash != member_value(answers.documents[i], "hash", &pool).integer) {
                fail_msg("the hash of %s on %s", spelling(&values[i]), releases[release]);
            }
        }
        check_order(values, ranks, answers.count);
        arena_finish(&arena);
    }
}

/* The same members with the same bytes, in any order. */
static void assert_same_members(bson_iter_t ours, bson_iter_t theirs)
{
    assert_int_equal(ours.len, theirs.len);
    while (bson_iter_next(&theirs)) {
        bson_iter_t member = ours;
        assert_true(bson_iter_find(&member, bson_iter_key(&theirs)));
        assert_memory_equal(member.raw + member.off, theirs.raw + theirs.off,
                            theirs.next_off - theirs.off);
    }
}

static void buckets_unpack_as_on_a_server(void **state)
{
    (void)state;
    for (size_t release = 0; release < COUNT_OF(releases); release++) {
        struct arena arena = {0};
        struct answers ours =
            read_answers(releases[release], "system.buckets.readings.bson.gz", &arena);
        struct answers theirs = read_answers(releases[release], "measurements.bson.gz", &arena);
        assert_int_equal(ours.count, theirs.count);
        for (size_t i = 0; i < ours.count; i++) {
            assert_same_members(members_of(ours.documents[i]), members_of(theirs.documents[i]));
        }
        arena_finish(&arena);
    }
}

/* An argument names another folder of answers. */
int main(int argc, char **argv)
{
    folder = argc > 1 ? argv[1] : folder;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(values_hash_and_sort_as_on_a_server),
        cmocka_unit_test(buckets_unpack_as_on_a_server),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
