/* OpenSM's partitions.conf: rules of the form NAME=PKEY, FLAG, ... : MEMBER=KIND, ... ; */
#include <arpa/inet.h>
#include <string.h>

#include "topo/names.h"
#include "topo/number.h"
#include "topo/policy.h"
#include "topo/read/lines.h"

/* What OpenSM gives a group unless it is told otherwise: 2,048 bytes and 10 Gb/s. */
enum {
	CONF_MTU_CODE = 4,
};

struct conf {
	struct topo_policy *policy;
	const char *at;
	unsigned line;
	GStringChunk *strings;

	/* Of the rule that is being read. */
	struct topo_partition *partition;
	enum topo_membership default_membership;
};

/* KEY or KEY=VALUE. */
struct item {
	const char *key, *value;
};

static void skip_blanks(struct conf *conf, bool and_lines)
{
	for (;; conf->at++) {
		conf->at += strspn(conf->at, " \t");
		if (*conf->at == '#')
			conf->at += strcspn(conf->at, "\n");
		if (*conf->at != '\n' || !and_lines)
			return;
		conf->line++;
	}
}

static bool take(struct conf *conf, char mark, bool across_lines)
{
	skip_blanks(conf, across_lines);
	if (*conf->at != mark)
		return false;
	conf->at++;
	return true;
}

static const char *read_word(struct conf *conf, const char *ends)
{
	size_t length = strcspn(conf->at, ends);
	char *word = g_string_chunk_insert_len(conf->strings, conf->at, (gssize)length);

	conf->at += length;
	return g_strstrip(word);
}

/* Only an MGID has colons in it. */
static struct item read_item(struct conf *conf)
{
	struct item item = { 0 };

	skip_blanks(conf, true);
	item.key = read_word(conf, "=,:;#\n");
	if (take(conf, '=', false))
		item.value =
			read_word(conf, topo_same_name(item.key, "mgid") ? "=,;#\n" : "=,:;#\n");
	return item;
}

/* OpenSM takes any start of these words. A port that is both is a full member. */
static bool parse_membership(const char *text, enum topo_membership *membership, GError **error)
{
	static const char *const names[] = { "limited", "full", "both", NULL };

	for (unsigned i = 0; text && *text && names[i]; i++)
		if (!g_ascii_strncasecmp(text, names[i], strlen(text))) {
			*membership = i ? TOPO_FULL : TOPO_LIMITED;
			return true;
		}
	return topo_fail_unknown(error, "membership", text ? text : "", names);
}

static bool set_group_flag(struct topo_group *group, struct item item, GError **error)
{
	enum {
		RATE,
		MTU,
		SL,
		SCOPE,
		QKEY,
		CLASS,
		LABEL,
		COUNT
	};
	static const char *const names[] = { "rate",	  "mtu",    "sl",	 "scope",
					     "Q_Key",	  "TClass", "FlowLabel", "ipoib",
					     "defmember", "indx0",  NULL };
	static const unsigned ranges[COUNT][2] = { { 2, 24 },	  { 1, 5 },	     { 0, 15 },
						   { 0, 15 },	  { 0, UINT32_MAX }, { 0, 255 },
						   { 0, 0xfffff } };
	unsigned flag = 0, value;

	while (flag < COUNT && !topo_same_name(item.key, names[flag]))
		flag++;
	if (flag == COUNT)
		return topo_fail_unknown(error, "flag", item.key, names);
	if (!topo_parse_number(item.value ? item.value : "", names[flag], ranges[flag][0],
			       ranges[flag][1], &value, error))
		return false;
	if (flag == SCOPE)
		group->mgid[1] = (uint8_t)((group->mgid[1] & 0xf0) | value);
	else if (flag == QKEY || flag == LABEL)
		*(flag == QKEY ? &group->qkey : &group->flow_label) = value;
	else
		*(uint8_t *[]){ [RATE] = &group->rate_code,
				[MTU] = &group->mtu_code,
				[SL] = &group->sl,
				[CLASS] = &group->traffic_class }[flag] = (uint8_t)value;
	return true;
}

static bool read_flag(struct conf *conf, GError **error)
{
	struct topo_partition *partition = conf->partition;
	struct item item = read_item(conf);

	if (topo_same_name(item.key, "defmember"))
		return parse_membership(item.value, &conf->default_membership, error);
	if (topo_same_name(item.key, "indx0"))
		return topo_fail(
			error,
			"indx0 is not supported: index 0 holds the default P_Key; remove the flag");
	if (topo_same_name(item.key, "ipoib"))
		partition->has_ipoib = true;
	else if (*item.key && !set_group_flag(&partition->broadcast, item, error))
		return false;
	return (partition->broadcast.mgid[1] & 0x0f) == TOPO_LINK_LOCAL_SCOPE ||
	       topo_fail(error, "the hosts' IPoIB supports only scope=2; remove the flag");
}

static void use_conf_defaults(struct topo_group *group)
{
	group->mtu_code = CONF_MTU_CODE;
	group->rate_code = TOPO_GROUP_RATE_CODE;
}

