// SPDX-License-Identifier: GPL-2.0-only
/* The viewer's hold on a terminal. */
#define _GNU_SOURCE
#include <pty.h>
#include <sys/wait.h>

#include <curses.h>
#include <kselftest_harness.h>

#include "commands/view/terminal.h"

#define STOPS 2

static void press_ctrl_z_between_waits(int line)
{
	struct screen screen = { 0 };

	/* The kernel would not stop a group that has no parent outside it. */
	setpgid(0, 0);
	signal(SIGTSTP, SIG_DFL);
	setenv("TERM", "xterm", 1);
	dup2(line, STDIN_FILENO);
	dup2(line, STDOUT_FILENO);
	if (!terminal_open())
		_exit(1);
	for (int i = 0; i < STOPS; i++) {
		raise(SIGTSTP);
		addstr("a frame");
		refresh();
		terminal_wait(&screen, &(struct timespec){ 0 });
	}
	_exit(0);
}

static bool echoes(int line)
{
	struct termios settings;

	return !tcgetattr(line, &settings) && settings.c_lflag & ECHO;
}

TEST(ctrl_z_is_not_lost_while_a_frame_is_made)
{
	int terminal, line, status;
	pid_t pid;

	ASSERT_EQ(0, openpty(&terminal, &line, NULL, NULL, NULL));
	pid = fork();
	if (!pid)
		press_ctrl_z_between_waits(line);
	for (int i = 0; i < STOPS; i++) {
		waitpid(pid, &status, WUNTRACED);
		ASSERT_TRUE(WIFSTOPPED(status));
		EXPECT_TRUE(echoes(line));
		kill(pid, SIGCONT);
	}
	waitpid(pid, &status, 0);
	EXPECT_EQ(0, status);
	EXPECT_FALSE(echoes(line));
}

TEST_HARNESS_MAIN
