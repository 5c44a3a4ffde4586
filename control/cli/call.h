/* One command line, checked against its command's entry in the table. */
#pragma once

#include "control/cli/command.h"

struct flag_value {
	const char *text; /* NULL unless the flag was given */
	uint64_t integer; /* of an integer or a size */
	double real;	  /* of a real, or a duration in seconds */
	GPtrArray *list;  /* of a list: each text, in order */
};

struct call {
	const struct command *command;
	struct flag_value values[COMMAND_MAX_FLAGS]; /* in the order of the command's flags */
	char **operands;			     /* NULL ends this list and the next */
	unsigned operand_count;
	char **program;
};

/*
 * `words` follow the command's name, and must outlast the call. Flags may come before or after
 * operands. Whatever this returns, call_clear() must follow.
 */
bool call_parse(struct call *call, const struct command *command, char **words, GError **error);
void call_clear(struct call *call);

/* The flag of `command` that `word` gives, as in "-w", "--write" or "--write=x"; or NULL. */
const struct flag *call_find_flag(const struct command *command, const char *word);

/* A flag that the command does not have counts as not given. */
const struct flag_value *call_value(const struct call *call, const struct flag *flag);

static inline const char *call_text(const struct call *call, const struct flag *flag)
{
	return call_value(call, flag)->text;
}

static inline bool call_has(const struct call *call, const struct flag *flag)
{
	return call_text(call, flag) != NULL;
}

/* The texts of a FLAG_LIST. NULL ends them. */
static inline const char *const *call_list(const struct call *call, const struct flag *flag)
{
	static const char *const none[] = { NULL };
	const GPtrArray *list = call_value(call, flag)->list;

	return list ? (const char *const *)list->pdata : none;
}

/* The supervisor's request `name`, with the value of each given flag that has a key. */
json_t *call_request(const struct call *call, const char *name);

/* Sets an input error that ends by pointing at the command's help, and returns false. */
bool call_fail(const struct call *call, GError **error, const char *format, ...)
	G_GNUC_PRINTF(3, 4);
