// SPDX-License-Identifier: GPL-2.0-only
#include <ctype.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "when.h"
#include "base/numbers.h"
#include "base/util.h"

#define LETTERS "abcdefghijklmnopqrstuvwxyz"
#define DIGITS "0123456789"
#define FARTHEST_S 1e10
#define UNSET INT_MIN

/* Durations */

/* A unit may be cut short. Where two start alike, the first is meant. */
static double unit_seconds(const char *word, size_t length)
{
	static const struct {
		const char *name;
		double seconds;
	} units[] = {
		{ "seconds", 1 },	  { "secs", 1 },
		{ "minutes", 60 },	  { "mins", 60 },
		{ "hours", 3600 },	  { "hrs", 3600 },
		{ "days", DAY_S },	  { "weeks", 7 * DAY_S },
		{ "months", 30 * DAY_S }, { "years", 365 * DAY_S },
	};

	for (size_t i = 0; length && i < ARRAY_SIZE(units); i++)
		if (!strncmp(units[i].name, word, length))
			return units[i].seconds;
	return NAN;
}

static const char *after(const char *text, const char *prefix)
{
	return strncmp(text, prefix, strlen(prefix)) ? NULL :
						       text + strlen(prefix);
}

/* Such as "90m", "1h 30min", "2 days ago" or "last week". NaN for all else. */
static double duration_in(const char *text)
{
	const char *rest = after(text, "last ");
	double seconds = 0;

	if (rest && !isdigit((unsigned char)*rest))
		return unit_seconds(rest, strlen(rest));
	text = rest ?: text + (*text == '-');
	do {
		int digits = (int)strspn(text, DIGITS ".");
		const char *unit = text + digits + strspn(text + digits, " ");
		size_t letters = strspn(unit, LETTERS);

		seconds +=
			number_in(text_format("%.*s", digits, text).chars, "") *
			unit_seconds(unit, letters);
		text = unit + letters + strspn(unit + letters, " ");
	} while (*text && strcmp(text, "ago") != 0 && !isnan(seconds));
	return seconds;
}

/* Dates */

static const char *const clocks[] = { "%I:%M %p", "%I %p", "%H:%M:%S",
				      "%H:%M" };

/* Sets the fields that it reads, and returns the rest of the text, or NULL. */
static const char *read_any(const char *text, const char *const *formats,
			    size_t count, struct tm *fields)
{
	for (size_t i = 0; i < count; i++) {
		struct tm read = *fields;
		const char *rest = strptime(text, formats[i], &read);

		/* Or the hour of "14:00" or "9am" would pass for a year or a day. */
		if (rest && *rest != ':' && !isdigit((unsigned char)*rest) &&
		    (read.tm_year >= 0 || read.tm_year == UNSET)) {
			*fields = read;
			return rest;
		}
	}
	return NULL;
}

static double time_of(struct tm *local)
{
	local->tm_isdst = -1;
	return (double)mktime(local);
}

/*
 * Moves @day from today to the day that the text starts with, and returns the
 * rest. A day without a year, or a weekday, is the last one that has begun. Dates
 * such as 01/02/2026 are left out, since countries read them differently.
 */
static const char *read_day(const char *text, struct tm *day)
{
	static const char *const dates[] = { "%Y-%m-%d", "%Y/%m/%d",
					     "%d %b %Y", "%b %d, %Y",
					     "%b %d %Y", "%d %b",
					     "%b %d",	 "%a" };
	struct tm read = { .tm_year = UNSET, .tm_mday = UNSET }, check;
	const char *rest = after(text, "yesterday"),
		   *last = after(text, "last ");

	day->tm_mday -= !!rest;
	if (rest || (rest = after(text, "today")))
		return rest;
	rest = read_any(last ?: text, dates, ARRAY_SIZE(dates), &read);
	if (!rest)
		return text;
	if (read.tm_mday == UNSET) {
		day->tm_mday -= (day->tm_wday - read.tm_wday + 7) % 7 ?:
					(last ? 7 : 0);
		return rest;
	}
	if (read.tm_year == UNSET)
		read.tm_year = day->tm_year - (32 * read.tm_mon + read.tm_mday >
					       32 * day->tm_mon + day->tm_mday);
	*day = check = read;
	timegm(&check);
	return check.tm_mday == read.tm_mday ? rest : NULL;
}

