// SPDX-License-Identifier: GPL-2.0-only
/* One table of keys, for what they do, for the help and for the bottom line. */
#include <ctype.h>
#include <limits.h>

#include <curses.h>

#include "screen.h"
#include "base/util.h"

#define CONTROL(letter) ((letter)&0x1f)
#define SHIFT_STEP 8
#define HELP_WIDTH 40

static const double usual_delays_s[] = { 0.1, 0.25, 0.5, 1, 2, 5, 10, 30, 60 };

static void toggle_view(struct screen *screen, int view)
{
	screen_show_view(screen, view == (int)screen->options->view ?
					 VIEW_PROCESSES :
					 view);
}

static void step_view(struct screen *screen, int step)
{
	screen_show_view(screen,
			 ((int)screen->options->view + VIEWS + step) % VIEWS);
}

static void sort(struct screen *screen, int column)
{
	options_sort_by(screen->options, column);
	screen_refill(screen);
}

static void invert(struct screen *screen, int unused __attribute__((unused)))
{
	screen_sort_by(screen, table_sort_column(&screen->table));
}

/* The key is the flag's own. */
static void toggle(struct screen *screen, int key)
{
	struct options *options = screen->options;
	bool *flag = key == 'Z' ? &screen->paused :
		     key == 'F' ? &screen->following :
		     key == 'K' ? &options->hide_kernel :
		     key == 'B' ? &options->share_idle :
				  &screen->detail;

	*flag = !*flag;
	screen_refill(screen);
}

/* 1 folds the selected row, 0 unfolds it. */
static void fold(struct screen *screen, int folded)
{
	const struct row *row = screen_selected(screen);

	if (!row || !row->child)
		return;
	table_fold(&screen->table, row->key, folded);
	screen_refill(screen);
}

static void fold_all(struct screen *screen, int depth)
{
	struct table *table = &screen->table;
	bool any = table->fold_count;

	table->fold_count = 0;
	for (size_t i = 0; !any && i < table->count; i++)
		if (table->shown[i]->depth == depth && table->shown[i]->child)
			table_fold(table, table->shown[i]->key, true);
	screen_refill(screen);
}

static void shift(struct screen *screen, int columns)
{
	screen->shift = most(screen->shift + columns, 0);
}

/* To the next usual one. */
static void step_delay(struct screen *screen, int step)
{
	const int count = ARRAY_SIZE(usual_delays_s);
	double *delay_s = &screen->options->delay_s;

	for (int i = step > 0 ? 0 : count - 1; i >= 0 && i < count; i += step)
		if ((usual_delays_s[i] - *delay_s) * step > 0) {
			*delay_s = usual_delays_s[i];
			return;
		}
}

static void act_once(struct screen *screen, int key)
{
	if (key == 'q') {
		screen->quit = true;
	} else if (key == 'h') {
		screen->mode = MODE_HELP;
	} else if (key == 'r') {
		screen->reset_wanted = true;
		screen->paused = false;
	} else if (key == ESCAPE_KEY) {
		screen->detail = screen->following = false;
		*screen->options->filter = '\0';
		screen_refill(screen);
	} else {
		clearok(curscr, true);
	}
}

