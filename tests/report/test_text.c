#include "report/csv.h"
#include "report/table.h"
#include "report/text.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdlib.h>

#include <cmocka.h>

static char printed[512];

static FILE *start_printing(void)
{
    return fmemopen(printed, sizeof printed, "w");
}

static void assert_printed(FILE *out, const char *expected)
{
    fclose(out);
    assert_string_equal(printed, expected);
}

static void assert_plain(const char *text, size_t characters_max, const char *expected)
{
    char *plain = text_plain(text, characters_max);
    assert_string_equal(plain, expected);
    free(plain);
}

static void control_characters_become_spaces(void **state)
{
    (void)state;
    assert_plain("a\033[2Jb\r\n\177", 99, "a [2Jb   ");
    assert_plain("8-bit \xc2\x9b escape, broken \xff byte", 99, "8-bit   escape, broken   byte");
    assert_plain("分片集群", 2, "分片...");
    assert_plain("分片", 2, "分片");
}

static void tables_align_wide_characters_and_numbers(void **state)
{
    (void)state;
    struct table table = {0};
    table_row(&table, "Key", "Size", "Note", NULL);
    table_row(&table, "分片", "5 ms", "", NULL);
    table_row(&table, "a\nb", "1,200 ms", "slow", NULL);
    FILE *out = start_printing();
    table_print(&table, out);
    table_finish(&table);
    assert_printed(out, "Key       Size  Note\n"
                        "分片      5 ms\n"
                        "a b   1,200 ms  slow\n");
}

static void csv_keeps_text_as_text(void **state)
{
    (void)state;
    struct csv csv = {.out = start_printing()};
    csv_heading(&csv, "plain", "a,\"b\"\nc", "=1+1", " @x", NULL);
    csv_number(&csv, -1.5);
    csv_number(&csv, NAN);
    csv_number(&csv, 3e9);
    assert_printed(csv.out, "plain,\"a,\"\"b\"\"\nc\",'=1+1,' @x\n-1.5,,3000000000");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(control_characters_become_spaces),
        cmocka_unit_test(tables_align_wide_characters_and_numbers),
        cmocka_unit_test(csv_keeps_text_as_text),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
