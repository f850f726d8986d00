/* SPDX-License-Identifier: GPL-2.0-only */
/* The guest: its modules, its CPUs and its files. */
#ifndef SELFTESTS_MACHINE_H
#define SELFTESTS_MACHINE_H

#include <stdbool.h>
#include <stddef.h>

/* A handle on the module that start_etop() or load_etop() loaded last. */
extern struct etop *etop;

/*
 * Most tests begin with start(), which is start_sim("") and start_etop("").
 * None has to clean up, since start_sim() and the program's exit do that.
 */
void start(void);

/* Resets the machine, then loads the simulator with these parameters. */
void start_sim(const char *parameters);

/* Comes after start_sim(), which unloads them. */
void start_gadgets(void);

/*
 * The moment between one command of a user's and the next. Its length is fixed:
 * no test waits for anything that etop learns.
 */
void idle_briefly(void);

/* Loads etop on a machine that is idle, and stays so briefly. */
void start_etop(const char *parameters);

/* Returns 0 or a negative errno value, and does not sleep afterwards. */
int load_etop(const char *parameters);
void unload_etop(void);

/* As load_etop(), but leaves the handle as it is. */
int insert_etop(const char *parameters);

/* Brings every CPU online, and unloads the modules that tests load. */
void reset_machine(void);

/* Is this the machine of that name in tests/vm/machines.py? */
bool on_machine(const char *name);

int cpu_count(void);
void set_cpu_online(int cpu, bool online);

/* Reads a short file, less its last newline. False if there is none. */
bool read_file(const char *path, char *text, size_t size);
void write_file(const char *path, const char *format, ...)
	__attribute__((format(printf, 2, 3)));

#endif /* SELFTESTS_MACHINE_H */
