/* Real namespaces and processes. Every process started here ends by itself within LIFE_S. */
#include <arpa/inet.h>
#include <fcntl.h>
#include <linux/virtio_net.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/check.h"
#include "vm/netns/keeper.h"
#include "vm/netns/privilege.h"
#include "vm/netns/probe.h"
#include "vm/netns/sweep.h"

enum {
	LIFE_S = 20,
	RAILS = 2,
	EXIT_SKIP = 77,
};

static int user_fd;
static char *folder, *names_path, *socket_path, *lock_path;

static struct netns_interface_spec rail_spec(unsigned host, unsigned rail)
{
	struct netns_interface_spec spec = {
		.name = rail ? "ib1" : "ib0",
		.mac = { 2, 0, 0, 0, (uint8_t)rail, (uint8_t)(host + 1) },
		.mtu = 2044,
		.ipv4.s_addr = htonl(0xc6120000 | rail << 8 | (host + 1)),
		.ipv4_prefix_bits = 16,
		.ipv6.s6_addr = { 0xfd, [14] = (uint8_t)rail, (uint8_t)(host + 1) },
		.ipv6_prefix_bits = 64,
	};

	spec.link_local = spec.ipv6;
	spec.link_local.s6_addr16[0] = htons(0xfe80);
	return spec;
}

/* Hosts h1, h2 and so on, where hN has 198.18.RAIL.N and fd00::RAILNN. */
static struct netns_keeper *start_hosts(unsigned count, int lock_fd, GError **error)
{
	g_autofree struct netns_host_spec *hosts = g_new(struct netns_host_spec, count);
	g_autofree struct netns_interface_spec *rails =
		g_new(struct netns_interface_spec, (size_t)count * RAILS);
	g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
	struct netns_keeper_spec spec = {
		.hosts = hosts,
		.host_count = count,
		.hosts_text = "198.18.0.2 h2\n",
		.names_path = names_path,
		.remove = (const char *[]){ socket_path, NULL },
		.user_fd = user_fd,
		.lock_fd = lock_fd,
	};

	for (size_t i = 0; i < count; i++) {
		g_ptr_array_add(names, g_strdup_printf("h%zu", i + 1));
		hosts[i] = (struct netns_host_spec){ names->pdata[i], &rails[i * RAILS], RAILS };
		for (unsigned rail = 0; rail < RAILS; rail++)
			rails[i * RAILS + rail] = rail_spec((unsigned)i, rail);
	}
	return netns_keeper_start(&spec, error);
}

static struct netns_keeper *make_hosts(unsigned count, int lock_fd)
{
	GError *error = NULL;
	struct netns_keeper *keeper = start_hosts(count, lock_fd, &error);

	if (!keeper || !netns_keeper_collect(keeper, &error))
		fail_msg("%s", error->message);
	return keeper;
}

/* As fork(), with the child on a host. */
static pid_t fork_onto(const struct netns_keeper *keeper, unsigned host)
{
	int fds[NETNS_ENTRY_FDS_MAX];
	GError *error = NULL;
	pid_t child = fork();

	if (child)
		return child;
	alarm(LIFE_S);
	if (!netns_enter(fds, netns_keeper_entry(keeper, host, fds), &error)) {
		fprintf(stderr, "%s\n", error->message);
		_exit(EXIT_FAILURE);
	}
	return 0;
}

static void assert_succeeds(pid_t child)
{
	int status;

	assert_int_equal(waitpid(child, &status, 0), child);
	assert_int_equal(status, 0);
}

static void assert_prints(const struct netns_keeper *keeper, const char *script, const char *wanted)
{
	char output[4096] = "";
	int ends[2];

	assert_return_code(pipe(ends), 0);

	pid_t child = fork_onto(keeper, 0);

	if (child == 0) {
		dup2(ends[1], STDOUT_FILENO);
		execl("/bin/sh", "sh", "-c", script, NULL);
		_exit(EXIT_FAILURE);
	}
	close(ends[1]);
	assert_succeeds(child);
	assert_return_code(read(ends[0], output, sizeof(output) - 1), 0);
	close(ends[0]);
	assert_string_equal(g_strchomp(output), wanted);
}

