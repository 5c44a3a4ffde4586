/* A capture file for `inject`, whose packets are described and mended; and the same as hex. */
#include "control/api/hex.h"
#include "dataplane/dissect/describe.h"
#include "dataplane/link/inject.h"
#include "dataplane/wire/mend.h"
#include "pcap/source.h"
#include "tests/fuzz/fuzz.h"

static void use_packet(const uint8_t *bytes, size_t size)
{
	g_autoptr(GString) words = g_string_new(NULL);
	g_autofree uint8_t *exact = g_memdup2(bytes, size);
	g_autofree char *text = hex_print(bytes, size);
	g_autoptr(GByteArray) packet = hex_parse(text, NULL);

	assert(packet->len == size);
	if (!inject_check(exact, size, NULL))
		return;
	describe_packet(words, exact, size, NULL);
	mend_packet(packet);
	assert(inject_check(packet->data, packet->len, NULL));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	g_autofree char *text = g_strndup((const char *)data, size);
	g_autoptr(GByteArray) typed = hex_parse(text, NULL);
	g_autoptr(GError) error = NULL;
	FILE *file = fmemopen((void *)data, size, "r");
	g_autoptr(capture_source_t) source =
		file ? capture_source_open(file, "file", &error) : NULL;
	struct source_packet packet;

	if (typed)
		use_packet(typed->data, typed->len);
	while (source && capture_source_next(source, &packet, &error)) {
		assert(packet.size <= packet.wire_size);
		use_packet(packet.bytes, packet.size);
	}
	assert(!error || error->code == IBEMU_ERROR_INPUT);
	return 0;
}
