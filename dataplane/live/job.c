/* Long computations run in threads of their own, and report back through a pipe. */
#include <fcntl.h>
#include <unistd.h>

#include "dataplane/live/internal.h"

struct running_job {
	struct job *job;
	int report_fd;
	GThread *thread;
};

static void *work(void *argument)
{
	struct running_job *running = argument;

	running->job->work(running->job);
	if (write(running->report_fd, &argument, sizeof(argument)) != sizeof(argument))
		g_error("a job cannot report back");
	return NULL;
}

void job_start(struct node *node, struct job *job)
{
	struct running_job *running = g_new(struct running_job, 1);
	struct worker *worker = worker_of(node);

	/* The thread would inherit the one core. */
	scheduling_huddle(&worker->scheduling, false);
	*running = (struct running_job){ .job = job, .report_fd = worker->job_pipe[1] };
	running->thread = g_thread_new("job", work, running);
}

static void finish(struct watch *watch)
{
	const struct worker *worker = owner_of(watch, struct worker, job_watch);
	void *report;

	if (read(worker->job_pipe[0], &report, sizeof(report)) != sizeof(report))
		return;

	g_autofree struct running_job *running = report;

	g_thread_join(running->thread);
	running->job->done(running->job);
}

bool job_init(struct worker *worker, GError **error)
{
	worker->job_watch.ready = finish;
	if (pipe2(worker->job_pipe, O_CLOEXEC) < 0)
		return error_errno(error, "cannot make a pipe");
	return worker_watch(worker, worker->job_pipe[0], WATCH_LEVEL, &worker->job_watch, error);
}