static void host_has_its_own_name_addresses_and_hosts_file(void **state)
{
	struct netns_keeper *keeper = make_hosts(2, -1);
	g_autofree char *here = g_get_current_dir();
	g_autofree char *user = g_strdup_printf("%u", getuid());

	assert_prints(keeper, "uname -n", "h1");
	assert_prints(keeper, "pwd", here);
	assert_prints(keeper, "id -u", user);
	assert_prints(keeper, "getent hosts h2 | cut -d' ' -f1", "198.18.0.2");
	assert_prints(keeper, "getent hosts 127.0.0.1 | tr -s ' '", "127.0.0.1 localhost");
	assert_prints(keeper, "grep ib1 /proc/net/if_inet6 | cut -c1-32 | sort",
		      "fd000000000000000000000000000101\nfe800000000000000000000000000101");
	assert_prints(keeper, "grep -c 000000E0 /proc/net/route", "2");
	assert_prints(keeper, "cat /proc/sys/net/ipv4/conf/ib1/arp_ignore", "1");
	assert_prints(keeper, "echo 5 >/proc/sys/net/ipv4/ip_default_ttl && echo allowed",
		      "allowed");
	netns_keeper_stop(keeper);
}

static void sysfs_shows_the_interfaces_and_keeps_the_mounts_under_it(void **state)
{
	struct netns_probe found;

	assert_true(netns_probe(&found, NULL));
	if (!found.own_sysfs)
		skip();

	struct netns_keeper *keeper = make_hosts(1, -1);
	g_autofree char *cgroups = NULL;

	assert_prints(keeper, "cd /sys/class/net/ib1; cat address mtu tx_queue_len",
		      "02:00:00:00:01:01\n2044\n4096");
	assert_true(netns_interface_set_mtu(netns_keeper_host(keeper, 0)->interfaces, 4092, NULL));
	assert_prints(keeper, "cat /sys/class/net/ib0/mtu", "4092");
	assert_true(g_spawn_command_line_sync("stat -f -c %T /sys/fs/cgroup", &cgroups, NULL, NULL,
					      NULL));
	assert_prints(keeper, "stat -f -c %T /sys/fs/cgroup", g_strchomp(cgroups));
	netns_keeper_stop(keeper);
}

static void send_datagrams(const struct netns_keeper *keeper, int count)
{
	struct sockaddr_in group = { AF_INET, htons(9), { inet_addr("239.1.2.3") }, { 0 } };
	pid_t child = fork_onto(keeper, 0);

	if (child == 0) {
		int sender = socket(AF_INET, SOCK_DGRAM, 0);

		while (count && sendto(sender, "hello", 5, 0, &group, sizeof(group)) == 5)
			count--;
		_exit(count != 0);
	}
	assert_succeeds(child);
}

static void every_datagram_reaches_the_tap_or_is_counted(void **state)
{
	enum {
		SENT = 5000,
		FRAME_SIZE = sizeof(struct virtio_net_hdr) + 14 + 20 + 8 + 5,
	};
	struct netns_keeper *keeper = make_hosts(1, -1);
	const struct netns_interface *ib0 = netns_keeper_host(keeper, 0)->interfaces;
	uint64_t received = 0, dropped = 0;
	uint8_t frame[2048];

	send_datagrams(keeper, SENT);
	assert_true(netns_interface_tx_dropped(ib0, &dropped, NULL));
	for (ssize_t size; (size = read(ib0->tap_fd, frame, sizeof(frame))) > 0;)
		received += size == FRAME_SIZE && frame[0] == VIRTIO_NET_HDR_F_NEEDS_CSUM;
	/* The kernel's own multicast reports take a few places. */
	assert_in_range(received, 4096 - 8, 4096);
	assert_in_range(received + dropped, SENT, SENT + 8);
	netns_keeper_stop(keeper);
}

/* A pipe that the processes under test hold open, and write to when they are in place. */
struct pulse {
	int ends[2];
};

static struct pulse pulse_new(void)
{
	struct pulse pulse;

	assert_return_code(pipe(pulse.ends), 0);
	return pulse;
}

static void pulse_beat(const struct pulse *pulse)
{
	if (write(pulse->ends[1], "", 1) != 1)
		_exit(EXIT_FAILURE);
}

static void pulse_await(const struct pulse *pulse)
{
	char beat;

	assert_int_equal(poll(&(struct pollfd){ pulse->ends[0], POLLIN, 0 }, 1, LIFE_S * 1000), 1);
	assert_int_equal(read(pulse->ends[0], &beat, 1), 1);
}

static void assert_no_pulse(const struct pulse *pulse)
{
	struct pollfd end = { pulse->ends[0], 0, 0 };

	close(pulse->ends[1]);
	assert_int_equal(poll(&end, 1, 0), 1);
	close(pulse->ends[0]);
}

