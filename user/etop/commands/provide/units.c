// SPDX-License-Identifier: GPL-2.0-only
/* A misread unit is off by a factor of 1000 or more, so unclear ones are refused. */
#include <ctype.h>
#include <string.h>

#include "cells.h"
#include "base/util.h"

#define LONGEST_UNIT 24
#define UNCLEAR ((struct unit){ QUANTITY_UNCLEAR, 1 })
#define MEGA 1e6

/* A list of names has a bar after each. Case does not count. */
struct names {
	const char *list;
	struct unit unit;
};

/* An "m" is milli, unless it is a capital. */
static const struct names prefixes[] = {
	{ "|", { .factor = 1 } },
	{ "n|nano|", { .factor = 1e-9 } },
	{ "u|\u00b5|\u03bc|micro|micro |micro_|micro-|", { .factor = 1e-6 } },
	{ "m|milli|milli |milli_|milli-|", { .factor = 1e-3 } },
	{ "k|kilo|kilo |kilo_|kilo-|", { .factor = 1e3 } },
	{ "mega|mega |mega_|mega-|", { .factor = MEGA } },
	{ "g|giga|", { .factor = 1e9 } },
};

static const struct names bases[] = {
	{ "w|watt|watts|", { QUANTITY_POWER, 1 } },
	{ "j|joule|joules|", { QUANTITY_ENERGY, 1 } },
	{ "s|sec|secs|second|seconds|", { QUANTITY_TIME, 1 } },
	{ "v|a|va|var|hz|ah|vah|varh|", { QUANTITY_OTHER, 1 } },
	{ "cal|btu|erg|ev|", { QUANTITY_UNCLEAR, 1 } },
};

/* Watts times one of these are energy. */
static const struct names durations[] = {
	{ "s|sec|second|seconds|", { QUANTITY_TIME, 1 } },
	{ "min|minute|minutes|", { QUANTITY_TIME, 60 } },
	{ "h|hr|hrs|hour|hours|", { QUANTITY_TIME, 3600 } },
};

static const char products[] = "| |_|-|.|*|\u00b7|\u22c5|\u2022|\u00d7|";
static const char foreign[] = "db|dbm|dbw|dbmw|hp|therm|therms|tw|tj|%|";

/* The quantity that a heading without a unit implies. */
static const struct names words[] = {
	{ "power|wattage|", { QUANTITY_POWER, 1 } },
	{ "energy|", { QUANTITY_ENERGY, 1 } },
	{ "t|time|timestamp|elapsed|", { QUANTITY_TIME, 1 } },
	{ "factor|volts|voltage|amps|current|charge|frequency|",
	  { QUANTITY_OTHER, 1 } },
};

/* Words whose end is known, so that the "k" of "peakW" is no prefix. */
static const char stems[] =
	"power|pwr|energy|total|time|elapsed|avg|sum|peak|maximum|minimum|cpu|gpu|psu|ram|system|platform|rack|";

/* What brackets may hold other than a unit. */
static const char remarks[] =
	"avg|average|mean|min|max|peak|total|sum|rms|ac|dc|in|out|active|real|";

static bool is_among(const char *list, const char *text, size_t length)
{
	while (*list) {
		size_t own = strcspn(list, "|");

		if (own == length && !strncasecmp(list, text, length))
			return true;
		list += own + 1;
	}
	return false;
}

static struct unit look_up(const struct names *table, size_t count,
			   const char *text, size_t length)
{
	for (size_t i = 0; i < count; i++)
		if (is_among(table[i].list, text, length))
			return table[i].unit;
	return NO_UNIT;
}

#define LOOK_UP(table, text, length) \
	look_up(table, ARRAY_SIZE(table), text, length)

/* The seconds in what follows the watts of "W·h". 0 if it is nothing such. */
static double duration_s(const char *text, size_t length)
{
	for (size_t sign = 0; sign < length; sign++) {
		struct unit unit =
			LOOK_UP(durations, text + sign, length - sign);

		/* "power_w_min" is a minimum. */
		if (unit.quantity && is_among(products, text, sign) &&
		    !is_among(" min|_min|-min|.min|", text, length))
			return unit.factor;
	}
	return 0;
}

