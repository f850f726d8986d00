// SPDX-License-Identifier: GPL-2.0-only
/* The table on the screen. */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "screen.h"

#define LAST_RANK 20
#define ROOM_FOR_BRANCHES 8
#define ROOM_FOR_COMMANDS 20 /* more, before any lesser column is added */
#define MAJOR_PERCENT 1 /* of the machine's power: such a row stands out */
#define WIDEST_HISTORY 40

struct layout {
	struct column_list list;
	int widths[COLUMNS]; /* by place in the list */
	int width;
};

static int least_width(enum column_id id)
{
	return columns[id].width + 1;
}

struct column_list screen_columns(const struct screen *screen, int width)
{
	enum view_id view = screen->options->view;
	enum column_id sort = table_sort_column(&screen->table);
	uint64_t set = UINT64_C(1) << sort | WITH(NAME);

	if (screen->options->columns[view].count)
		return screen->options->columns[view];

	width -= columns[COLUMN_NAME].width;
	if (column_among(COLUMN_DEPTH, view_columns(view)))
		width -= ROOM_FOR_BRANCHES;
	if (sort != COLUMN_NAME)
		width -= least_width(sort);
	for (int rank = 0; rank <= LAST_RANK; rank++) {
		uint64_t more = 0;

		for (int id = 0; id < COLUMNS; id++)
			if (columns[id].rank == rank &&
			    column_among(id, views[view].screen & ~set)) {
				more |= UINT64_C(1) << id;
				width -= least_width(id);
			}
		if (width < 0 && rank > 1)
			break;
		set |= more;
		if (more & WITH(COMMAND))
			width -= ROOM_FOR_COMMANDS;
	}
	return column_list_of(set);
}

static int text_cell_width(const struct table *table, struct row *row,
			   enum column_id id)
{
	char *text = text_escaped(cell(table, row, id).text ?: "", "");
	int width = text_width(text);

	free(text);
	if (id == COLUMN_NAME) {
		text = row_branches(row);
		width += text_width(text) + text_width(row_note(row).chars);
		free(text);
	}
	return width;
}

/* The widest of those in sight. */
static int wanted_width(const struct screen *screen, enum column_id id)
{
	const struct table *table = &screen->table;
	const struct place *place = &screen->place;
	int end = least(place->first + place->page, (int)table->count);
	int width = 0;

	for (int i = place->first; i < end; i++)
		width = most(width,
			     text_cell_width(table, table->shown[i], id));
	return width;
}

/* Spare room goes to names that need it, then to history, then to the last. */
static struct layout lay_out(const struct screen *screen, int width)
{
	struct layout layout = { .list = screen_columns(screen, width) };
	const enum column_id *ids = layout.list.ids;
	int last = (int)layout.list.count - 1, spare = width + 1;

	for (int i = 0; i <= last; i++) {
		layout.widths[i] = columns[ids[i]].width;
		spare -= least_width(ids[i]);
	}
	for (int i = 0; i < last; i++)
		if (ids[i] >= COLUMN_NAME) {
			int more = least(wanted_width(screen, ids[i]) -
						 layout.widths[i],
					 spare);

			layout.widths[i] += most(more, 0);
			spare -= most(more, 0);
		}
	for (int i = 0; i <= last; i++)
		if (ids[i] == COLUMN_HISTORY && spare > 0) {
			int more = least(spare / 3,
					 WIDEST_HISTORY - layout.widths[i]);

			layout.widths[i] += more;
			spare -= more;
		}
	if (columns[ids[last]].type == TYPE_TEXT)
		layout.widths[last] = most(layout.widths[last] + most(spare, 0),
					   wanted_width(screen, ids[last]));
	for (int i = 0; i <= last; i++)
		layout.width += layout.widths[i] + !!i;
	return layout;
}

static void draw_heading(struct screen *screen, const struct layout *layout,
			 struct pen pen)
{
	const struct glyphs *glyph = glyphs();

	for (size_t i = 0; i < layout->list.count; i++) {
		enum column_id id = layout->list.ids[i];
		const struct column *column = &columns[id];
		bool sorted = id == table_sort_column(&screen->table);
		enum style style = sorted ? STYLE_SORTED : STYLE_HEADING;
		int x = pen.x, end = x + layout->widths[i];
		int length = (int)strlen(column->title);

		/* A scaled value's usual unit ends short of its column. */
		if (column->type == TYPE_WATTS || column->type == TYPE_JOULES)
			put_until(&pen, style,
				  end - most(length, 2) - (length < 7 ? 2 : 0));
		else if (!column_is_text(id))
			put_until(&pen, style, end - length);
		put(&pen, style, column->title);
		if (sorted)
			put(&pen, style,
			    table_rises(&screen->table) ? glyph->rising :
							  glyph->falling);
		put_until(&pen, style, end + 1);
		screen_add_spot(screen,
				(struct spot){ { pen.y, x, 1, pen.x - x },
					       screen_sort_by,
					       (int)id });
	}
	put_until(&pen, STYLE_HEADING, pen.right);
}

