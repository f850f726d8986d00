// SPDX-License-Identifier: GPL-2.0-only
/* The viewer's loop: take a snapshot, show it, wait. */
#include <errno.h>
#include <stdlib.h>

#include "commands.h"
#include "diagnosis.h"
#include "sampler.h"
#include "screen.h"
#include "util.h"

struct view {
	const struct options *options;
	struct sampler sampler;
	struct frame frame;
	long frames_shown;
};

static bool is_over(const struct view *view)
{
	return view->options->frames &&
	       view->frames_shown >= view->options->frames;
}

static int take_frame(struct view *view)
{
	const struct snapshot *snapshot = &view->sampler.now;
	int err = sampler_take(&view->sampler);

	if (err)
		return err;
	table_fill(&view->frame.processes, &snapshot->processes, view->options);
	table_fill(&view->frame.threads, &snapshot->threads, view->options);
	return 0;
}

static int run_batch(struct view *view)
{
	for (; !is_over(view); view->frames_shown++) {
		struct timespec left = sampler_time_left(&view->sampler);
		int err;

		nanosleep(&left, NULL);
		err = take_frame(view);
		if (err)
			return err;
		if (view->options->json)
			write_json(stdout, &view->frame);
		else
			write_plain(stdout, &view->frame);
		flush_output();
	}
	return 0;
}

static int run_screen(struct view *view, struct screen *screen)
{
	struct sampler *sampler = &view->sampler;
	int err = 0;

	/* The last frame stays up for its interval, or nobody would see it. */
	while (!err) {
		struct timespec left = sampler_time_left(sampler);

		screen_draw(screen, &view->frame);
		screen_wait(screen, &left);
		if (screen->quit)
			break;

		left = sampler_time_left(sampler);
		if (!left.tv_sec && !left.tv_nsec) {
			if (is_over(view))
				break;
			view->frames_shown++;
		} else if (screen->threads == sampler->threads) {
			continue;
		}
		sampler->threads = screen->threads;
		err = take_frame(view);
	}
	return err;
}

static int run(struct view *view)
{
	struct screen screen = { .threads = view->options->threads };
	int err = take_frame(view);

	if (err)
		return err;
	if (view->options->batch || !screen_open())
		return run_batch(view);
	err = run_screen(view, &screen);
	screen_close();
	return err;
}

static int check_pids(struct etop *etop, const struct options *options)
{
	for (size_t i = 0; i < options->pid_count; i++) {
		pid_t pid = options->pids[i];
		struct etop_task task;

		if (etop_get_process(etop, pid, ETOP_NO_WAIT, &task,
				     sizeof(task)) == -ESRCH)
			return fail("-p %d: no such process", pid);
	}
	return 0;
}

int view_main(const struct options *options)
{
	struct cpu cpu = cpu_identify();
	struct view view = {
		.options = options,
		.sampler = { .etop = etop_open(),
			     .threads = options->threads,
			     .delay_s = options->delay_s },
		.frame = { .cpu = &cpu, .snapshot = &view.sampler.now },
	};
	int status, err;

	if (!view.sampler.etop) {
		struct machine machine = machine_examine(-errno);

		return fail_with(diagnose(&machine));
	}

	status = check_pids(view.sampler.etop, options);
	err = status ? 0 : run(&view);
	if (err == -ESTALE)
		status = fail("the module was reloaded: start etop again");
	else if (err)
		status = fail("%s", etop_strerror(err));

	table_free(&view.frame.processes);
	table_free(&view.frame.threads);
	sampler_close(&view.sampler);
	return status;
}
