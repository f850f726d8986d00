/* SPDX-License-Identifier: GPL-2.0-only */
/* What is kept for each process that interprets or generates code. */
#ifndef ETOP_RECORD_RUNTIMES_H
#define ETOP_RECORD_RUNTIMES_H

#include "binaries.h"
#include "jvm.h"
#include "perf_map.h"

#define NODE_FLAGS \
	"--perf-basic-prof-only-functions --interpreted-frames-native-stack"

/* What the recorder asks of the BPF programs. */
struct kernel {
	/* Returns "function", "function [module]", or a number in hex. */
	const char *(*name_address)(void *context, uint64_t address);
	/* With NULL, the process has no interpreter any more. */
	void (*tell_of_python)(void *context, pid_t pid,
			       const struct profile_python *python);
	void *context;
};

struct runtime {
	uint64_t pid;

	const struct binary *python; /* or NULL */
	struct profile_python layout;
	void *codes;

	bool generates; /* then the rest is in use */
	enum generator generator;
	struct perf_map map;
	uint64_t map_read_ns;
	struct jvm jvm;
	void *unnamed; /* places, by address */
};

/* Set the first two, and zero the rest. */
struct runtimes {
	struct profile *profile;
	struct kernel kernel;
	void *index;
};

/* Sets the environment, so that a Node or JVM that is started writes a perf map. */
void runtimes_ask_for_maps(void);

/* Events, in the order of their times. A process also ends by exec. */
void runtimes_map(struct runtimes *runtimes, pid_t pid,
		  const struct mapping *mapping);
void runtimes_fork(struct runtimes *runtimes, pid_t parent, pid_t child);
void runtimes_define(struct runtimes *runtimes,
		     const struct profile_code *code);
void runtimes_end(struct runtimes *runtimes, pid_t pid);

/* Names what it can of the processes that live on, and frees all. */
void runtimes_finish(struct runtimes *runtimes);

/* NULL if the process has none. */
struct runtime *runtimes_find(struct runtimes *runtimes, pid_t pid);

struct place *runtimes_python_place(struct runtimes *runtimes,
				    struct runtime *runtime,
				    const struct profile_python_frame *frame);

/* For code that is in no file, at an address in a sample's frame. */
struct place *runtimes_generated_place(struct runtimes *runtimes,
				       const struct profile_sample *sample,
				       uint64_t address, uint64_t frame_pointer,
				       const struct memory *stack);

#endif
