// SPDX-License-Identifier: GPL-2.0-only
/* The accuracy benchmark's command line. */
#include <getopt.h>
#include <stdio.h>
#include <string.h>

#include "output.h"

#define MAX_SEED 65535

static const char usage[] =
	"usage: accuracy [OPTION]... [SCENE]...\n"
	"\n"
	"  -s, --seeds=FIRST[-LAST]  1 to 99 are for tuning (default: 1-3)\n"
	"  -m, --methods=NAME,...    default: all\n"
	"  -v, --verbose             each task's truth, estimate and uncertainty\n"
	"  -j, --json                all figures, as JSON\n"
	"  -l, --list                the scenes and the methods\n";

struct options {
	unsigned int first_seed, last_seed;
	unsigned int methods;
	bool verbose, json;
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

static void list(void)
{
	puts("Scenes:");
	for (int i = 0; i < nr_scenes; i++)
		printf("  %-13s %s\n", scenes[i].name, scenes[i].title);
	puts("Methods:");
	for (int id = 0; id < METHODS; id++)
		printf("  %s\n", methods[id].name);
}

static struct options parse_options(int argc, char **argv)
{
	static const struct option known[] = {
		{ "seeds", required_argument, NULL, 's' },
		{ "methods", required_argument, NULL, 'm' },
		{ "verbose", no_argument, NULL, 'v' },
		{ "json", no_argument, NULL, 'j' },
		{ "list", no_argument, NULL, 'l' },
		{ "help", no_argument, NULL, 'h' },
		{},
	};
	struct options options = { .first_seed = 1, .last_seed = 3 };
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

int main(int argc, char **argv)
{
	struct options options = parse_options(argc, argv);
	int count = optind < argc ? argc - optind : nr_scenes;
	struct score *scores = new_array(struct score, count);
	struct verdicts verdicts = {};

	for (int i = 0; i < count; i++)
		scores[i].scene = optind < argc ? find_scene(argv[optind + i]) :
						  &scenes[i];

	setlinebuf(stdout);
	if (!options.json)
		print_heading(options.methods);
	for (int i = 0; i < count; i++) {
		run_scene(&scores[i], &options);
		judge_scene(&verdicts, &scores[i]);
		if (!options.json)
			print_score(&scores[i], options.methods);
	}
	judge_confidence(&verdicts, scores, count);
	if (options.json)
		print_json(scores, count, &verdicts);
	else
		print_verdicts(&verdicts);

	free(verdicts.list);
	free(scores);
	return 0;
}
