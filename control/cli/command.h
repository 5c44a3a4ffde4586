/* The command table. Parsing, --help, the man page and completion are all read from it. */
#pragma once

#include <stdint.h>
#include <string.h>

#include "control/api/channel.h"
#include "dataplane/base/error.h"

enum {
	COMMAND_MAX_FLAGS = 64,
	EXIT_IBEMU_FAILED = 125, /* from a command whose other statuses are its program's */
	EXIT_CANNOT_RUN = 126,
	EXIT_NOT_FOUND = 127,
	EXIT_SIGNAL_BASE = 128,
};

enum flag_type {
	FLAG_SWITCH, /* takes no value */
	FLAG_TEXT,
	FLAG_LIST, /* text that may be given several times */
	FLAG_PATH,
	FLAG_INTEGER,  /* from `min` to `max` */
	FLAG_SIZE,     /* the same, in bytes, with K, M or G */
	FLAG_REAL,     /* from `min` to `max` */
	FLAG_DURATION, /* seconds, or with a unit */
};

struct flag {
	const char *name;
	char letter;
	enum flag_type type;
	const char *value_name;
	const char *help;
	const char *key;	  /* the member of the supervisor's request that it fills, if any */
	const char *const *words; /* values to complete; NULL ends the list */
	uint64_t min, max;
};

#define WORDS(...) ((const char *const[]){ __VA_ARGS__, NULL })
#define FLAGS(...) ((const struct flag *const[]){ __VA_ARGS__, NULL })

extern const struct flag flag_name, flag_sl, flag_partition, flag_json, flag_help;

/* What a command's operands name, for completion. */
enum operand_type {
	OPERAND_NONE,
	OPERAND_TOPOLOGY,
	OPERAND_NODE,
	OPERAND_SWITCH,
	OPERAND_HOST,
	OPERAND_COMMAND,
};

struct call;

struct command {
	const char *name;     /* a word, or a group's and its own: "vm start" */
	const char *operands; /* as the synopsis shows them */
	const char *summary;
	const char *description; /* paragraphs, parted by newlines */
	const char *example;	 /* lines */
	const struct flag *const *flags;
	unsigned min_operands, max_operands;
	enum operand_type operand_type;
	const char *const *operand_words; /* further first operands to complete */
	bool takes_program;		  /* CMD... follows the operands */
	bool passes_flags_on; /* with that: CMD... starts at the first word that is not ours */
	bool is_hidden;
	/* Returns the exit status. If it sets `error`, that is printed, and decides the status. */
	int (*run)(const struct call *call, GError **error);
};

/* Each is defined beside the code that runs it. */
extern const struct command command_up, command_down, command_list, command_logs, command_run,
	command_exec, command_shell, command_mpirun, command_mpirun_agent, command_status,
	command_trace, command_routes, command_counters, command_qps, command_capture,
	command_traffic, command_link_down, command_link_up, command_link_set, command_link_flap,
	command_node_kill, command_node_start, command_fault, command_inject, command_patch_list,
	command_patch_connect, command_patch_disconnect, command_patch_swap, command_patch_mirror,
	command_patch_unmirror, command_patch_save, command_patch_load, command_apply,
	command_queues, command_why, command_pause, command_step, command_break, command_resume,
	command_top, command_wireshark, command_audit, command_events, command_serve, command_web,
	command_sm_start, command_sm_stop, command_vm_start, command_vm_exec, command_vm_stop,
	command_vm_attach, command_guest_agent, command_guest_service, command_topo_check,
	command_topo_diff, command_topo_convert, command_topo_draw, command_topo_cables,
	command_sim, command_doctor, command_help, command_completion, command_complete,
	command_manual;

/* NULL ends the list. */
extern const struct command *const commands[];

/*
 * The words that may come after `group`, or first of all if that is NULL, each once. The list is
 * empty if there is no such group. Free with g_strfreev().
 */
char **command_choices(const char *group);
bool command_is_group(const char *word);

/* Flags may come first, as in `ibemu --name lab status`: moves the command's name before them. */
void command_bring_forward(char **words);

/* The command whose name `words` start with. Fails with the nearest name. */
const struct command *command_find(char *const *words, GError **error);

/* The words that follow the name. */
static inline char **command_arguments(const struct command *command, char **words)
{
	return words + (strchr(command->name, ' ') ? 2 : 1);
}

/* For `return exit_status(succeeded)`. */
static inline int exit_status(bool succeeded)
{
	return succeeded ? 0 : IBEMU_ERROR_FAILED;
}
