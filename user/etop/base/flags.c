// SPDX-License-Identifier: GPL-2.0-only
#include <stdbool.h>
#include <string.h>

#include "flags.h"
#include "text.h"
#include "util.h"

/* Afterwards, optind cannot tell: within "-xyz" it stays where it was. */
static const char *next_word(int argc, char **argv)
{
	for (int i = optind ?: 1; i < argc; i++)
		if (argv[i][0] == '-' && argv[i][1])
			return argv[i];
	return "";
}

/* In "--json -- make", the file was forgotten. */
static bool is_no_value(char **argv)
{
	return !*optarg ||
	       (optarg == argv[optind - 1] && !strcmp(optarg, "--"));
}

int next_flag(int argc, char **argv, const char *letters,
	      const struct option *names, int *index)
{
	struct text word = text_printable(next_word(argc, argv));
	int flag = getopt_long(argc, argv, letters, names, index);

	if (flag == '?')
		misused("unknown option '%s'", word.chars);
	else if (flag == ':' || (flag != -1 && optarg && is_no_value(argv)))
		misused("'%s' needs a value", word.chars);
	else
		return flag;
	return FLAG_REFUSED;
}
