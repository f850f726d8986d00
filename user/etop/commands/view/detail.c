// SPDX-License-Identifier: GPL-2.0-only
/* The pane about the selected row: its history, classes and threads. */
#include <math.h>

#include "screen.h"

#define FACT_LINES 4
#define FACTS_WIDTH 32
#define THREADS_WIDTH 38 /* the least */
#define WIDEST_THREADS 56

static void draw_caption(const struct screen *screen, struct row *row,
			 struct pen pen)
{
	struct value pid = cell(&screen->table, row, COLUMN_PID);
	const char *more = row->service ? row->account->cgroup.path :
					  row_command(row);

	put(&pen, STYLE_HEADING, " ");
	put_name(&pen, STYLE_HEADING, row->name);
	put(&pen, STYLE_HEADING, row_note(row).chars);
	if (!isnan(pid.number))
		put_format(&pen, STYLE_HEADING, ", PID %.0f", pid.number);
	if (row->child)
		put(&pen, STYLE_HEADING, ", with all below it");
	if (more && *more) {
		put(&pen, STYLE_HEADING, ": ");
		put_name(&pen, STYLE_HEADING, more);
	}
	put_until(&pen, STYLE_HEADING, pen.right);
}

static void draw_recent_power(const struct row *row, struct box box)
{
	const float *history = row->use.history;
	int room = box.width - AXIS_WIDTH;
	int points = least(room, USE_HISTORY);
	double scale = 0;

	if (points <= 0)
		return;
	for (int i = 0; i < points; i++)
		scale = fmax(scale, history[i]);
	scale = round_scale(scale);
	box = paint_axis(box, scale);
	for (int i = 0; i < room; i++)
		paint_stack(
			box, room - 1 - i,
			&(struct layer){ STYLE_TASKS,
					 history[i * points / room] / scale },
			1);
}

static void draw_fact(struct pen pen, const char *name, double watts,
		      uint64_t uj)
{
	put_format(&pen, STYLE_LABEL, " %-11s", name);
	put_scaled(&pen, isnan(watts) ? STYLE_FAINT : STYLE_STRONG,
		   scaled_watts(watts));
	pen.x++;
	put_scaled(&pen, uj == ETOP_ABSENT ? STYLE_FAINT : STYLE_PLAIN,
		   scaled_joules(uj));
}

static uint64_t of_devices(const uint64_t measures[MEASURES])
{
	return plus(measures[MEASURE_GPU_UJ], measures[MEASURE_OTHER_UJ]);
}

static void draw_facts(const struct screen *screen, struct row *row,
		       struct box box)
{
	const struct table *table = &screen->table;
	const struct use *use = &row->use;
	const char *grade = confidence_name(use_confidence(use));
	struct pen pen;
	int line = 0;

	draw_fact(pen_in(box, line++), "CPU",
		  cell(table, row, COLUMN_CPU_WATTS).number,
		  cell(table, row, COLUMN_CPU_JOULES).integer);
	draw_fact(pen_in(box, line++), "DRAM",
		  cell(table, row, COLUMN_DRAM_WATTS).number,
		  cell(table, row, COLUMN_DRAM_JOULES).integer);
	if (or_zero(of_devices(use->sum)))
		draw_fact(pen_in(box, line++), "GPU, other",
			  etop_joules(of_devices(use->gain)) /
				  screen->snapshot->task_seconds,
			  of_devices(use->sum));
	draw_fact(pen_in(box, line++), "children", NAN,
		  cell(table, row, COLUMN_CHILDREN_JOULES).integer);
	pen = pen_in(box, line);
	put_format(&pen, STYLE_LABEL, " %-11s", "confidence");
	if (grade)
		put_format(&pen, STYLE_PLAIN, "%s, within %.0f%%", grade,
			   ceil(100 * (double)use->uncertainty_uj /
				(double)use->lifetime_uj));
	else
		put(&pen, STYLE_FAINT, "   -");
}

static void draw_thread(const struct table *threads, struct row *row,
			struct pen pen)
{
	struct value tid = cell(threads, row, COLUMN_TID);
	enum style style = or_zero(row->use.gain[MEASURE_UJ]) ? STYLE_PLAIN :
								STYLE_FAINT;

	put_format(&pen, style, "%7s ", text_number(tid.number, 0).chars);
	put_scaled(&pen, style,
		   scaled_watts(cell(threads, row, COLUMN_WATTS).number));
	put_scaled(&pen, style,
		   scaled_joules(cell(threads, row, COLUMN_JOULES).integer));
	put_name(&pen, style, row->kind == ROW_TASK ? row->name : "(ended)");
}

/* This is the view of threads, for one process. */
static void draw_threads(const struct screen *screen, pid_t pid, struct box box)
{
	struct options options = { .sort = COLUMN_WATTS,
				   .share_idle = screen->options->share_idle,
				   .user = ANY_USER,
				   .pid_count = 1,
				   .pids = { pid } };
	struct pen pen = pen_in(box, 0);
	struct table threads = { 0 };

	table_fill(&threads, screen->snapshot, &options, VIEW_THREADS);
	put(&pen, STYLE_LABEL, "    TID  POWER  ENERGY  THREAD");
	for (int i = 0; i < least((int)threads.count, box.height - 1); i++) {
		pen = pen_in(box, 1 + i);
		if (i == box.height - 2 && (int)threads.count > i + 1)
			put_format(&pen, STYLE_FAINT, "%8sand %d more", "",
				   (int)threads.count - i);
		else
			draw_thread(&threads, threads.shown[i], pen);
	}
	if (!screen->snapshot->threads.taken) {
		pen = pen_in(box, 1);
		put(&pen, STYLE_FAINT, "    Not read yet.");
	}
	table_free(&threads);
}

void draw_detail(struct screen *screen, struct box box)
{
	struct row *row = screen_selected(screen);
	struct box side;

	if (!row)
		return;
	draw_caption(screen, row, pen_in(box, 0));
	box.y++;
	box.height--;

	side = box;
	side.width =
		least(least(most(box.width / 3, THREADS_WIDTH), WIDEST_THREADS),
		      box.width / 2);
	box.width -= side.width + 1;
	side.x += box.width + 1;
	if (row_command(row)) {
		struct box facts = box;

		if (box.width >= FACTS_WIDTH + USE_HISTORY) {
			facts.width = FACTS_WIDTH;
			box.width -= facts.width;
			facts.x += box.width + 1;
		} else {
			facts.height = least(
				FACT_LINES +
					!!or_zero(of_devices(row->use.sum)),
				box.height);
			box.height -= facts.height;
			facts.y += box.height;
		}
		draw_facts(screen, row, facts);
		draw_threads(screen, row->account->task.pid, side);
	} else {
		draw_facts(screen, row, side);
	}
	draw_recent_power(row, box);
}
