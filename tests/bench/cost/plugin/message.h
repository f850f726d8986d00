/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef COST_MESSAGE_H
#define COST_MESSAGE_H

#include <stdint.h>

/*
 * A plugin of QEMU 7.2 sees a guest's code, but not its data. So the guest
 * speaks to it by running new code: a few instructions that load constants.
 */
struct __attribute__((packed)) load_constant {
	uint16_t opcode;
	uint64_t value;
};

#define LOAD_CONSTANT 0xb848 /* movabs to %rax */

/* A message with nothing but its key is the last, and asks for the results. */
struct message {
	uint64_t key;
	uint64_t start, end; /* of the code to watch */
	uint64_t callees; /* whether the functions that it calls count */
};

#define MESSAGE_WORDS (sizeof(struct message) / sizeof(uint64_t))

union message_words {
	struct message message;
	uint64_t words[MESSAGE_WORDS];
};

#define KEY_OF_MESSAGES UINT64_C(0x9e3779b9706f7465)

#endif /* COST_MESSAGE_H */
