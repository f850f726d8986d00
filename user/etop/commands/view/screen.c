// SPDX-License-Identifier: GPL-2.0-only
/* Where the parts of the screen go. */
#include <string.h>

#include <curses.h>

#include "screen.h"

#define MENU_WIDTH 24
#define DETAIL_HEIGHT 9 /* the least */
#define FEWEST_TABLE_LINES 3

/* Of the tabs up to @last, if each takes so many blanks. */
static int tabs_width(int last, int blanks)
{
	int width = 0;

	for (int view = 0; view <= last; view++)
		width += (int)strlen(views[view].title) + blanks;
	return width;
}

static void draw_tabs(struct screen *screen, struct box box)
{
	int blanks = tabs_width(VIEWS - 1, 2) <= box.width ? 2 : 1;
	struct pen pen = pen_in(box, 0);

	/* On a narrow screen, the chosen one stays in sight. */
	pen.x -= most(tabs_width(screen->options->view, blanks) - box.width, 0);

	for (int view = 0; view < VIEWS; view++) {
		bool chosen = view == (int)screen->options->view;
		int x = pen.x;

		put(&pen, chosen && blanks > 1 ? STYLE_HEADING : STYLE_LABEL,
		    " ");
		put_format(&pen, chosen ? STYLE_HEADING : STYLE_LABEL, "%s%*s",
			   views[view].title, blanks - 1, "");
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
	if (screen->options->view == VIEW_HISTORY) {
		draw_history(screen, box);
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
