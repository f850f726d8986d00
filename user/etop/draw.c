// SPDX-License-Identifier: GPL-2.0-only
/* Draws a frame: title, meters, notices, the table and a line of keys. */
#include <langinfo.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include <curses.h>

#include "screen.h"

#define METER_WIDTH 38 /* the least */
#define WIDEST_METER 64
#define METER_WIDTH_FOR_JOULES 52
#define FEWEST_TABLE_LINES 5

enum style {
	STYLE_PLAIN,
	STYLE_STRONG,
	STYLE_FAINT,
	STYLE_TITLE,
	STYLE_BADGE,
	STYLE_NOTICE,
	STYLE_HEADING,
	STYLE_SORTED,
	STYLE_TOTAL,
	STYLE_TASKS,
	STYLE_IDLE,
	STYLE_REST,
	STYLE_DOMAIN,
	STYLES
};

#define DEFAULT_COLOR (-1)

static const struct {
	short color;
	attr_t attributes;
} looks[STYLES] = {
	[STYLE_PLAIN] = { DEFAULT_COLOR, A_NORMAL },
	[STYLE_STRONG] = { DEFAULT_COLOR, A_BOLD },
	[STYLE_FAINT] = { DEFAULT_COLOR, A_DIM },
	[STYLE_TITLE] = { COLOR_GREEN, A_BOLD },
	[STYLE_BADGE] = { COLOR_YELLOW, A_REVERSE },
	[STYLE_NOTICE] = { COLOR_YELLOW, A_NORMAL },
	[STYLE_HEADING] = { COLOR_GREEN, A_REVERSE },
	[STYLE_SORTED] = { COLOR_CYAN, A_REVERSE },
	[STYLE_TOTAL] = { COLOR_YELLOW, A_NORMAL },
	[STYLE_TASKS] = { COLOR_GREEN, A_NORMAL },
	[STYLE_IDLE] = { COLOR_BLUE, A_NORMAL },
	[STYLE_REST] = { COLOR_MAGENTA, A_NORMAL },
	[STYLE_DOMAIN] = { COLOR_CYAN, A_NORMAL },
};

static const enum style book_styles[BOOKS] = {
	[BOOK_TOTAL] = STYLE_TOTAL,	  [BOOK_PROCESSES] = STYLE_TASKS,
	[BOOK_EXITED] = STYLE_TASKS,	  [BOOK_IDLE] = STYLE_IDLE,
	[BOOK_UNATTRIBUTED] = STYLE_REST, [BOOK_OTHER] = STYLE_REST,
};

static bool colorful;
static const char *bar_full, *bar_empty;

/* How the meters are laid out: the books first, then the domains. */
struct grid {
	int top, rows, columns;
	int width, name_width;
	double full_scale_watts;
};

void screen_choose_styles(void)
{
	const char *no_color = getenv("NO_COLOR");
	bool utf8 = !strcmp(nl_langinfo(CODESET), "UTF-8");

	bar_full = utf8 ? u8"\u25a0" : "|";
	bar_empty = utf8 ? u8"\u00b7" : ".";

	colorful = !(no_color && *no_color) && has_colors() &&
		   start_color() == OK && use_default_colors() == OK;
	for (int style = 1; colorful && style < STYLES; style++)
		init_pair((short)style, looks[style].color, DEFAULT_COLOR);
}

/* Where the next text goes. Unlike the cursor, this never wraps. */
struct pen {
	int y, x;
};

static void put(struct pen *pen, enum style style, const char *printable)
{
	int width = text_width(printable), room = COLS - pen->x;

	attr_set(looks[style].attributes, colorful ? (short)style : 0, NULL);
	if (room > 0 && pen->y < LINES)
		mvaddstr(pen->y, pen->x,
			 width > room ? text_fitted(printable, -room).chars :
					printable);
	pen->x += width;
}

static void draw_title(const struct frame *frame)
{
	struct text count = text_format(
		"%zu %s ", frame_tasks(frame)->count,
		frame->snapshot->threads.taken ? "threads" : "processes");
	struct pen pen = { 0, 1 };

	put(&pen, STYLE_TITLE, "etop ");
	if (frame->cpu->simulated)
		put(&pen, STYLE_BADGE, " simulated ");
	pen.x++;
	put(&pen, STYLE_PLAIN, frame->cpu->name.chars);
	if (COLS - text_width(count.chars) > pen.x) {
		pen.x = COLS - text_width(count.chars);
		put(&pen, STYLE_FAINT, count.chars);
	}
}

static void draw_bar(struct pen *pen, enum style style, int width, double part)
{
	long full = isnan(part) ? 0 : lround(part * width);

	for (int i = 0; i < width; i++)
		if (i < full)
			put(pen, style, bar_full);
		else
			put(pen, STYLE_FAINT, bar_empty);
}

static void draw_meter(const struct grid *grid, int place, const char *name,
		       enum style style, struct figure figure)
{
	struct pen pen = { grid->top + place % grid->rows,
			   1 + place / grid->rows * grid->width };
	struct text watts =
		text_format(" %7s W", text_number(figure.watts, 2).chars);
	struct text joules = { "" };
	int end = pen.x + grid->width - 2;

	if (place / grid->rows >= grid->columns)
		return;
	if (grid->width >= METER_WIDTH_FOR_JOULES)
		joules =
			text_format(" %10s J", text_joules(figure.uj, 1).chars);

