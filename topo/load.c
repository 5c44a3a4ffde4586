#include "topo/load.h"

#include <string.h>

#include "topo/generate.h"
#include "topo/input.h"
#include "topo/read/lines.h"
#include "topo/read/name_map.h"
#include "topo/read/readers.h"

#define NO_BREAK_SPACE "\xc2\xa0"

#define YAML_KEY(keys) "[-{\\h]*+[\"']?(?:" keys ")[\"']?\\h*:"

/* The first row that fits decides. A pattern fits if it matches the start of any line. */
static const struct format {
	const char *pattern;
	bool (*fits)(const char *text);
	bool (*read)(struct topo_builder *builder, const char *text, GError **error);
	const char *refusal;
} formats[] = {
	{ YAML_KEY("ibemu") "\\h*+[\"']?\\d", .read = topo_read_pasted_yaml },
	{ "[<>] (?:(?:Switch|Ca|Rt)\\h*\\d+\\h*\"|\\[\\d+\\].*\"[SHR]-)",
	  .refusal = "this is a comparison of two dumps; give one of them" },
	{ "(?:Switch|Ca|Hca|Rt)\\h*\\d+\\h*\"", .read = topo_read_dump },
	{ "(?:SW|CA|RT)\\h*\\d+\\h+\\d+\\h+0x", .read = topo_read_listing },
	{ "(?:Switch|Block|Ring)Name\\h*=", .read = topo_read_slurm },
	{ "(?:Switch|Ca|Router)\\h*:\\h*0x",
	  .refusal =
		  "this list of nodes has no cables; run ibnetdiscover without -l, -H, -S or -R" },
	{ "-\\h+topology\\h*:",
	  .refusal =
		  "Slurm's topology.yaml is not supported; give what 'scontrol show topology' prints" },
	{ .fits = topo_is_sheet, .read = topo_read_sheet },
	{ YAML_KEY("ibemu|from|switches|hosts|links|subnets"), .read = topo_read_pasted_yaml },
	{ "Include\\h+\\S+\\h*+(?:#|$)", .read = topo_read_slurm },
	{ "\\w+\\h*=\\h*0x[[:xdigit:]]{1,4}\\h*[,:]",
	  .refusal = "this is a partitions.conf; name it under 'partitions' in a YAML file" },
};

static bool has_line(const char *text, const char *pattern)
{
	g_autofree char *anchored = g_strconcat("(*LF)^\\h*+", pattern, NULL);

	return g_regex_match_simple(anchored, text,
				    G_REGEX_MULTILINE | G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

static bool read_any_format(struct topo_builder *builder, const char *text, GError **error)
{
	for (const struct format *format = formats; format < formats + G_N_ELEMENTS(formats);
	     format++) {
		if (format->fits ? !format->fits(text) : !has_line(text, format->pattern))
			continue;
		return format->read ? format->read(builder, text, error)
				    : topo_fail(error, "%s", format->refusal);
	}
	return topo_fail(
		error,
		"%s; give the output of ibnetdiscover, an ibsim net file, Slurm's topology.conf, a cable list with the headings from,from_port,to,to_port, or YAML that starts with 'ibemu: 1'",
		text[strspn(text, " \t\n")] ? "this is not a topology" : "the file is empty");
}

/* Text copied from a web page has no-break spaces, which nobody can see in an error. */
static void point_out_odd_space(const char *text, unsigned line, GError **error)
{
	for (; line > 1 && *text; text++)
		line -= *text == '\n';
	if (line == 1 && memmem(text, strcspn(text, "\n"), NO_BREAK_SPACE, strlen(NO_BREAK_SPACE)))
		g_prefix_error(error, "retype the no-break spaces on this line: ");
}

/* `text` is NULL when the door refused it, and `error` then says why. */
static bool read_text(struct topo_builder *builder, const char *text, const char *name,
		      GError **error)
{
	topo_begin_file(builder, name);
	if (text && topo_survey_lines(builder, text, error) &&
	    read_any_format(builder, text, error))
		return true;
	if (text)
		point_out_odd_space(text, builder->place.line, error);
	return topo_fail_at(error, builder->place.file, builder->place.line);
}

/* What is neither a generator nor a file gets the error for the one that it looks like. */
static bool is_spec(const char *name, const char *path)
{
	if (topo_find_generator(name))
		return true;
	return !g_file_test(path, G_FILE_TEST_EXISTS) && strcspn(name, "./") >= strcspn(name, ":");
}

char *topo_path_beside(const char *origin, const char *path)
{
	g_autofree char *folder = g_path_get_dirname(origin ? origin : "");
	bool as_given = strcmp(folder, ".") == 0 || g_path_is_absolute(path);

	return g_build_filename(as_given ? "" : folder, path, NULL);
}

bool topo_may_read_files(const struct topo_builder *builder, const char *way_out, GError **error)
{
	return !builder->is_sealed ||
	       topo_fail(
		       error,
		       "%s here, since a fabric reads no files; `ibemu topo convert` makes one text of them",
		       way_out);
}

bool topo_read(struct topo_builder *builder, const char *spec_or_path, const char *origin,
	       GError **error)
{
	g_autofree char *path = topo_path_beside(origin, spec_or_path);
	g_autofree char *text = NULL;

	if (!topo_find_generator(spec_or_path) &&
	    !topo_may_read_files(builder, "'from' must name a generator", error))
		return false;
	if (!*spec_or_path || is_spec(spec_or_path, path))
		return topo_generate(builder, spec_or_path, error);
	text = topo_read_input(path, error);
	return read_text(builder, text, path, error);
}

static struct topo *conclude(struct topo_builder *builder, bool is_read, GError **error)
{
	if (is_read)
		return topo_builder_finish(builder, error);
	topo_builder_free(builder);
	return NULL;
}

struct topo *topo_load_named(const char *spec_or_path, const char *map_path, GError **error)
{
	struct topo_builder *builder = topo_builder_new();

	if (strcmp(spec_or_path, "-") == 0)
		spec_or_path = "/dev/stdin";

	bool is_read = (!map_path || topo_name_map_read(builder, map_path, error)) &&
		       topo_read(builder, spec_or_path, NULL, error);

	if (is_read)
		topo_name_map_warn_if_idle(builder);
	return conclude(builder, is_read, error);
}

struct topo *topo_load(const char *spec_or_path, GError **error)
{
	return topo_load_named(spec_or_path, NULL, error);
}

static struct topo *load_text(struct topo_builder *builder, const char *text, const char *name,
			      GError **error)
{
	g_autofree char *plain = topo_decode_input(text, strlen(text), error);

	return conclude(builder, read_text(builder, plain, name, error), error);
}

struct topo *topo_load_text(const char *text, const char *name, GError **error)
{
	return load_text(topo_builder_new(), text, name, error);
}

/* No file format fits into one word without braces. */
struct topo *topo_load_sealed(const char *spec_or_text, const char *name, GError **error)
{
	struct topo_builder *builder = topo_builder_new();
	g_autofree char *spec = g_strstrip(g_strdup(spec_or_text));

	builder->is_sealed = true;
	if (!*spec || strpbrk(spec, " \t\r\n{"))
		return load_text(builder, spec_or_text, name, error);
	return conclude(builder, topo_generate(builder, spec, error), error);
}
