// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include <ini.h>

#include "invoker.h"
#include "tariff.h"
#include "base/flags.h"
#include "base/numbers.h"

#define CONFIG_NAME "etop.conf"
#define DIGITS "0123456789"
#define KWH_JOULES 3.6e6
#define LEAST_GRAMS 2 /* no grid is so clean: less must be in kilograms */
#define MOST_GRAMS 5000
#define MOST_PRICE 1e6
#define MOST_DECIMALS 12

/* Returns the number, or NaN. What stands around it, less blanks, is its unit. */
static double split_rate(const char *text, struct text *unit)
{
	size_t before = strcspn(text, DIGITS), length = 0;
	size_t digits = strspn(text + before, DIGITS ".,");
	struct text number = text_format("%.*s", (int)digits, text + before);
	char *comma = strchr(number.chars, ','), *per;

	*unit = text_format("%.*s%s", (int)before, text,
			    text + before + digits);
	for (const char *c = unit->chars; *c; c++)
		if (!strchr(" \t\"'", *c))
			unit->chars[length++] = *c;
	unit->chars[length] = '\0';
	per = strcasestr(unit->chars, "/kWh") ?:
						strcasestr(unit->chars, "perkWh");
	if (per && !strcasestr(per, "kWh")[strlen("kWh")])
		*per = '\0';

	/* "1,234" is a thousand in some countries. */
	if (comma && (strlen(comma + 1) != 3 || *number.chars == '0'))
		*comma = '.';
	return number_in(number.chars, "");
}

int tariff_parse_carbon(void *tariff, const char *text)
{
	static const char *const units[] = {
		"", "g", "grams", "gCO2", "gCO2e", "gCO2eq", "gCO₂", "gCO₂e"
	};
	struct text unit;
	double grams = split_rate(text, &unit);

	if (grams != 0 && !is_between(grams, LEAST_GRAMS, MOST_GRAMS))
		return FLAG_WRONG;
	for (size_t i = 0; i < ARRAY_SIZE(units); i++)
		if (!strcasecmp(unit.chars, units[i])) {
			((struct tariff *)tariff)->carbon = grams;
			return 0;
		}
	return FLAG_WRONG;
}

int tariff_parse_price(void *settings, const char *text)
{
	struct tariff *tariff = settings;
	struct text unit;
	double price = split_rate(text, &unit);

	if (!is_between(price, 0, MOST_PRICE) ||
	    strlen(unit.chars) >= CURRENCY_SIZE ||
	    strpbrk(unit.chars, DIGITS "/-+.,") || strcasestr(unit.chars, "Wh"))
		return FLAG_WRONG;
	tariff->price = price;
	memcpy(tariff->currency, unit.chars, CURRENCY_SIZE);
	return 0;
}

struct config {
	struct tariff tariff;
	struct text fault; /* the first */
};

static int take_setting(void *context,
			const char *section __attribute__((unused)),
			const char *name, const char *value)
{
	struct config *config = context;
	struct text text = text_format("%.*s", (int)strcspn(value, "#"), value);
	struct text fault = { "" };

	if (!strcasecmp(name, "carbon")) {
		if (tariff_parse_carbon(&config->tariff, text.chars))
			fault = text_format("carbon takes " TAKES_CARBON);
	} else if (!strcasecmp(name, "price")) {
		if (tariff_parse_price(&config->tariff, text.chars))
			fault = text_format("price takes " TAKES_PRICE);
	} else {
		fault = text_format(
			"the settings are carbon and price, not '%s'",
			text_printable(name).chars);
	}
	if (!*config->fault.chars)
		config->fault = fault;
	return !*fault.chars;
}

/* inih would take an indented line for more of the value above it. */
static char *read_unindented(char *line, int size, void *file)
{
	return fscanf(file, "%*[ \t]") == EOF ? NULL : fgets(line, size, file);
}

static int read_config(struct tariff *tariff, const char *path)
{
	struct config config = { .tariff = NO_TARIFF };
	FILE *file;
	int line = 0, error;

	invoker_assume();
	file = fopen(path, "re");
	invoker_leave();
	if (file)
		line = ini_parse_stream(read_unindented, file, take_setting,
					&config);
	error = file && !ferror(file) ? 0 : errno;
	if (file)
		fclose(file);

	/* A service may be handed a home that it cannot even look into. */
	if (error == ENOENT || error == ENOTDIR ||
	    (error == EACCES && access(path, F_OK)))
		return 0;
	if (error)
		return fail("cannot read %s%s: %s", text_printable(path).chars,
			    invoker_mention(), strerror(error));
	if (line)
		return fail("%s, line %d: %s", text_printable(path).chars, line,
			    *config.fault.chars ?
				    config.fault.chars :
				    "write 'NAME = VALUE', in UTF-8");
	if (!isnan(tariff->carbon))
		config.tariff.carbon = tariff->carbon;
	if (isnan(tariff->price))
		*tariff = config.tariff;
	tariff->carbon = config.tariff.carbon;
	return 0;
}

int tariff_configure(struct tariff *tariff)
{
	char *own = invoker_file("XDG_CONFIG_HOME", "/.config", CONFIG_NAME);
	int status = own ? read_config(tariff, own) : 0;

	free(own);
	return status ?: read_config(tariff, "/etc/" CONFIG_NAME);
}

double tariff_grams(const struct tariff *tariff, double joules)
{
	return tariff->carbon * joules / KWH_JOULES;
}

double tariff_cost(const struct tariff *tariff, double joules)
{
	return tariff->price * joules / KWH_JOULES;
}

struct text tariff_money(const struct tariff *tariff, double joules)
{
	double cost = tariff_cost(tariff, joules);
	double decimals = fmax(2 - floor(log10(cost ?: 1)), 2);

	return text_format("%.*f%s%s", (int)fmin(decimals, MOST_DECIMALS), cost,
			   *tariff->currency ? " " : "",
			   text_printable(tariff->currency).chars);
}
