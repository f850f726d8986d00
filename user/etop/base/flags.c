// SPDX-License-Identifier: GPL-2.0-only
#include <assert.h>
#include <limits.h>
#include <string.h>

#include "flags.h"
#include "numbers.h"
#include "text.h"

#define MOST_FLAGS 32
#define LONG_FLAG (UCHAR_MAX + 1) /* getopt_long() returns this plus an index */
#define LONGEST_HELP 1024
#define HELP_COLUMN 28
#define HELP_WIDTH 79

static const char *choice_at(const struct choices *choices, size_t index)
{
	return choices->first[index * choices->stride / sizeof(char *)];
}

int choices_find(const struct choices *choices, const char *name)
{
	for (size_t i = 0; i < choices->count; i++)
		if (choice_at(choices, i) &&
		    !strcmp(choice_at(choices, i), name))
			return (int)i;
	return -1;
}

/* Appends "a, b or c" to the text, and returns it. */
static char *add_choices(char text[LONGEST_HELP], const struct choices *choices)
{
	for (size_t i = 0; i < choices->count; i++) {
		size_t used = strlen(text), left = choices->count - i - 1;

		if (choice_at(choices, i))
			snprintf(text + used, LONGEST_HELP - used, "%s%s",
				 choice_at(choices, i),
				 left > 1 ? ", " :
				 left	  ? " or " :
					    "");
	}
	return text;
}

static int refuse(const char *who, const char *takes, const char *given)
{
	return misused("%s takes %s, not '%s'", who, takes,
		       text_printable(given).chars);
}

int choices_refuse(const struct choices *choices, const char *who,
		   const char *given)
{
	char names[LONGEST_HELP] = "";

	return refuse(who, add_choices(names, choices), given);
}

static int read_number(const struct flag *flag, const char *who,
		       const char *value, double *number)
{
	struct text least = flag->least == ABOVE_ZERO ?
				    text_format("above 0 and up") :
				    text_format("from %g", flag->least);

	*number = flag->field.type == FIELD_DOUBLE ?
			  number_in(value, flag->symbol ?: "") :
			  integer_in(value);
	if (is_between(*number, flag->least, flag->most))
		return 0;
	return refuse(who,
		      text_format("%s %s to %.10g", flag->takes, least.chars,
				  flag->most)
			      .chars,
		      value);
}

static void store(struct field field, void *settings, const char *value,
		  double number)
{
	void *member = (char *)settings + field.offset;

	if (field.type == FIELD_BOOL)
		*(bool *)member = true;
	else if (field.type == FIELD_INT)
		*(int *)member = (int)number;
	else if (field.type == FIELD_SIZE)
		*(unsigned long *)member = (unsigned long)number;
	else if (field.type == FIELD_DOUBLE)
		*(double *)member = number;
	else if (field.type == FIELD_TEXT)
		*(const char **)member = value;
}

/* @who is the flag as it was typed: short or long. */
static int take(const struct flag *flag, const char *who, const char *value,
		void *settings)
{
	double number = 0;
	int status;

	if (flag->choices.count) {
		number = choices_find(&flag->choices, value);
		if (number < 0)
			return choices_refuse(&flag->choices, who, value);
	} else if (flag->most && read_number(flag, who, value, &number)) {
		return EXIT_USAGE;
	}
	status = flag->parse ? flag->parse(settings, value) : 0;
	if (!status)
		store(flag->field, settings, value, number);
	return status == FLAG_WRONG ? refuse(who, flag->takes, value) : status;
}

static void prepare_getopt(const struct syntax *syntax, char *letters,
			   struct option *names)
{
	int index = 0;

	letters = stpcpy(letters, syntax->flags_anywhere ? ":" : "+:");
	for (const struct flag *flag = syntax->flags; flag->name; flag++) {
		int argument = !flag->value  ? no_argument :
			       flag->implied ? optional_argument :
					       required_argument;

		assert(index < MOST_FLAGS);
		names[index] = (struct option){ flag->name, argument, NULL,
						LONG_FLAG + index };
		index++;
		if (flag->letter)
			letters += sprintf(letters, "%c%s", flag->letter,
					   flag->value ? ":" : "");
	}
}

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
	return optarg && (!*optarg || (optarg == argv[optind - 1] &&
				       !strcmp(optarg, "--")));
}

