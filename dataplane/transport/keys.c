/* Memory regions and windows, and the table of their keys. */
#include "dataplane/transport/keys.h"

#include "dataplane/base/error.h"
#include "dataplane/transport/internal.h"

enum {
	TAG_BITS = 8,
	TAG_MASK = (1 << TAG_BITS) - 1,
	NEEDS_LOCAL_WRITE = IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_ATOMIC,
};

void keys_init(struct keys *keys)
{
	keys->regions = g_ptr_array_new();
	keys->free_indexes = g_array_new(false, false, sizeof(uint32_t));
	/* So that 0, the key of a forgotten field, opens nothing. */
	g_ptr_array_add(keys->regions, NULL);
}

void keys_clear(struct keys *keys)
{
	g_ptr_array_unref(keys->regions);
	g_array_unref(keys->free_indexes);
}

static bool take_key(struct region *region, GError **error)
{
	struct keys *keys = &region->pd->transport->keys;
	GArray *free_indexes = keys->free_indexes;
	uint32_t index = keys->regions->len;

	if (free_indexes->len) {
		index = g_array_index(free_indexes, uint32_t, free_indexes->len - 1);
		g_array_set_size(free_indexes, free_indexes->len - 1);
	} else if (index <= TRANSPORT_KEYS_MAX) {
		g_ptr_array_add(keys->regions, NULL);
	} else {
		return error_failed(error, "the adapter's %d memory keys are all in use",
				    TRANSPORT_KEYS_MAX);
	}
	keys->regions->pdata[index] = region;
	region->key = index << TAG_BITS | keys->made++;
	return true;
}

static bool check_extent(const struct extent *extent, GError **error)
{
	if (extent->access & NEEDS_LOCAL_WRITE && !(extent->access & IBV_ACCESS_LOCAL_WRITE))
		return error_input(error,
				   "remote writes and atomics need IBV_ACCESS_LOCAL_WRITE too");
	if (extent->length > UINT64_MAX - MAX(extent->address, extent->iova))
		return error_input(error, "the region runs past the end of the address space");
	return true;
}

bool region_open(struct region *region, struct pd *pd, const struct extent *extent, GError **error)
{
	*region = (struct region){ .pd = pd, .kind = REGION_MEMORY, .extent = *extent };
	return check_extent(extent, error) && take_key(region, error);
}

bool region_change(struct region *region, struct pd *pd, const struct extent *extent,
		   GError **error)
{
	assert(region->kind == REGION_MEMORY && pd->transport == region->pd->transport);
	if (region->windows)
		return error_input(error,
				   "memory windows are bound to the region; unbind them first");
	if (!check_extent(extent, error))
		return false;
	region->pd = pd;
	region->extent = *extent;
	return true;
}

bool region_open_window(struct region *window, struct pd *pd, enum ibv_mw_type type, GError **error)
{
	if (type != IBV_MW_TYPE_1 && type != IBV_MW_TYPE_2)
		return error_input(error, "memory windows are of type 1 or 2, not %u", type);
	*window = (struct region){ .pd = pd, .kind = (enum region_kind)type };
	return take_key(window, error);
}

static void unbind(struct region *window)
{
	if (window->parent)
		window->parent->windows--;
	window->parent = NULL;
	window->extent = (struct extent){ 0 };
}

void region_close(struct region *region)
{
	struct keys *keys = &region->pd->transport->keys;
	uint32_t index = region->key >> TAG_BITS;

	for (unsigned i = 0; region->windows; i++) {
		struct region *window = keys->regions->pdata[i];

		if (window && window->parent == region)
			unbind(window);
	}
	unbind(region);
	keys->regions->pdata[index] = NULL;
	g_array_append_val(keys->free_indexes, index);
}

/* Whatever the key's low byte. */
static struct region *find_by_index(const struct pd *pd, uint32_t key)
{
	const GPtrArray *regions = pd->transport->keys.regions;
	struct region *region =
		key >> TAG_BITS < regions->len ? regions->pdata[key >> TAG_BITS] : NULL;

	return region && region->pd == pd ? region : NULL;
}

static struct region *find(const struct pd *pd, uint32_t key)
{
	struct region *region = find_by_index(pd, key);

	return region && region->key == key ? region : NULL;
}

static bool translate(const struct extent *extent, uint64_t iova, uint64_t length, unsigned access,
		      uint64_t *address)
{
	uint64_t offset = iova - extent->iova;

	*address = extent->address + offset;
	return (extent->access & access) == access && offset <= extent->length &&
	       length <= extent->length - offset;
}

bool keys_find_local(const struct pd *pd, const struct ibv_sge *sge, unsigned access,
		     uint64_t *address)
{
	const struct region *region = find(pd, sge->lkey);

	return region && region->kind == REGION_MEMORY &&
	       translate(&region->extent, sge->addr, sge->length, access, address);
}

bool keys_find_remote(const struct pd *pd, uint32_t qpn, struct remote_range range, unsigned access,
		      uint64_t *address)
{
	const struct region *region = find(pd, range.key);

	*address = 0;
	return !range.length ||
	       (region && (region->kind != REGION_WINDOW_2 || region->qpn == qpn) &&
		translate(&region->extent, range.address, range.length, access, address));
}

/* Opens an unbound window on part of a region. */
static bool cover(struct region *window, const struct window_bind *bind)
{
	struct region *region = find(window->pd, bind->region_key);
	bool is_zero_based = bind->access & IBV_ACCESS_ZERO_BASED;
	unsigned needed = IBV_ACCESS_MW_BIND |
			  (bind->access & NEEDS_LOCAL_WRITE ? IBV_ACCESS_LOCAL_WRITE : 0);
	uint64_t address;

	if (!region || region->kind != REGION_MEMORY ||
	    (is_zero_based && window->kind == REGION_WINDOW_1) ||
	    !translate(&region->extent, bind->address, bind->length, needed, &address))
		return false;
	window->extent = (struct extent){ address, is_zero_based ? 0 : bind->address, bind->length,
					  bind->access };
	window->parent = region;
	region->windows++;
	return true;
}

/* A window of type 1 may be bound anew, or to nothing. One of type 2 must be invalidated first. */
bool keys_bind(const struct pd *pd, uint32_t qpn, const struct window_bind *bind)
{
	struct region *window = find_by_index(pd, bind->window_key);

	if (!window || window->kind == REGION_MEMORY ||
	    (window->kind == REGION_WINDOW_2 && (window->parent || !bind->length)))
		return false;
	unbind(window);
	if (bind->length && !cover(window, bind))
		return false;
	window->key = (window->key & ~(uint32_t)TAG_MASK) | (bind->new_key & TAG_MASK);
	window->qpn = qpn;
	return true;
}

bool keys_invalidate(const struct pd *pd, uint32_t qpn, uint32_t key)
{
	struct region *window = find(pd, key);

	if (!window || window->kind != REGION_WINDOW_2 ||
	    (window->parent && qpn != KEYS_ANY_QPN && qpn != window->qpn))
		return false;
	unbind(window);
	return true;
}
