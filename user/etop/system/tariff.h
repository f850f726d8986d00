/* SPDX-License-Identifier: GPL-2.0-only */
/* What a kWh emits and costs. Only the user can know, so nothing is guessed. */
#ifndef ETOP_TARIFF_H
#define ETOP_TARIFF_H

#include <math.h>
#include <stdbool.h>

#include "base/text.h"

#define CURRENCY_SIZE 16

/* Goes with every result in grams or money. */
#define TARIFF_COVERS \
	"Carbon and cost cover only the devices that etop measures."

struct tariff {
	double carbon; /* grams of CO2e, or NaN */
	double price; /* or NaN */
	char currency[CURRENCY_SIZE]; /* any bytes, or "" */
};

#define NO_TARIFF ((struct tariff){ NAN, NAN, "" })

/* For a table of flags. The command's settings must start with its tariff. */
/* clang-format off */
#define TARIFF_FLAGS							\
	{ "carbon", 0, "GRAMS", "also show carbon, at so much CO2e a kWh", \
	  .parse = tariff_parse_carbon, .takes = TAKES_CARBON },	\
	{ "price", 0, "PRICE", "also show the cost, at this price a kWh", \
	  .parse = tariff_parse_price, .takes = TAKES_PRICE }
/* clang-format on */
#define TAKES_CARBON "grams of CO2e per kWh, such as 380"
#define TAKES_PRICE "a price per kWh, such as '0.30 EUR'"

int tariff_parse_carbon(void *tariff, const char *text);
int tariff_parse_price(void *tariff, const char *text);

/*
 * Takes what is not set yet from the invoker's configuration file, or else from
 * the system's. Returns 0, or EXIT_FAILURE after saying why.
 */
int tariff_configure(struct tariff *tariff);

static inline bool tariff_is_set(const struct tariff *tariff)
{
	return !isnan(tariff->carbon) || !isnan(tariff->price);
}

double tariff_grams(const struct tariff *tariff, double joules);
double tariff_cost(const struct tariff *tariff, double joules);

/* Such as "0.0100 EUR": three digits, and at least two decimals. */
struct text tariff_money(const struct tariff *tariff, double joules);

#endif
