#include "base/numbers.h"
#include "data/formats/dump_folder.h"
#include "data/formats/export_path.h"
#include "tests/data/folder.h"

static const char *readings_of(const char *path, struct arena *arena)
{
    struct export_names names = export_names(path, arena);
    const char *text = "";
    for (size_t i = 0; i < names.count; i++) {
        const struct collection_name *name = &names.readings[i];
        text = arena_format(arena, "%s(%s|%s)", text, name->database ? name->database : "?",
                            name->collection);
    }
    return text;
}

static void a_path_names_its_collection(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"exports/orders.json.gz", "(?|orders)"},
        {"shop.orders.CSV", "(shop|orders)(?|shop.orders)"},
        {"shop.fs.files.json", "(shop|fs.files)(?|shop.fs.files)"},
        {"old shop.orders.json", "(?|old shop.orders)"},
        {"dump/shop/a%2Fb+c.d.bson.gz", "(shop|a/b c.d)(?|a/b c.d)"},
        {"dump/shop/system.buckets.sales.bson", "(shop|sales)(?|sales)"},
        {"dump/shop/bare.bson", "(shop|bare)(?|bare)"},
        {"home/Downloads/copied.bson", "(?|copied)(Downloads|copied)"},
        {"-", ""},
        {"/dev/fd/63", ""},
    };
    folder_add("dump/shop/a%2Fb+c.d.metadata.json.gz", "");
    folder_add("dump/shop/sales.metadata.json", "");
    folder_add("home/Downloads/copied.bson", "");
    struct arena arena = {0};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_string_equal(readings_of(cases[i][0], &arena), cases[i][1]);
    }
    assert_string_equal(export_metadata_path("dump/shop/system.buckets.sales.bson", &arena),
                        "dump/shop/sales.metadata.json");
    assert_null(export_metadata_path("dump/shop/sales.json", &arena));
    arena_finish(&arena);
}

static void a_dump_offers_its_collections(void **state)
{
    (void)state;
    static const char *const files[] = {"dump/oplog.bson",
                                        "dump/admin/system.version.bson",
                                        "dump/config/chunks.bson",
                                        "dump/shop/orders.bson",
                                        "dump/shop/system.views.bson",
                                        "dump/test/orders.bson.gz",
                                        "dump/test/system.buckets.sales.bson",
                                        "empty/notes.txt"};
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        folder_add(files[i], "");
    }
    struct arena arena = {0};
    struct error error;
    assert_string_equal(export_resolve("dump/shop/", NULL, &arena, &error), files[3]);
    assert_string_equal(export_resolve("dump", "test.orders", &arena, &error), files[5]);
    assert_string_equal(export_resolve("dump", "sales", &arena, &error), files[6]);
    assert_string_equal(export_resolve("-", "sales", &arena, &error), "-");
    assert_null(export_resolve("dump", NULL, &arena, &error));
    assert_contains(error.message,
                    ": shop/orders.bson, test/orders.bson.gz, test/system.buckets.sales.bson");
    assert_null(export_resolve("dump", "orders", &arena, &error));
    assert_null(export_resolve("dump/shop", "test.orders", &arena, &error));
    assert_contains(error.message, "no collection called test.orders");
    assert_null(export_resolve("empty", NULL, &arena, &error));
    arena_finish(&arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(a_path_names_its_collection, folder_enter, folder_remove),
        cmocka_unit_test_setup_teardown(a_dump_offers_its_collections, folder_enter, folder_remove),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
