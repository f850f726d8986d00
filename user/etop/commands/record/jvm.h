/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The methods that HotSpot interprets, which its perf map calls just "Interpreter".
 * It publishes where it keeps their names, for debuggers.
 */
#ifndef ETOP_RECORD_JVM_H
#define ETOP_RECORD_JVM_H

#include "calls.h"
#include "unwind.h"

#define JVM_OBJECT "JVM"

enum jvm_fact {
	JVM_INTERPRETER,
	JVM_STUBS_START,
	JVM_STUBS_SIZE,
	JVM_METHOD_CONSTANT_PART,
	JVM_METHOD_POOL,
	JVM_METHOD_NAME_INDEX,
	JVM_POOL_CLASS,
	JVM_CLASS_NAME,
	JVM_SYMBOL_LENGTH,
	JVM_SYMBOL_TEXT,
	JVM_FACTS
};

/* Set the first three, and zero the rest. */
struct jvm {
	pid_t pid;
	uint64_t fields, types; /* the addresses of what it publishes */

	bool studied;
	uint64_t facts[JVM_FACTS], pool_size;
	uint64_t interpreter_start, interpreter_size;
	void *methods;
};

/* NULL unless the frame is the interpreter's, and the process is there to read. */
struct place *jvm_interpreted(struct jvm *jvm, uint64_t address,
			      uint64_t frame_pointer,
			      const struct memory *stack,
			      struct profile *profile);

void jvm_free(struct jvm *jvm);

#endif
