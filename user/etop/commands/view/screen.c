// SPDX-License-Identifier: GPL-2.0-only
/* What the screen remembers, and where its parts go. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include <curses.h>

#include "snapshot/sampler.h"
#include "screen.h"

#define MENU_WIDTH 24
#define DETAIL_HEIGHT 9 /* the least */
#define FEWEST_TABLE_LINES 3

void place_settle(struct place *place, int count, int page)
{
	place->page = most(page, 1);
	place->selected = most(least(place->selected, count - 1), 0);
	place->first = least(place->first, count - place->page);
	place->first = most(least(place->first, place->selected), 0);
	place->first = most(place->first, place->selected - place->page + 1);
}

struct row *screen_selected(const struct screen *screen)
{
	const struct table *table = &screen->table;

	return table->count ? table->shown[screen->place.selected] : NULL;
}

void screen_select(struct screen *screen, int index)
{
	const struct row *row;

	screen->place.selected = index;
	place_settle(&screen->place, (int)screen->table.count,
		     screen->place.page);
	row = screen_selected(screen);
	if (row)
		screen->selected_key = row->key;
}

void screen_refill(struct screen *screen)
{
	struct table *table = &screen->table;
	int index = screen->place.selected;

	table_fill(table, screen->snapshot, screen->options,
		   screen->options->view);
	for (size_t i = 0; i < table->count; i++)
		if ((screen->following || screen->detail) &&
		    table->shown[i]->key == screen->selected_key)
			index = (int)i;
	screen_select(screen, index);
}

void screen_advance(struct screen *screen)
{
	const struct snapshot *snapshot = screen->snapshot;

	memmove(screen->graph + 1, screen->graph,
		sizeof(screen->graph) - sizeof(screen->graph[0]));
	for (int book = 0; book <= BOOK_UNATTRIBUTED; book++)
		screen->graph[0][book] =
			snapshot->processes.taken ?
				(float)fmax(snapshot_book(snapshot, book, false)
						    .watts,
					    0) :
				0;
	screen_refill(screen);
}

unsigned int screen_needs(const struct screen *screen)
{
	enum view_id view = screen->options->view;
	bool threads = screen->reset_wanted ||
		       (screen->detail && view <= VIEW_TREE);

	/* These are few, and so every view but one has its history at once. */
	return SAMPLE_CGROUPS | SAMPLE_CORES | views[view].needs |
	       (threads ? SAMPLE_THREADS : 0);
}

void screen_free(struct screen *screen)
{
	table_free(&screen->table);
	free(screen->menu);
}

void screen_add_spot(struct screen *screen, struct spot spot)
{
	if (screen->spot_count < MOST_SPOTS)
		screen->spots[screen->spot_count++] = spot;
}

static void draw_tabs(struct screen *screen, struct box box)
{
	struct pen pen = pen_in(box, 0);
	int end = 0;

	/* On a narrow screen, the chosen one stays in sight. */
	for (int view = 0; view <= (int)screen->options->view; view++)
		end += (int)strlen(views[view].title) + 2;
	pen.x -= most(end - box.width, 0);

	for (int view = 0; view < VIEWS; view++) {
		bool chosen = view == (int)screen->options->view;
		int x = pen.x;

		put_format(&pen, chosen ? STYLE_HEADING : STYLE_LABEL, " %s ",
			   views[view].title);
		screen_add_spot(screen,
				(struct spot){ { pen.y, x, 1, pen.x - x },
					       screen_show_view,
					       view });
	}
	if (pen.right - pen.x >= (int)strlen(" Tab: next view")) {
		pen.x = pen.right - (int)strlen("Tab: next view ");
		put(&pen, STYLE_FAINT, "Tab: next view");
	}
}

static void draw_body(struct screen *screen, struct box box)
{
	int height = least(most(DETAIL_HEIGHT, box.height * 2 / 5),
			   box.height - FEWEST_TABLE_LINES);

	if (screen->mode >= MODE_SORT) {
		draw_menu(screen, (struct box){ box.y, box.x, box.height,
						MENU_WIDTH - 1 });
		box.x += MENU_WIDTH;
		box.width -= MENU_WIDTH;
	}
	if (screen->options->view == VIEW_SCOPE) {
		draw_scope(screen, box);
		return;
	}
	if (screen->detail && height > 0) {
		box.height -= height;
		draw_detail(screen, (struct box){ box.y + box.height, box.x,
						  height, box.width });
	}
	draw_table(screen, box);
}

void screen_draw(struct screen *screen)
{
	struct box box = { 0, 0, LINES - 1, COLS };
	struct pen bar = pen_in((struct box){ LINES - 1, 0, 1, COLS }, 0);

	erase();
	screen->spot_count = 0;
	if (screen->mode == MODE_HELP) {
		draw_help((struct box){ 0, 0, LINES, COLS });
		refresh();
		return;
	}

	box.y = draw_header(screen, most(LINES / 2, 1));
	box.height -= box.y;
	draw_tabs(screen, box);
	box.y++;
	box.height--;
	draw_body(screen, box);

	if (screen->mode == MODE_TABLE)
		draw_key_bar(screen, &bar);
	else
		draw_menu_bar(screen, &bar);
	put_until(&bar, STYLE_SELECTED, COLS);
	refresh();
}
