/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The loads that run in a guest. Each takes a number and returns a result.
 * Under -icount a nanosecond is an instruction, as long as a CPU is busy.
 */
#ifndef COST_LOAD_H
#define COST_LOAD_H

#include <err.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define MICROSECOND 1000L
#define MILLISECOND 1000000L
#define SECOND 1000000000L

/* work.c */
long now(void);
void sleep_until(long time);
void spin(long instructions);
void stay_busy(long time);
long random_time(long mean);
double time_of(void (*piece)(long), long argument, long least_time);
void move_to_cpu(int cpu);
pid_t fork_child(void);
pid_t fork_spinner(int cpu);
void kill_and_reap(pid_t pid);
FILE *open_file(const char *path, const char *mode);
void write_file(const char *path, const char *text);
void tell_plugin(uint64_t start, uint64_t end, bool callees);
void begin_census(void);
void end_census(void);

/* spinners.c */
double taken_from_spinners(long cpus);
double taken_with_a_visitor(long cpus);
double teach_bare_timer(long cpus);
double taken_after_loading(long wait_ms);
double recorder_memory(long lengths);

/* desktop.c */
double desktop_schedule(long cpus);

/* switches.c */
double pipe_turn(long work);
double fork_and_exit(long unused);

/* crowd.c */
double add_processes(long count);
double add_threads(long count);
void pass_round(long tasks);
double ring_turn(long tasks);

/* readers.c */
double stat_file(long files);
void list_processes(long unused);
double library_row(long crowd);
double screen_refresh(long unused);
double batch_refresh(long unused);

/* wakeups.c */
_Noreturn void wake_at_random(int seed, long mean_sleep, long burst, long time);
double wakeups(long wanted);
double isolated_timers(long cpu);
double isolated_ipis(long cpu);

/* charges.c */
double true_uj(pid_t pid);
double charged_uj(pid_t pid);
double burst_error(long idle_ms);
double charged_percent(long cpu);

/* memory.c */
void fork_many(long count);
double kernel_bytes(long tasks);
double bytes_after_forks(long unused);
double growth_over_forks(long forks);

/* watched.c */
double watched_alone(long crowd);
double watched_with_callees(long crowd);

#endif /* COST_LOAD_H */
