#include "base/numbers.h"
#include "models/documents/generated.h"
#include "models/documents/shard_key.h"
#include "models/values/hash.h"
#include "tests/core/test.h"

#include <md5.h>
#include <string.h>

#define INTEGER(n)                                                                                 \
    {                                                                                              \
        VALUE_INTEGER, .integer = (n)                                                              \
    }
#define REAL(x)                                                                                    \
    {                                                                                              \
        VALUE_REAL, .real = (x)                                                                    \
    }
#define STRING(text)                                                                               \
    {                                                                                              \
        VALUE_STRING, sizeof(text) - 1, .bytes = (text)                                            \
    }

TEST(hashes_are_the_servers)
{
    static const struct value values[] = {
        INTEGER(0),
        INTEGER(1),
        REAL(1.987),
        INTEGER(-1),
        INTEGER(42),
        STRING("abc"),
        {.type = VALUE_NULL},
        {.type = VALUE_DATE},
        {VALUE_OBJECT_ID, 12, .bytes = "\x01\x02\x03\x04\x05\x06\x07\x08\x09\x10\x11\x12"},
    };
    static const int64_t expected[] = {
        4854801880128277513, 5902408780260971510,  5902408780260971510,
        1140205862565771219, -944302157085130861,  8478485326885698097,
        2338878944348059895, -1178696894582842035, -5588663249627035708,
    };
    int64_t hashes[COUNT_OF(values)];
    hash_values(values, COUNT_OF(values), hashes);
    assert_memory_equal(hashes, expected, sizeof expected);
}

TEST(every_lane_and_length_agrees_with_libmd)
{
    enum { COUNT = 150 };
    char text[COUNT];
    struct value values[COUNT];
    int64_t hashes[COUNT];
    for (uint32_t i = 0; i < COUNT; i++) {
        text[i] = (char)(1 + i * 37 % 255);
        values[i] = (struct value){VALUE_STRING, i * 7 % COUNT, .bytes = text};
    }
    hash_values(values, COUNT, hashes);
    for (size_t i = 0; i < COUNT; i++) {
        const uint8_t header[12] = {[4] = 15, [8] = (uint8_t)(values[i].length + 1)};
        uint8_t digest[MD5_DIGEST_LENGTH];
        MD5_CTX context;
        MD5Init(&context);
        MD5Update(&context, header, sizeof header);
        MD5Update(&context, (const uint8_t *)text, values[i].length);
        MD5Update(&context, header, 1);
        MD5Final(digest, &context);
        for (int byte = 0; byte < 8; byte++) {
            assert_int_equal((uint8_t)((uint64_t)hashes[i] >> 8 * byte), digest[byte]);
        }
    }
}

TEST(short_texts_hash_as_their_values_do)
{
    enum { COUNT = 35 };
    for (uint32_t length = 0; length <= HASH_TEXT_MAX; length++) {
        char rows[COUNT][HASH_ROW_BYTES] = {{0}};
        struct value values[COUNT];
        for (size_t i = 0; i < COUNT; i++) {
            for (size_t at = 0; at < length; at++) {
                rows[i][at] = (char)(1 + (i * 11 + at * 37) % 255);
            }
            values[i] = (struct value){VALUE_STRING, length, .bytes = rows[i]};
        }
        int64_t hashes[COUNT], expected[COUNT];
        hash_texts(rows, length, COUNT, hashes);
        hash_values(values, COUNT, expected);
        assert_memory_equal(hashes, expected, sizeof expected);
    }
}

TEST(values_sort_by_type_and_then_within_it)
{
    static const struct value rising[] = {
        {.type = VALUE_MIN_KEY},
        {.type = VALUE_NULL},
        REAL(NAN),
        REAL(-INFINITY),
        INTEGER(-1),
        REAL(0x1p53),
        INTEGER((INT64_C(1) << 53) + 1),
        STRING(""),
        STRING("Z"),
        STRING("a"),
        STRING("ab"),
        STRING("\xc3\xa9"),
        {.type = VALUE_OBJECT},
        {VALUE_BINARY, 1, .bytes = "z"},
        {VALUE_BINARY, 2, .bytes = "aa"},
        {VALUE_OBJECT_ID, 12, .bytes = "123456789012"},
        {.type = VALUE_BOOL},
        {VALUE_DATE, .integer = -5},
        {.type = VALUE_DATE},
        {VALUE_TIMESTAMP, .integer = 1},
        {VALUE_TIMESTAMP, .integer = -1},
        {.type = VALUE_MAX_KEY},
    };
    for (size_t i = 0; i < COUNT_OF(rising); i++) {
        for (size_t j = 0; j < COUNT_OF(rising); j++) {
            int order = value_compare(&rising[i], &rising[j]);
            assert_true((order < 0) == (i < j) && (order > 0) == (i > j));
        }
    }
}

#define FIELD(field_name, ...)                                                                     \
    {                                                                                              \
        .name = (field_name), .separator = "/", .every = 1, __VA_ARGS__                            \
    }

