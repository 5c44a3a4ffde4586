#include "vm/verbs/shim/umad.h"

#include <rdma/ib_user_mad.h>

#include "vm/verbs/shim/hook.h"

static long ask(struct file *file, struct exchange *exchange)
{
	long result = exchange_run(file->connection, exchange);

	file->posts.credit = exchange->post_credit;
	if (file->posts.credit) {
		file->posts.size = exchange->data_size;
		memcpy(&file->posts.first_word, exchange->data, sizeof(file->posts.first_word));
	}
	return result;
}

static long write_mad(struct file *file, struct exchange *exchange)
{
	if (!file->posts.credit || !exchange->data || exchange->data_size != file->posts.size ||
	    memcmp(exchange->data, &file->posts.first_word, sizeof(file->posts.first_word)) != 0)
		return ask(file, exchange);
	file->posts.credit--;
	exchange->request.call = VERBS_POST;
	return exchange_run(file->connection, exchange);
}

/*
 * The server must not be asked for a message while the socket is empty, or that could overtake one
 * that is delivered meanwhile. A buffer too small for a header can only be refused.
 */
static long read_mad(struct file *file, int fd, struct exchange *exchange)
{
	size_t room = exchange->request.size;
	char byte;
	long size = recv(fd, &byte, sizeof(byte), MSG_PEEK | MSG_TRUNC | MSG_DONTWAIT);

	if (size < 0 && errno == EAGAIN && room >= sizeof(struct ib_user_mad_hdr))
		return -EAGAIN;
	if (size <= (long)sizeof(byte))
		return ask(file, exchange);
	if (room < (size_t)size)
		return -EINVAL;
	size = recv(fd, (void *)(uintptr_t)exchange->request.address, room, MSG_DONTWAIT);
	return size < 0 ? -errno : size;
}

long umad_exchange(struct file *file, int fd, struct exchange *exchange)
{
	if (exchange->request.call == VERBS_WRITE)
		return write_mad(file, exchange);
	if (exchange->request.call == VERBS_READ)
		return read_mad(file, fd, exchange);
	return ask(file, exchange);
}
