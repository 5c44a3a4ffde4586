/* A fabric's private folder, and the files in it: `api.sock`, `lock`, `log` and tokens. */
#pragma once

#include <stdio.h>

#include "control/api/channel.h"

struct state_dir {
	char *name;
	char *path;
	int fd; /* the folder itself; every file is reached through it */
};

/* Both check the name and the owner. Call them before entering a user namespace. */
struct state_dir *state_dir_create(const char *name, GError **error);
struct state_dir *state_dir_open(const char *name, GError **error);
void state_dir_free(struct state_dir *dir);

typedef struct state_dir state_dir_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(state_dir_t, state_dir_free)

bool state_dir_check_name(const char *name, GError **error);

/* The names of the user's fabrics, running or not, in order. Free with g_strfreev(). */
char **state_dir_names(GError **error);

/*
 * Returns the lock's descriptor, or -1. The lock is held until every copy of the descriptor has
 * closed. Fails at once if the fabric is running, and waits for one that is ending.
 */
int state_dir_lock(const struct state_dir *dir, GError **error);

/* Waits until nothing of the fabric is left. */
bool state_dir_wait_gone(const struct state_dir *dir, int timeout_ms, GError **error);

/* For the holder of the lock: a non-blocking listening socket, or -1; and its removal. */
int state_dir_listen(const struct state_dir *dir, GError **error);
void state_dir_remove_socket(const struct state_dir *dir);

/* Fails if the fabric is not running. Takes no lock, so it never disturbs an `up`. */
struct channel *state_dir_connect(const struct state_dir *dir, GError **error);

/* Replaces a file with one that only the owner can read. */
bool state_dir_write(const struct state_dir *dir, const char *file, const char *text,
		     GError **error);

/* Each returns a descriptor or -1. A new log replaces the last run's, and is open to append. */
int state_dir_create_log(const struct state_dir *dir, GError **error);
int state_dir_append_to_log(const struct state_dir *dir, GError **error);
int state_dir_open_log(const struct state_dir *dir, GError **error);

/* Appends "TIME NODE: text" in one write, so that processes can share the descriptor. */
void state_dir_log(int log_fd, const char *node, const char *format, ...) G_GNUC_PRINTF(3, 4);

/*
 * The lines written since the last call, each as {"time", "node", "text"}. The time is in seconds
 * since 1970, or null for a line of another form.
 */
json_t *state_dir_read_log(FILE *log);
/* Whether such an event is about the fabric itself, and not a capture or a program's output. */
bool state_dir_is_news(const json_t *event);