static const struct key {
	int codes[4];
	void (*act)(struct screen *screen, int what);
	int what;
	const char *names, *help; /* NULL if the one before covers it */
	const char
		*label; /* for the bottom line; its first code is F1 to F10 */
} keys[] = {
	{ { KEY_F(1), 'h', '?' },
	  act_once,
	  'h',
	  "F1 h ?",
	  "this help",
	  "Help" },
	{ { KEY_F(2), 'S', 'C' },
	  menu_open,
	  MODE_COLUMNS,
	  "F2 S C",
	  "choose columns",
	  "Columns" },
	{ { KEY_F(3), '/' },
	  menu_open,
	  MODE_SEARCH,
	  "F3 /",
	  "search; digits find a PID",
	  "Search" },
	{ { KEY_F(4), '\\' },
	  menu_open,
	  MODE_FILTER,
	  "F4 \\",
	  "filter",
	  "Filter" },
	{ { KEY_F(5), 't' }, toggle_view, VIEW_TREE, "F5 t", "tree", "Tree" },
	{ { KEY_F(6), '>', '<', '.' },
	  menu_open,
	  MODE_SORT,
	  "F6 > .",
	  "choose the sort column",
	  "SortBy" },
	{ { KEY_F(7) },
	  step_delay,
	  -1,
	  "F7 F8",
	  "refresh faster, slower",
	  "Fast" },
	{ { KEY_F(8) }, step_delay, 1, NULL, NULL, "Slow" },
	{ { KEY_F(9), 'k' },
	  menu_open,
	  MODE_SIGNAL,
	  "F9 k",
	  "send a signal",
	  "Kill" },
	{ { KEY_F(10), 'q' }, act_once, 'q', "F10 q", "quit", "Quit" },
	{ { '\t' },
	  step_view,
	  1,
	  "Tab S-Tab",
	  "next view, previous view",
	  NULL },
	{ { KEY_BTAB }, step_view, -1, NULL, NULL, NULL },
	{ { '\n', '\r', KEY_ENTER },
	  toggle,
	  '\n',
	  "Enter",
	  "details of the row",
	  NULL },
	{ { 'H' },
	  toggle_view,
	  VIEW_THREADS,
	  "H A",
	  "threads, applications",
	  NULL },
	{ { 'A' }, toggle_view, VIEW_APPS, NULL, NULL, NULL },
	{ { 'K' }, toggle, 'K', "K", "hide kernel threads", NULL },
	{ { 'u' }, menu_open, MODE_USER, "u", "one user's processes", NULL },
	{ { 'W' },
	  sort,
	  COLUMN_WATTS,
	  "W T",
	  "sort by power, by energy",
	  NULL },
	{ { 'T' }, sort, COLUMN_JOULES, NULL, NULL, NULL },
	{ { 'P' },
	  sort,
	  COLUMN_CPU_PERCENT,
	  "P M N",
	  "by CPU%, DRAM power, PID",
	  NULL },
	{ { 'M' }, sort, COLUMN_DRAM_WATTS, NULL, NULL, NULL },
	{ { 'N' }, sort, COLUMN_PID, NULL, NULL, NULL },
	{ { 'I' }, invert, 0, "I", "invert the order", NULL },
	{ { 'F' }, toggle, 'F', "F", "follow the selected row", NULL },
	{ { '+', '=' }, fold, 0, "+ - *", "unfold, fold; all branches", NULL },
	{ { '-' }, fold, 1, NULL, NULL, NULL },
	{ { '*' }, fold_all, 1, NULL, NULL, NULL },
	{ { KEY_LEFT },
	  shift,
	  -SHIFT_STEP,
	  "Arrows",
	  "move; PgUp PgDn Home End too",
	  NULL },
	{ { KEY_RIGHT }, shift, SHIFT_STEP, NULL, NULL, NULL },
	{ { 'Z' }, toggle, 'Z', "Z", "pause", NULL },
	{ { 'r' }, act_once, 'r', "r", "reset totals to zero", NULL },
	{ { 'd' }, menu_open, MODE_DELAY, "d", "type the interval", NULL },
	{ { 'B' }, toggle, 'B', "B", "charge tasks for idle power", NULL },
	{ { ESCAPE_KEY },
	  act_once,
	  ESCAPE_KEY,
	  "Esc",
	  "close details, clear filter",
	  NULL },
	{ { CONTROL('L') }, act_once, CONTROL('L'), "Ctrl-L", "redraw", NULL },
};

