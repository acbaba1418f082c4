#include "base/output.h"

#include <ftw.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cmocka.h>

static struct error error;
static int file_count;

static int enter_scratch_folder(void **state)
{
    *state = strdup("/tmp/shardsim-output-XXXXXX");
    return mkdtemp(*state) ? chdir(*state) : -1;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)status, (void)type, (void)place;
    return remove(path);
}

static int remove_scratch_folder(void **state)
{
    int failed = nftw(*state, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    free(*state);
    return failed;
}

static int count_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)path, (void)place;
    file_count += type == FTW_F && status->st_size > 0;
    return 0;
}

/* Hidden ones too, but not the empty receipts. */
static int count_files(void)
{
    file_count = 0;
    nftw(".", count_entry, 8, FTW_PHYS);
    return file_count;
}

static void assert_holds(const char *path, const char *expected)
{
    char text[64] = "";
    FILE *file = fopen(path, "r");
    assert_non_null(file);
    assert_non_null(fgets(text, sizeof text, file));
    fclose(file);
    assert_string_equal(text, expected);
}

static void write_by_hand(const char *path, const char *text)
{
    FILE *file = fopen(path, "w");
    fputs(text, file);
    fclose(file);
}

static void replaces_its_own_files(void **state)
{
    (void)state;
    static const char *const versions[] = {"one", "one", "two", "one"};
    for (int i = 0; i < 4; i++) {
        assert_true(output_write("a/b", "runs/1", versions[i], 3, &error));
        assert_holds("a/b/runs/1", versions[i]);
    }
    assert_int_equal(count_files(), 1);
}

static void spares_foreign_edited_and_linked_files(void **state)
{
    (void)state;
    assert_true(output_write(".", "ours", "ours", 4, &error));
    assert_true(output_write(".", "edited", "ours", 4, &error));
    write_by_hand("edited", "mine");
    write_by_hand("foreign", "mine");
    assert_int_equal(symlink("foreign", "linked"), 0);
    static const char *const names[] = {"edited", "foreign", "linked"};
    for (int i = 0; i < 3; i++) {
        assert_false(output_prepare(".", (const char *[]){"ours", names[i], NULL}, &error));
        assert_non_null(strstr(error.file, names[i]));
        assert_false(output_write(".", names[i], "new", 3, &error));
        assert_int_equal(error.kind, ERROR_INPUT);
        assert_holds(names[i], "mine");
    }
}

static void retires_only_its_own_files(void **state)
{
    (void)state;
    assert_true(output_write(".", "stale", "old", 3, &error));
    write_by_hand("foreign", "mine");
    struct output output = {.folder = "."};
    output_retire(&output, "stale");
    output_retire(&output, "foreign");
    fputs("new", output_add(&output, "fresh"));
    output_retire(&output, "fresh");
    assert_true(output_commit(&output, &error));
    output_finish(&output);
    assert_int_equal(count_files(), 2);
    assert_holds("foreign", "mine");
    assert_holds("fresh", "new");
}

static void a_file_that_does_not_fit_holds_back_the_others(void **state)
{
    (void)state;
    assert_true(output_write(".", "small", "old", 3, &error));
    struct output output = {.folder = "."};
    fputs("new", output_add(&output, "small"));
    fprintf(output_add(&output, "large"), "%100000s", "");
    struct rlimit before;
    getrlimit(RLIMIT_FSIZE, &before);
    signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){1000, before.rlim_max});
    bool committed = output_commit(&output, &error);
    setrlimit(RLIMIT_FSIZE, &before);
    output_finish(&output);
    assert_false(committed);
    assert_int_equal(error.kind, ERROR_SYSTEM);
    assert_holds("small", "old");
    assert_int_equal(count_files(), 1);
}

static bool die_half_way(FILE *out, void *context, struct error *unused)
{
    (void)context, (void)unused;
    fputs("half", out);
    fflush(out);
    return raise(SIGKILL) == 0;
}

static void a_killed_writer_leaves_nothing(void **state)
{
    (void)state;
    assert_true(output_write(".", "result", "old", 3, &error));
    pid_t child = fork();
    if (child == 0) {
        struct output output = {.folder = "."};
        output_add_writer(&output, "result", die_half_way, NULL);
        _exit(output_commit(&output, &error));
    }
    int status;
    waitpid(child, &status, 0);
    assert_true(WIFSIGNALED(status));
    assert_holds("result", "old");
    assert_int_equal(count_files(), 1);
    assert_true(output_write(".", "result", "new", 3, &error));
}

static void *write_fifty(void *prefix)
{
    for (int i = 0; i < 50; i++) {
        char name[32];
        snprintf(name, sizeof name, "runs/%s%d", (const char *)prefix, i);
        output_write("shared", name, "run", 3, &(struct error){0});
    }
    return NULL;
}

static void writers_share_a_folder(void **state)
{
    (void)state;
    pthread_t other;
    pthread_create(&other, NULL, write_fifty, "a");
    write_fifty("b");
    pthread_join(other, NULL);
    assert_int_equal(count_files(), 100);
}

#define IN_SCRATCH_FOLDER(test)                                                                    \
    cmocka_unit_test_setup_teardown(test, enter_scratch_folder, remove_scratch_folder)

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_SCRATCH_FOLDER(replaces_its_own_files),
        IN_SCRATCH_FOLDER(spares_foreign_edited_and_linked_files),
        IN_SCRATCH_FOLDER(retires_only_its_own_files),
        IN_SCRATCH_FOLDER(a_file_that_does_not_fit_holds_back_the_others),
        IN_SCRATCH_FOLDER(a_killed_writer_leaves_nothing),
        IN_SCRATCH_FOLDER(writers_share_a_folder),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
