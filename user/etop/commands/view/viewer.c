// SPDX-License-Identifier: GPL-2.0-only
/* The viewer's loops: take a snapshot, show it, wait. */
#include <errno.h>
#include <stdlib.h>

#include "batch.h"
#include "commands/commands.h"
#include "system/diagnosis.h"
#include "system/invoker.h"
#include "memory.h"
#include "snapshot/sampler.h"
#include "terminal.h"
#include "base/util.h"

static const char back_again[] =
	"The module was loaded again: its totals start from zero.";

static bool is_over(const struct options *options, long frames)
{
	return options->frames && frames >= options->frames;
}

/* Frames for which the module was away count too, so that -n always ends. */
static int run_batch(struct sampler *sampler, struct batch *batch)
{
	int err = 0;

	for (long frames = 0; !is_over(batch->options, frames);) {
		struct timespec left = sampler_time_left(sampler);
		unsigned long reloads = sampler->reloads;
		bool was_away = sampler->away;

		nanosleep(&left, NULL);
		err = sampler_take(sampler);
		if (err && !sampler->away)
			break;
		if (sampler->reloads != reloads) {
			fail("%s", back_again);
			continue;
		}
		if (!err)
			batch_write(batch, &sampler->now);
		else if (!was_away)
			fail("The module is not loaded: waiting for it.");
		flush_output();
		frames++;
	}
	return err;
}

static int take_for(struct screen *screen, struct sampler *sampler)
{
	unsigned long reloads = sampler->reloads;
	int err = sampler_take(sampler);

	if (err && !sampler->away)
		return err;
	screen->away = sampler->away;
	if (sampler->reloads != reloads) {
		screen->message = text_format("%s", back_again);
		/* Their accounts' ids now belong to other processes. */
		screen->targets.count = 0;
	}
	if (screen->reset_wanted && !err) {
		snapshot_reset(&sampler->now);
		screen->message = text_format("Totals now count from zero.");
	}
	screen->reset_wanted = false;
	screen_advance(screen);
	return 0;
}

/* What keys have asked for beyond the screen itself. */
static void carry_out(struct screen *screen, struct memory *memory,
		      struct etop *etop)
{
	struct text complaint = memory_update(memory, screen->options);

	if (*complaint.chars)
		screen->message = complaint;
	if (screen->signal_wanted)
		screen->message = targets_signal(&screen->targets, etop,
						 screen->signal_wanted);
	screen->signal_wanted = 0;
}

static int run_screen(struct sampler *sampler, struct screen *screen,
		      struct memory *memory)
{
	long frames = 0;
	int err = 0;

	screen_refill(screen);
	/* The last frame stays up for its interval, or nobody would see it. */
	while (!err) {
		struct timespec left;

		screen_draw(screen);
		left = sampler_time_left(sampler);
		terminal_wait(screen, screen->paused ? NULL : &left);
		carry_out(screen, memory, sampler->etop);
		if (screen->quit)
			break;

		/* Threads stay wanted, or their sums and history would end. */
		sampler->wanted = (sampler->wanted & SAMPLE_THREADS) |
				  screen_needs(screen);
		sampler->delay_s = screen->options->delay_s;
		sampler->hurried |= screen->reset_wanted;
		left = sampler_time_left(sampler);
		if (screen->paused || left.tv_sec || left.tv_nsec)
			continue;
		if (is_over(screen->options, frames++))
			break;
		err = take_for(screen, sampler);
	}
	return err;
}

static int explain(int err)
{
	return err ? fail("%s", etop_strerror(err)) : 0;
}

static int print_frames(struct sampler *sampler, const struct options *options)
{
	struct cpu cpu = cpu_identify();
	struct batch batch = { .file = stdout,
			       .options = options,
			       .cpu = &cpu };
	int err;

	if (options->named[VIEW_HISTORY])
		return misused(
			"the view 'history' is for the screen: use 'etop report'");
	sampler->wanted = views[options->view].needs;
	if (options->format == FORMAT_TEXT)
		sampler->wanted |= SAMPLE_BATTERY;
	for (int view = 0; options->format == FORMAT_JSON && view < VIEWS;
	     view++)
		if (options->named[view] || view == VIEW_PROCESSES)
			sampler->wanted |= views[view].needs;

	err = sampler_take(sampler) ?: run_batch(sampler, &batch);
	table_free(&batch.table);
	return explain(err);
}

static int show_screen(struct sampler *sampler, struct options *options)
{
	struct cpu cpu = cpu_identify();
	struct tariff tariff = NO_TARIFF;
	struct screen screen = { .options = options,
				 .cpu = &cpu,
				 .snapshot = &sampler->now,
				 .tariff = &tariff };
	struct memory memory;
	int err;

	if (invoker_identify() || tariff_configure(&tariff))
		return EXIT_FAILURE;
	if (!terminal_open()) {
		options->batch = true;
		return print_frames(sampler, options);
	}
	screen.message = memory_recall(&memory, options);
	sampler->wanted = screen_needs(&screen);
	err = sampler_take(sampler) ?: run_screen(sampler, &screen, &memory);
	terminal_close();
	memory_free(&memory);
	screen_free(&screen);
	return explain(err);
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

int view_main(struct options *options)
{
	struct sampler sampler = { .etop = open_or_explain(),
				   .delay_s = options->delay_s };
	int status;

	if (!sampler.etop)
		return EXIT_FAILURE;
	status = check_pids(sampler.etop, options);
	if (!status)
		status = options->batch ? print_frames(&sampler, options) :
					  show_screen(&sampler, options);
	sampler_close(&sampler);
	return status;
}
