#include "vm/reduce/device.h"

#include <errno.h>
#include <sys/sysmacros.h>

#include "dataplane/reduce/member.h"
#include "vm/reduce/abi.h"
#include "vm/reduce/ibemu/reduce.h"
#include "vm/verbs/device/file.h"

#define DEVICE_NUMBER makedev(10, 240)
#define SIZE_LIMIT (UINT64_C(1) << 40)

enum {
	TIMEOUT_DEFAULT_MS = 60 * 1000
};

#define SAME(ours, theirs) ((int)(ours) == (int)(theirs))
static_assert(SAME(REDUCE_INT64, IBEMU_REDUCE_INT64) && SAME(REDUCE_FLOAT32, IBEMU_REDUCE_FLOAT) &&
		      SAME(REDUCE_FLOAT64, IBEMU_REDUCE_DOUBLE) &&
		      SAME(REDUCE_MIN, IBEMU_REDUCE_MIN) && SAME(REDUCE_MAX, IBEMU_REDUCE_MAX),
	      "the API's numbers are the wire's");

struct reduce_device {
	struct verbs_host *host;
	GPtrArray *names; /* of its adapters */
};

struct reduce_file {
	struct device_file file;
	const struct reduce_device *device;
	struct reduce_member member;
	struct device_call *call; /* that waits for the member */
	uint64_t error, input, output;
	/* The latest chunks, which outlive the program's buffer. NULL until it has joined. */
	uint8_t (*kept)[REDUCE_CHUNK_MAX];
};

static struct reduce_file *file_of(struct reduce_member *member)
{
	return owner_of(member, struct reduce_file, member);
}

G_GNUC_PRINTF(3, 4)
static int refuse(const struct reduce_file *file, int error_number, const char *format, ...)
{
	char text[REDUCE_ERROR_SIZE];
	va_list args;

	va_start(args, format);
	g_vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	if (file->error)
		device_call_store(file->call, file->error, text, strlen(text) + 1);
	return -error_number;
}

static int report_failure(const struct reduce_file *file)
{
	static const int numbers[REDUCE_FAILURES] = {
		[REDUCE_UNSUPPORTED] = EOPNOTSUPP, [REDUCE_NO_MANAGER] = ETIMEDOUT,
		[REDUCE_BAD_REQUEST] = EPROTO,	   [REDUCE_DISAGREEMENT] = EPROTO,
		[REDUCE_RANK_TAKEN] = EADDRINUSE,  [REDUCE_NOT_IN_PARTITION] = EPERM,
		[REDUCE_NO_RESOURCES] = ENOSPC,	   [REDUCE_NO_TREE] = ENETUNREACH,
		[REDUCE_INCOMPLETE] = ETIMEDOUT,   [REDUCE_MEMBER_LEFT] = ECONNRESET,
		[REDUCE_MEMBER_LOST] = ECONNRESET, [REDUCE_MISMATCHED] = EPROTO,
		[REDUCE_STALLED] = ETIMEDOUT,	   [REDUCE_BAD_BUFFER] = EFAULT,
	};
	g_autofree char *why = reduce_member_explain(&file->member);

	return refuse(file, numbers[file->member.failure], "%s", why);
}

static bool load_chunk(struct reduce_member *member, const struct reduce_chunk *chunk,
		       unsigned slot)
{
	struct reduce_file *file = file_of(member);

	return !chunk->size || program_read(file->file.program, file->input + chunk->offset,
					    file->kept[slot], chunk->size);
}

static void read_chunk(struct reduce_member *member, const struct reduce_chunk *chunk,
		       unsigned slot, uint8_t *numbers)
{
	memcpy(numbers, file_of(member)->kept[slot], chunk->size);
}

static bool write_chunk(struct reduce_member *member, const struct reduce_chunk *chunk,
			const uint8_t *numbers)
{
	struct reduce_file *file = file_of(member);

	return !chunk->size || program_write(file->file.program, file->output + chunk->offset,
					     numbers, chunk->size);
}

static void finish_call(struct reduce_member *member)
{
	struct reduce_file *file = file_of(member);

	device_call_finish(file->call, member->failure ? report_failure(file) : 0);
}

static int find_port(const struct reduce_file *file, const struct reduce_join_call *join,
		     struct port **port)
{
	GPtrArray *names = file->device->names;
	unsigned index = 0, number = MAX(join->port, 1);

	if (*join->device &&
	    !g_ptr_array_find_with_equal_func(names, join->device, g_str_equal, &index))
		return refuse(file, ENODEV, "this host has no device '%s'; ibv_devices lists them",
			      join->device);

	struct adapter *adapter = verbs_host_adapter(file->device->host, index);