static const char *const label_parts[] = {"user", "falling"};
static const struct field_spec fields[] = {
    FIELD("_id", .type = GENERATED_OBJECT_ID, .step = 1, .prefix = ""),
    FIELD("user", .generator = GENERATOR_ZIPF, .type = GENERATED_STRING, .values = 120, .step = 1,
          .exponent = 1, .prefix = "user"),
    FIELD("falling", .generator = GENERATOR_UNIFORM, .values = 5, .start = 40, .step = -10,
          .prefix = ""),
    FIELD("label", .generator = GENERATOR_COMPOSE, .parts = label_parts, .part_count = 2,
          .prefix = "#"),
    FIELD("day", .generator = GENERATOR_UNIFORM, .type = GENERATED_DATE, .values = 3,
          .start = -86400000, .step = 86400000, .prefix = ""),
};

static const struct scenario scenario;

static struct collection_spec collection_with(const struct key_field *key, size_t count)
{
    return (struct collection_spec){.shard_key = {key, count, false},
                                    .fields = fields,
                                    .field_count = COUNT_OF(fields),
                                    .preloaded_documents = 100000};
}

static int compare_literals(struct key_literal a, struct key_literal b, size_t count)
{
    int order = 0;
    for (size_t i = 0; i < count && !order; i++) {
        order = value_compare(&a.values[i], &b.values[i]);
    }
    return order;
}

TEST(packed_keys_sort_as_their_values_do)
{
    enum { COUNT = 120, PARTS = 3 };
    static const struct key_field patterns[][PARTS] = {
        {{"day", false}, {"label", false}, {"_id", false}},
        {{"falling", false}, {"user", true}, {"_id", false}},
    };
    for (size_t p = 0; p < COUNT_OF(patterns); p++) {
        struct collection_spec collection = collection_with(patterns[p], PARTS);
        struct arena arena = {0};
        struct error error;
        struct shard_key key;
        shard_key_init(&key, &scenario, &collection,
                       documents_of(&scenario, &collection, &arena, &error));
        int64_t documents[COUNT];
        shardsim_key keys[COUNT];
        struct key_literal literals[COUNT];
        for (int i = 0; i < COUNT; i++) {
            documents[i] = i * 811;
        }
        shard_key_of_documents(&key, documents, COUNT, keys);
        for (int i = 0; i < COUNT; i++) {
            literals[i] = shard_key_decode(&key, keys[i], &arena);
            assert_true(shard_key_encode(&key, literals[i]) == keys[i]);
            for (int j = 0; j < i; j++) {
                assert_int_equal(compare_literals(literals[j], literals[i], PARTS) < 0,
                                 keys[j] < keys[i]);
            }
        }
        shard_key_finish(&key);
        arena_finish(&arena);
    }
}

TEST(a_generated_field_hashes_as_its_values_do)
{
    enum { COUNT = 300 };
    struct collection_spec collection = collection_with(NULL, 0);
    struct arena arena = {0};
    struct error error;
    const struct documents *documents = documents_of(&scenario, &collection, &arena, &error);
    for (size_t f = 0; f < documents->field_count; f++) {
        const struct field *field = documents->fields[f];
        uint64_t codes[COUNT];
        int64_t hashes[COUNT];
        for (size_t i = 0; i < COUNT; i++) {
            codes[i] = i * 331 % field->code_count;
        }
        field_hashes(field, codes, COUNT, hashes);
        for (size_t i = 0; i < COUNT; i++) {
            struct field_scratch scratch;
            struct value value = field->type->value(field, codes[i], &scratch);
            int64_t hash;
            hash_values(&value, 1, &hash);
            assert_int_equal(hashes[i], hash);
        }
    }
    arena_finish(&arena);
}

TEST(a_composed_field_joins_the_text_of_its_parts)
{
    struct collection_spec collection = collection_with(NULL, 0);
    struct arena arena = {0};
    struct error error;
    const struct field *label =
        documents_field(documents_of(&scenario, &collection, &arena, &error), "label");
    struct field_scratch scratch;
    struct value value = label->type->value(label, 7 * 5 + 1, &scratch);
    assert_int_equal(value_compare(&value, &(struct value)STRING("#user007/10")), 0);
    arena_finish(&arena);
}

TEST(named_bounds_keep_their_place_and_their_value)
{
    static const struct value rising[] = {
        {.type = VALUE_MIN_KEY},
        {.type = VALUE_NULL},
        INTEGER(-3),
        INTEGER(0),
        INTEGER(11),
        REAL(12.5),
        INTEGER(13),
        INTEGER(20),
        INTEGER(1000),
        STRING("x"),
        {.type = VALUE_MAX_KEY},
    };
    struct initial_chunk chunks[COUNT_OF(rising)];
    for (size_t i = 0; i < COUNT_OF(rising); i++) {
        chunks[i] = (struct initial_chunk){.min.values = &rising[i]};
    }
    const struct key_field pattern = {"falling", false};
    struct collection_spec collection = collection_with(&pattern, 1);
    collection.chunks = chunks;
    collection.chunk_count = COUNT_OF(chunks);
    struct arena arena = {0};
    struct error error;
    struct shard_key key;
    shard_key_init(&key, &scenario, &collection,
                   documents_of(&scenario, &collection, &arena, &error));
    for (size_t i = 0; i < COUNT_OF(rising); i++) {
        shardsim_key packed = shard_key_encode(&key, chunks[i].min);
        assert_true(i == 0 || packed > shard_key_encode(&key, chunks[i - 1].min));
        assert_int_equal(compare_literals(shard_key_decode(&key, packed, &arena), chunks[i].min, 1),
                         0);
    }
    shard_key_finish(&key);
    arena_finish(&arena);
}

