#include <ftw.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "control/api/state_dir.h"
#include "dataplane/base/error.h"
#include "tests/check.h"

/* The root is too long for a socket's address, and does not exist yet. */
static int choose_root(void **state)
{
	g_autofree char *padding = g_strnfill(150, 'x');
	g_autofree char *root = NULL;

	*state = g_dir_make_tmp("ibemu-test-XXXXXX", NULL);
	root = g_build_filename(*state, padding, NULL);
	return !g_setenv("IBEMU_RUNTIME_DIR", root, TRUE);
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
	return remove(path);
}

static int remove_root(void **state)
{
	g_autofree char *top = *state;

	return nftw(top, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

static void names_cannot_leave_the_root(void **state)
{
	static const char *const names[] = { "", ".", "..", "../x", "a/b", "-x", "a b" };

	for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
		g_autoptr(GError) error = NULL;

		assert_null(state_dir_create(names[i], &error));
		assert_int_equal(error->code, IBEMU_ERROR_INPUT);
	}
}

static void only_the_owner_reaches_the_socket(void **state)
{
	g_autoptr(state_dir_t) dir = state_dir_create("lab", NULL);
	int listener = state_dir_listen(dir, NULL);
	g_autoptr(channel_t) channel = state_dir_connect(dir, NULL);
	struct stat status;

	assert_non_null(channel);
	assert_int_equal(fstat(dir->fd, &status), 0);
	assert_int_equal(status.st_mode & 0777, 0700);
	assert_int_equal(fstatat(dir->fd, "api.sock", &status, 0), 0);
	assert_int_equal(status.st_mode & 0777, 0600);
	close(listener);
}

static void a_root_that_others_can_write_to_is_refused(void **state)
{
	g_autoptr(GError) error = NULL;

	assert_int_equal(mkdir(g_getenv("IBEMU_RUNTIME_DIR"), 0700), 0);
	assert_int_equal(chmod(g_getenv("IBEMU_RUNTIME_DIR"), 0777), 0);
	assert_null(state_dir_create("lab", &error));
	assert_non_null(strstr(error->message, "other users can write"));
}

static void a_name_is_taken_only_while_its_fabric_lives(void **state)
{
	g_autoptr(state_dir_t) dir = state_dir_create("lab", NULL);
	g_autoptr(GError) error = NULL;
	int lock = state_dir_lock(dir, NULL);
	int listener = state_dir_listen(dir, NULL);

	assert_int_equal(state_dir_lock(dir, &error), -1);
	assert_non_null(strstr(error->message, "already running"));
	assert_false(state_dir_wait_gone(dir, 0, NULL));
	close(listener);
	close(lock);
	assert_null(state_dir_connect(dir, NULL));
	assert_true(state_dir_wait_gone(dir, 0, NULL));
	assert_int_equal(close(state_dir_lock(dir, NULL)), 0);
	assert_int_equal(close(state_dir_listen(dir, NULL)), 0);
}

static void fabrics_are_listed_in_order(void **state)
{
	g_auto(GStrv) before = state_dir_names(NULL);
	g_autoptr(state_dir_t) second = state_dir_create("b", NULL);
	g_autoptr(state_dir_t) first = state_dir_create("a", NULL);
	g_auto(GStrv) after = NULL;

	close(state_dir_lock(second, NULL));
	close(state_dir_lock(first, NULL));
	after = state_dir_names(NULL);
	assert_null(before[0]);
	assert_true(g_strv_equal((const char **)after, (const char *[]){ "a", "b", NULL }));
	assert_null(state_dir_open("c", NULL));
}

static void an_event_is_one_line_of_the_log(void **state)
{
	g_autoptr(state_dir_t) dir = state_dir_create("lab", NULL);
	int writer = state_dir_create_log(dir, NULL);
	int reader = state_dir_open_log(dir, NULL);
	char text[100] = "";

	state_dir_log(writer, "leaf1", "port %d\nis up", 3);
	assert_true(read(reader, text, sizeof(text) - 1) > 0);
	assert_true(g_pattern_match_simple("*-*-*T??:??:??.???????? leaf1: port 3 is up\n", text));
	close(writer);
	close(reader);
}

#define ROOT_TEST(test) cmocka_unit_test_setup_teardown(test, choose_root, remove_root)

int main(void)
{
	const struct CMUnitTest tests[] = {
		ROOT_TEST(names_cannot_leave_the_root),
		ROOT_TEST(only_the_owner_reaches_the_socket),
		ROOT_TEST(a_root_that_others_can_write_to_is_refused),
		ROOT_TEST(a_name_is_taken_only_while_its_fabric_lives),
		ROOT_TEST(fabrics_are_listed_in_order),
		ROOT_TEST(an_event_is_one_line_of_the_log),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
