// SPDX-License-Identifier: GPL-2.0-only
/* Chooses a subcommand. */
#include <fcntl.h>
#include <locale.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include <etop.h>

#include "commands/commands.h"
#include "commands/view/options.h"

static const struct {
	const struct syntax *syntax;
	int (*run)(int argc, char **argv);
} commands[] = {
	{ &load_syntax, load_main },
	{ &unload_syntax, unload_main },
	{ &doctor_syntax, doctor_main },
	{ &calibrate_syntax, calibrate_main },
	{ &trace_syntax, trace_main },
	{ &record_syntax, record_main },
	{ &devices_syntax, devices_main },
	{ &provide_syntax, provide_main },
	{ &stat_syntax, stat_main },
	{ &export_syntax, export_main },
	{ &log_syntax, log_main },
	{ &report_syntax, report_main },
};

static void print_usage(const struct syntax *syntax)
{
	fputs("Usage: ", stdout);
	flags_print_help(syntax);
}

static int run(int argc, char **argv)
{
	struct options options;
	int status;

	for (size_t i = 0; argc > 1 && i < ARRAY_SIZE(commands); i++) {
		if (strcmp(argv[1], commands[i].syntax->name) != 0)
			continue;
		if (argc > 2 &&
		    (!strcmp(argv[2], "--help") || !strcmp(argv[2], "-h"))) {
			print_usage(commands[i].syntax);
			return 0;
		}
		return commands[i].run(argc - 1, argv + 1);
	}

	status = options_parse(&options, argc, argv);
	if (status)
		return status;
	if (options.help) {
		print_usage(&view_syntax);
		puts("\nCommands:");
		for (size_t i = 0; i < ARRAY_SIZE(commands); i++) {
			putchar('\n');
			flags_print_help(commands[i].syntax);
		}
		return 0;
	}
	if (options.help_columns) {
		options_print_columns(options.view);
		return 0;
	}
	if (options.version) {
		printf("etop %s\n", etop_version());
		return 0;
	}
	return view_main(&options);
}

/*
 * The next file or socket to be opened would take the place of a closed stream,
 * and swallow its output. This stand-in fails every read and write.
 */
static void reserve_closed_streams(void)
{
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		if (fcntl(fd, F_GETFD) < 0)
			open("/", O_PATH | O_CLOEXEC);
}

int main(int argc, char **argv)
{
	int status;

	reserve_closed_streams();
	/* Not LC_NUMERIC: scripts read these numbers. */
	setlocale(LC_CTYPE, "");
	signal(SIGPIPE, SIG_IGN);

	status = run(argc, argv);
	if (!status)
		flush_output();
	return status;
}
