#include "vm/qemu/framing.h"

#include <endian.h>
#include <errno.h>
#include <string.h>
#include <sys/socket.h>

#define LENGTH_SIZE sizeof(uint32_t)

static size_t held(const struct framing *buffer)
{
	return buffer->end - buffer->start;
}

static size_t room(const struct framing *buffer)
{
	return sizeof(buffer->bytes) - buffer->end;
}

static void move_to_front(struct framing *buffer)
{
	if (!buffer->start)
		return;
	memmove(buffer->bytes, buffer->bytes + buffer->start, held(buffer));
	buffer->end -= buffer->start;
	buffer->start = 0;
}

static enum framing_event take_frame(struct framing *input, const uint8_t **frame, size_t *size)
{
	uint32_t length;

	if (held(input) < LENGTH_SIZE)
		return FRAMING_NOTHING_YET;
	memcpy(&length, input->bytes + input->start, LENGTH_SIZE);
	*size = be32toh(length);
	if (*size == 0 || *size > FRAMING_FRAME_MAX)
		return FRAMING_OUT_OF_STEP;
	if (held(input) < LENGTH_SIZE + *size)
		return FRAMING_NOTHING_YET;
	*frame = input->bytes + input->start + LENGTH_SIZE;
	input->start += LENGTH_SIZE + *size;
	return FRAMING_FRAME;
}

enum framing_event framing_read(struct framing *input, int fd, const uint8_t **frame, size_t *size)
{
	enum framing_event event;

	while ((event = take_frame(input, frame, size)) == FRAMING_NOTHING_YET) {
		move_to_front(input);

		ssize_t more = recv(fd, input->bytes + input->end, room(input), MSG_DONTWAIT);

		if (more <= 0)
			return more < 0 && errno == EAGAIN ? FRAMING_NOTHING_YET : FRAMING_CLOSED;
		input->end += (size_t)more;
	}
	return event;
}

void framing_flush(struct framing *output, int fd)
{
	if (!held(output))
		return;

	ssize_t sent =
		send(fd, output->bytes + output->start, held(output), MSG_DONTWAIT | MSG_NOSIGNAL);

	if (sent >= 0)
		output->start += (size_t)sent;
	else if (errno != EAGAIN)
		output->start = output->end;
	if (!held(output))
		output->start = output->end = 0;
}

bool framing_write(struct framing *output, int fd, const uint8_t *frame, size_t size)
{
	uint32_t length = htobe32((uint32_t)size);

	if (room(output) < LENGTH_SIZE + size) {
		framing_flush(output, fd);
		move_to_front(output);
	}
	if (room(output) < LENGTH_SIZE + size)
		return false;
	memcpy(output->bytes + output->end, &length, LENGTH_SIZE);
	memcpy(output->bytes + output->end + LENGTH_SIZE, frame, size);
	output->end += LENGTH_SIZE + size;
	return true;
}
