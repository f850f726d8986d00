// SPDX-License-Identifier: GPL-2.0-only
/* Stands in for etop record and the policies in a build without BPF. */
#include <errno.h>
#include <stdio.h>

#include "commands/commands.h"
#include "system/policy/policy.h"

#define UNUSED __attribute__((unused))

#define ABSENCE                                                             \
	"was built without BPF. Install clang, bpftool and the headers of " \
	"libbpf, elfutils, libiberty and zlib, and build etop again: "      \
	"'make' names the packages."

static int refuse(void)
{
	return fail("this etop " ABSENCE);
}

const struct syntax record_syntax = {
	.name = "record",
	.about = "This etop " ABSENCE,
};

int record_main(int argc UNUSED, char **argv UNUSED)
{
	return refuse();
}

int pmu_parse(struct pmu_events *events UNUSED, const char *text UNUSED)
{
	return refuse();
}

struct bpf_object *policy_file_load(const char *path UNUSED)
{
	refuse();
	return NULL;
}

int policy_file_attach(struct bpf_object *object UNUSED)
{
	return refuse();
}

void policy_file_close(struct bpf_object *object UNUSED)
{
}

bool policy_file_is_attached(void)
{
	return false;
}

/* As on a machine without a PMU, etop load goes on in silence. */
struct policy_obstacle policy_check(struct pmu_events *events UNUSED)
{
	return (struct policy_obstacle){ "this etop has no BPF", true };
}

struct policy_obstacle policy_attach(struct pmu_events events)
{
	return policy_check(&events);
}

int policy_detach(void)
{
	return 0;
}

int policy_read_settings(struct policy_settings *settings UNUSED,
			 struct pmu_events *events UNUSED)
{
	return -ENOENT;
}

struct text policy_module_holder(void)
{
	return (struct text){};
}

const char *policy_in_force(void)
{
	return NULL;
}

void policy_print_state(void)
{
	printf(FACT "timing: this etop " ABSENCE "\n", "Mode");
}