	put(&pen, style == STYLE_TOTAL ? STYLE_STRONG : STYLE_PLAIN,
	    text_fitted(name, -grid->name_width - 1).chars);
	draw_bar(&pen, style,
		 end - pen.x - text_width(watts.chars) -
			 text_width(joules.chars),
		 figure.watts / grid->full_scale_watts);
	put(&pen, STYLE_STRONG, watts.chars);
	put(&pen, STYLE_FAINT, joules.chars);
}

static int least(int a, int b)
{
	return a < b ? a : b;
}

static int most(int a, int b)
{
	return a > b ? a : b;
}

static int rounded_up(int count, int per)
{
	return (count + per - 1) / per;
}

/* Bars keep the scale of the highest reading, so that a change shows. */
static struct grid plan_grid(struct screen *screen,
			     const struct snapshot *snapshot, int top)
{
	struct grid grid = { .top = top };
	int domains = (int)snapshot->domain_count;
	double peak = fmax(screen->full_scale_watts,
			   snapshot->books[BOOK_TOTAL].watts);

	grid.name_width = text_width(book_names[BOOK_UNATTRIBUTED]);
	for (int i = 0; i < domains; i++) {
		grid.name_width =
			most(grid.name_width,
			     text_width(snapshot->domains[i].domain.name));
		peak = fmax(peak, snapshot->domains[i].watts);
	}
	grid.full_scale_watts = screen->full_scale_watts = peak;

	grid.columns = least(most(COLS / METER_WIDTH, 1),
			     1 + rounded_up(domains, BOOKS));
	grid.width = least(COLS / grid.columns, WIDEST_METER);
	grid.rows = grid.columns > 1 ? rounded_up(domains, grid.columns - 1) :
				       BOOKS + domains;
	grid.rows = most(least(grid.rows, LINES - top - FEWEST_TABLE_LINES - 2),
			 BOOKS);
	return grid;
}

/* These return the first line below what they drew. */
static int draw_meters(struct screen *screen, const struct snapshot *snapshot,
		       int top)
{
	struct grid grid = plan_grid(screen, snapshot, top);
	int place = grid.columns > 1 ? grid.rows : BOOKS;

	for (int book = 0; book < BOOKS; book++)
		draw_meter(&grid, book, book_names[book], book_styles[book],
			   snapshot->books[book]);
	for (size_t i = 0; i < snapshot->domain_count; i++) {
		const struct domain_row *row = &snapshot->domains[i];

		draw_meter(&grid, place++, row->domain.name, STYLE_DOMAIN,
			   (struct figure){ row->domain.uj, row->watts });
	}
	return top + grid.rows;
}

static int draw_notices(const struct snapshot *snapshot, int top)
{
	struct text notices[MOST_NOTICES];
	int count = (int)snapshot_notices(snapshot, notices);

	for (int i = 0; i < count; i++)
		put(&(struct pen){ top + i, 1 }, STYLE_NOTICE,
		    notices[i].chars);
	return top + most(count, 1);
}

static void draw_heading(int y, bool threads)
{
	struct pen pen = { y, 0 };

	for (int id = 0; id < COLUMNS; id++) {
		enum style style = id == COLUMN_WATTS ? STYLE_SORTED :
							STYLE_HEADING;

		if (!column_fits(id, COLS))
			continue;
		put(&pen, style, column_title(id, threads).chars);
		put(&pen, style, " ");
	}
	while (pen.x < COLS)
		put(&pen, STYLE_HEADING, " ");
}

static void draw_row(int y, const struct task_row *row)
{
	struct pen pen = { y, 0 };
	bool drawing = row->watts > 0;

	for (int id = 0; id < COLUMNS; id++) {
		bool strong = id == COLUMN_WATTS || id == COLUMN_COMMAND;

		if (!column_fits(id, COLS))
			continue;
		put(&pen,
		    !drawing ? STYLE_FAINT :
		    strong   ? STYLE_STRONG :
			       STYLE_PLAIN,
		    column_cell(id, row).chars);
		pen.x++;
	}
}

static void draw_table(struct screen *screen, const struct frame *frame,
		       int top)
{
	const struct table *table = frame_tasks(frame);
	int rows = most(LINES - top - 2, 0), count = (int)table->count;

	if (screen->first_row > count - rows)
		screen->first_row = count - rows;
	if (screen->first_row < 0)
		screen->first_row = 0;
	screen->page_rows = rows;

	draw_heading(top, table == &frame->threads);
	for (int i = 0; i < least(rows, count); i++)
		draw_row(top + 1 + i, table->rows[screen->first_row + i]);
}

static void draw_keys(void)
{
	struct pen pen = { LINES - 1, 1 };

	move(pen.y, 0);
	clrtoeol();
	for (size_t i = 0; i < key_count; i++) {
		if (!keys[i].name)
			continue;
		put(&pen, STYLE_DOMAIN, keys[i].name);
		pen.x++;
		put(&pen, STYLE_PLAIN, keys[i].help);
		pen.x += 3;
	}
}

void screen_draw(struct screen *screen, const struct frame *frame)
{
	int y;

	erase();
	draw_title(frame);
	/* The very first snapshot has no watts to rank by. */
	if (!isnan(frame->snapshot->seconds)) {
		y = draw_meters(screen, frame->snapshot, 2);
		y = draw_notices(frame->snapshot, y);
		draw_table(screen, frame, y);
	}
	draw_keys();
	refresh();
}
