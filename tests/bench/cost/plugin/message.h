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

enum message_part {
	MESSAGE_KEY,
	MESSAGE_START, /* of the code to watch */
	MESSAGE_END, /* with 0, the plugin prints its figure instead */
	MESSAGE_CALLEES, /* whether the functions that it calls count */
	MESSAGE_PARTS
};

#define KEY_OF_MESSAGES UINT64_C(0x9e3779b9706f7465)

#endif /* COST_MESSAGE_H */
