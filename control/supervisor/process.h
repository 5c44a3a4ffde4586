/* Starting, asking and ending the processes that run nodes. */
#pragma once

#include "control/supervisor/fabric.h"

bool processes_start(struct fabric *fabric, GError **error);
void processes_end(struct fabric *fabric);

/* Its first answer says whether it is set up. */
bool process_start(struct process *process, GError **error);
/* Kills it unless it has died, and takes note. Its neighbours still have its cables. */
void process_end(struct process *process);
/* Also before the main loop has had a turn to notice. */
bool process_has_died(const struct process *process);

/*
 * Asking takes two steps, so that many processes can work at once. process_ask() borrows its
 * arguments, and `fds` may be NULL. A failure to send shows in process_answer().
 */
void process_ask(struct process *process, const json_t *request, const struct channel_fds *fds);
json_t *process_answer(struct process *process, GError **error);

/* The same, but one that has stopped answering gets the request too, for when it goes on. */
void process_tell(struct process *process, const json_t *request);

/* Both steps. Takes over `request`. */
json_t *process_call(struct process *process, json_t *request, GError **error);

/* The same for a call about one port. It takes over `arguments`, which may be NULL. */
json_t *process_call_port(const struct fabric *fabric, struct topo_end end, const char *name,
			  json_t *arguments, GError **error);

/*
 * Asks every process, and returns an array of the results, by process. One that has died or does
 * not answer has null there. Takes over `request`.
 */
json_t *processes_call(struct fabric *fabric, json_t *request);

/* Waits for the answers of all that have been asked, and fails with the first error. */
bool processes_await(struct fabric *fabric, GError **error);

/* By the last call: fails if the process has died or did not answer. */
bool process_check(const struct process *process, GError **error);
/* Fails if any that lives did not answer. */
bool processes_check_running(const struct fabric *fabric, GError **error);
/* The same after a call to each. */
bool processes_ping(struct fabric *fabric, GError **error);
/* An array of the names of those that fail process_check(). */
json_t *processes_silent(const struct fabric *fabric);

/*
 * For sorting work by the process that does it. Adds `item`, which it takes over, to the list in
 * `groups` that has the index of `process` in `processes`; both grow if it is new.
 */
void processes_group(GPtrArray *processes, json_t *groups, struct process *process, json_t *item);
