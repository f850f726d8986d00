// SPDX-License-Identifier: GPL-2.0-only
/* usage: load NAME NUMBER. Runs a load, and prints its result. */
#include "load.h"

static const struct load {
	const char *name;
	double (*run)(long number);
} loads[] = {
	{ "spinners", taken_from_spinners },
	{ "visitor", taken_with_a_visitor },
	{ "teach", teach_bare_timer },
	{ "loading", taken_after_loading },
	{ "recorder", recorder_memory },
	{ "desktop", desktop_schedule },
	{ "pipe", pipe_turn },
	{ "fork", fork_and_exit },
	{ "add-processes", add_processes },
	{ "add-threads", add_threads },
	{ "ring", ring_turn },
	{ "stat-files", stat_file },
	{ "library", library_row },
	{ "screen", screen_refresh },
	{ "batch", batch_refresh },
	{ "wakeups", wakeups },
	{ "timers", isolated_timers },
	{ "ipis", isolated_ipis },
	{ "burst", burst_error },
	{ "charged", charged_percent },
	{ "watched", watched_alone },
	{ "watched-callees", watched_with_callees },
	{ "bytes", kernel_bytes },
	{ "bytes-after-forks", bytes_after_forks },
	{ "growth", growth_over_forks },
};

int main(int argc, char **argv)
{
	for (size_t i = 0; argc == 3 && i < sizeof(loads) / sizeof(*loads); i++)
		if (!strcmp(argv[1], loads[i].name))
			return printf("value %.3f\n",
				      loads[i].run(strtol(argv[2], NULL, 10))) <
			       0;
	errx(2, "give the name of a load, and a number");
}