#define WIDE(field_name, ...) FIELD(field_name, .values = 1000000000000, .prefix = "", __VA_ARGS__)

/* Most documents have the commonest value of every field but the counter. */
TEST(a_key_that_is_too_long_stays_in_order_and_splittable)
{
    enum { COUNT = 1000, PARTS = 8 };
    static const struct field_spec wide[PARTS] = {
        WIDE("a", .generator = GENERATOR_ZIPF, .exponent = 6, .step = 1),
        WIDE("b", .generator = GENERATOR_ZIPF, .exponent = 6, .step = -1),
        WIDE("c", .generator = GENERATOR_ZIPF, .exponent = 6, .step = 1),
        WIDE("d", .generator = GENERATOR_ZIPF, .exponent = 6, .step = -1),
        WIDE("e", .generator = GENERATOR_ZIPF, .exponent = 6, .step = 1),
        WIDE("f", .generator = GENERATOR_ZIPF, .exponent = 6, .step = 1),
        FIELD("down", .step = -1, .prefix = ""),
        FIELD("up", .step = 1, .prefix = ""),
    };
    static const struct key_field patterns[][PARTS] = {
        {{"a", true}, {"b", false}, {"up", false}},
        {{"a", false}, {"b", false}, {"c", false}, {"down", false}},
        {{"a", false}, {"b", false}, {"c", false}, {"d", false}, {"up", true}},
        {{"a", false},
         {"b", true},
         {"c", false},
         {"d", false},
         {"e", false},
         {"f", false},
         {"up", false}},
    };
    for (size_t p = 0; p < COUNT_OF(patterns); p++) {
        size_t parts = 0;
        while (patterns[p][parts].name) {
            parts++;
        }
        struct collection_spec collection = {.shard_key = {patterns[p], parts, false},
                                             .fields = wide,
                                             .field_count = PARTS,
                                             .preloaded_documents = DOCUMENTS_MAX};
        struct arena arena = {0};
        struct shard_key key;
        shard_key_init(&key, &scenario, &collection,
                       documents_of(&scenario, &collection, &arena, &(struct error){0}));
        assert_int_equal(key.bits, KEY_BITS_MAX);
        shardsim_key keys[COUNT];
        struct key_literal literals[COUNT];
        for (int i = 0; i < COUNT; i++) {
            shard_key_of_documents(&key, &(int64_t){i * 1000}, 1, &keys[i]);
            literals[i] = shard_key_decode(&key, keys[i], &arena);
            assert_true(shard_key_encode(&key, literals[i]) == keys[i]);
            for (int j = 0; j < i; j++) {
                assert_true(keys[j] != keys[i]);
                assert_int_equal(compare_literals(literals[j], literals[i], parts) < 0,
                                 keys[j] < keys[i]);
            }
        }
        shard_key_finish(&key);
        arena_finish(&arena);
    }
}

TEST(a_composed_fields_shares_agree_with_counts)
{
    enum { COUNT = 100000 };
    struct collection_spec collection = collection_with(NULL, 0);
    struct arena arena = {0};
    const struct field *label =
        documents_field(documents_of(&scenario, &collection, &arena, &(struct error){0}), "label");
    static const uint64_t ranges[][2] = {{0, 599}, {2, 2}, {3, 61}, {12, 400}};
    for (size_t r = 0; r < COUNT_OF(ranges); r++) {
        double count = 0;
        for (int64_t i = 0; i < COUNT; i++) {
            uint64_t code;
            label->type->codes(label, &i, 1, &code);
            count += code >= ranges[r][0] && code <= ranges[r][1];
        }
        assert_close(label->type->share(label, ranges[r][0], ranges[r][1], COUNT), count / COUNT,
                     0.05);
    }
    arena_finish(&arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(hashes_are_the_servers),
        cmocka_unit_test(every_lane_and_length_agrees_with_libmd),
        cmocka_unit_test(short_texts_hash_as_their_values_do),
        cmocka_unit_test(values_sort_by_type_and_then_within_it),
        cmocka_unit_test(packed_keys_sort_as_their_values_do),
        cmocka_unit_test(a_generated_field_hashes_as_its_values_do),
        cmocka_unit_test(a_composed_field_joins_the_text_of_its_parts),
        cmocka_unit_test(named_bounds_keep_their_place_and_their_value),
        cmocka_unit_test(a_key_that_is_too_long_stays_in_order_and_splittable),
        cmocka_unit_test(a_composed_fields_shares_agree_with_counts),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
