/* SPDX-License-Identifier: GPL-2.0-only */
/* getopt_long(), with the complaints that all subcommands share. */
#ifndef ETOP_FLAGS_H
#define ETOP_FLAGS_H

#include <getopt.h>

#define FLAG_REFUSED '?'

/*
 * Set optind to 0 first. @letters must start with ":" or "+:". Returns -1 at the
 * end, or FLAG_REFUSED after saying why. A flag's value is never empty.
 */
int next_flag(int argc, char **argv, const char *letters,
	      const struct option *names, int *index);

#endif
