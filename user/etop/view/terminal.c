// SPDX-License-Identifier: GPL-2.0-only
/* ncurses itself handles Ctrl-Z and resizing. */
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include <curses.h>

#include "terminal.h"
#include "util.h"

#define ESCAPE_DELAY_MS 50
#define WHEEL_LINES 3

/* These end a program, and come only while we wait: never inside ncurses. */
static const int sent_signals[] = { SIGHUP,  SIGINT,  SIGQUIT,	 SIGTERM,
				    SIGUSR1, SIGUSR2, SIGALRM,	 SIGXCPU,
				    SIGIO,   SIGPWR,  SIGVTALRM, SIGPROF };
static const int fault_signals[] = { SIGABRT, SIGBUS, SIGFPE, SIGILL,
				     SIGSEGV, SIGSYS, SIGTRAP };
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

static void catch_signal(int number)
{
	struct sigaction action = { .sa_handler = end_by,
				    .sa_flags = SA_RESETHAND | SA_NODEFER };
	struct sigaction old;

	if (!sigaction(number, NULL, &old) && old.sa_handler != SIG_IGN)
		sigaction(number, &action, NULL);
}

static void catch_signals(void)
{
	sigset_t held;

	sigemptyset(&held);
	sigaddset(&held, SIGWINCH);
	for (size_t i = 0; i < ARRAY_SIZE(sent_signals); i++) {
		sigaddset(&held, sent_signals[i]);
		catch_signal(sent_signals[i]);
	}
	for (size_t i = 0; i < ARRAY_SIZE(fault_signals); i++)
		catch_signal(fault_signals[i]);
	sigprocmask(SIG_BLOCK, &held, &waiting_mask);
}

bool terminal_open(void)
{
	if (!isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO) ||
	    !newterm(NULL, stdout, stdin))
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
