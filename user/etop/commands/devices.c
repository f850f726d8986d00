// SPDX-License-Identifier: GPL-2.0-only
/* etop devices: the tree, and the probes that feed it. */
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "commands.h"
#include "system/diagnosis.h"
#include "describe.h"
#include "snapshot/tree.h"
#include "base/util.h"

#define USUAL_DELAY_S 1.5 /* enough for a sample of any bundled provider */
#define LONGEST_WAIT_S 3600
#define INDENT 2

struct listing {
	double delay_s;
	bool extrapolate, json;
};

static void print_devices(const struct device_tree *tree)
{
	static const char format[] = "%*s%-*s %9s %14s  %-*s %-8s %s\n";
	int name_width = (int)strlen("DEVICE");
	int origin_width = (int)strlen("ORIGIN");

	for (size_t i = 0; i < tree->count; i++) {
		const struct etop_device *device = &tree->rows[i].device;

		name_width = MAX(name_width, device->depth * INDENT +
						     (int)strlen(device->name));
		origin_width =
			MAX(origin_width,
			    (int)strlen(origin_text(device->origin).chars));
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
		width = MAX(width, (int)strlen(tree->probes[i].name));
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

/* clang-format off */
static const struct flag devices_flags[] = {
	{ "delay", 'd', "SECONDS",
	  "measure the watts over this long (default " SPELL(USUAL_DELAY_S) ")",
	  FIELD(listing, delay_s), .takes = "seconds", .most = LONGEST_WAIT_S },
	{ "extrapolate", 0, NULL, "add what slow sources have not reported yet",
	  FIELD(listing, extrapolate) },
	{ "json", 0, NULL, "print JSON",
	  FIELD(listing, json) },
	{ 0 }
};
/* clang-format on */

const struct syntax devices_syntax = {
	.name = "devices",
	.about = "Print the tree of devices, and the source of each value.",
	.flags = devices_flags,
};

int devices_main(int argc, char **argv)
{
	struct listing listing = { .delay_s = USUAL_DELAY_S };
	struct device_tree before = { 0 }, now = { 0 };
	unsigned int flags;
	struct etop *etop;
	int err = 0;

	if (flags_parse(&devices_syntax, &listing, argc, argv))
		return EXIT_USAGE;
	etop = open_or_explain();
	if (!etop)
		return EXIT_FAILURE;

	flags = listing.extrapolate ? ETOP_EXTRAPOLATE : 0;
	if (listing.delay_s > 0)
		err = tree_read(&before, etop, flags);
	if (!err) {
		sleep_s(listing.delay_s);
		err = tree_read(&now, etop, flags);
	}
	if (!err) {
		tree_find_watts(&now, &before);
		(listing.json ? print_json : print_text)(&now);
	}
	tree_free(&before);
	tree_free(&now);
	etop_close(etop);
	return err ? fail("%s", etop_strerror(err)) : 0;
}
