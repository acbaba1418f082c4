/* Where control groups go on each kind of host. Folders of plain files stand in for /proc and for
 * the kernel's hierarchy, as a host has the CPU controller in only one version. */
#include "real/driver/cpu_group.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>

#include <cmocka.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static struct error error;
static struct arena arena;

static void write_file(const char *path, const char *text)
{
    FILE *file = fopen(path, "we");
    assert_non_null(file);
    fputs(text, file);
    fclose(file);
}

static bool find(struct cpu_groups *groups, const char *own, const char *mounts)
{
    write_file("cgroup", own);
    write_file("mountinfo", mounts);
    return cpu_groups_find(groups, ".", &arena, &error);
}

#define VERSION_1(root)                                                                            \
    "30 25 0:26 / /cg/unified rw shared:5 - cgroup2 cgroup2 rw\n"                                  \
    "31 25 0:27 / /cg/cpuset rw - cgroup cgroup rw,cpuset\n"                                       \
    "32 25 0:28 " root " /cg/cpu,cpuacct rw shared:9 - cgroup cgroup rw,cpu,cpuacct\n"
#define VERSION_2 "30 25 0:26 / two rw shared:5 - cgroup2 cgroup2 rw,nsdelegate\n"

static void version_1_nests_them_in_the_own_group(void **state)
{
    (void)state;
    struct cpu_groups groups;
    const char *own = "5:cpuset:/other\n4:cpu,cpuacct:/docker/abc\n0::/\n";
    assert_true(find(&groups, own, VERSION_1("/")));
    assert_false(groups.unified);
    assert_string_equal(groups.folder, "/cg/cpu,cpuacct/docker/abc");
    assert_true(find(&groups, own, VERSION_1("/docker/abc")));
    assert_string_equal(groups.folder, "/cg/cpu,cpuacct");
}

static void version_2_puts_them_where_the_controller_is_passed_on(void **state)
{
    (void)state;
    assert_false(mkdir("two", 0700) || mkdir("two/slice", 0700) || mkdir("two/slice/own", 0700));
    write_file("two/cgroup.subtree_control", "cpuset cpu memory\n");
    write_file("two/slice/cgroup.subtree_control", "cpuset memory\n");
    struct cpu_groups groups;
    assert_true(find(&groups, "0::/\n", VERSION_2));
    assert_string_equal(groups.folder, "two");
    assert_false(find(&groups, "0::/slice/own\n", VERSION_2));
    assert_non_null(strstr(error.message, "cannot use the CPU controller in two/slice/own"));
    write_file("two/slice/cgroup.subtree_control", "memory cpu\n");
    assert_true(find(&groups, "0::/slice/own\n", VERSION_2));
    assert_string_equal(groups.folder, "two/slice");

    write_file("two/slice/own/cpu.max", "");
    assert_true(cpu_group_limit(&groups, "two/slice/own", 0.2, &error));
    char line[32] = "";
    FILE *file = fopen("two/slice/own/cpu.max", "re");
    assert_true(file && fgets(line, sizeof line, file) && !fclose(file));
    assert_string_equal(line, "20000 100000\n");
}

static void a_host_without_them_is_refused(void **state)
{
    (void)state;
    struct cpu_groups groups;
    assert_false(find(&groups, "4:cpu:/\n", VERSION_2));
    assert_false(find(&groups, "", ""));
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
    (void)status, (void)kind, (void)walk;
    return remove(path);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(version_1_nests_them_in_the_own_group),
        cmocka_unit_test(version_2_puts_them_where_the_controller_is_passed_on),
        cmocka_unit_test(a_host_without_them_is_refused),
    };
    char folder[] = P_tmpdir "/shardsim-test-XXXXXX";
    if (!mkdtemp(folder) || chdir(folder)) {
        return 1;
    }
    int failed = cmocka_run_group_tests(tests, NULL, NULL);
    arena_finish(&arena);
    return nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS) || failed;
}
