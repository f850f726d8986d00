// SPDX-License-Identifier: GPL-2.0-only
/*
 * usage: draw TITLE [MICROJOULES THREAD FUNCTION... ""]...
 *
 * Prints the flame graph of these stacks, each of which ran for a second.
 */
#include <locale.h>
#include <stdlib.h>

#include "commands/record/calls.h"

int main(int argc, char **argv)
{
	struct profile profile = { .subject = argv[1], .seconds = 1 };

	setlocale(LC_CTYPE, "C.UTF-8");
	for (int i = 2; i < argc; i++) {
		struct cost cost = { strtoull(argv[i], NULL, 10), 1000000000 };
		struct node *node = &profile.root;

		while (++i < argc && *argv[i])
			node = profile_call(&profile, node,
					    profile_frame(&profile,
							  node->frame ?
								  FRAME_USER :
								  FRAME_THREAD,
							  argv[i], ""));
		profile_add(&profile, node, cost);
	}
	profile_finish(&profile);
	write_flame_graph(stdout, &profile);
	profile_free(&profile);
	return 0;
}
