/* The vm start command: assembles a guest, and has the supervisor boot it. */
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "control/cli/client.h"
#include "control/cli/display.h"
#include "control/cli/environment.h"
#include "vm/qemu/initramfs.h"
#include "vm/qemu/machine.h"
#include "vm/qemu/tools.h"

static const struct flag flag_kernel = {
	.name = "kernel",
	.type = FLAG_PATH,
	.value_name = "FILE",
	.help = "Boot this bzImage, and not Debian's",
};

static const struct flag flag_modules = {
	.name = "modules",
	.type = FLAG_PATH,
	.value_name = "DIR",
	.help = "With --kernel, the INSTALL_MOD_PATH that has its modules",
};

static const struct flag flag_append = {
	.name = "append",
	.type = FLAG_TEXT,
	.value_name = "WORDS",
	.help = "Add to the kernel's command line",
	.key = "append",
};

static const struct flag flag_memory = {
	.name = "memory",
	.type = FLAG_SIZE,
	.value_name = "BYTES",
	.help = "The guest's memory (default: 512M)",
	.key = "memory",
	.min = 128 << 20,
	.max = UINT64_C(1) << 40,
};

static const struct flag flag_cpus = {
	.name = "cpus",
	.type = FLAG_INTEGER,
	.value_name = "N",
	.help = "The guest's processors (default: 1)",
	.key = "cpus",
	.min = 1,
	.max = QEMU_CPUS_MAX,
};

static const struct flag flag_share = {
	.name = "share",
	.type = FLAG_PATH,
	.value_name = "DIR",
	.help = "Let the guest write to this folder",
};

static const struct flag flag_no_kvm = {
	.name = "no-kvm",
	.help = "Emulate the processor in software, as IBEMU_NO_KVM=1 does too",
};

static char *debian_image(GError **error)
{
	char *image = qemu_debian_cached_image();
	g_autofree char *package = image ? NULL : qemu_debian_package(error);

	if (!package)
		return image;
	display_notice("downloading and unpacking %s, once", package);
	return qemu_debian_fetch(package, error);
}

static struct qemu_kernel *open_kernel(const struct call *call, GError **error)
{
	g_autofree char *image = call_has(call, &flag_kernel)
					 ? g_strdup(call_text(call, &flag_kernel))
					 : debian_image(error);

	return image ? qemu_kernel_open(image, call_text(call, &flag_modules), error) : NULL;
}

static const char *list_routes(const json_t *interface, GStringChunk *texts)
{
	g_autoptr(GString) words = g_string_new(NULL);
	const json_t *route;
	size_t i;

	json_array_foreach(json_object_get(interface, "routes"), i, route)
		g_string_append_printf(words, " %s %s", json_string_value(json_array_get(route, 0)),
				       json_string_value(json_array_get(route, 1)));
	return g_string_chunk_insert(texts, words->str);
}

static int make_initramfs(const struct qemu_kernel *kernel, const char *busybox, const json_t *plan,
			  const char *share, GError **error)
{
	const json_t *listed = json_object_get(plan, "interfaces"), *each;
	g_autofree struct qemu_interface *interfaces =
		g_new(struct qemu_interface, json_array_size(listed));
	g_autoptr(GStringChunk) texts = g_string_chunk_new(256);
	g_autofree char *agent = environment_own_program();
	const struct qemu_settings settings = {
		.name = member_text(plan, "host"),
		.names = member_text(plan, "names"),
		.agent = agent,
		.share = share,
		.interfaces = interfaces,
		.interface_count = (unsigned)json_array_size(listed),
	};
	size_t i;

	json_array_foreach(listed, i, each)
		interfaces[i] = (struct qemu_interface){
			member_text(each, "name"), member_text(each, "ipv4"),
			member_text(each, "ipv6"), member_text(each, "link_local"),
			list_routes(each, texts),  member_is_true(each, "forwards"),
		};
	return qemu_initramfs_create(kernel, busybox, &settings, error);
}

/* Adds the kernel and the initramfs to `files`. */
static bool assemble(const struct call *call, const json_t *plan, const char *share,
		     struct channel_fds *files, GError **error)
{
	g_autofree char *busybox = qemu_find_busybox(error);
	g_autoptr(qemu_kernel_t) kernel = busybox ? open_kernel(call, error) : NULL;

	if (!kernel)
		return false;
	files->fd[files->count++] = open(kernel->image, O_RDONLY | O_CLOEXEC);
	if (files->fd[0] < 0)
		return error_errno(error, "cannot open %s", kernel->image);
	files->fd[files->count++] = make_initramfs(kernel, busybox, plan, share, error);
	return files->fd[1] >= 0;
}

