// SPDX-License-Identifier: GPL-2.0-only
/* Lists to choose from at the left, and lines to type in at the bottom. */
#include <langinfo.h>
#include <limits.h>
#include <signal.h>
#include <string.h>

#include <curses.h>

#include "snapshot/names.h"
#include "screen.h"
#include "base/util.h"

#define ERASE_LINE_KEY 21 /* Ctrl-U */
#define DELETE_KEY 127

static const char *const captions[] = {
	[MODE_SEARCH] = "Search",
	[MODE_FILTER] = "Filter",
	[MODE_DELAY] = "Seconds between frames",
	[MODE_SORT] = "Sort by",
	[MODE_COLUMNS] = "Columns",
	[MODE_USER] = "Show the processes of",
	[MODE_SIGNAL] = "Send a signal",
};

static bool is_enter(int code)
{
	return code == '\n' || code == '\r' || code == KEY_ENTER;
}

/* Lines */

/* From the selection itself if @step is 0, and around the ends. */
static void search_on(struct screen *screen, int step)
{
	int count = (int)screen->table.count;

	screen->rejected = *screen->input;
	for (int i = 0; screen->rejected && i < count; i++) {
		int offset = step ? step * (i + 1) : i;
		int index = (screen->place.selected + offset + count) % count;

		if (row_matches(screen->table.shown[index], screen->input)) {
			screen_select(screen, index);
			screen->following = true;
			screen->rejected = false;
		}
	}
}

static void edit(char *input, int code)
{
	bool utf8 = !strcmp(nl_langinfo(CODESET), "UTF-8");
	size_t length = strlen(input);

	if (code == KEY_BACKSPACE || code == DELETE_KEY || code == '\b') {
		while (length && (input[--length] & 0xc0) == 0x80 && utf8)
			continue;
	} else if (code == ERASE_LINE_KEY || code == ESCAPE_KEY) {
		length = 0;
	} else if (code >= ' ' && code <= UCHAR_MAX &&
		   length < LONGEST_FILTER) {
		input[length++] = (char)code;
	}
	input[length] = '\0';
}

static void press_in_line(struct screen *screen, int code)
{
	bool done = is_enter(code) || code == ESCAPE_KEY;

	edit(screen->input, code);
	if (screen->mode == MODE_FILTER) {
		memcpy(screen->options->filter, screen->input,
		       sizeof(screen->input));
		place_press(&screen->place, code);
		screen_refill(screen);
	} else if (screen->mode == MODE_SEARCH) {
		search_on(screen,
			  (code == KEY_F(3) || code == KEY_DOWN) -
				  (code == KEY_F(15) || code == KEY_UP));
	} else {
		screen->rejected =
			done && *screen->input &&
			!options_set_delay(screen->options, screen->input);
		done &= !screen->rejected;
	}
	if (done)
		screen->mode = MODE_TABLE;
}

/* Lists */

static void offer(struct screen *screen, uint32_t item, bool selected)
{
	if (selected)
		screen->menu_place.selected = (int)screen->menu_count;
	screen->menu = make_room(screen->menu, &screen->menu_capacity,
				 screen->menu_count, sizeof(item));
	screen->menu[screen->menu_count++] = item;
}

static void offer_users(struct screen *screen)
{
	struct options all = { .sort = COLUMN_NAME,
			       .rising = true,
			       .user = ANY_USER };
	struct table users = { 0 };

	offer(screen, ANY_USER, true);
	table_fill(&users, screen->snapshot, &all, VIEW_USERS);
	for (size_t i = 0; i < users.count; i++)
		if (users.shown[i]->uid != ANY_USER)
			offer(screen, users.shown[i]->uid,
			      users.shown[i]->uid == screen->options->user);
	table_free(&users);
}

void menu_open(struct screen *screen, int mode)
{
	enum view_id view = screen->options->view;

	if (view >= VIEW_SCOPE && mode != MODE_DELAY)
		return;
	/* The rows go on moving while the menu is open. */
	if (mode == MODE_SIGNAL &&
	    !targets_choose(&screen->targets, &screen->table,
			    screen_selected(screen))) {
		screen->message = text_format(
			"To send a signal, select a live process, program or application.");
		return;
	}
	screen->mode = mode;
	screen->rejected = false;
	screen->following = mode == MODE_SIGNAL;
	screen->menu_place = (struct place){ 0 };
	screen->menu_count = 0;
	*screen->input = 0;
	if (mode == MODE_FILTER)
		memcpy(screen->input, screen->options->filter,
		       sizeof(screen->input));

	if (mode == MODE_USER)
		offer_users(screen);
	for (int signal = 1; mode == MODE_SIGNAL && sigabbrev_np(signal);
	     signal++)
		offer(screen, signal, signal == SIGTERM);
	for (int id = 0; id < COLUMNS; id++)
		if ((mode == MODE_SORT || mode == MODE_COLUMNS) &&
		    column_among(id, view_columns(view)))
			offer(screen, id,
			      mode == MODE_SORT &&
				      id == (int)table_sort_column(
						    &screen->table));
}

/* Where the column is, or would go. */
static size_t place_of(const struct column_list *list, enum column_id id)
{
	size_t place = 0;

	for (size_t i = 0; i < list->count; i++) {
		if (list->ids[i] == id)
			return i;
		if (list->ids[i] < id)
			place = i + 1;
	}
	return place;
}