typedef void resident(const struct pulse *pulse);

static void idle(const struct pulse *pulse)
{
	alarm(LIFE_S);
	pulse_beat(pulse);
	pause();
}

static void be_a_daemon(const struct pulse *pulse)
{
	if (daemon(0, 1) == 0 && signal(SIGTERM, SIG_IGN) != SIG_ERR)
		idle(pulse);
}

static void *idle_thread(void *pulse)
{
	idle(pulse);
	return NULL;
}

static void outlive_the_first_thread(const struct pulse *pulse)
{
	pthread_t thread;

	pthread_create(&thread, NULL, idle_thread, g_memdup2(pulse, sizeof(*pulse)));
	syscall(SYS_exit, 0);
}

static void keep_changing_id(const struct pulse *pulse)
{
	pulse_beat(pulse);
	for (int hops = 0; hops < 10000; hops++)
		if (fork())
			return;
	idle(pulse);
}

static pid_t settle(const struct netns_keeper *keeper, unsigned host, resident *live,
		    const struct pulse *pulse)
{
	pid_t child = fork_onto(keeper, host);

	if (child == 0) {
		live(pulse);
		_exit(EXIT_SUCCESS);
	}
	pulse_await(pulse);
	return child;
}

static void sweep_lists_the_processes_on_its_hosts_and_no_others(void **state)
{
	struct netns_keeper *keeper = make_hosts(2, -1);
	struct pulse pulse = pulse_new();
	pid_t residents[] = { settle(keeper, 0, idle, &pulse),
			      settle(keeper, 1, outlive_the_first_thread, &pulse) };

	for (unsigned host = 0; host < 2; host++) {
		g_autoptr(GArray) listed = netns_sweep_list(netns_keeper_host(keeper, host), 1);

		assert_int_equal(listed->len, 1);
		assert_int_equal(g_array_index(listed, pid_t, 0), residents[host]);
		kill(residents[host], SIGKILL);
		waitpid(residents[host], NULL, 0);
	}
	netns_keeper_stop(keeper);
	assert_no_pulse(&pulse);
}

static void sweep_lists_nobody_in_the_callers_own_namespaces(void **state)
{
	struct netns_host machine;

	netns_host_init(&machine, 0);
	machine.namespace_fds[NETNS_NETWORK] = open("/proc/self/ns/net", O_RDONLY);
	machine.namespace_fds[NETNS_MOUNT] = open("/proc/self/ns/mnt", O_RDONLY);

	g_autoptr(GArray) listed = netns_sweep_list(&machine, 1);

	assert_int_equal(listed->len, 0);
	netns_host_clear(&machine);
}

static void populate(const struct netns_keeper *keeper, const struct pulse *pulse)
{
	assert_true(g_file_set_contents(socket_path, "", 0, NULL));
	for (unsigned i = 0; i < 40; i++)
		settle(keeper, i % 2, be_a_daemon, pulse);
	settle(keeper, 0, outlive_the_first_thread, pulse);
	settle(keeper, 1, keep_changing_id, pulse);
}

static void assert_nothing_is_left(const struct pulse *pulse)
{
	assert_no_pulse(pulse);
	assert_int_equal(access(socket_path, F_OK), -1);
	assert_int_equal(access(names_path, F_OK), -1);
	while (waitpid(-1, NULL, WNOHANG) > 0)
		continue;
}

static void stopping_ends_every_resident_and_spares_another_fabric(void **state)
{
	struct netns_keeper *other = make_hosts(1, -1);
	struct pulse other_pulse = pulse_new();
	pid_t neighbour = settle(other, 0, idle, &other_pulse);
	struct netns_keeper *keeper = make_hosts(2, -1);
	struct pulse pulse = pulse_new();

	populate(keeper, &pulse);
	netns_keeper_stop(keeper);
	assert_nothing_is_left(&pulse);
	assert_int_equal(kill(neighbour, 0), 0);
	netns_keeper_stop(other);
	assert_no_pulse(&other_pulse);
}

static void supervisor_sweeps_when_the_keeper_has_died(void **state)
{
	struct netns_keeper *keeper = make_hosts(2, -1);
	struct pulse pulse = pulse_new();

	kill(netns_keeper_pid(keeper), SIGKILL);
	populate(keeper, &pulse);
	netns_keeper_stop(keeper);
	assert_nothing_is_left(&pulse);
}

