/* SPDX-License-Identifier: GPL-2.0-only */
/* The subcommands. Each gets its own name in argv[0], and returns a status. */
#ifndef ETOP_COMMANDS_H
#define ETOP_COMMANDS_H

#include "base/flags.h"

extern const struct syntax load_syntax, unload_syntax, doctor_syntax,
	calibrate_syntax, trace_syntax, record_syntax, devices_syntax,
	provide_syntax, stat_syntax, export_syntax, log_syntax, report_syntax,
	view_syntax;

int load_main(int argc, char **argv);
int unload_main(int argc, char **argv);
int doctor_main(int argc, char **argv);
int calibrate_main(int argc, char **argv);
int trace_main(int argc, char **argv);
int record_main(int argc, char **argv);
int devices_main(int argc, char **argv);
int provide_main(int argc, char **argv);
int stat_main(int argc, char **argv);
int export_main(int argc, char **argv);
int log_main(int argc, char **argv);
int report_main(int argc, char **argv);

/*
 * For "etop load": if the module has no counters and something can stand in for
 * them, sees to it that a provider runs. Returns a status.
 */
int feed_module(void);

/* Each line of "etop doctor" starts with its subject. */
#define FACT "%-14s"

/* The doctor's lines on the BPF policy. */
void policy_print_state(void);

/* The second table of "etop devices". */
struct device_tree;
void print_probes(const struct device_tree *tree);

/* The second half of "etop doctor --verify". */
struct etop;
int verify(struct etop *etop, bool simulated, double seconds);

/* The viewer, which runs when no subcommand is named. */
struct options;
int view_main(struct options *options);

#endif
