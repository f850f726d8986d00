// SPDX-License-Identifier: GPL-2.0-only
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cpu.h"

static void read_flags(struct cpu *cpu, char *flags)
{
	for (const char *flag; (flag = strsep(&flags, " "));) {
		cpu->virtual |= !strcmp(flag, "hypervisor");
		cpu->rapl |= !strcmp(flag, "rapl");
	}
}

/* A line is a key, tabs, ": " and a value. */
static void read_line(struct cpu *cpu, char *line)
{
	char *value = strstr(line, ": ");

	if (!value)
		return;
	value += strlen(": ");
	value[strcspn(value, "\n")] = '\0';
	line[strcspn(line, "\t:")] = '\0';

	if (!strcmp(line, "model name"))
		cpu->name = text_printable(value);
	else if (!strcmp(line, "vendor_id"))
		cpu->vendor = text_printable(value);
	else if (!strcmp(line, "cpu family"))
		cpu->family = text_printable(value);
	else if (!strcmp(line, "model"))
		cpu->model = text_printable(value);
	else if (!strcmp(line, "flags"))
		read_flags(cpu, value);
}

struct cpu cpu_identify(void)
{
	const struct text unknown = { "unknown" };
	struct cpu cpu = { .name = unknown,
			   .vendor = unknown,
			   .family = unknown,
			   .model = unknown };
	FILE *file = fopen("/proc/cpuinfo", "re");
	char *line = NULL;
	size_t size = 0;

	if (!file)
		return cpu;
	/* An empty line ends the first CPU. */
	while (getline(&line, &size, file) > 1)
		read_line(&cpu, line);
	free(line);
	fclose(file);

	cpu.simulated = strcasestr(cpu.name.chars, "simulated");
	return cpu;
}

/* Diamond Rapids has them in TPMI's registers, which no guest is given. */
bool cpu_needs_powercap(const struct cpu *cpu)
{
	return !cpu->virtual && !strcmp(cpu->vendor.chars, "GenuineIntel") &&
	       !strcmp(cpu->family.chars, "19");
}
