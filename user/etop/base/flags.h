/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Each command describes its flags once, in a table. The parser, its error
 * messages and --help all come from that table.
 *
 * Bash's completion and the SYNOPSIS of the man pages are in turn made from
 * --help. Completion knows the values FILE, DIRECTORY, PID, USER, COLUMN
 * and WHEN.
 */
#ifndef ETOP_FLAGS_H
#define ETOP_FLAGS_H

#include <getopt.h>
#include <stdbool.h>

#include "util.h"

/* A numeric macro as a string, for help texts. */
#define SPELL(macro) SPELL_TOKEN(macro)
#define SPELL_TOKEN(token) #token

/* The names in an array of strings or of structs. NULL names are skipped. */
struct choices {
	const char *const *first;
	size_t stride, count;
};

#define CHOICES(array, first_name)                                   \
	{                                                            \
		&(first_name), sizeof((array)[0]), ARRAY_SIZE(array) \
	}

enum field_type {
	FIELD_NONE,
	FIELD_BOOL, /* becomes true */
	FIELD_INT, /* a whole number, or the index of a choice */
	FIELD_SIZE,
	FIELD_DOUBLE,
	FIELD_TEXT,
};

/* The member of the command's settings in which a flag stores its value. */
struct field {
	enum field_type type;
	size_t offset;
};

/* clang-format off */
#define FIELD(settings, member) .field = {			\
	_Generic(((struct settings *)0)->member,			\
		 bool: FIELD_BOOL, int: FIELD_INT, unsigned int: FIELD_INT, \
		 unsigned long: FIELD_SIZE, double: FIELD_DOUBLE,	\
		 char *: FIELD_TEXT, const char *: FIELD_TEXT),		\
	offsetof(struct settings, member) }
/* clang-format on */

/* As the least of a range, this excludes 0 itself. */
#define ABOVE_ZERO __DBL_DENORM_MIN__

/* From a flag's parse(): the value is not what the flag takes. */
#define FLAG_WRONG (-1)

/* Tables give the first four in order, then FIELD() or a parse(), or both. */
struct flag {
	const char *name;
	char letter;
	const char *value; /* its name in the help; NULL if it takes none */
	const char *help;

	const char *implied; /* the value if none is typed */
	struct field field;
	/* Runs before the field is set. Returns 0, FLAG_WRONG or an exit status. */
	int (*parse)(void *settings, const char *value);

	const char *takes; /* as in "-d takes seconds" */
	double least, most; /* the range of a number */
	const char *symbol; /* a unit that may follow the number */
	struct choices choices;

	int most_times; /* 0 for no limit */
	bool exclusive; /* a command accepts only one of the flags marked so */
	const char *needs; /* the name of a flag that must be given too */
};

struct syntax {
	const char *name; /* NULL for the viewer */
	const char *operands; /* as in the usage line; NULL if it takes none */
	const char *about;
	const struct flag *flags; /* up to one without a name; or NULL */
	struct choices
		choices; /* of its operands; the help adds them to @about */
	bool flags_anywhere; /* also after an operand */
	bool no_abbreviations;
};

/*
 * Returns 0 and leaves the operands from argv[optind] on, or returns an exit
 * status after saying what is wrong. No flag gets an empty value.
 */
int flags_parse(const struct syntax *syntax, void *settings, int argc,
		char **argv);

/* Prints "etop NAME" and its arguments, then what it does, then its flags. */
void flags_print_help(const struct syntax *syntax);

/* The index of a name, or -1. */
int choices_find(const struct choices *choices, const char *name);

/* Says that @who takes one of the choices. Returns EXIT_USAGE. */
int choices_refuse(const struct choices *choices, const char *who,
		   const char *given);

#endif
