// SPDX-License-Identifier: GPL-2.0-only
/* etop devices: the tree, and the probes that feed it. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "commands.h"
#include "system/diagnosis.h"
#include "base/flags.h"
#include "base/numbers.h"
#include "snapshot/tree.h"
#include "base/util.h"

#define USUAL_DELAY_S 1.5 /* enough for a sample of any bundled provider */
#define LONGEST_WAIT_S 3600
#define INDENT 2

struct listing {
	double delay_s;
	unsigned int flags;
	bool json;
};

static int wider(int width, size_t length)
{
	return (int)length > width ? (int)length : width;
}

static void print_devices(const struct device_tree *tree)
{
	static const char format[] = "%*s%-*s %9s %14s  %-*s %-8s %s\n";
	int name_width = (int)strlen("DEVICE");
	int origin_width = (int)strlen("ORIGIN");

	for (size_t i = 0; i < tree->count; i++) {
		const struct etop_device *device = &tree->rows[i].device;

		name_width = wider(name_width, (size_t)device->depth * INDENT +
						       strlen(device->name));
		origin_width = wider(origin_width,
				     strlen(origin_text(device->origin).chars));
	}
	printf(format, 0, "", name_width, "DEVICE", "WATTS", "JOULES",
	       origin_width, "ORIGIN", "STATE", "SOURCE");
	for (size_t i = 0; i < tree->count; i++) {
		const struct etop_device *device = &tree->rows[i].device;
		char *source = text_escaped(device->source, "");
		int indent = device->depth * INDENT;

		printf(format, indent, "", name_width - indent, device->name,
		       text_number(tree->rows[i].watts, 2).chars,
		       text_joules(device->uj, 6).chars, origin_width,
		       origin_text(device->origin).chars,
		       state_name(device->state) ?: "-",
		       *source ? source : "-");
		free(source);
	}
}

void print_probes(const struct device_tree *tree)
{
	static const char format[] = "%-*s %7s %14s  %-8s %-8s %s\n";
	int width = (int)strlen("PROBE");

	for (size_t i = 0; i < tree->probe_count; i++)
		width = wider(width, strlen(tree->probes[i].name));
	putchar('\n');
	printf(format, width, "PROBE", "PID", "JOULES", "ORIGIN", "STATE",
	       "DEVICES");
	for (size_t i = 0; i < tree->probe_count; i++) {
		const struct etop_probe *probe = &tree->probes[i];
		char *name = text_escaped(probe->name, "");

		printf(format, width, name,
		       text_number(probe->pid < 0 ? NAN : (double)probe->pid, 0)
			       .chars,
		       text_joules(probe->uj, 6).chars,
		       origin_text(probe->origin).chars,
		       state_name(probe->state) ?: "-", probe->devices);
		free(name);
	}
}

static void print_text(const struct device_tree *tree)
{
	if (cpu_identify().simulated)
		puts("On simulated silicon.\n");
	print_devices(tree);
	if (tree->probe_count)
		print_probes(tree);
	else
		puts("\nNo source is running: see 'etop provide --help'.");
}

static void print_json(const struct device_tree *tree)
{
	json_object *root = jsonl_root();

	jsonl_add(root, "simulated", jsonl_flag(cpu_identify().simulated));
	jsonl_add(root, "devices", tree_devices_json(tree));
	jsonl_add(root, "probes", tree_probes_json(tree));
	jsonl_write(stdout, root);
}

static int list(struct etop *etop, const struct listing *listing)
{
	struct device_tree before = { 0 }, now = { 0 };
	int err = 0;

	if (listing->delay_s > 0)
		err = tree_read(&before, etop, listing->flags);
	if (!err) {
		sleep_s(listing->delay_s);
		err = tree_read(&now, etop, listing->flags);
	}
	if (!err) {
		tree_find_watts(&now, &before);
		(listing->json ? print_json : print_text)(&now);
	}
	tree_free(&before);
	tree_free(&now);
	return err ? fail("%s", etop_strerror(err)) : 0;
}

static int parse(struct listing *listing, int argc, char **argv)
{
	static const struct option options[] = {
		{ "delay", required_argument, NULL, 'd' },
		{ "extrapolate", no_argument, NULL, 'x' },
		{ "json", no_argument, NULL, 'j' },
		{ 0 }
	};
	int letter;

	optind = 0;
	while ((letter = next_flag(argc, argv, "+:d:", options, NULL)) != -1) {
		if (letter == FLAG_REFUSED)
			return EXIT_USAGE;
		listing->json |= letter == 'j';
		listing->flags |= letter == 'x' ? ETOP_EXTRAPOLATE : 0;
		if (letter != 'd')
			continue;
		listing->delay_s = number_in(optarg, "");
		if (!is_between(listing->delay_s, 0, LONGEST_WAIT_S))
			return misused(
				"-d takes seconds from 0 to %d, not '%s'",
				LONGEST_WAIT_S, text_printable(optarg).chars);
	}
	if (optind == argc)
		return 0;
	return misused(
		"devices takes -d SECONDS, --extrapolate and --json, not '%s'",
		text_printable(argv[optind]).chars);
}

int devices_main(int argc, char **argv)
{
	struct listing listing = { .delay_s = USUAL_DELAY_S };
	int status = parse(&listing, argc, argv);
	struct etop *etop;

	if (status)
		return status;
	etop = open_or_explain();
	if (!etop)
		return EXIT_FAILURE;
	status = list(etop, &listing);
	etop_close(etop);
	return status;
}
