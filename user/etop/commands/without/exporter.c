// SPDX-License-Identifier: GPL-2.0-only
/* Stands in for etop export in a build without its library. */
#include "commands/commands.h"

#define ABSENCE                                                             \
	"was built without the exporter. Install libmicrohttpd's headers, " \
	"and build etop again: 'make' names the package."

const struct syntax export_syntax = {
	.name = "export",
	.about = "This etop " ABSENCE,
};

int export_main(int argc __attribute__((unused)),
		char **argv __attribute__((unused)))
{
	return fail("this etop " ABSENCE);
}
