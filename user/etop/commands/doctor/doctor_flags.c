// SPDX-License-Identifier: GPL-2.0-only
#include "commands/commands.h"
#include "doctor_flags.h"

#define VERIFY_S 60
#define SHORTEST_VERIFY_S 5
#define LONGEST_VERIFY_S 600

/* clang-format off */
static const struct flag flags[] = {
	{ "json", 0, NULL,
	  "print only the verdict, the module's health and its cost",
	  FIELD(doctor_request, json), .exclusive = true },
	{ "verify", 0, "SECONDS",
	  "also test etop's results on this machine (default "
	  SPELL(VERIFY_S) ")",
	  .implied = SPELL(VERIFY_S), FIELD(doctor_request, verify_s),
	  .takes = "seconds", .least = SHORTEST_VERIFY_S,
	  .most = LONGEST_VERIFY_S, .exclusive = true },
	{ 0 }
};
/* clang-format on */

const struct syntax doctor_syntax = {
	.name = "doctor",
	.about = "Tell what this machine offers and, if etop cannot run, "
		 "what to do.",
	.flags = flags,
	.no_abbreviations = true,
};