/* A rule adds to the partition with its P_Key or, if it gives none, with its name. */
static bool choose_partition(struct conf *conf, struct item head, GError **error)
{
	unsigned pkey = 0;

	if (!head.value && g_ascii_isdigit(*head.key))
		head = (struct item){ "", head.key };
	if (head.value && !topo_parse_number(head.value, "the P_Key", 0, UINT16_MAX, &pkey, error))
		return false;
	pkey &= TOPO_DEFAULT_PKEY;
	conf->partition = pkey ? topo_partition_by_pkey(conf->policy, (uint16_t)pkey)
			       : topo_partition_by_name(conf->policy, head.key);
	if (conf->partition)
		return true;
	conf->partition = topo_partition_add(conf->policy, head.key, (uint16_t)pkey, error);
	if (conf->partition)
		use_conf_defaults(&conf->partition->broadcast);
	return conf->partition != NULL;
}

/*
 * An IP group has its partition's P_Key in its MGID, and starts from
 * the broadcast group's traits.
 */
static bool read_group(struct conf *conf, const char *mgid, GError **error)
{
	const struct topo_group *broadcast = &conf->partition->broadcast;
	struct topo_group group = { 0 };
	uint8_t *bytes = group.mgid;

	if (!mgid || inet_pton(AF_INET6, mgid, bytes) != 1 || bytes[0] != 0xff)
		return topo_fail(error, "expected an MGID such as ff12:401b::1, not '%s'",
				 mgid ? mgid : "");
	use_conf_defaults(&group);
	if ((bytes[2] == 0x40 || bytes[2] == 0x60) && bytes[3] == 0x1b) {
		group.qkey = broadcast->qkey;
		group.mtu_code = broadcast->mtu_code;
		group.rate_code = broadcast->rate_code;
		if (!bytes[4] && !bytes[5])
			memcpy(bytes + 4, broadcast->mgid + 4, 2);
	}
	while (take(conf, ',', false))
		if (!set_group_flag(&group, read_item(conf), error))
			return false;
	g_array_append_val(conf->partition->groups, group);
	return true;
}

static bool admit(struct conf *conf, struct item item, GError **error)
{
	static const char *const names[] = { "ALL_CAS", "ALL_SWITCHES", "ALL_ROUTERS",
					     "SELF",	"ALL",		NULL };
	enum topo_membership membership = conf->default_membership;
	unsigned index = 0;
	uint64_t guid;

	if (item.value && !parse_membership(item.value, &membership, error))
		return false;
	while (names[index] && !topo_same_name(item.key, names[index]))
		index++;
	if (index < TOPO_AUDIENCE_COUNT)
		topo_partition_admit(conf->partition, index, membership);
	else if (names[index])
		topo_partition_admit_all(conf->partition, membership);
	else if (!g_ascii_isdigit(*item.key))
		return topo_fail_unknown(error, "member", item.key, names);
	else if (g_ascii_string_to_unsigned(item.key, 10, 1, UINT64_MAX, &guid, NULL) ||
		 topo_parse_guid(item.key, &guid, error))
		topo_partition_admit_port(conf->partition, guid, membership);
	else
		return false;
	return true;
}

/* The file's last rule needs no semicolon, but without a line end too it may be cut short. */
static bool read_members(struct conf *conf, GError **error)
{
	while (!take(conf, ';', true)) {
		if (!*conf->at)
			return conf->at[-1] == '\n' ||
			       topo_fail(
				       error,
				       "the file ends within a rule; end that with ';', or save the file again");

		struct item item = read_item(conf);

		if (*conf->at == ':' || *conf->at == '=')
			return topo_fail(
				error,
				"unexpected '%c' among the members; end each rule with ';' and put ',' between members",
				*conf->at);
		if (topo_same_name(item.key, "mgid")
			    ? !read_group(conf, item.value, error)
			    : (*item.key || item.value) && !admit(conf, item, error))
			return false;
		take(conf, ',', false);
	}
	return true;
}

static bool read_rule(struct conf *conf, GError **error)
{
	unsigned first_line = conf->line;

	conf->default_membership = TOPO_LIMITED;
	if (!choose_partition(conf, read_item(conf), error))
		return false;
	while (take(conf, ',', true))
		if (!read_flag(conf, error))
			return false;
	if (take(conf, ':', true))
		return read_members(conf, error);
	conf->line = first_line;
	return topo_fail(error,
			 "expected ':' before the members, as in 'storage=0x10, ipoib: ALL=full;'");
}

bool topo_policy_read_conf(struct topo_policy *policy, const char *text, const char *file,
			   GError **error)
{
	g_autoptr(GStringChunk) strings = g_string_chunk_new(256);
	g_autofree char *plain = topo_plain_spaces(g_strdup(text));
	struct conf conf = { .policy = policy, .at = plain, .line = 1, .strings = strings };
	bool has_rule = false;

	topo_policy_reset_partitions(policy, TOPO_LIMITED);
	use_conf_defaults(&topo_partition_by_pkey(policy, TOPO_DEFAULT_PKEY)->broadcast);
	for (;; has_rule = true) {
		while (take(&conf, ';', true))
			continue;
		if (!*conf.at)
			break;
		if (!read_rule(&conf, error))
			return topo_fail_at(error, file, conf.line);
	}
	if (!has_rule)
		topo_fail(
			error,
			"the file has no rule; add one such as 'Default=0x7fff, ipoib: ALL=full;'");
	return has_rule || topo_fail_at(error, file, 0);
}