static void keeper_holds_the_lock_until_a_killed_supervisors_hosts_are_empty(void **state)
{
	struct pulse pulse = pulse_new();
	pid_t supervisor = fork();
	int lock = open(lock_path, O_RDWR | O_CREAT, 0600);
	int status;

	if (supervisor == 0) {
		flock(lock, LOCK_EX);

		struct netns_keeper *keeper = make_hosts(2, lock);

		close(lock);
		kill(netns_keeper_pid(keeper), SIGINT);
		populate(keeper, &pulse);
		raise(SIGKILL);
	}
	waitpid(supervisor, &status, 0);
	assert_int_equal(status, SIGKILL);
	assert_return_code(flock(lock, LOCK_EX), 0);
	assert_nothing_is_left(&pulse);
	close(lock);
}

static void nobody_enters_a_host_once_the_fabric_has_ended(void **state)
{
	struct netns_keeper *keeper = make_hosts(1, -1);
	int fds[NETNS_ENTRY_FDS_MAX];
	unsigned count = netns_keeper_entry(keeper, 0, fds);
	GError *error = NULL;

	for (unsigned i = 0; i < count; i++)
		fds[i] = dup(fds[i]);
	netns_keeper_stop(keeper);

	pid_t child = fork();

	if (child == 0)
		_exit(netns_enter(fds, count, &error) || !strstr(error->message, "going down"));
	assert_succeeds(child);
	for (unsigned i = 0; i < count; i++)
		close(fds[i]);
}

static void failure_in_the_keeper_names_the_host_and_the_cause(void **state)
{
	struct netns_interface_spec twins[] = { rail_spec(0, 0), rail_spec(0, 0) };
	struct netns_keeper_spec spec = {
		.hosts = &(struct netns_host_spec){ "h7", twins, 2 },
		.host_count = 1,
		.names_path = names_path,
		.user_fd = user_fd,
		.lock_fd = -1,
	};
	g_autoptr(GError) error = NULL;
	struct netns_keeper *keeper = netns_keeper_start(&spec, NULL);

	assert_false(netns_keeper_collect(keeper, &error));
	assert_string_equal(error->message,
			    "h7: cannot make the TAP device ib0: Device or resource busy");
	netns_keeper_stop(keeper);
}

static void too_few_descriptors_are_reported_before_anything_is_made(void **state)
{
	GError *error = NULL;
	pid_t child = fork();

	if (child == 0)
		_exit(setrlimit(RLIMIT_NOFILE, &(struct rlimit){ 100, 100 }) < 0 ||
		      start_hosts(16, -1, &error) ||
		      !strstr(error->message, "16 hosts need 192 descriptors"));
	assert_succeeds(child);
}

static int run_all(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(sweep_lists_the_processes_on_its_hosts_and_no_others),
		cmocka_unit_test(sweep_lists_nobody_in_the_callers_own_namespaces),
		cmocka_unit_test(host_has_its_own_name_addresses_and_hosts_file),
		cmocka_unit_test(sysfs_shows_the_interfaces_and_keeps_the_mounts_under_it),
		cmocka_unit_test(every_datagram_reaches_the_tap_or_is_counted),
		cmocka_unit_test(stopping_ends_every_resident_and_spares_another_fabric),
		cmocka_unit_test(supervisor_sweeps_when_the_keeper_has_died),
		cmocka_unit_test(keeper_holds_the_lock_until_a_killed_supervisors_hosts_are_empty),
		cmocka_unit_test(nobody_enters_a_host_once_the_fabric_has_ended),
		cmocka_unit_test(failure_in_the_keeper_names_the_host_and_the_cause),
		cmocka_unit_test(too_few_descriptors_are_reported_before_anything_is_made),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

int main(void)
{
	g_autoptr(GError) error = NULL;
	struct netns_probe found;

	if (!netns_probe(&found, &error) || !netns_gain_privilege(&user_fd, &error)) {
		printf("skipped: %s\n", error->message);
		return EXIT_SKIP;
	}
	/* Orphans come back here to be reaped, whatever the machine's init does. */
	prctl(PR_SET_CHILD_SUBREAPER, 1);
	folder = g_dir_make_tmp("ibemu-test-XXXXXX", NULL);
	names_path = g_build_filename(folder, "hosts", NULL);
	socket_path = g_build_filename(folder, "api.sock", NULL);
	lock_path = g_build_filename(folder, "lock", NULL);

	int failed = run_all();

	unlink(lock_path);
	rmdir(folder);
	return failed;
}
