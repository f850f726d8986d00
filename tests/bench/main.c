// SPDX-License-Identifier: GPL-2.0-only
/* The accuracy benchmark's command line. */
#include <getopt.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "output.h"

#define MAX_SEED 65535
#define MAX_JOBS 1024
#define MAX_WATTS 10000

static const char usage[] =
	"usage: accuracy [OPTION]... [SCENE | RECORDING.gz]...\n"
	"\n"
	"  -s, --seeds=FIRST[-LAST]  1 to 99 are for tuning (default: 1-3)\n"
	"  -m, --methods=NAME,...    default: all\n"
	"      --start=idle|busy     load before the work, or in it (default: both)\n"
	"      --floor=WATTS         the idle power under a recording given by path\n"
	"      --awake=WATTS         and its base active power\n"
	"      --jobs=COUNT          scenes at a time (default: one for each CPU)\n"
	"  -v, --verbose             each task's truth, estimate and uncertainty\n"
	"  -j, --json                all results, as JSON\n"
	"  -l, --list                the scenes and the methods\n";

struct options {
	unsigned int first_seed, last_seed;
	unsigned int methods;
	bool idle, busy; /* starts */
	double idle_power, base_active; /* or NAN */
	int jobs;
	bool verbose, json;
};

/* Options without a letter. */
enum {
	START = 256,
	IDLE_POWER,
	BASE_ACTIVE,
	JOBS
};

static void parse_seeds(struct options *options, const char *text)
{
	char *end;
	unsigned long first = strtoul(text, &end, 10);
	unsigned long last = *end == '-' ? strtoul(end + 1, &end, 10) : first;

	if (*end || !first || first > last || last > MAX_SEED)
		errx(2,
		     "\"%s\" is no range of seeds: give one like 1-3, up to %d",
		     text, MAX_SEED);
	options->first_seed = first;
	options->last_seed = last;
}

static unsigned int method_bit(const char *name)
{
	for (int id = 0; id < METHODS; id++)
		if (!strcmp(methods[id].name, name))
			return 1U << id;
	errx(2, "there is no method \"%s\": --list shows them", name);
}

static unsigned int parse_methods(char *names)
{
	unsigned int chosen = 0;

	do
		chosen |= method_bit(strsep(&names, ","));
	while (names);
	return chosen;
}

static void parse_start(struct options *options, const char *text)
{
	options->idle = !strcmp(text, start_name(false));
	options->busy = !strcmp(text, start_name(true));
	if (!options->idle && !options->busy)
		errx(2, "there is no start \"%s\": give idle or busy", text);
}

static double parse_number(const char *option, const char *text, double least,
			   double most)
{
	char *end;
	double number = strtod(text, &end);

	if (end == text || *end || !(number >= least && number <= most))
		errx(2, "%s cannot be \"%s\": give a number from %g to %g",
		     option, text, least, most);
	return number;
}

static void list(void)
{
	puts("Scenes:");
	for (int i = 0; i < nr_scenes; i++)
		printf("  %-18s %s\n", scenes[i].name, scenes[i].title);
	puts("Methods:");
	for (int id = 0; id < METHODS; id++)
		printf("  %s\n", methods[id].name);
}

static struct options parse_options(int argc, char **argv)
{
	static const struct option known[] = {
		{ "seeds", required_argument, NULL, 's' },
		{ "methods", required_argument, NULL, 'm' },
		{ "start", required_argument, NULL, START },
		{ "floor", required_argument, NULL, IDLE_POWER },
		{ "awake", required_argument, NULL, BASE_ACTIVE },
		{ "jobs", required_argument, NULL, JOBS },
		{ "verbose", no_argument, NULL, 'v' },
		{ "json", no_argument, NULL, 'j' },
		{ "list", no_argument, NULL, 'l' },
		{ "help", no_argument, NULL, 'h' },
		{},
	};
	struct options options = {
		.first_seed = 1,
		.last_seed = 3,
		.idle = true,
		.busy = true,
		.idle_power = NAN,
		.base_active = NAN,
		.jobs = (int)later(sysconf(_SC_NPROCESSORS_ONLN), 1),
	};
	int letter;

	while ((letter = getopt_long(argc, argv, "s:m:vjlh", known, NULL)) >
	       0) {
		switch (letter) {
		case 's':
			parse_seeds(&options, optarg);
			break;
		case 'm':
			options.methods |= parse_methods(optarg);
			break;
		case START:
			parse_start(&options, optarg);
			break;
		case IDLE_POWER:
			options.idle_power =
				parse_number("--floor", optarg, 0.1, MAX_WATTS);
			break;
		case BASE_ACTIVE:
			options.base_active =
				parse_number("--awake", optarg, 0, MAX_WATTS);
			break;
		case JOBS:
			options.jobs = (int)parse_number("--jobs", optarg, 1,
							 MAX_JOBS);
			break;
		case 'v':
			options.verbose = true;
			break;
		case 'j':
			options.json = true;
			break;
		case 'l':
			list();
			exit(0);
		default:
			fputs(usage, letter == 'h' ? stdout : stderr);
			exit(letter == 'h' ? 0 : 2);
		}
	}
	if (options.verbose && options.json)
		errx(2, "--verbose and --json do not go together");
	if (options.verbose)
		options.jobs = 1;
	if (!options.methods)
		options.methods = ALL_METHODS;
	return options;
}

