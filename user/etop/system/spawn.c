// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "invoker.h"
#include "spawn.h"
#include "base/text.h"
#include "base/util.h"

static sigset_t original_mask;

int spawn_catch_signals(void)
{
	struct sigaction hangup;
	sigset_t caught;
	int fd;

	sigemptyset(&caught);
	sigaddset(&caught, SIGINT);
	sigaddset(&caught, SIGQUIT);
	sigaddset(&caught, SIGTERM);
	sigaddset(&caught, SIGCHLD);
	/* A blocked signal arrives even if it is ignored, as under nohup. */
	sigaction(SIGHUP, NULL, &hangup);
	if (hangup.sa_handler != SIG_IGN)
		sigaddset(&caught, SIGHUP);

	/* If this were ignored, a child's status would be thrown away. */
	signal(SIGCHLD, SIG_DFL);
	sigprocmask(SIG_BLOCK, &caught, &original_mask);
	fd = signalfd(-1, &caught, SFD_CLOEXEC);
	if (fd < 0) {
		fail("cannot catch signals: %s", strerror(errno));
		exit(EXIT_OWN_FAILURE);
	}
	return fd;
}

/* The channel closes at exec. Otherwise it carries the reason. */
static _Noreturn void be_child(int channel, char **argv)
{
	int error = invoker_become() ? errno : 0;
	char go;

	if (read(channel, &go, 1) != 1)
		_exit(EXIT_OWN_FAILURE);
	signal(SIGPIPE, SIG_DFL);
	sigprocmask(SIG_SETMASK, &original_mask, NULL);
	if (!error) {
		execvp(argv[0], argv);
		error = errno;
	}
	send(channel, &error, sizeof(error), MSG_NOSIGNAL);
	_exit(EXIT_OWN_FAILURE);
}

int spawn_prepare(struct child *child, char **argv)
{
	int ends[2];

	*child = (struct child){ .name = argv[0], .pid = -1 };
	if (!socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		child->pid = fork();
	if (child->pid < 0) {
		fail("cannot start a process: %s", strerror(errno));
		return EXIT_OWN_FAILURE;
	}
	if (!child->pid) {
		close(ends[0]);
		be_child(ends[1], argv);
	}
	close(ends[1]);
	child->channel = ends[0];
	return 0;
}

static void reap(struct child *child, int flags)
{
	int status;

	if (waitpid(child->pid, &status, flags) != child->pid)
		return;
	child->ended = true;
	child->status = WIFSIGNALED(status) ? 128 + WTERMSIG(status) :
					      WEXITSTATUS(status);
}

int spawn_start(struct child *child)
{
	ssize_t size;
	char *name;
	int error;

	send(child->channel, "", 1, MSG_NOSIGNAL);
	size = read(child->channel, &error, sizeof(error));
	close(child->channel);
	if (size != sizeof(error))
		return 0;

	reap(child, 0);
	name = text_escaped(child->name, "");
	fail("cannot run '%s': %s", name, strerror(error));
	free(name);
	return error == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
}

void spawn_take_signal(struct child *child, int signals)
{
	struct signalfd_siginfo info;

	if (read(signals, &info, sizeof(info)) != sizeof(info))
		return;
	if (info.ssi_signo != SIGCHLD)
		child->interrupted = (int)info.ssi_signo;
	if (!child->pid || child->ended)
		return;

	if (info.ssi_signo == SIGCHLD)
		reap(child, WNOHANG);
	/* The terminal's keys have reached the child already. */
	else if (info.ssi_code != SI_KERNEL || info.ssi_signo == SIGHUP)
		kill(child->pid, (int)info.ssi_signo);
}
