/* A sample of 2,000 documents from known distributions is grown to 400,000. */
#include "base/numbers.h"
#include "data/source.h"
#include "models/documents/logged.h"
#include "sim/random.h"
#include "tests/data/files.h"

#include <bson/bson.h>
#include <math.h>
#include <stdlib.h>

enum { SAMPLED = 2000, GROWN = 400000 };

static const char *const names[] = {"_id",  "day",    "down",  "text",    "token", "user",
                                    "zone", "tenant", "visit", "shipped", "state", "sorted"};

static struct arena arena;
static struct source *source;
static const struct documents *documents;

static struct scratch_file write_sample(bool shuffled)
{
    struct scratch_file file = scratch_open();
    struct random random = random_stream(1, "sample");
    for (int line = 0; line < SAMPLED; line++) {
        int i = shuffled ? line * 1237 % SAMPLED : line;
        int user = (int)random_below(random_next(&random), 20000);
        int tenant = i % 5 ? (int)random_below(random_next(&random), 1000000) : -1;
        fprintf(file.out,
                "{\"_id\":{\"$oid\":\"%08x0000000000000000\"},\"day\":{\"$date\":%d00000},"
                "\"down\":%d,\"text\":\"n%05d\",\"token\":\"%016lx\",\"user\":%d,\"zone\":%d,"
                "\"tenant\":%d,\"visit\":%d,\"shipped\":%d,\"state\":\"%c\",\"sorted\":%d}\n",
                1700000000 + i, 17000000 + i / 100 * 864, -i, i, random_next(&random), user,
                user % 7, tenant, (int)(random_mix(i / 8) >> 40), i % 4 ? 5000 + i : 0,
                'a' + i / 500, i < SAMPLED / 2 ? 0 : i / 10);
    }
    return file;
}

static int open_sample(void **state)
{
    (void)state;
    source = source_open(write_sample(false).path, names, COUNT_OF(names), &(struct error){0});
    documents = source_documents(source, GROWN, &arena);
    return 0;
}

static int close_sample(void **state)
{
    (void)state;
    source_close(source);
    arena_finish(&arena);
    return 0;
}

static uint64_t code_at(const struct field *field, int64_t document)
{
    uint64_t code;
    field->type->codes(field, &document, 1, &code);
    return code;
}

struct census {
    int64_t distinct, most;
};

static struct census census_of(const char *name)
{
    const struct field *field = documents_field(documents, name);
    int64_t *counts = memory_allocate(field->code_count, sizeof *counts);
    struct census census = {0};
    for (int64_t i = 0; i < GROWN; i++) {
        assert_in_range(code_at(field, i), 0, field->code_count - 1);
        int64_t count = ++counts[code_at(field, i)];
        census.distinct += count == 1;
        census.most = max64(census.most, count);
    }
    free(counts);
    return census;
}

static void trends_go_on(void **state)
{
    (void)state;
    const struct field *id = documents_field(documents, "_id");
    const struct field *text = documents_field(documents, "text");
    const struct field *down = documents_field(documents, "down");
    for (int64_t i = 1; i < GROWN; i++) {
        assert_true(code_at(id, i) > code_at(id, i - 1) && code_at(text, i) > code_at(text, i - 1));
        assert_true(code_at(down, i) < code_at(down, i - 1));
    }
    assert_int_equal(down->type->value(down, code_at(down, GROWN - 1), NULL).integer, 1 - GROWN);
    const struct field *day = documents_field(documents, "day");
    assert_int_equal(day->type->value(day, code_at(day, 300000), NULL).integer,
                     1700000000000 + INT64_C(3000) * 86400000);
    assert_int_equal(census_of("day").most, 100);
}

static void no_jumbo_is_invented(void **state)
{
    (void)state;
    assert_int_equal(census_of("token").distinct, GROWN);
    assert_int_equal(census_of("visit").most, 8);
    /* Each of 20,000 users has 20 documents on average. Plain copying would give one of them 600.
     */
    assert_in_range(census_of("user").distinct, 15000, 26000);
    assert_in_range(census_of("user").most, 20, 80);
}

static void no_jumbo_is_hidden(void **state)
{
    (void)state;
    assert_int_equal(census_of("zone").distinct, 7);
    assert_int_equal(census_of("tenant").most, GROWN / 5);
    assert_int_equal(census_of("shipped").most, GROWN / 4);
    assert_true(documents_field(documents, "shipped")->monotonic);
    assert_int_equal(census_of("state").distinct, 4); /* the export was sorted by it */
    assert_int_equal(census_of("sorted").most, GROWN / 2);
}

static void fields_keep_their_dependence(void **state)
{
    (void)state;
    const struct field *user = documents_field(documents, "user");
    const struct field *zone = documents_field(documents, "zone");
    uint64_t *zones = memory_allocate(user->code_count, sizeof *zones);
    for (int64_t i = 0; i < GROWN; i++) {
        uint64_t *known = &zones[code_at(user, i)];
        assert_true(!*known || *known == code_at(zone, i) + 1);
        *known = code_at(zone, i) + 1;
    }
    free(zones);
}

