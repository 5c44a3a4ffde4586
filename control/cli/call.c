#include "control/cli/call.h"

#include <assert.h>
#include <inttypes.h>
#include <string.h>

#include "control/api/quantity.h"
#include "topo/names.h"

/* The supervisor's limits. Fabric time must hold any duration several times over. */
static const double min_duration_s = 1e-9, max_duration_s = 720 * 3600;

bool call_fail(const struct call *call, GError **error, const char *format, ...)
{
	g_autofree char *cause = NULL;
	va_list args;

	va_start(args, format);
	cause = g_strdup_vprintf(format, args);
	va_end(args);
	return error_input(error, "%s; see `ibemu %s --help`", cause, call->command->name);
}

static bool gives_flag(const char *word, const struct flag *flag)
{
	size_t length = strlen(flag->name);

	if (word[0] != '-' || !word[1])
		return false;
	if (word[1] != '-')
		return word[1] == flag->letter;
	return strncmp(word + 2, flag->name, length) == 0 && strchr("=", word[2 + length]);
}

const struct flag *call_find_flag(const struct command *command, const char *word)
{
	for (const struct flag *const *flag = command->flags; *flag; flag++)
		if (gives_flag(word, *flag))
			return *flag;
	return NULL;
}

static int flag_index(const struct command *command, const struct flag *flag)
{
	for (int i = 0; command->flags[i]; i++) {
		assert(i < COMMAND_MAX_FLAGS);
		if (command->flags[i] == flag)
			return i;
	}
	return -1;
}

const struct flag_value *call_value(const struct call *call, const struct flag *flag)
{
	static const struct flag_value not_given;
	int index = flag_index(call->command, flag);

	return index < 0 ? &not_given : &call->values[index];
}

static bool unknown_flag(const struct call *call, const char *word, GError **error)
{
	const struct command *command = call->command;
	const char *name = word + strspn(word, "-");
	g_autofree char *typo = g_strndup(name, strcspn(name, "="));
	const char *names[COMMAND_MAX_FLAGS + 1] = { NULL };
	const char *nearest;

	for (size_t i = 0; command->flags[i]; i++)
		names[i] = command->flags[i]->name;
	nearest = strlen(typo) > 1 ? topo_nearest_name(typo, names) : NULL;
	if (nearest)
		return error_input(error, "%s has no flag '%s'; did you mean '--%s'?",
				   command->name, word, nearest);
	return call_fail(call, error, "%s has no flag '%s'", command->name, word);
}

static bool out_of_range(const struct flag *flag, const char *kind, const char *text,
			 GError **error)
{
	return error_input(error, "--%s takes %s from %" PRIu64 " to %" PRIu64 ", not '%s'",
			   flag->name, kind, flag->min, flag->max, text);
}

static bool is_in_range(const struct flag *flag, uint64_t value)
{
	return value >= flag->min && value <= flag->max;
}

static bool parse_value(const struct flag *flag, struct flag_value *value, GError **error)
{
	const char *text = value->text;

	switch (flag->type) {
	case FLAG_INTEGER:
		return (quantity_parse_integer(text, &value->integer) &&
			is_in_range(flag, value->integer)) ||
		       out_of_range(flag, "a whole number", text, error);
	case FLAG_SIZE:
		return (quantity_parse_size(text, &value->integer) &&
			is_in_range(flag, value->integer)) ||
		       out_of_range(flag, "a size in bytes, such as 64 or 4K,", text, error);
	case FLAG_REAL:
		return (quantity_parse_real(text, &value->real) &&
			value->real >= (double)flag->min && value->real <= (double)flag->max) ||
		       out_of_range(flag, "a number", text, error);
	case FLAG_DURATION:
		return (quantity_parse_duration(text, &value->real) &&
			value->real >= min_duration_s && value->real <= max_duration_s) ||
		       error_input(error,
				   "--%s takes a time from 1ns to 720h, such as 10ms or 2.5s, not "
				   "'%s'",
				   flag->name, text);
	case FLAG_LIST:
		if (!value->list)
			value->list = g_ptr_array_new_null_terminated(1, NULL, true);
		g_ptr_array_add(value->list, (char *)text);
		return true;
	default:
		return true;
	}
}