static bool add_share(const struct call *call, json_t *request, GError **error)
{
	const char *typed = call_text(call, &flag_share);
	g_autofree char *path = typed ? realpath(typed, NULL) : NULL;

	if (!typed)
		return true;
	if (!path || !g_file_test(path, G_FILE_TEST_IS_DIR) || g_str_equal(path, "/"))
		return error_input(error, "--share needs a folder other than /, and %s is none",
				   typed);
	return json_object_set_new(request, "share", json_string(path)) == 0 ||
	       error_input(error, "the path of %s is not UTF-8, which --share needs", typed);
}

static json_t *make_request(const struct call *call, GError **error)
{
	g_autoptr(json_t) request = call_request(call, "guest-start");
	g_autofree char *emulator =
		add_share(call, request, error) ? qemu_find_emulator(error) : NULL;
	g_autofree char *whole_path = emulator ? g_canonicalize_filename(emulator, NULL) : NULL;

	if (!emulator)
		return NULL;
	client_add_operand(request, "host", call, 0);
	json_object_set_new(request, "emulator", channel_text(whole_path));
	json_object_set_new(request, "kvm",
			    json_boolean(!call_has(call, &flag_no_kvm) && qemu_may_use_kvm()));
	return g_steal_pointer(&request);
}

static json_t *boot(const struct call *call, struct channel *channel, GError **error)
{
	g_autoptr(json_t) plan = channel_call(channel,
					      json_pack("{s:s, s:o}", "call", "guest-plan", "host",
							channel_text(call->operands[0])),
					      CLIENT_TIMEOUT_MS, error);
	g_autoptr(json_t) request = plan ? make_request(call, error) : NULL;
	const char *share = member_optional_text(request, "share");
	struct channel_fds files = { 0 };
	json_t *guest = NULL;

	if (request && assemble(call, plan, share, &files, error))
		guest = channel_call_with_fds(channel, json_incref(request), &files, NULL,
					      CHANNEL_FOREVER, error);
	channel_fds_close(&files);
	if (guest && !member_is_true(plan, "managed"))
		display_notice("no subnet manager is running, so the guest reaches no other host");
	return guest;
}

static void show_guest(const json_t *guest)
{
	display_line("%s is a guest, with Soft-RoCE on rxe0, under %s.", member_text(guest, "host"),
		     g_str_equal(member_text(guest, "accelerator"), "kvm") ? "KVM"
									   : "software emulation");
}

static int start(const struct call *call, GError **error)
{
	if (call_has(call, &flag_modules) && !call_has(call, &flag_kernel))
		return exit_status(call_fail(call, error, "--modules needs --kernel"));

	g_autoptr(channel_t) channel = client_connect(call, error);
	g_autoptr(json_t) guest = channel ? boot(call, channel, error) : NULL;

	if (guest)
		client_report(call, guest, show_guest);
	return exit_status(guest);
}

const struct command command_vm_start = {
	.name = "vm start",
	.operands = "HOST",
	.summary = "Boot a virtual machine with Soft-RoCE in a host's place",
	.description =
		"Boots a QEMU guest that has the host's name and addresses, and returns when its "
		"kernel's RDMA device, rxe0, is ready. The host's own interfaces and devices give way "
		"until `ibemu vm stop`.\n"
		"The guest runs the machine's own programs, and can read every file that you can. Its "
		"kernel is Debian's, which is downloaded once, into ~/.cache/ibemu, and not "
		"installed. It uses KVM if you may open /dev/kvm.",
	.example = "ibemu vm start h1\n"
		   "ibemu vm start h16 --kernel arch/x86/boot/bzImage --share .",
	.flags = FLAGS(&flag_kernel, &flag_modules, &flag_append, &flag_memory, &flag_cpus,
		       &flag_share, &flag_no_kvm, &flag_name, &flag_json, &flag_help),
	.min_operands = 1,
	.max_operands = 1,
	.operand_type = OPERAND_HOST,
	.run = start,
};

static int stop(const struct call *call, GError **error)
{
	json_t *request = client_request(call, "guest-stop", WORDS("host"));
	g_autoptr(json_t) done = client_call(call, request, CLIENT_TIMEOUT_MS, error);

	return exit_status(done);
}

const struct command command_vm_stop = {
	.name = "vm stop",
	.operands = "HOST",
	.summary = "End a guest, and give the host its place back",
	.description = "Ends the host's guest at once, or cuts off one that is attached. Returns "
		       "when the host's own interfaces and devices work again.",
	.example = "ibemu vm stop h1",
	.flags = FLAGS(&flag_name, &flag_help),
	.min_operands = 1,
	.max_operands = 1,
	.operand_type = OPERAND_HOST,
	.run = stop,
};
