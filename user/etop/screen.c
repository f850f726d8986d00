// SPDX-License-Identifier: GPL-2.0-only
/* The terminal and its keys. ncurses itself handles Ctrl-Z and resizing. */
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include <curses.h>

#include "screen.h"
#include "util.h"

#define CONTROL(letter) ((letter)&0x1f)
#define ESCAPE_DELAY_MS 50

static const int quit_signals[] = { SIGHUP, SIGINT, SIGQUIT, SIGTERM };
static volatile sig_atomic_t quit_signal;

/* Signals come only while we wait, so none slips in just before. */
static sigset_t waiting_mask;

static void quit(struct screen *screen)
{
	screen->quit = true;
}

static void toggle_threads(struct screen *screen)
{
	screen->threads = !screen->threads;
	screen->first_row = 0;
}

static void line_up(struct screen *screen)
{
	screen->first_row--;
}

static void line_down(struct screen *screen)
{
	screen->first_row++;
}

static void page_up(struct screen *screen)
{
	screen->first_row -= screen->page_rows;
}

static void page_down(struct screen *screen)
{
	screen->first_row += screen->page_rows;
}

static void go_to_top(struct screen *screen)
{
	screen->first_row = 0;
}

static void go_to_bottom(struct screen *screen)
{
	screen->first_row = INT_MAX;
}

static void repaint(struct screen *screen __attribute__((unused)))
{
	clearok(curscr, true);
}

const struct key keys[] = {
	{ { 'q', KEY_F(10) }, "q", "quit", quit },
	{ { 'H' }, "H", "threads", toggle_threads },
	{ { KEY_UP }, NULL, NULL, line_up },
	{ { KEY_DOWN }, "Up Down", "scroll", line_down },
	{ { KEY_PPAGE }, NULL, NULL, page_up },
	{ { KEY_NPAGE }, "PgUp PgDn", "page", page_down },
	{ { KEY_HOME }, "Home", "top", go_to_top },
	{ { KEY_END }, NULL, NULL, go_to_bottom },
	{ { CONTROL('L') }, NULL, NULL, repaint },
};
const size_t key_count = ARRAY_SIZE(keys);

static void press(struct screen *screen, int code)
{
	for (size_t i = 0; code && i < key_count; i++)
		for (size_t j = 0; j < ARRAY_SIZE(keys[i].codes); j++)
			if (keys[i].codes[j] == code)
				keys[i].act(screen);
}

static void note_signal(int number)
{
	quit_signal = number;
}

static void catch_signals(void)
{
	sigset_t caught;

	sigemptyset(&caught);
	sigaddset(&caught, SIGWINCH);
	for (size_t i = 0; i < ARRAY_SIZE(quit_signals); i++) {
		sigaddset(&caught, quit_signals[i]);
		signal(quit_signals[i], note_signal);
	}
	sigprocmask(SIG_BLOCK, &caught, &waiting_mask);
}

static void restore_terminal(void)
{
	if (!isendwin())
		endwin();
}

bool screen_open(void)
{
	if (!isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO) ||
	    !newterm(NULL, stdout, stdin))
		return false;
	/* A dumb terminal cannot move its cursor. */
	if (!tigetstr("cup")) {
		endwin();
		return false;
	}

	atexit(restore_terminal);
	catch_signals();
	cbreak();
	noecho();
	curs_set(0);
	keypad(stdscr, true);
	nodelay(stdscr, true);
	set_escdelay(ESCAPE_DELAY_MS);
	screen_choose_styles();
	return true;
}

void screen_close(void)
{
	restore_terminal();
	for (size_t i = 0; i < ARRAY_SIZE(quit_signals); i++)
		signal(quit_signals[i], SIG_DFL);
	sigprocmask(SIG_SETMASK, &waiting_mask, NULL);
	if (quit_signal)
		raise(quit_signal);
}

void screen_wait(struct screen *screen, const struct timespec *limit)
{
	struct pollfd input = { .fd = STDIN_FILENO, .events = POLLIN };

	ppoll(&input, 1, limit, &waiting_mask);
	if (quit_signal || input.revents & ~POLLIN) {
		screen->quit = true;
		return;
	}
	for (int code; !screen->quit && (code = getch()) != ERR;)
		press(screen, code);
}
