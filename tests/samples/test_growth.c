/* A sample of 2,000 documents from known distributions is grown to 400,000. */
#include "base/numbers.h"
#include "data/source.h"
#include "sim/random.h"
#include "tests/data/files.h"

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
    }
}

static void values_sort_as_their_codes(void **state)
{
    (void)state;
    for (size_t i = 0; i < documents->field_count; i++) {
        assert_values_rise(documents->fields[i]);
    }
}

static void shares_agree_with_counts(void **state)
{
    (void)state;
    struct random random = random_stream(2, "ranges");
    for (size_t round = 0; round < 10 * documents->field_count; round++) {
        const struct field *field = documents->fields[round % documents->field_count];
        int64_t stored = 10 * SAMPLED + (int64_t)random_below(random_next(&random), GROWN / 4),
                count = 0;
        uint64_t a = code_at(field, (int64_t)random_below(random_next(&random), stored));
        uint64_t b = code_at(field, (int64_t)random_below(random_next(&random), 2 * stored));
        uint64_t first = a < b ? a : b, last = a < b ? b : a;
        for (int64_t i = 0; i < stored; i++) {
            count += code_at(field, i) >= first && code_at(field, i) <= last;
        }
        double share = field->type->share(field, first, last, stored);
        assert_true(fabs(share - (double)count / (double)stored) < 0.03);
    }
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
    assert_contains(source_growth_note(shuffled, GROWN, &arena), "Keep rising: _id, day.");
    assert_contains(source_growth_note(shuffled, SAMPLED, &arena), "in the order of _id.");
    assert_null(source_growth_note(source, SAMPLED, &arena));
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
        cmocka_unit_test(object_ids_reveal_the_order_of_a_shuffled_sample),
    };
    return cmocka_run_group_tests(tests, open_sample, close_sample);
}
