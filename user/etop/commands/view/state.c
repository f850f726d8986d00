// SPDX-License-Identifier: GPL-2.0-only
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include <curses.h>

#include "snapshot/sampler.h"
#include "state.h"

bool place_press(struct place *place, int code)
{
	int page = code == KEY_NPAGE ? place->page : -place->page;

	if (code == KEY_UP || code == KEY_DOWN) {
		place->selected += code == KEY_DOWN ? 1 : -1;
	} else if (code == KEY_PPAGE || code == KEY_NPAGE) {
		place->selected += page;
		place->first += page;
	} else if (code == KEY_HOME || code == KEY_END) {
		place->selected = code == KEY_END ? INT_MAX : 0;
	} else {
		return false;
	}
	return true;
}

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
	for (int part = 0; part < SUMMARY_PARTS; part++)
		screen->graph[0][part] =
			snapshot->processes.taken ?
				(float)fmax(summary_part(snapshot, part, false)
						    .drawn.watts,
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
	return SAMPLE_CGROUPS | SAMPLE_CORES | SAMPLE_NAMES | SAMPLE_BATTERY |
	       views[view].needs | (threads ? SAMPLE_THREADS : 0);
}

void history_forget(struct history *history)
{
	while (history->count)
		free(history->lines[--history->count].text);
}

void screen_free(struct screen *screen)
{
	history_forget(&screen->history);
	free(screen->history.lines);
	free(screen->targets.processes);
	table_free(&screen->table);
	free(screen->menu);
}

void screen_add_spot(struct screen *screen, struct spot spot)
{
	if (screen->spot_count < MOST_SPOTS)
		screen->spots[screen->spot_count++] = spot;
}

void screen_show_view(struct screen *screen, int view)
{
	screen->options->view = view;
	screen->place.selected = screen->shift = 0;
	screen->following &= view <= VIEW_TREE;
	screen->mode = MODE_TABLE;
	screen_refill(screen);
}

void screen_sort_by(struct screen *screen, int column)
{
	struct options *options = screen->options;

	if (column == (int)table_sort_column(&screen->table)) {
		options->rising = !table_rises(&screen->table);
		options->sort = column;
	} else {
		options_sort_by(options, column);
	}
	screen_refill(screen);
}