static void draw_name(struct pen *pen, const struct row *row, enum style style)
{
	struct text note = row_note(row);
	char *branches = row_branches(row);
	struct pen name;

	put(pen, STYLE_FAINT, branches);
	free(branches);
	/* The note says more than the end of a long name. */
	name = *pen;
	name.right = most(pen->right - text_width(note.chars),
			  least(pen->x + 4, pen->right));
	put_name(&name, row->kind == ROW_OTHER ? STYLE_FAINT : style,
		 row->name);
	pen->x = name.x;
	put(pen, style == STYLE_FAINT ? style : STYLE_NOTICE, note.chars);
}

static enum style grade_style(uint64_t grade)
{
	return grade == ETOP_CONFIDENCE_HIGH   ? STYLE_TASKS :
	       grade == ETOP_CONFIDENCE_MEDIUM ? STYLE_NOTICE :
						 STYLE_UNATTRIBUTED;
}

static void draw_cell(struct pen pen, const struct table *table,
		      struct row *row, enum column_id id, int width)
{
	struct value value = cell(table, row, id);
	bool drawing = or_zero(row->use.gain[MEASURE_UJ]);
	enum style style = drawing && value.number != 0 ? STYLE_PLAIN :
							  STYLE_FAINT;
	bool major = cell(table, row, COLUMN_SHARE).number >= MAJOR_PERCENT;
	enum style strong = major   ? STYLE_STRONG :
			    drawing ? STYLE_PLAIN :
				      STYLE_FAINT;
	char *line;

	if (isnan(value.number) && !column_is_text(id))
		style = STYLE_FAINT;
	pen.right = least(pen.right, pen.x + width);
	switch (columns[id].type) {
	case TYPE_WATTS:
		put_scaled(&pen, id == COLUMN_WATTS ? strong : style,
			   scaled_watts(value.number));
		break;
	case TYPE_JOULES:
		pen.x += width - SCALED_WIDTH;
		put_scaled(&pen, style, scaled_joules(value.integer));
		break;
	case TYPE_DECIMAL:
	case TYPE_SECONDS:
		put_format(
			&pen, style, "%*s", width,
			text_number(value.number, value.number < 999.95).chars);
		break;
	case TYPE_HISTORY:
		line = row_sparkline(table, row, width);
		put(&pen,
		    pen.selected ? STYLE_SELECTED_CHART :
		    major	 ? STYLE_TASKS :
				   STYLE_FAINT,
		    line);
		free(line);
		break;
	case TYPE_GRADE:
		put(&pen,
		    major && value.text ? grade_style(value.integer) :
					  STYLE_FAINT,
		    value.text ?: "-");
		break;
	case TYPE_TEXT:
		if (id == COLUMN_NAME)
			draw_name(&pen, row, strong);
		else
			put_name(&pen, id >= COLUMN_PATH ? STYLE_FAINT : style,
				 value.text ?: "");
		break;
	case TYPE_FLAG:
		if (value.integer != ETOP_ABSENT)
			put_format(&pen, style, "%*s", width,
				   value.integer ? "yes" : "no");
		break;
	default:
		/* A number that is too long may overlap, but is never cut. */
		pen.right += SCALED_WIDTH;
		if (value.integer != ETOP_ABSENT)
			put_format(&pen, style, "%*" PRIu64, width,
				   value.integer);
	}
}

static void draw_row(struct screen *screen, const struct layout *layout,
		     struct pen pen, struct row *row)
{
	struct pen band = pen;

	if (pen.selected)
		put_until(&band, STYLE_SELECTED, pen.right);
	for (size_t i = 0; i < layout->list.count; i++) {
		draw_cell(pen, &screen->table, row, layout->list.ids[i],
			  layout->widths[i]);
		pen.x += layout->widths[i] + 1;
	}
}

static void select_row(struct screen *screen, int index)
{
	screen->following = false;
	screen_select(screen, index);
}

static const char *why_empty(const struct screen *screen)
{
	if (screen->away)
		return "";
	if (screen->table.view == VIEW_THREADS &&
	    !screen->snapshot->threads.taken)
		return screen->paused ?
			       "Threads are read once you resume with Z." :
			       "Reading the threads...";
	return "Nothing to show.";
}

void draw_table(struct screen *screen, struct box box)
{
	const struct table *table = &screen->table;
	struct place *place = &screen->place;
	struct layout layout;
	struct pen pen;
	int lines;

	place_settle(place, (int)table->count, box.height - 1);
	lines = least(box.height - 1, (int)table->count - place->first);
	layout = lay_out(screen, box.width);
	screen->shift = most(least(screen->shift, layout.width - box.width), 0);

	for (int line = 0; line <= lines; line++) {
		int index = place->first + line - 1;

		pen = pen_in(box, line);
		pen.x -= screen->shift;
		pen.selected = line && index == place->selected;
		if (line)
			draw_row(screen, &layout, pen, table->shown[index]);
		else
			draw_heading(screen, &layout, pen);
	}
	screen_add_spot(screen,
			(struct spot){ { box.y + 1, box.x, lines, box.width },
				       select_row,
				       place->first });
	if (!table->count) {
		pen = pen_in(box, 2);
		put_format(&pen, STYLE_FAINT, " %s", why_empty(screen));
	}
}
