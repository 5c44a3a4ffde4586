#include "tests/fuzz/topo_kit.h"

#include <string.h>

#include "topo/file.h"
#include "topo/lookup.h"
#include "topo/names.h"

enum {
	MAX_MESSAGE_SIZE = 4096
};

static const uint8_t *file_data;
static size_t file_size;

void fuzz_set_file(const uint8_t *data, size_t size)
{
	file_data = data;
	file_size = size;
}

char *topo_read_file(const char *path, const char *what, unsigned max_mib, size_t *size,
		     GError **error)
{
	if (!g_str_has_suffix(path, "input")) {
		topo_fail(error, "cannot read it");
		return NULL;
	}
	*size = file_size;
	return memcpy(g_malloc(file_size + 1), file_data, file_size);
}

static void check_message(const char *message)
{
	assert(*message && strlen(message) <= MAX_MESSAGE_SIZE);
	assert(g_utf8_validate(message, -1, NULL) && !strpbrk(message, "\n\r\033"));
}

/* A refusal is one short line of UTF-8. */
static void check_refusal(GError *error)
{
	assert(g_error_matches(error, TOPO_ERROR, TOPO_ERROR_INPUT));
	check_message(error->message);
	g_error_free(error);
}

static void check_node(const struct topo *topo, uint32_t index)
{
	const struct topo_node *node = &topo->nodes[index];

	assert(topo_check_name(topo_owner_name(topo, index), NULL));
	assert(topo_find_node(topo, node->name, NULL) == index);
	assert(node->guid && node->port_count >= 1 && node->port_count <= TOPO_MAX_PORTS);
	for (const struct topo_port *port = node->ports; port <= node->ports + node->port_count;
	     port++) {
		assert(port->lid <= TOPO_MAX_LID && port->lmc <= TOPO_MAX_LMC);
		assert(port->cable == TOPO_NONE || port->cable < topo->cable_count);
	}
}

static void check_cable(const struct topo *topo, uint32_t index)
{
	const struct topo_cable *cable = &topo->cables[index];
	const struct topo_port *a = topo_port_at(topo, cable->ends[0]);
	const struct topo_port *b = topo_port_at(topo, cable->ends[1]);

	assert(a != b && a->cable == index && b->cable == index);
	assert(a->subnet == b->subnet && a->subnet < topo->subnet_count);
	assert(cable->link.speed < TOPO_SPEED_COUNT && topo_link_data_mbps(&cable->link) > 0);
}

void fuzz_check_load(struct topo *topo, GError *error)
{
	assert(!topo != !error);
	if (!topo) {
		check_refusal(error);
		return;
	}
	for (uint32_t i = 0; i < topo->node_count; i++)
		check_node(topo, i);
	for (uint32_t i = 0; i < topo->cable_count; i++)
		check_cable(topo, i);
	for (char **warning = topo->warnings; warning && *warning; warning++)
		check_message(*warning);
	topo_free(topo);
}

void fuzz_apply(bool (*apply)(struct topo *topo, const char *path, GError **error),
		const uint8_t *data, size_t size)
{
	static const char fabric[] =
		"ibemu: 1\n"
		"switches: {sw1: {guid: 0x10, lid: 1, ports: 4}, sw2: {guid: 0x20, ports: 4}}\n"
		"hosts: {h1: {guid: 0x30, lid: 4, lmc: 1}, h2: {guid: 0x40}, h3: {guid: 0x50}}\n"
		"links: [h1 -- sw1, h2 -- sw2, h3 -- sw2, sw1 -- sw2]\n";
	struct topo *topo = topo_load_text(fabric, "fabric", NULL);
	GError *error = NULL;

	fuzz_set_file(data, size);
	if (!apply(topo, FUZZ_PATH, &error))
		g_clear_pointer(&topo, topo_free);
	fuzz_check_load(topo, error);
}