/* Takes what getopt_long() has returned for @word, and counts it in @times. */
static int take_option(const struct syntax *syntax, int option,
		       const char *word, int *times, void *settings)
{
	const struct flag *flag = syntax->flags;
	struct text who;

	if (option >= LONG_FLAG) {
		flag += option - LONG_FLAG;
		who = text_format("--%s", flag->name);
		if (syntax->no_abbreviations &&
		    strcspn(word, "=") < strlen(who.chars))
			return misused("write %s in full", who.chars);
	} else {
		while (flag->letter != option)
			flag++;
		who = text_format("-%c", option);
	}
	if (++times[flag - syntax->flags] > (flag->most_times ?: INT_MAX))
		return flag->most_times == 1 ?
			       misused("%s can be given only once", who.chars) :
			       misused("%s can be given at most %d times",
				       who.chars, flag->most_times);
	return take(flag, who.chars, optarg ?: flag->implied ?: "", settings);
}

static int check_together(const struct syntax *syntax, const int *times)
{
	for (const struct flag *flag = syntax->flags; flag->name; flag++) {
		if (!times[flag - syntax->flags])
			continue;
		for (const struct flag *other = syntax->flags; other->name;
		     other++) {
			bool given = times[other - syntax->flags];

			if (given && other != flag && flag->exclusive &&
			    other->exclusive)
				return misused("give either --%s or --%s",
					       flag->name, other->name);
			if (!given && flag->needs &&
			    !strcmp(flag->needs, other->name))
				return misused("--%s needs --%s", flag->name,
					       other->name);
		}
	}
	return 0;
}

int flags_parse(const struct syntax *syntax, void *settings, int argc,
		char **argv)
{
	struct option names[MOST_FLAGS + 1] = { 0 };
	char letters[sizeof("+:") + MOST_FLAGS * sizeof("x:")];
	int times[MOST_FLAGS] = { 0 }, status = 0;

	prepare_getopt(syntax, letters, names);
	for (optind = 0; !status;) {
		struct text word = text_printable(next_word(argc, argv));
		int option = getopt_long(argc, argv, letters, names, NULL);

		if (option == -1)
			break;
		if (option == '?')
			return misused("unknown option '%s'", word.chars);
		if (option == ':' || is_no_value(argv))
			return misused("'%s' needs a value", word.chars);
		status = take_option(syntax, option, word.chars, times,
				     settings);
	}
	if (!status && optind < argc && !syntax->operands)
		return refuse(syntax->name, "only flags", argv[optind]);
	return status ?: check_together(syntax, times);
}

/* Fills lines from column @indent on. The cursor is at @column. */
static void print_wrapped(const char *text, int column, int indent)
{
	while (*text) {
		int length = (int)strcspn(text, " ");

		if (column + 1 + length > HELP_WIDTH) {
			putchar('\n');
			column = 0;
		}
		column += printf("%*s%.*s",
				 column < indent ? indent - column : 1, "",
				 length, text);
		text += length + (text[length] == ' ');
	}
	putchar('\n');
}

static void print_flag(const struct flag *flag)
{
	char help[LONGEST_HELP];
	int column = flag->letter ?
			     printf("  -%c, --%s", flag->letter, flag->name) :
			     printf("      --%s", flag->name);

	if (flag->value)
		column += printf(flag->implied ? "[=%s]" : "=%s", flag->value);
	snprintf(help, sizeof(help), "%s", flag->help);
	if (flag->value && flag->choices.count) {
		snprintf(help, sizeof(help), "%s; one of ", flag->help);
		add_choices(help, &flag->choices);
	}
	/* A long name leaves no room for its help on the same line. */
	print_wrapped(help, column + 2 > HELP_COLUMN ? HELP_WIDTH : column,
		      HELP_COLUMN);
}

void flags_print_help(const struct syntax *syntax)
{
	char about[LONGEST_HELP];

	printf("etop%s%s%s%s%s\n", syntax->name ? " " : "", syntax->name ?: "",
	       syntax->flags ? " [FLAG]..." : "", syntax->operands ? " " : "",
	       syntax->operands ?: "");
	snprintf(about, sizeof(about), "%s", syntax->about);
	print_wrapped(add_choices(about, &syntax->choices), 0, 2);
	if (!syntax->flags)
		return;
	putchar('\n');
	for (const struct flag *flag = syntax->flags; flag->name; flag++)
		print_flag(flag);
}
