// SPDX-License-Identifier: GPL-2.0-only
/* One line to a stack: its frames from the root, then its own microjoules. */
#include <inttypes.h>
#include <stdlib.h>

#include "base/text.h"
#include "base/util.h"
#include "calls.h"

static char *folded_name(const struct node *node)
{
	char *label = node_label(node), *name;
	char *escaped = text_escaped(label, ";");

	/* Flame-graph tools know the kernel's functions by this mark. */
	if (asprintf(&name, "%s%s", escaped,
		     node->frame->kind == FRAME_KERNEL ? "_[k]" : "") < 0)
		name = NULL;
	free(escaped);
	free(label);
	return allocated(name);
}

void write_folded(FILE *stream, const struct profile *profile)
{
	const struct node *node = &profile->root;
	size_t depth = 0, capacity = 0;
	char **path = make_room(NULL, &capacity, 0, sizeof(*path));

	while ((node = profile_next(node))) {
		while (depth && depth >= (size_t)node->depth)
			free(path[--depth]);
		path = make_room(path, &capacity, depth, sizeof(*path));
		path[depth++] = folded_name(node);
		if (!node->self.uj)
			continue;
		/* The format has no comments, so a mark is a frame. */
		if (profile->modelled)
			fputs("[modelled];", stream);
		if (profile->floor_estimated)
			fputs("[floor estimated high, joules low];", stream);
		for (size_t i = 0; i < depth; i++)
			fprintf(stream, "%s%s", i ? ";" : "", path[i]);
		fprintf(stream, " %" PRIu64 "\n", node->self.uj);
	}
	while (depth)
		free(path[--depth]);
	free(path);
}
