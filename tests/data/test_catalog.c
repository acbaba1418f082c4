#include "data/catalog/chunks.h"
#include "tests/data/folder.h"

#define UUID_OF(digit) "UUID('0000000" digit "-0000-0000-0000-000000000000')"
#define CHUNK(owner, min, max) "{" owner ", min: {_id: " min "}, max: {_id: " max "}, shard: 'a'}\n"
#define ONE_CHUNK(owner) CHUNK(owner, "MinKey()", "MaxKey()")
#define TWO_CHUNKS(owner, cut) CHUNK(owner, "MinKey()", cut) CHUNK(owner, cut, "MaxKey()")

#define SESSIONS ONE_CHUNK("uuid: " UUID_OF("0"))
#define ORDERS TWO_CHUNKS("uuid: " UUID_OF("1"), "10")
#define USERS TWO_CHUNKS("uuid: " UUID_OF("2"), "20")

static struct error error;

/* Where the chosen collection's second chunk starts; -1 after an error. */
static int64_t cut_in(const char *chunks, const char *source_path)
{
    struct arena arena = {0};
    struct exported_chunks table;
    struct key_pattern key = {.fields = &(struct key_field){.name = "_id"}, .field_count = 1};
    folder_add("chunks.json", chunks);
    int64_t cut = -1;
    if (catalog_read_chunks_of("chunks.json", source_path, &key, &arena, &table, &error)) {
        assert_int_equal(table.chunk_count, 2);
        cut = table.chunks[1].min.values->integer;
    }
    arena_finish(&arena);
    return cut;
}

static void the_sessions_are_passed_over(void **state)
{
    (void)state;
    assert_int_equal(cut_in(SESSIONS ORDERS, NULL), 10);
    assert_int_equal(
        cut_in(USERS TWO_CHUNKS("uuid: " UUID_OF("3"), "{id: " UUID_OF("9") "}"), NULL), 20);
    assert_int_equal(
        cut_in(ONE_CHUNK("ns: 'config.system.sessions'") TWO_CHUNKS("ns: 'a.b'", "5"), NULL), 5);
}

static void the_source_picks_its_collection(void **state)
{
    (void)state;
    assert_int_equal(cut_in(TWO_CHUNKS("ns: 'a.b'", "5") TWO_CHUNKS("ns: 'a.c'", "6"), "c.csv"), 6);

    assert_int_equal(cut_in(SESSIONS ORDERS USERS, "shop.users.json"), -1);
    assert_contains(error.message, "collections.json");
    folder_add("collections.json", "{_id: 'shop.orders', uuid: " UUID_OF(
                                       "1") "}"
                                            "{_id: 'shop.users', uuid: " UUID_OF("2") "}");
    assert_int_equal(cut_in(SESSIONS ORDERS USERS, "shop.users.json"), 20);
    assert_int_equal(cut_in(SESSIONS ORDERS USERS, NULL), -1);
    assert_contains(error.message, "shop.orders");

    folder_add("renamed.metadata.json", "{uuid: '00000001000000000000000000000000'}");
    assert_int_equal(cut_in(SESSIONS ORDERS USERS, "renamed.bson"), 10);
}

static void a_status_is_named(void **state)
{
    (void)state;
    assert_int_equal(cut_in("--- Sharding Status ---\n  sharding version: {", NULL), -1);
    assert_contains(error.message, "sh.status()");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_sessions_are_passed_over),
        cmocka_unit_test(the_source_picks_its_collection),
        cmocka_unit_test(a_status_is_named),
    };
    return cmocka_run_group_tests(tests, folder_enter, folder_remove);
}
