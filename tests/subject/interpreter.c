// SPDX-License-Identifier: GPL-2.0-only
/*
 * usage: interpreter SCRIPT
 *
 * What the tests of `etop stat` measure: one program whose power depends on its
 * script. Each line of that is "MILLIWATTS BUSY_MS IDLE_MS", where 0 mW leaves the
 * power as it is.
 */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "spin.h"

int main(int argc, char **argv)
{
	FILE *script = argc == 2 ? fopen(argv[1], "r") : NULL;
	char line[64];

	if (!script)
		return EXIT_FAILURE;
	while (fgets(line, sizeof(line), script)) {
		char *rest;
		long milliwatts = strtol(line, &rest, 10), idle_ms;

		if (milliwatts)
			draw(milliwatts);
		spin_us(1000 * strtol(rest, &rest, 10));
		idle_ms = strtol(rest, NULL, 10);
		if (idle_ms)
			usleep(1000 * idle_ms);
	}
	fclose(script);
	return EXIT_SUCCESS;
}
