#include "topo/generate.h"

#include <string.h>

#include "topo/names.h"
#include "topo/number.h"

/* The keys that every generator takes; its own follow them. */
enum {
	WIDTH,
	MTU,
	SPEED,
	UPLINK_SPEED,
	COMMON_KEYS,
	MAX_KEYS = COMMON_KEYS + TOPO_MAX_GENERATOR_KEYS,
};

struct settings {
	const struct topo_generator *generator;
	bool mini;
	const char *keys[MAX_KEYS + 1];
	const char *texts[MAX_KEYS]; /* NULL where the spec is silent */
};

const struct topo_generator *topo_find_generator(const char *spec)
{
	g_autofree char *kind = g_strndup(spec, strcspn(spec, ":"));

	for (const struct topo_generator *generator = topo_generators; generator->kind; generator++)
		if (topo_same_name(kind, generator->kind))
			return generator;
	return NULL;
}

static bool fail_kind(const char *spec, GError **error)
{
	g_autoptr(GPtrArray) kinds = g_ptr_array_new_null_terminated(0, NULL, true);
	g_autofree char *kind = g_strndup(spec, strcspn(spec, ":"));

	for (const struct topo_generator *generator = topo_generators; generator->kind; generator++)
		g_ptr_array_add(kinds, (char *)generator->kind);
	return topo_fail_unknown(error, "file or generator", kind, (const char **)kinds->pdata);
}

static bool take_word(struct settings *settings, const char *word, GError **error)
{
	const char *key = settings->keys[COMMON_KEYS];
	bool has_mini = settings->generator->mini_keys[0].name;

	if (has_mini && topo_same_name(word, "mini"))
		return settings->mini = true;
	if (has_mini)
		return topo_fail(error, "'%s' is neither mini nor key=value, such as %s=4", word,
				 key);
	return topo_fail(error, "'%s' is not key=value; write it as in %s=4", word, key);
}

/* Cuts `pair` at its '=' and keeps the value. */
static bool take_setting(struct settings *settings, char *pair, GError **error)
{
	char *equals = strchr(pair, '=');

	if (!equals)
		return take_word(settings, pair, error);
	*equals = '\0';
	g_strstrip(pair);

	const char *alias = settings->generator->pods_key;
	const char *key = alias && topo_same_name(pair, "pods") ? alias : pair;

	for (unsigned i = 0; settings->keys[i]; i++) {
		if (!topo_same_name(key, settings->keys[i]))
			continue;
		if (settings->texts[i])
			return topo_fail(error, "%s is given twice; keep one", key);
		settings->texts[i] = g_strstrip(equals + 1);
		return true;
	}
	return topo_fail_unknown(error, "key", pair, settings->keys);
}

static bool read_links(const char *const *texts, struct topo_site *site, GError **error)
{
	struct topo_link link = TOPO_DEFAULT_LINK;

	if ((texts[WIDTH] && !topo_link_parse_width(&link, texts[WIDTH], error)) ||
	    (texts[MTU] && !topo_link_parse_mtu(&link, texts[MTU], error)) ||
	    (texts[SPEED] && !topo_link_parse_speed(&link, texts[SPEED], error)))
		return false;
	site->host_link = link;
	site->uplink = link;
	return !texts[UPLINK_SPEED] ||
	       topo_link_parse_speed(&site->uplink, texts[UPLINK_SPEED], error);
}

static bool read_values(const struct topo_generator_key *keys, const char *const *texts,
			unsigned *values, GError **error)
{
	for (unsigned i = 0; keys[i].name; i++) {
		values[i] = keys[i].fallback;
		if (texts[i] && !topo_parse_number(texts[i], keys[i].name, keys[i].min, keys[i].max,
						   &values[i], error))
			return false;
	}
	return true;
}

static bool read_spec(const struct topo_generator *generator, const char *list,
		      struct topo_site *site, GError **error)
{
	struct settings settings = { generator,
				     .keys = { "width", "mtu", "speed", "uplink-speed" } };
	/* A colon serves as a comma, so that anything can be added to "h200-2k:mini". */
	g_auto(GStrv) pairs = g_strsplit_set(list, ",:", 0);

	for (unsigned i = 0; generator->keys[i].name; i++)
		settings.keys[COMMON_KEYS + i] = generator->keys[i].name;
	for (char **pair = pairs; *pair; pair++)
		if (*g_strstrip(*pair) && !take_setting(&settings, *pair, error))
			return false;
	if (!settings.texts[SPEED] && !settings.texts[UPLINK_SPEED])
		settings.texts[UPLINK_SPEED] = generator->uplink_speed;
	if (!settings.texts[SPEED])
		settings.texts[SPEED] = generator->speed;
	site->mini = settings.mini;
	return read_links(settings.texts, site, error) &&
	       read_values(site->mini ? generator->mini_keys : generator->keys,
			   settings.texts + COMMON_KEYS, site->values, error);
}

bool topo_generate(struct topo_builder *builder, const char *spec, GError **error)
{
	const struct topo_generator *generator = topo_find_generator(spec);
	const char *colon = strchr(spec, ':');
	struct topo_site site = { .builder = builder };

	if (!generator)
		return fail_kind(spec, error);
	if (read_spec(generator, colon ? colon + 1 : "", &site, &site.error))
		generator->build(&site);
	if (!site.error)
		return true;
	g_propagate_error(error, site.error);
	return topo_fail_at(error, generator->kind, 0);
}