static void press_in_table(struct screen *screen, int code)
{
	if (screen->options->view == VIEW_SCOPE && scope_press(screen, code))
		return;
	if (screen->options->view == VIEW_HISTORY &&
	    history_press(screen, code))
		return;
	if (place_press(&screen->place, code)) {
		screen->following = false;
		screen_select(screen, screen->place.selected);
		return;
	}
	if (code <= CHAR_MAX && isdigit(code)) {
		menu_open(screen, MODE_SEARCH);
		if (screen->mode == MODE_SEARCH)
			menu_press(screen, code);
		return;
	}
	for (size_t i = 0; code && i < ARRAY_SIZE(keys); i++)
		for (size_t j = 0; j < ARRAY_SIZE(keys[i].codes); j++)
			if (keys[i].codes[j] == code)
				keys[i].act(screen, keys[i].what);
}

void screen_press(struct screen *screen, int code)
{
	screen->message = (struct text){ "" };
	if (screen->mode == MODE_HELP)
		screen->mode = MODE_TABLE;
	else if (screen->mode == MODE_TABLE)
		press_in_table(screen, code);
	else
		menu_press(screen, code);
}

void screen_click(struct screen *screen, int y, int x)
{
	if (screen->mode == MODE_HELP)
		screen->mode = MODE_TABLE;
	for (int i = 0; i < screen->spot_count; i++) {
		struct spot spot = screen->spots[i];
		struct box box = spot.box;

		if (y >= box.y && y < box.y + box.height && x >= box.x &&
		    x < box.x + box.width) {
			(spot.act ?: screen_press)(screen,
						   spot.what + y - box.y);
			return;
		}
	}
}

void draw_key_bar(struct screen *screen, struct pen *pen)
{
	for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
		if (keys[i].label)
			draw_key(screen, pen, keys[i].codes[0],
				 text_format("F%d", keys[i].codes[0] - KEY_F0)
					 .chars,
				 keys[i].label);
	if (pen->right - pen->x > HELP_WIDTH / 2)
		draw_key(screen, pen, '\n', "Enter", "Details");
	if (pen->right - pen->x > HELP_WIDTH / 2)
		draw_key(screen, pen, 'Z', "Z",
			 screen->paused ? "Resume" : "Pause");
}

void draw_help(struct box box)
{
	static const char *const terms[][2] = {
		{ "tasks",
		  "the power that tasks add to idle power; the sum of the rows" },
		{ "idle",
		  "the power that the machine draws when it does nothing" },
		{ "unattributed",
		  "the remainder, which cannot be charged to any task" },
		{ "(3 ended)",
		  "processes of that name that have come and gone" },
		{ "(other)",
		  "tasks that etop cannot list, or no longer remembers" },
	};
	int count = 0, place = 0, rows;
	struct pen pen = pen_in(box, 0);

	put_format(&pen, STYLE_TITLE, " etop %s", etop_version());
	put(&pen, STYLE_PLAIN, ": which process spent the joules");

	for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
		count += !!keys[i].names;
	rows = box.width >= 2 * HELP_WIDTH ? (count + 1) / 2 : count;
	for (size_t i = 0; i < ARRAY_SIZE(keys); i++) {
		if (!keys[i].names)
			continue;
		pen = pen_in(box, 2 + place % rows);
		pen.x += place++ / rows * HELP_WIDTH;
		put_format(&pen, STYLE_LABEL, "%*s ", place > rows ? 7 : 13,
			   keys[i].names);
		put(&pen, STYLE_PLAIN, keys[i].help);
	}
	for (int i = 0; i < (int)ARRAY_SIZE(terms); i++) {
		pen = pen_in(box, 3 + rows + i);
		put_format(&pen, STYLE_STRONG, "%13s ", terms[i][0]);
		put(&pen, STYLE_PLAIN, terms[i][1]);
	}
	pen = pen_in(box, 4 + rows + (int)ARRAY_SIZE(terms));
	put(&pen, STYLE_FAINT,
	    " Click a view, a column's title, a row or a key. Press any key to go back.");
}