static void assert_values_rise(const struct field *field)
{
    for (uint64_t code = 1; code < field->code_count; code++) {
        struct field_scratch scratch[2];
        struct value low = field->type->value(field, code - 1, &scratch[0]);
        struct value high = field->type->value(field, code, &scratch[1]);
        assert_true(value_compare(&low, &high) < 0);
        assert_true(code % 97 || field_code_from(field, &high) == code);
    }
}

/* The file as this part of a collection whose size is no multiple of its own. */
static const struct documents *documents_as(enum source_part part)
{
    struct source_setting setting = {
        .bound = GROWN / 4, .existing = 24 * SAMPLED + 777, .part = part};
    return source_grow(source, &setting, &arena).documents;
}

static void values_sort_as_their_codes(void **state)
{
    (void)state;
    for (size_t i = 0; i < documents->field_count; i++) {
        assert_values_rise(documents->fields[i]);
        assert_values_rise(documents_as(SOURCE_PART_SAMPLE)->fields[i]);
    }
    assert_values_rise(documents_field(documents_as(SOURCE_PART_END), "_id"));
    assert_values_rise(documents_field(documents_as(SOURCE_PART_END), "day"));
    assert_values_rise(documents_field(documents_as(SOURCE_PART_END), "down"));
}

static void shares_agree_with_counts(void **state)
{
    (void)state;
    struct random random = random_stream(2, "ranges");
    for (enum source_part part = SOURCE_PART_SAMPLE; part <= SOURCE_PART_END; part++) {
        const struct documents *grown = documents_as(part);
        for (size_t round = 0; round < 4 * grown->field_count; round++) {
            const struct field *field = grown->fields[round % grown->field_count];
            int64_t stored = GROWN / 4 - (int64_t)random_below(random_next(&random), 2 * SAMPLED),
                    count = 0;
            uint64_t a = code_at(field, (int64_t)random_below(random_next(&random), stored));
            uint64_t b = code_at(field, (int64_t)random_below(random_next(&random), GROWN / 4));
            uint64_t first = a < b ? a : b, last = a < b ? b : a;
            for (int64_t i = 0; i < stored; i++) {
                uint64_t code = code_at(field, i);
                assert_true(code < field->code_count);
                count += code >= first && code <= last;
            }
            double share = field->type->share(field, first, last, stored);
            if (!(fabs(share - (double)count / (double)stored) < 0.03)) {
                fail_msg("%s, part %d: %g, but %ld of %ld", field->name, part, share, count,
                         stored);
            }
        }
    }
}

#define INTEGER(n) (&(struct value){VALUE_INTEGER, .integer = (n)})

static void logged_values_follow_a_trend_as_it_grows(void **state)
{
    (void)state;
    const struct field *down = documents_field(documents, "down");
    struct logged_span newest =
        logged_span(down, INTEGER(INT64_MIN), INTEGER(50 - SAMPLED - 1), GROWN);
    assert_int_equal(newest.codes.end - 1, code_at(down, GROWN - 49));
    assert_int_equal(llround(logged_share(&newest, GROWN) * GROWN), 49);
    struct logged_span middle = logged_span(down, INTEGER(-1000), INTEGER(-1000), GROWN);
    assert_in_range(middle.codes.first, code_at(down, GROWN / 2 + 500),
                    code_at(down, GROWN / 2 - 500));
    /* A smaller collection keeps the share, and a value that stays keeps its code. */
    struct logged_span tenth = logged_span(down, INTEGER(-999), INTEGER(-800), SAMPLED / 2);
    assert_int_equal(llround(logged_share(&tenth, SAMPLED / 2) * 100), 10);
    struct logged_span unshipped =
        logged_span(documents_field(documents, "shipped"), INTEGER(0), INTEGER(0), GROWN);
    assert_int_equal(llround(logged_share(&unshipped, GROWN) * 100), 25);
}

static void a_value_that_the_sample_missed_has_a_rare_ones_matches(void **state)
{
    (void)state;
    const struct value *between = &(struct value){VALUE_REAL, .real = 3.000001};
    struct logged_span user =
        logged_span(documents_field(documents, "user"), between, between, GROWN);
    assert_in_range(llround(logged_share(&user, GROWN) * GROWN), 15, 27);
    struct logged_span zone =
        logged_span(documents_field(documents, "zone"), between, between, GROWN);
    assert_true(logged_share(&zone, GROWN) == 0);
}

static int64_t count_pairs(const struct source *pairs, const char *first, const char *second)
{
    enum { VALUES = 100 };
    struct collection_spec collection = {
        .shard_key = {(struct key_field[]){{first, false}, {second, false}}, 2, false}};
    const struct documents *grown =
        source_grow(pairs, &(struct source_setting){.bound = GROWN, .collection = &collection},
                    &arena)
            .documents;
    const struct field *a = documents_field(grown, first), *b = documents_field(grown, second);
    assert_true(a->code_count <= VALUES && b->code_count <= VALUES);
    bool seen[VALUES][VALUES] = {0};
    int64_t count = 0;
    for (int64_t i = 0; i < GROWN; i++) {
        bool *pair = &seen[code_at(a, i)][code_at(b, i)];
        count += !*pair;
        *pair = true;
    }
    return count;
}