/* The value in "--name=value" or "-nvalue", or NULL. */
static const char *attached_value(const char *word)
{
	const char *equals = strchr(word, '=');

	if (word[1] != '-')
		return word[2] ? word + 2 : NULL;
	return equals ? equals + 1 : NULL;
}

/* Leaves `*words` at the last word that belongs to the flag. */
static bool take_flag(struct call *call, char ***words, GError **error)
{
	const struct flag *flag = call_find_flag(call->command, **words);
	const char *text = attached_value(**words);
	struct flag_value *value;

	if (!flag || (text && flag->type == FLAG_SWITCH && (**words)[1] != '-'))
		return unknown_flag(call, **words, error);
	value = &call->values[flag_index(call->command, flag)];
	if (flag->type == FLAG_SWITCH) {
		value->text = **words;
		return !text || call_fail(call, error, "--%s takes no value", flag->name);
	}
	value->text = text ? text : *++*words;
	if (!value->text || !*value->text)
		return call_fail(call, error, "--%s needs its %s", flag->name, flag->value_name);
	return parse_value(flag, value, error);
}

static bool check_operands(const struct call *call, GError **error)
{
	const struct command *command = call->command;

	if (call->operand_count > command->max_operands)
		return call_fail(call, error, "%s does not expect '%s'", command->name,
				 call->operands[command->max_operands]);
	if (call->operand_count < command->min_operands ||
	    (command->takes_program && !*call->program))
		return call_fail(call, error, "%s needs %s", command->name, command->operands);
	return true;
}

/* Where no operand is optional, the program needs no "--" before it. */
static bool program_may_start(const struct call *call)
{
	const struct command *command = call->command;

	return command->takes_program && command->min_operands == command->max_operands &&
	       call->operand_count == command->max_operands;
}

/* Another program's "-host" is not "-h" with a value. */
static bool is_flag_to_take(const struct command *command, const char *word)
{
	if (word[0] != '-' || !word[1])
		return false;
	return !command->passes_flags_on ||
	       (call_find_flag(command, word) && (word[1] == '-' || !word[2]));
}

bool call_parse(struct call *call, const struct command *command, char **words, GError **error)
{
	bool flags_ended = false;

	*call = (struct call){ .command = command,
			       .operands = g_new0(char *, g_strv_length(words) + 1) };
	for (; *words && !(flags_ended && command->takes_program); words++) {
		if (!flags_ended && g_str_equal(*words, "--")) {
			flags_ended = true;
		} else if (!flags_ended && is_flag_to_take(command, *words)) {
			if (!take_flag(call, &words, error))
				return false;
		} else if (program_may_start(call)) {
			break;
		} else {
			call->operands[call->operand_count++] = *words;
		}
	}
	call->program = words;
	return call_has(call, &flag_help) || check_operands(call, error);
}

void call_clear(struct call *call)
{
	g_clear_pointer(&call->operands, g_free);
	for (size_t i = 0; i < COMMAND_MAX_FLAGS; i++)
		g_clear_pointer(&call->values[i].list, g_ptr_array_unref);
}

static json_t *value_as_json(const struct flag *flag, const struct flag_value *value)
{
	switch (flag->type) {
	case FLAG_SWITCH:
		return json_true();
	case FLAG_INTEGER:
	case FLAG_SIZE:
		return json_integer((json_int_t)value->integer);
	case FLAG_REAL:
	case FLAG_DURATION:
		return json_real(value->real);
	default:
		return channel_text(value->text);
	}
}

json_t *call_request(const struct call *call, const char *name)
{
	json_t *request = json_pack("{s:s}", "call", name);

	for (size_t i = 0; call->command->flags[i]; i++) {
		const struct flag *flag = call->command->flags[i];

		if (flag->key && call->values[i].text)
			json_object_set_new(request, flag->key,
					    value_as_json(flag, &call->values[i]));
	}
	return request;
}