static void run_scene(struct score *score, const struct options *options)
{
	for (unsigned int seed = options->first_seed;
	     seed <= options->last_seed; seed++) {
		struct trial trial =
			run_trial(score->scene, seed, options->methods);

		if (options->verbose)
			print_tasks(&trial);
		add_trial(score, &trial);
		free_trial(&trial);
	}
}

static struct scene choose_scene(const struct options *options,
				 const char *word)
{
	struct scene scene;

	/* No scene's name has these. */
	if (!strpbrk(word, "/."))
		return *find_scene(word);
	scene = scene_of_recording(word);
	if (!isnan(options->idle_power))
		scene.hardware.idle_power[PACKAGE] = options->idle_power;
	if (!isnan(options->base_active))
		scene.hardware.base_active = options->base_active;
	return scene;
}

/* A row is a scene with one of its starts. Returns how many there are. */
static int choose_rows(const struct options *options, char **words,
		       int nr_words, struct scene **rows)
{
	bool recorded = false;
	int count = 0;

	for (int i = 0; i < (nr_words ?: nr_scenes); i++) {
		struct scene scene =
			nr_words ? choose_scene(options, words[i]) : scenes[i];

		recorded |= scene.goal.halves_cpu_time;
		if (options->idle)
			append(*rows, count) = scene;
		scene.busy = true;
		if (options->busy)
			append(*rows, count) = scene;
	}
	if (!recorded &&
	    !(isnan(options->idle_power) && isnan(options->base_active)))
		errx(2,
		     "--floor and --awake are for recordings: give the path of one");
	return count;
}

/* Returns the process that fills in @score, or 0 if that is done already. */
static pid_t start_job(struct score *score, const struct options *options)
{
	pid_t job = options->jobs > 1 ? fork() : 0;

	if (job < 0)
		err(2, "cannot start a job; try --jobs=1");
	if (job)
		return job;
	run_scene(score, options);
	if (options->jobs > 1)
		_exit(0);
	return 0;
}

/* Waits for any of the jobs, and clears its place. */
static void end_job(pid_t *jobs, const struct scene *rows)
{
	int status, row = 0;
	pid_t job = wait(&status);

	if (job < 0)
		err(2, "cannot wait for a job; try --jobs=1");
	while (jobs[row] != job)
		row++;
	jobs[row] = 0;
	if (status)
		errx(2,
		     "%s failed: to debug it, run it with --start=%s --jobs=1",
		     rows[row].name, start_name(rows[row].busy));
}

static void report_row(struct checks *checks, const struct score *score,
		       const struct options *options)
{
	int first = checks->count;

	judge_scene(checks, score);
	if (!options->json)
		print_score(score, options->methods,
			    count_missed(checks, first));
}

/* Jobs end in any order, but the rows are reported in theirs. */
static void run_rows(const struct scene *rows, struct score *scores, int count,
		     const struct options *options, struct checks *checks)
{
	pid_t *jobs = new_array(pid_t, count);
	int started = 0, running = 0;

	for (int reported = 0; reported < count;) {
		if (reported < started && !jobs[reported]) {
			report_row(checks, &scores[reported++], options);
		} else if (started < count && running < options->jobs) {
			scores[started].scene = &rows[started];
			jobs[started] = start_job(&scores[started], options);
			running += jobs[started++] != 0;
		} else {
			end_job(jobs, rows);
			running--;
		}
	}
	free(jobs);
}

int main(int argc, char **argv)
{
	struct options options = parse_options(argc, argv);
	struct checks checks = {};
	struct scene *rows = NULL;
	int count = choose_rows(&options, argv + optind, argc - optind, &rows);
	struct score *scores = mmap(NULL, count * sizeof(*scores),
				    PROT_READ | PROT_WRITE,
				    MAP_SHARED | MAP_ANONYMOUS, -1, 0);

	if (scores == MAP_FAILED)
		err(2, "cannot allocate");
	setlinebuf(stdout);
	if (!options.json)
		print_heading(options.methods);
	run_rows(rows, scores, count, &options, &checks);
	judge_together(&checks, scores, count);
	if (options.json)
		print_json(scores, count, &checks);
	else
		print_checks(&checks);

	free(checks.list);
	free(rows);
	return 0;
}