	if (!adapter || number > adapter->node.identity.port_count)
		return refuse(file, ENODEV, "the device has no port %u", number);
	*port = &adapter->node.ports[number];
	if ((*port)->state != PORT_ACTIVE)
		return refuse(file, ENETDOWN, "port %u of %s is not active; see `ibemu status`",
			      number, (const char *)names->pdata[index]);
	return 0;
}

static int check_join(const struct reduce_file *file, const struct reduce_join_call *join)
{
	if (file->kept || !memchr(join->name, 0, sizeof(join->name)) ||
	    !memchr(join->device, 0, sizeof(join->device)))
		return refuse(file, EINVAL, "the call is malformed");
	if (!join->size || join->size > REDUCE_MEMBERS_MAX)
		return refuse(file, EINVAL, "a group has 1 to %d members, not %u",
			      REDUCE_MEMBERS_MAX, join->size);
	if (join->rank >= join->size)
		return refuse(file, EINVAL, "a group of %u has no rank %u; choose 0 to %u",
			      join->size, join->rank, join->size - 1);
	if (join->sl >= IB_SL_COUNT)
		return refuse(file, EINVAL, "the SL may be at most %d", IB_SL_COUNT - 1);
	return 0;
}

static int64_t join_group(struct reduce_file *file, const struct reduce_join_call *join)
{
	static const struct reduce_member_ops ops = { load_chunk, read_chunk, write_chunk,
						      finish_call };
	struct reduce_setup setup = {
		.ops = &ops,
		.name = join->name,
		.rank = join->rank,
		.size = join->size,
		.pkey = join->pkey ?: IB_PKEY_DEFAULT,
		.sl = join->sl,
		.patience_ps = (join->timeout_ms ?: TIMEOUT_DEFAULT_MS) * PS_PER_MS,
	};
	int result = check_join(file, join) ?: find_port(file, join, &setup.port);

	if (result < 0)
		return result;
	if (!reduce_member_open(&file->member, &setup))
		return refuse(file, ENOMEM, "the device has no queue pair left");
	file->kept = g_malloc_n(REDUCE_SLOTS, sizeof(*file->kept));
	return DEVICE_LATER;
}

static int64_t reduce_all(struct reduce_file *file, const struct reduce_all_call *all)
{
	if (!file->kept || all->type >= REDUCE_TYPES || all->operation >= REDUCE_OPERATIONS)
		return refuse(file, EINVAL, "there is no such group, type or operation");
	if (all->count > SIZE_LIMIT / reduce_type_size(all->type))
		return refuse(file, EINVAL, "a buffer may have at most 2^40 bytes");

	uint64_t size = all->count * reduce_type_size(all->type);
	uint64_t distance = MAX(all->input, all->output) - MIN(all->input, all->output);

	if (distance && distance < size)
		return refuse(file, EINVAL,
			      "the input and the output overlap, but are not the same");
	if (file->member.failure)
		return report_failure(file);
	file->input = all->input;
	file->output = all->output;
	reduce_member_start(&file->member, all->type, all->operation, size);
	return DEVICE_LATER;
}

static int64_t handle_ioctl(struct device_file *opened, struct device_call *call)
{
	struct reduce_file *file = owner_of(opened, struct reduce_file, file);

	if ((call->argument != REDUCE_JOIN && call->argument != REDUCE_ALL) ||
	    call->data_size != _IOC_SIZE(call->argument))
		return -ENOTTY;
	file->call = call;
	file->error = *(const uint64_t *)call->data;
	return call->argument == REDUCE_JOIN ? join_group(file, call->data)
					     : reduce_all(file, call->data);
}

static int open_file(void *device, struct device_call *call, struct device_file **opened)
{
	struct reduce_file *file = g_new0(struct reduce_file, 1);

	file->device = device;
	*opened = &file->file;
	return 0;
}

static void close_file(struct device_file *opened)
{
	g_autofree struct reduce_file *file = owner_of(opened, struct reduce_file, file);

	if (file->kept)
		reduce_member_close(&file->member);
	g_free(file->kept);
}

void reduce_device_add(struct verbs_host *host, const struct verbs_adapter_setup *adapters,
		       unsigned adapter_count)
{
	static const struct device_kind kind = { .open = open_file,
						 .ioctl = handle_ioctl,
						 .close = close_file };
	struct reduce_device *device = g_new(struct reduce_device, 1);

	*device = (struct reduce_device){ host, g_ptr_array_new() };
	for (unsigned i = 0; i < adapter_count; i++)
		g_ptr_array_add(device->names, g_strdup(adapters[i].name));
	device_add(host, REDUCE_DEVICE_NAME, DEVICE_NUMBER, &kind, device);
}