static struct unit unprefixed(const char *text, size_t length)
{
	struct unit unit = LOOK_UP(bases, text, length);

	for (size_t end = 1; !unit.quantity && end < length; end++) {
		double seconds = is_among(bases[0].list, text, end) ?
					 duration_s(text + end, length - end) :
					 0;

		if (seconds)
			unit = (struct unit){ QUANTITY_ENERGY, seconds };
	}
	return unit;
}

/* "MW" is mega only where case is known to count: "POWER_MW" is usually milli. */
static struct unit parse(const char *text, size_t length, bool case_counts)
{
	if (length > LONGEST_UNIT)
		return NO_UNIT;
	if (is_among(foreign, text, length))
		return UNCLEAR;
	for (size_t start = 0; start < length; start++) {
		for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++) {
			struct unit unit;

			if (!is_among(prefixes[i].list, text, start))
				continue;
			unit = unprefixed(text + start, length - start);
			if (!unit.quantity)
				continue;
			if (start != 1 || *text != 'M' ||
			    unit.quantity >= QUANTITY_TIME)
				unit.factor *= prefixes[i].unit.factor;
			else if (case_counts && strchr("WJ", text[1]) &&
				 !memchr(text, 'H', length))
				unit.factor *= MEGA;
			else
				return UNCLEAR;
			return unit;
		}
	}
	return LOOK_UP(durations, text, length);
}

struct unit unit_named(const char *text)
{
	return parse(text, strlen(text), true);
}

bool cell_is_unit(const char *cell)
{
	return strchr("([", *cell) || !strcmp(cell, "-") ||
	       unit_named(cell).quantity;
}

static bool is_letter(char byte)
{
	return isalpha((unsigned char)byte) || !isascii(byte);
}

static bool is_lower(char byte)
{
	return byte >= 'a' && byte <= 'z';
}

static bool is_upper(char byte)
{
	return byte >= 'A' && byte <= 'Z';
}

/* The start of a capitalised word within a longer one. */
static bool is_hump(const char *at)
{
	return is_upper(*at) && (is_lower(at[-1]) || is_lower(at[1]));
}

/* The longest unit that starts here and ends with a word. Moves past it. */
static struct unit unit_at(const char **at, bool case_counts)
{
	for (size_t length = strnlen(*at, LONGEST_UNIT); length; length--) {
		const char *end = *at + length;
		struct unit unit;

		if (is_letter(*end) && !(is_upper(*end) && is_lower(end[1])))
			continue;
		unit = parse(*at, length, case_counts);
		/* The "S" of "SWatts" is no time, but it may be a prefix. */
		if (!unit.quantity ||
		    (is_letter(*end) && unit.quantity >= QUANTITY_TIME))
			continue;
		*at = end;
		/* A rate, or a scale: "kWh/day", "W/10". */
		return *end == '/' && unit.quantity < QUANTITY_TIME ? UNCLEAR :
								      unit;
	}
	return NO_UNIT;
}

static bool follows_stem(const char *word, const char *at)
{
	for (const char *start = at - 1;
	     start >= word && start > at - LONGEST_UNIT; start--)
		if (is_among(stems, start, at - start))
			return true;
	return false;
}

/* A unit at the end of a word or inside it, as in "totalWh" or "powermW". */
static struct unit joined_unit(const char *word, const char **end)
{
	for (int by_stem = 1; by_stem >= 0; by_stem--) {
		for (const char *at = word + 1; at < *end; at++) {
			const char *rest = at;
			struct unit unit;

			if (by_stem ? !follows_stem(word, at) : !is_hump(at))
				continue;
			unit = unit_at(&rest, false);
			if (!unit.quantity ||
			    (unit.quantity >= QUANTITY_TIME && rest == at + 1))
				continue;
			if (rest > *end)
				*end = rest;
			/* The letter before it could be its prefix. */
			if (!by_stem && unit.quantity < QUANTITY_TIME &&
			    (at == word + 1 || strchr("mMukK", at[-1])))
				return UNCLEAR;
			return unit;
		}
	}
	return NO_UNIT;
}