static bool has_column(const struct column_list *list, enum column_id id)
{
	size_t place = place_of(list, id);

	return place < list->count && list->ids[place] == id;
}

/* Without any, the view is back to those that fit. */
static void toggle_column(struct screen *screen, enum column_id id)
{
	struct column_list list = screen_columns(screen, COLS);
	size_t place = place_of(&list, id);
	enum column_id *at = list.ids + place;

	if (has_column(&list, id)) {
		memmove(at, at + 1, (--list.count - place) * sizeof(id));
	} else {
		memmove(at + 1, at, (list.count++ - place) * sizeof(id));
		*at = id;
	}
	screen->options->columns[screen->options->view] = list;
}

static void choose(struct screen *screen, int index)
{
	uint32_t item = screen->menu[index];

	screen->menu_place.selected = index;
	if (screen->mode == MODE_COLUMNS) {
		toggle_column(screen, item);
		return;
	}
	if (screen->mode == MODE_SORT)
		options_sort_by(screen->options, item);
	else if (screen->mode == MODE_SIGNAL)
		screen->signal_wanted = (int)item;
	else
		screen->options->user = item;
	screen->mode = MODE_TABLE;
	screen_refill(screen);
}

void menu_press(struct screen *screen, int code)
{
	struct place *place = &screen->menu_place;

	if (screen->mode < MODE_SORT)
		press_in_line(screen, code);
	else if (place_press(place, code))
		place_settle(place, (int)screen->menu_count, place->page);
	else if (is_enter(code) || code == ' ')
		choose(screen, place->selected);
	else if (code == ESCAPE_KEY || code == 'q' || code == KEY_F(10))
		screen->mode = MODE_TABLE;
}

static struct text item_name(enum mode mode, uint32_t item)
{
	if (mode == MODE_SIGNAL)
		return text_format("%2u SIG%s", item, sigabbrev_np((int)item));
	if (mode == MODE_USER)
		return text_format("%s", user_name(item) ?: "all users");
	return text_format("%s", columns[item].name);
}

void draw_menu(struct screen *screen, struct box box)
{
	struct column_list shown = screen_columns(screen, COLS);
	struct place *place = &screen->menu_place;
	struct pen pen = pen_in(box, 0);
	int lines;

	put_format(&pen, STYLE_HEADING, " %-*s", box.width,
		   captions[screen->mode]);
	place_settle(place, (int)screen->menu_count, box.height - 1);
	lines = least(box.height - 1, (int)screen->menu_count - place->first);
	for (int line = 0; line < lines; line++) {
		uint32_t item = screen->menu[place->first + line];

		pen = pen_in(box, 1 + line);
		pen.selected = place->first + line == place->selected;
		put(&pen, STYLE_LABEL,
		    screen->mode != MODE_COLUMNS ? " " :
		    has_column(&shown, item)	 ? " [x] " :
						   " [ ] ");
		put_name(&pen, STYLE_PLAIN,
			 item_name(screen->mode, item).chars);
		put_until(&pen, STYLE_PLAIN, pen.right);
	}
	screen_add_spot(screen,
			(struct spot){ { box.y + 1, box.x, lines, box.width },
				       choose,
				       place->first });
}

void draw_key(struct screen *screen, struct pen *pen, int code,
	      const char *name, const char *label)
{
	int x = pen->x;

	put(pen, STYLE_PLAIN, name);
	put_format(pen, STYLE_SELECTED, "%s ", label);
	screen_add_spot(screen, (struct spot){ { pen->y, x, 1, pen->x - x },
					       NULL,
					       code });
}

void draw_menu_bar(struct screen *screen, struct pen *pen)
{
	enum mode mode = screen->mode;

	if (mode == MODE_SEARCH)
		draw_key(screen, pen, KEY_F(3), "F3", "Next");
	if (mode == MODE_COLUMNS)
		draw_key(screen, pen, ' ', "Space", "Toggle");
	else
		draw_key(screen, pen, '\n', "Enter",
			 mode == MODE_SIGNAL ? "Send" : "Done");
	draw_key(screen, pen, ESCAPE_KEY, "Esc",
		 mode == MODE_FILTER  ? "Clear" :
		 mode == MODE_COLUMNS ? "Done" :
					"Cancel");

	if (mode == MODE_SORT || mode == MODE_COLUMNS) {
		const struct column *column =
			&columns[screen->menu[screen->menu_place.selected]];

		put_format(pen, STYLE_SELECTED, "  %s: %s", column->title,
			   column->help);
	} else if (mode == MODE_SIGNAL) {
		put_format(pen, STYLE_SELECTED, "  To %s",
			   screen->targets.name.chars);
	} else if (mode < MODE_SORT) {
		pen->x++;
		put_format(pen, STYLE_SELECTED, " %s: ", captions[mode]);
		put_name(pen, STYLE_SELECTED, screen->input);
		put(pen, STYLE_SELECTED, "_ ");
		if (screen->rejected)
			put(pen, STYLE_BADGE,
			    mode == MODE_SEARCH ? " not found " :
						  " 0 to 86400 ");
	}
}