static void only_rare_combinations_gain_new_ones(void **state)
{
    (void)state;
    struct scratch_file file = scratch_open();
    struct random random = random_stream(3, "pairs");
    for (int i = 0; i < SAMPLED; i++) {
        int store = (int)random_below(random_next(&random), 100);
        fprintf(file.out, "{\"store\":%d,\"city\":%d,\"product\":%d}\n", store, store / 5,
                (int)random_below(random_next(&random), 100));
    }
    struct source *pairs =
        source_open(file.path, (const char *[]){"store", "city", "product"}, 3, &(struct error){0});
    assert_in_range(count_pairs(pairs, "store", "product"), 5000, 10000); /* the file has 1,800 */
    assert_int_equal(count_pairs(pairs, "city", "store"), 100);
    source_close(pairs);
}

static void a_cursor_gives_the_documents_oldest_first(void **state)
{
    (void)state;
    struct scratch_file file = write_sample(true);
    struct error error;
    struct source *shuffled = source_open(file.path, NULL, 0, &error);
    struct source_cursor *cursor = source_cursor_open(file.path, &error);
    assert_true(source_cursor_sort(cursor, source_documents(shuffled, 0, &arena), &error));
    const uint8_t *bytes;
    size_t size;
    for (int i = 0; i < SAMPLED; i++) {
        bson_iter_t member;
        assert_true(source_cursor_next(cursor, &bytes, &size, &error) &&
                    bson_iter_init_from_data(&member, bytes, size) &&
                    bson_iter_find(&member, "down"));
        assert_int_equal(bson_iter_as_int64(&member), -i);
    }
    assert_true(source_cursor_next(cursor, &bytes, &size, &error) && !bytes);
    source_cursor_close(cursor);
    source_close(shuffled);
}

static const char *note_of(const struct source *file, int64_t expected)
{
    return source_grow(file, &(struct source_setting){.expected = expected}, &arena).note;
}

static void object_ids_reveal_the_order_of_a_shuffled_sample(void **state)
{
    (void)state;
    struct source *shuffled = source_open(write_sample(true).path, names, 2, &(struct error){0});
    const struct field *day = documents_field(source_documents(shuffled, GROWN, &arena), "day");
    assert_true(day->monotonic);
    for (int64_t i = 1; i < GROWN; i++) {
        assert_true(code_at(day, i) >= code_at(day, i - 1));
    }
    assert_contains(note_of(shuffled, GROWN), "keep rising: _id, day.");
    assert_contains(note_of(shuffled, SAMPLED), "in the order of _id.");
    assert_null(note_of(source, SAMPLED));
    source_close(shuffled);
}

static void a_sample_of_an_existing_collection_keeps_its_range(void **state)
{
    (void)state;
    struct source_setting setting = {
        .bound = GROWN, .existing = 50 * SAMPLED, .part = SOURCE_PART_SAMPLE};
    const struct documents *existing = source_grow(source, &setting, &arena).documents;
    const struct field *down = documents_field(existing, "down"),
                       *day = documents_field(existing, "day");
    assert_int_equal(down->type->value(down, code_at(down, 25 * SAMPLED), NULL).integer,
                     -SAMPLED / 2);
    assert_int_equal(day->type->value(day, code_at(day, 25 * SAMPLED), NULL).integer,
                     1700000000000 + INT64_C(10) * 86400000);
    assert_int_equal(day->type->value(day, code_at(day, 100 * SAMPLED), NULL).integer,
                     1700000000000 + INT64_C(40) * 86400000);
}

static void a_new_string_stays_below_one_that_looks_like_it(void **state)
{
    (void)state;
    struct scratch_file file =
        scratch_text("{'text':'n#05'} {'text':'z'} {'text':'n'} {'text':'o'}");
    struct source *small = source_open(file.path, names, COUNT_OF(names), &(struct error){0});
    assert_values_rise(documents_field(source_documents(small, 200, &arena), "text"));
    source_close(small);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(trends_go_on),
        cmocka_unit_test(a_new_string_stays_below_one_that_looks_like_it),
        cmocka_unit_test(a_sample_of_an_existing_collection_keeps_its_range),
        cmocka_unit_test(no_jumbo_is_invented),
        cmocka_unit_test(no_jumbo_is_hidden),
        cmocka_unit_test(fields_keep_their_dependence),
        cmocka_unit_test(values_sort_as_their_codes),
        cmocka_unit_test(shares_agree_with_counts),
        cmocka_unit_test(logged_values_follow_a_trend_as_it_grows),
        cmocka_unit_test(a_value_that_the_sample_missed_has_a_rare_ones_matches),
        cmocka_unit_test(only_rare_combinations_gain_new_ones),
        cmocka_unit_test(a_cursor_gives_the_documents_oldest_first),
        cmocka_unit_test(object_ids_reveal_the_order_of_a_shuffled_sample),
    };
    return cmocka_run_group_tests(tests, open_sample, close_sample);
}