/* Such as "deciwatts" or "netkwh". */
static bool hints_at_unit(const char *word, size_t length)
{
	static const char ends[] =
		"wh|kw|mw|uw|kj|mj|uj|watt|watts|joule|joules|";

	for (size_t own = 2; own <= length && own < LONGEST_UNIT; own++)
		if (is_among(ends, word + length - own, own))
			return true;
	return false;
}

/* What the words of a heading say, so far. */
struct clues {
	struct unit named, implied;
	bool doubtful; /* it matters unless a unit is named */
	bool scaled; /* as in "(0.1 W)" or "W x10" */
};

/* "Power (W) phase A" is no current, and "Power (W) min" no time. */
static void note_unit(struct clues *clues, struct unit unit)
{
	static const int ranks[] = {
		[QUANTITY_TIME] = 1,	[QUANTITY_OTHER] = 2,
		[QUANTITY_POWER] = 3,	[QUANTITY_ENERGY] = 3,
		[QUANTITY_UNCLEAR] = 4,
	};

	if (ranks[unit.quantity] >= ranks[clues->named.quantity])
		clues->named = unit;
}

/* Returns the end of the word, or of a unit that has several. */
static const char *read_word(struct clues *clues, const char *word,
			     bool bracketed, bool case_counts)
{
	const char *end = word, *unit_end = word;
	struct unit unit = unit_at(&unit_end, case_counts), implied;

	while (is_letter(*end))
		end++;
	implied = LOOK_UP(words, word, end - word);
	if (implied.quantity)
		clues->implied = implied;
	else if (!unit.quantity)
		unit = joined_unit(word, &end);
	note_unit(clues, unit);

	if (!unit.quantity && !implied.quantity)
		clues->doubtful |=
			hints_at_unit(word, end - word) ||
			(bracketed && !isdigit((unsigned char)*end) &&
			 !is_among(remarks, word, end - word));
	clues->scaled |= is_among("x|\u00d7|", word, end - word) &&
			 isdigit((unsigned char)end[*end == ' ']);
	return unit_end > end ? unit_end : end;
}

/* Whether a unit of power or energy follows this number. */
static bool scales_unit(const char *number)
{
	const char *at = number + strspn(number, "0123456789.,eE^+-* ");
	enum quantity quantity = unit_at(&at, true).quantity;

	return quantity == QUANTITY_POWER || quantity == QUANTITY_ENERGY;
}

struct unit heading_unit(const char *heading)
{
	struct clues clues = { NO_UNIT, NO_UNIT, false, false };
	bool cased = strpbrk(heading, "abcdefghijklmnopqrstuvwxyz") ||
		     strlen(heading + strspn(heading, " ([")) <= strlen("MW)");
	bool bracketed = false;

	for (const char *at = heading; *at;) {
		int before = at > heading ? (unsigned char)at[-1] : ' ';

		if (is_letter(*at)) {
			at = read_word(&clues, at, bracketed,
				       cased && before != '_');
			continue;
		}
		if (strchr("([)]", *at))
			bracketed = strchr("([", *at);
		clues.doubtful |= *at == '%';
		clues.scaled |= isdigit((unsigned char)*at) &&
				(before == '*' ||
				 (strchr("([", before) && scales_unit(at)));
		at++;
	}

	if (clues.named.quantity == QUANTITY_TIME && clues.implied.quantity &&
	    clues.implied.quantity != QUANTITY_TIME)
		clues.named = NO_UNIT;
	if (clues.named.quantity)
		return clues.scaled ? UNCLEAR : clues.named;
	/* The brackets of "Time (UTC)" hold no unit. */
	if ((clues.doubtful || clues.scaled) &&
	    clues.implied.quantity < QUANTITY_TIME)
		return UNCLEAR;
	return clues.implied;
}
