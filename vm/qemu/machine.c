#include "vm/qemu/machine.h"

#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

/* One that panics ends QEMU. On a busy machine, the kernel's test of its timer would fail. */
#define KERNEL_WORDS "console=ttyS0 quiet panic=-1 mitigations=off cryptomgr.notests no_timer_check"

static G_GNUC_PRINTF(3, 4) void add(GStrvBuilder *words, const char *option, const char *format,
				    ...)
{
	g_autofree char *value = NULL;
	va_list args;

	va_start(args, format);
	value = g_strdup_vprintf(format, args);
	va_end(args);
	g_strv_builder_add_many(words, option, value, NULL);
}

/* Within an option's value, QEMU reads two commas as one. */
static char *escape(const char *text)
{
	GString *escaped = g_string_new(text);

	g_string_replace(escaped, ",", ",,", 0);
	return g_string_free(escaped, false);
}

void qemu_add_nic(GStrvBuilder *words, const struct qemu_nic *nic)
{
	g_autofree char *path = nic->socket_path ? escape(nic->socket_path) : NULL;

	if (path)
		add(words, "-netdev", "stream,id=%s,server=off,addr.type=unix,addr.path=%s",
		    nic->name, path);
	else
		add(words, "-netdev", "stream,id=%s,server=off,addr.type=fd,addr.str=%d", nic->name,
		    nic->socket_fd);
	add(words, "-device", "virtio-net-pci,netdev=%s,mac=%s,host_mtu=%u,romfile=", nic->name,
	    nic->mac, nic->mtu);
}

static void add_share(GStrvBuilder *words, const char *tag, const char *folder, bool is_writable)
{
	g_autofree char *path = escape(folder);

	add(words, "-fsdev", "local,id=%s,path=%s,security_model=none,multidevs=remap,readonly=%s",
	    tag, path, is_writable ? "off" : "on");
	add(words, "-device", "virtio-9p-pci,fsdev=%s,mount_tag=%s", tag, tag);
}

static void add_processor(GStrvBuilder *words, const struct qemu_machine *machine)
{
	/* QEMU takes the first accelerator that works. */
	if (machine->may_use_kvm)
		add(words, "-accel", "kvm");
	add(words, "-accel", "tcg");
	add(words, "-machine", "q35");
	add(words, "-cpu", "max");
	add(words, "-smp", "%u", machine->cpu_count);
	add(words, "-m", "%" PRIu64 "M", machine->memory_bytes >> 20);
}

static void add_kernel(GStrvBuilder *words, const struct qemu_machine *machine)
{
	add(words, "-kernel", "/proc/self/fd/%d", machine->kernel_fd);
	add(words, "-initrd", "/proc/self/fd/%d", machine->initramfs_fd);
	add(words, "-append", KERNEL_WORDS " %s",
	    machine->kernel_words ? machine->kernel_words : "");
}

static void add_serial_ports(GStrvBuilder *words, const struct qemu_machine *machine)
{
	add(words, "-chardev", "socket,id=console,fd=%d", machine->console_fd);
	add(words, "-serial", "chardev:console");
	add(words, "-chardev", "socket,id=agent,fd=%d", machine->agent_fd);
	add(words, "-device", "virtio-serial-pci,max_ports=2");
	add(words, "-device", "virtserialport,chardev=agent,name=" QEMU_AGENT_PORT);
}

char **qemu_machine_words(const struct qemu_machine *machine)
{
	g_autoptr(GStrvBuilder) words = g_strv_builder_new();

	g_strv_builder_add_many(words, machine->emulator, "-name", machine->name, "-nodefaults",
				"-no-user-config", "-no-reboot", "-display", "none", NULL);
	add_processor(words, machine);
	add_kernel(words, machine);
	add_serial_ports(words, machine);
	add_share(words, "root", "/", false);
	add_share(words, "usr", "/usr", false);
	if (machine->share)
		add_share(words, "share", machine->share, true);
	for (unsigned i = 0; i < machine->nic_count; i++)
		qemu_add_nic(words, &machine->nics[i]);
	return g_strv_builder_end(words);
}

bool qemu_may_use_kvm(void)
{
	const char *refusal = getenv("IBEMU_NO_KVM");

	return !(refusal && *refusal) && access("/dev/kvm", R_OK | W_OK) == 0;
}