static double date_in(const char *text, double now)
{
	time_t today = (time_t)now;
	struct tm local, zone = { 0 };
	const char *rest, *end;

	localtime_r(&today, &local);
	local.tm_hour = local.tm_min = local.tm_sec = 0;
	rest = read_day(text, &local);
	if (!rest || !*rest)
		return rest ? time_of(&local) : NAN;

	end = read_any(rest + strspn(rest, " ,t"), clocks, ARRAY_SIZE(clocks),
		       &local);
	if (!end)
		return NAN;
	if (*end == '.')
		end += 1 + strspn(end + 1, DIGITS);
	end += strspn(end, " ");
	if (!*end) {
		struct tm trial = local;

		/* A time of day that is still to come is yesterday's. */
		local.tm_mday -= rest == text && time_of(&trial) > now;
		return time_of(&local);
	}
	if (strcmp(end, "z") != 0 && strcmp(end, "utc") != 0 &&
	    *(strptime(end, "%z", &zone) ?: end))
		return NAN;
	return (double)(timegm(&local) - zone.tm_gmtoff);
}

bool when_parse(struct when *when, const char *text, double now)
{
	struct text lower = text_format("%s", text + strspn(text, " "));
	size_t length = strlen(lower.chars);

	while (length && lower.chars[length - 1] == ' ')
		lower.chars[--length] = '\0';
	for (char *c = lower.chars; *c; c++) {
		/* To systemd "1M" is a month, and to others it is a minute. */
		if (isdigit((unsigned char)*c) && c[1] == 'M' &&
		    !isalpha((unsigned char)c[2]))
			return false;
		*c = (char)tolower((unsigned char)*c);
	}
	text = lower.chars;

	*when = when_at(now);
	if (!strcmp(text, "boot"))
		when->kind = WHEN_BOOT;
	else if (!strcmp(text, "unplugged"))
		when->kind = WHEN_UNPLUGGED;
	else if (*text == '@')
		when->time = number_in(text + 1, "");
	else if (!isnan(date_in(text, now)))
		when->time = date_in(text, now);
	else if (strcmp(text, "now") != 0)
		when->time -= duration_in(text);
	when->daily =
		read_any(text, clocks, ARRAY_SIZE(clocks), &(struct tm){ 0 });
	return length && fabs(when->time) < FARTHEST_S;
}

void when_follow(struct when *when, double earlier)
{
	time_t whole = (time_t)when->time;
	struct tm local;

	if (!when->daily || when->time > earlier)
		return;
	localtime_r(&whole, &local);
	local.tm_mday++;
	when->time = time_of(&local);
}

/* Writing */

struct text when_format(double time, const char *format)
{
	time_t whole = (time_t)round(time);
	struct text text = { "" };
	struct tm local;

	if (localtime_r(&whole, &local))
		strftime(text.chars, sizeof(text.chars), format, &local);
	return text;
}

struct text when_range(double start, double end)
{
	const char *format = "%a %-d %b %Y, %H:%M";
	bool one_day = !strcmp(when_format(start, "%F").chars,
			       when_format(end, "%F").chars);

	return text_format("%s to %s", when_format(start, format).chars,
			   when_format(end, one_day ? "%H:%M" : format).chars);
}

int when_ticks(double start, double end, struct tick *ticks, int most)
{
	static const struct step {
		int minutes, days, months;
	} steps[] = {
		{ 1, 0, 0 },   { 2, 0, 0 },   { 5, 0, 0 },   { 10, 0, 0 },
		{ 15, 0, 0 },  { 30, 0, 0 },  { 60, 0, 0 },  { 120, 0, 0 },
		{ 180, 0, 0 }, { 360, 0, 0 }, { 720, 0, 0 }, { 0, 1, 0 },
		{ 0, 2, 0 },   { 0, 4, 0 },   { 0, 7, 0 },   { 0, 14, 0 },
		{ 0, 0, 1 },   { 0, 0, 3 },   { 0, 0, 6 },   { 0, 0, 120 },
	};
	const struct step *step = steps;
	time_t first = (time_t)start;
	struct tm origin;
	int count = 0;

	while (step + 1 < steps + ARRAY_SIZE(steps) &&
	       (60.0 * step->minutes +
		DAY_S * (step->days + 30.0 * step->months)) *
			       most <
		       end - start)
		step++;
	localtime_r(&first, &origin);
	origin.tm_hour = origin.tm_min = origin.tm_sec = 0;
	if (step->months) {
		origin.tm_mday = 1;
		origin.tm_mon = 0;
	}

	for (int i = 0; count < most; i++) {
		struct tm local = origin;
		const char *format = step->months ? "%b %Y" : "%-d %b";
		double time;

		local.tm_min += i * step->minutes;
		local.tm_mday += i * step->days;
		local.tm_mon += i * step->months;
		time = time_of(&local);
		if (time > end)
			break;
		if (step->minutes)
			format = local.tm_hour || local.tm_min ? "%H:%M" :
								 "%a %-d";
		/* The first sample of a minute is a moment late. */
		if (time + 1 >= start &&
		    (!count || time > ticks[count - 1].time))
			ticks[count++] =
				(struct tick){ fmax(time, start),
					       when_format(time, format) };
	}
	return count;
}
