// SPDX-License-Identifier: GPL-2.0-only
/* The viewer: on any replies, and under any keys, clicks and window sizes. */
#include <curses.h>

#include "../../unit/snapshots.h"
#include "../fuzz.h"
#include "snapshot/sampler.h"
#include "commands/view/batch.h"
#include "commands/view/screen.h"

#define MOST_EVENTS 64

/* Bytes that are not simply typed. Each takes the next one or two. */
enum {
	FUNCTION_KEY = 1,
	CLICK,
	RESIZE,
};

static const struct cpu cpu = { .name = { "Abacus" } };

static void open_terminal(int lines, int columns)
{
	if (!stdscr) {
		/* Unlike fopen(), this leads out of the target's directory. */
		FILE *nowhere = allocated(tmpfile());

		CHECK(freopen("/dev/null", "r+", nowhere));
		CHECK(newterm("xterm", nowhere, nowhere));
		paint_start();
	}
	resizeterm(lines, columns);
}

static void print_frame(struct options *options, const struct snapshot *shown)
{
	struct batch batch = { .file = stdout,
			       .options = options,
			       .cpu = &cpu };
	char *json = NULL;
	size_t size;

	if (options->format == FORMAT_JSON)
		batch.file = allocated(open_memstream(&json, &size));
	batch_write(&batch, shown);
	table_free(&batch.table);
	if (options->format == FORMAT_JSON) {
		fclose(batch.file);
		check_json(json);
	}
}

/* To show each in every way would slow the search too much. */
static void show(const struct snapshot *shown, unsigned int choice)
{
	struct options options;
	struct screen screen = { .options = &options,
				 .cpu = &cpu,
				 .snapshot = shown,
				 .detail = true };

	parse_words(&options, "");
	options.format = choice / VIEW_HISTORY % (FORMAT_JSON + 1);
	for (int view = 0; view < VIEW_HISTORY; view++) {
		options.view = view;
		options.named[view] = true;
		if (view == (int)(choice % VIEW_HISTORY)) {
			screen_advance(&screen);
			screen_draw(&screen);
		}
		/* The scope is for the screen alone. */
		if (view != VIEW_SCOPE)
			print_frame(&options, shown);
		options.named[view] = false;
	}
	screen_free(&screen);
}

void fuzz_frames(char *input, size_t size)
{
	struct sampler sampler = { .wanted = ~0u };
	unsigned int choice = 0;

	for (size_t i = 0; i < size; i++)
		choice += (unsigned char)input[i];
	module_load(input, size);
	open_terminal(24, 132);
	sampler.etop = etop_open();
	for (int i = 0; sampler.etop && i < 2; i++)
		if (!sampler_take(&sampler) && i)
			show(&sampler.now, choice);
	sampler_close(&sampler);
}

static int take_byte(char **input)
{
	return **input ? (unsigned char)*(*input)++ : 0;
}

static void take_event(struct screen *screen, char **input)
{
	int byte = take_byte(input), first;

	if (byte > RESIZE) {
		screen_press(screen, byte);
		return;
	}
	first = take_byte(input);
	if (byte == FUNCTION_KEY) {
		screen_press(screen, KEY_CODE_YES + first);
		return;
	}
	if (byte == RESIZE)
		resizeterm(1 + first % 64, 1 + take_byte(input));
	screen_draw(screen);
	if (byte == CLICK)
		screen_click(screen, first % 64, take_byte(input));
}

void fuzz_keys(char *input, size_t size __attribute__((unused)))
{
	struct options options;
	struct screen screen = { .options = &options, .cpu = &cpu };

	while (now < snapshots + 2)
		busy_machine();
	open_terminal(24, 80);
	parse_words(&options, "");
	screen.snapshot = now;
	screen_advance(&screen);
	for (int i = 0; *input && i < MOST_EVENTS; i++)
		take_event(&screen, &input);
	screen_draw(&screen);
	CHECK(options.delay_s >= SHORTEST_DELAY_S &&
	      options.delay_s <= LONGEST_DELAY_S);
	screen_free(&screen);
}
