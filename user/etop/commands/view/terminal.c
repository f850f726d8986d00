// SPDX-License-Identifier: GPL-2.0-only
/* ncurses itself handles resizing. */
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include <curses.h>

#include "terminal.h"
#include "base/util.h"

#define ESCAPE_DELAY_MS 50
#define WHEEL_LINES 3

static const int harmless_signals[] = { SIGCHLD, SIGCONT, SIGTSTP, SIGTTIN,
					SIGTTOU, SIGURG,  SIGWINCH };
/* These cannot be made to wait. */
static const int urgent_signals[] = { SIGABRT, SIGBUS,	SIGFPE,
				      SIGILL,  SIGSEGV, SIGSYS,
				      SIGTRAP, SIGTTIN, SIGTTOU };
static sigset_t waiting_mask;

void terminal_close(void)
{
	if (!isendwin())
		endwin();
}

static void end_by(int number)
{
	terminal_close();
	raise(number);
}

static void catch_signal(int number, sighandler_t handler)
{
	struct sigaction action = { .sa_handler = handler,
				    .sa_flags = SA_RESETHAND | SA_NODEFER };
	struct sigaction old;

	if (!sigaction(number, NULL, &old) && old.sa_handler != SIG_IGN)
		sigaction(number, &action, NULL);
}

static void stop_by(int number)
{
	end_by(number);
	catch_signal(number, stop_by);
	refresh();
}

/* Signals come only while we wait, and so never inside ncurses or libetop. */
static void catch_signals(void)
{
	sigset_t fatal, held;

	sigfillset(&fatal);
	sigfillset(&held);
	for (size_t i = 0; i < ARRAY_SIZE(harmless_signals); i++)
		sigdelset(&fatal, harmless_signals[i]);
	for (size_t i = 0; i < ARRAY_SIZE(urgent_signals); i++)
		sigdelset(&held, urgent_signals[i]);
	for (int number = 1; number < NSIG; number++)
		if (sigismember(&fatal, number) == 1)
			catch_signal(number, end_by);
	catch_signal(SIGTSTP, stop_by);
	sigprocmask(SIG_BLOCK, &held, &waiting_mask);
}

/*
 * If ncurses handled Ctrl-Z, it would ignore the signal during each refresh, and
 * so discard one that is held. It leaves alone a signal that it finds in use.
 */
static bool start_ncurses(void)
{
	sighandler_t usual = signal(SIGTSTP, SIG_IGN);
	bool started = newterm(NULL, stdout, stdin);

	signal(SIGTSTP, usual);
	return started;
}

bool terminal_open(void)
{
	if (!isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO) || !start_ncurses())
		return false;
	/* A dumb terminal cannot move its cursor. */
	if (!tigetstr("cup")) {
		endwin();
		return false;
	}

	atexit(terminal_close);
	catch_signals();
	cbreak();
	noecho();
	curs_set(0);
	keypad(stdscr, true);
	nodelay(stdscr, true);
	set_escdelay(ESCAPE_DELAY_MS);
	mouseinterval(0);
	mousemask(BUTTON1_PRESSED | BUTTON4_PRESSED | BUTTON5_PRESSED, NULL);
	paint_start();
	return true;
}

static void use_mouse(struct screen *screen)
{
	MEVENT event;

	if (getmouse(&event) != OK)
		return;
	if (event.bstate & BUTTON1_PRESSED) {
		/* Keys may have moved things since they were drawn. */
		screen_draw(screen);
		screen_click(screen, event.y, event.x);
	} else if (event.bstate & (BUTTON4_PRESSED | BUTTON5_PRESSED)) {
		for (int i = 0; i < WHEEL_LINES; i++)
			screen_press(screen, event.bstate & BUTTON4_PRESSED ?
						     KEY_UP :
						     KEY_DOWN);
	}
}

void terminal_wait(struct screen *screen, const struct timespec *limit)
{
	struct pollfd input = { .fd = STDIN_FILENO, .events = POLLIN };

	ppoll(&input, 1, limit, &waiting_mask);
	if (input.revents & ~POLLIN)
		screen->quit = true;
	for (int code; !screen->quit && (code = getch()) != ERR;)
		if (code == KEY_MOUSE)
			use_mouse(screen);
		else if (code != KEY_RESIZE)
			screen_press(screen, code);
}
