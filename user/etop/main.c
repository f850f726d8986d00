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
#include "base/util.h"

static const struct command {
	const char *name;
	const char *arguments; /* empty if it takes none */
	const char *summary;
	int (*run)(int argc, char **argv);
} commands[] = {
	{ "load", " [FILE.ko] [PARAMETER=VALUE...] [FLAG]",
	  "Load the kernel module. Its parameters are hz, the samples a second\n"
	  "      (1 to 1000); gid, a group that may read energy (default etop); learn, 0\n"
	  "      to bill all tasks alike; floor_cpu_mw and floor_dram_mw, the idle power;\n"
	  "      pause, 0 to forbid the brief pauses that measure it on a busy machine;\n"
	  "      and external, 1 to load without counters, for 'etop provide' to feed.\n"
	  "      Where there is a PMU, also attach the BPF policy that counts on it.\n"
	  "      --no-bpf                leave the PMU free, and detach any policy\n"
	  "      --events=ROLE=EVENT,... count other events as cycles, instructions\n"
	  "                              or misses; EVENT may end in :FACTOR\n"
	  "      --policy=FILE.o         attach this BPF object instead",
	  load_main },
	{ "unload", "", "Detach the policy, and unload the module.",
	  unload_main },
	{ "doctor", " [--json | --verify[=SECONDS]]",
	  "Tell what this machine offers and, if etop cannot run, what to do.\n"
	  "      With --json, print only the verdict, the module's health and its cost.\n"
	  "      With --verify, also test etop's figures on it, which takes a minute.",
	  doctor_main },
	{ "calibrate", " [SECONDS]",
	  "Measure the idle floor again, and tell apart tasks that never sleep, by\n"
	  "      pausing each busy CPU for at most 0.5% of SECONDS (10 to 3600; default\n"
	  "      60). It needs root. Real-time tasks and isolated CPUs are never paused.",
	  calibrate_main },
	{ "trace", " [-d SECONDS]",
	  "Print every reading of the counters as CSV, and report any gap.\n"
	  "      -d, --duration=SECONDS  stop after this long; Ctrl-C stops it too",
	  trace_main },
	{ "record",
	  " [-a | -p PID] [-d SECONDS] [-o FILE]... [[--] COMMAND...]",
	  "Tell which functions spent the joules, in a command and its children.\n"
	  "      -a, --all               profile the whole machine instead\n"
	  "      -p, --pid=PID           or this process, and what it starts\n"
	  "      -d, --duration=SECONDS  stop after this long; Ctrl-C stops it too\n"
	  "      -o, --output=FILE       write a flame graph (.svg), folded stacks in\n"
	  "                              microjoules (.folded) or the whole table (.txt)\n"
	  "      -F, --frequency=HZ      samples a second (default 997; 97 with -a)\n"
	  "      -n, --rows=COUNT        functions to print (default 20)",
	  record_main },
	{ "devices", " [-d SECONDS] [--extrapolate] [--json]",
	  "Print the tree of devices, and the sources of its figures.\n"
	  "      -d, --delay=SECONDS     find the watts over this long (default 1.5)\n"
	  "      --extrapolate           add what slow sources have not reported yet",
	  devices_main },
	{ "provide", " [PROVIDER...] [FLAG...]",
	  "Feed etop from other sources, until stopped. Unless some are chosen,\n"
	  "      it runs powercap, hwmon, igpu, battery and nvml.\n"
	  "      --sensor=CHIP/SENSOR[=DEVICES]  also take this sensor of hwmon's\n"
	  "      --model=IDLE,FULL       estimate the CPU's power from these watts\n"
	  "      --meter=KIND            read lines of watts, joules or a total of\n"
	  "                              joules from standard input, which go with:\n"
	  "        --devices=DEVICES     what it measures (default system)\n"
	  "        --interval=SECONDS    the time between its lines (default 1)\n"
	  "        --column=HEADING|N    where the reading is\n"
	  "        --decimal=point|comma its decimal mark\n"
	  "      --dry-run               print the samples instead of booking them",
	  provide_main },
	{ "stat", " [FLAG]... {[--] COMMAND... | -c LINE [-c LINE]...}",
	  "Tell what a command and its children cost, and compare commands.\n"
	  "      -c, --command=LINE      a line for the shell; several are compared\n"
	  "      -r, --runs=COUNT        runs of each (default 1, or 10 to compare)\n"
	  "      -w, --warmup=COUNT      runs of each before those, not measured\n"
	  "      -v, --verbose           print every row for each command, not only the\n"
	  "                              summary\n"
	  "      --prepare=LINE          run this before each run, not measured\n"
	  "      --pause=SECONDS         rest between runs\n"
	  "      --json=FILE, --csv=FILE save every run\n"
	  "      --svg=FILE              draw power over time\n"
	  "      --baseline=FILE         compare with what --json saved earlier\n"
	  "      --threshold=PERCENT     exit with 123 on a greater, significant rise",
	  stat_main },
	{ "export", " [FLAG]...",
	  "Serve joules by device, cgroup and program to Prometheus, until stopped.\n"
	  "      --listen=ADDRESS:PORT   where (default 127.0.0.1:9755); anyone who can\n"
	  "                              connect may read\n"
	  "      --per-pid               also serve a series for each process\n"
	  "      --kepler[=NODE_NAME]    also serve Kepler's metric names\n"
	  "      --max-series=COUNT      of each kind, the last for all others (default 1000)\n"
	  "      --pod-logs=FOLDER       where pods' names are (default /var/log/pods)\n"
	  "      --container-logs=FOLDER and containers' (default /var/log/containers)",
	  export_main },
};

static void describe(const char *lead, const struct command *command)
{
	printf("%setop %s%s\n      %s\n", lead, command->name,
	       command->arguments, command->summary);
}

static int run_command(const struct command *command, int argc, char **argv)
{
	if (argc > 1 &&
	    (!strcmp(argv[1], "--help") || !strcmp(argv[1], "-h"))) {
		describe("Usage: ", command);
		return 0;
	}
	if (argc > 1 && !*command->arguments)
		return misused("%s takes no arguments", command->name);
	return command->run(argc, argv);
}

static int run(int argc, char **argv)
{
	struct options options;
	int status;

	for (size_t i = 0; argc > 1 && i < ARRAY_SIZE(commands); i++)
		if (!strcmp(argv[1], commands[i].name))
			return run_command(&commands[i], argc - 1, argv + 1);

	status = options_parse(&options, argc, argv);
	if (status)
		return status;
	if (options.help) {
		options_print_usage();
		puts("\nCommands:");
		for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
			describe("  ", &commands[i]);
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
	/* Not LC_NUMERIC: scripts read these figures. */
	setlocale(LC_CTYPE, "");
	signal(SIGPIPE, SIG_IGN);

	status = run(argc, argv);
	if (!status)
		flush_output();
	return status;
}
