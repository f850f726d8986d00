// SPDX-License-Identifier: GPL-2.0-only
/*
 * A plugin for QEMU that finds etop's longest stretch with interrupts off: from
 * its first instruction after they went off, until they come on or it returns to
 * the kernel, with all that it calls but the simulator. Each CPU has its own
 * count, so the turns that the others take meanwhile do not show.
 */
#include <stdio.h>

#include "qemu.h"

/* Registers are hidden too, so the interrupt flag is followed through these. */
enum opcode {
	CLI = 0xfa,
	STI = 0xfb,
	CLD = 0xfc, /* begins each interrupt and exception, or undoes STD */
	STD = 0xfd,
	IRET = 0xcf48,
	SYSRET = 0x070f48,
};

/* What is known of a block of kernel code, which is entered only at its top. */
union summary {
	struct {
		uint32_t address; /* the lower half */
		uint16_t length;
		int16_t calls; /* 1 if it ends in a call, -1 in a return */
	};
	uintptr_t word;
};

static struct cpu {
	bool irqs_off;
	bool after_std;
	bool simulating;
	unsigned int exceptions; /* entered with interrupts off already */
	int calls; /* under way, since etop last ran */
	uint64_t stretch; /* 0 until etop runs */
} cpus[MAX_CPUS];

static uint64_t etop_start, etop_end, longest;
static bool with_callees;

static void on_opcode(unsigned int id, uintptr_t opcode)
{
	struct cpu *cpu = &cpus[id];

	if (opcode == STD || (opcode == CLD && cpu->after_std)) {
		cpu->after_std = opcode == STD;
	} else if (opcode == CLD && cpu->irqs_off) {
		/* That is how the simulator catches the read of an MSR. */
		cpu->exceptions++;
		cpu->simulating = true;
	} else if (opcode == CLD || opcode == CLI) {
		cpu->irqs_off = true;
	} else if (opcode == IRET && cpu->exceptions) {
		cpu->exceptions--;
	} else {
		*cpu = (struct cpu){ 0 };
	}
}

static void on_block(unsigned int id, uintptr_t word)
{
	union summary block = { .word = word };
	uint64_t address = KERNEL_SPACE | block.address;
	bool in_etop = address >= etop_start && address < etop_end;
	struct cpu *cpu = &cpus[id];

	if (!cpu->irqs_off)
		return;
	if (in_etop) {
		cpu->simulating = false;
		cpu->calls = 0;
	} else if (cpu->calls < 0) {
		cpu->stretch = 0;
		return;
	} else if (address >= MODULE_SPACE) {
		cpu->simulating = true;
		return;
	} else if (cpu->simulating || !cpu->stretch) {
		return;
	}
	cpu->calls += block.calls;
	if (in_etop || with_callees)
		cpu->stretch += block.length;
	if (cpu->stretch > longest)
		longest = cpu->stretch;
}

static int16_t calls_of(const struct instruction *instruction)
{
	const uint8_t *code = qemu_plugin_insn_data(instruction);

	while (*code == 0x2e || (*code & 0xf0) == 0x40) /* prefixes */
		code++;
	if (*code == 0xe8 || (*code == 0xff && (code[1] & 0x38) == 0x10))
		return 1;
	return *code == 0xc3 ? -1 : 0;
}

static void take_message(const struct block *block)
{
	struct message message;

	if (!read_message(block, &message))
		return;

	/* A block can be translated more than once. */
	if (etop_end && !message.end) {
		printf("value %ju\n", (uintmax_t)longest);
		fflush(stdout);
	}
	etop_start = message.start;
	etop_end = message.end;
	with_callees = message.callees;
	longest = 0;
}

static void on_translation(uint64_t id __attribute__((unused)),
			   struct block *block)
{
	uint64_t address = qemu_plugin_tb_vaddr(block);
	size_t length = qemu_plugin_tb_n_insns(block);
	union summary summary = { .address = address, .length = length };

	if (address < KERNEL_SPACE) {
		take_message(block);
		return;
	}
	summary.calls = calls_of(qemu_plugin_tb_get_insn(block, length - 1));
	qemu_plugin_register_vcpu_tb_exec_cb(block, on_block, 0, summary.word);
	for (size_t i = 0; i < length; i++) {
		struct instruction *one = qemu_plugin_tb_get_insn(block, i);
		uint32_t opcode = 0;

		if (read_instruction(one, &opcode, sizeof(opcode)) &&
		    ((opcode >= CLI && opcode <= STD) || opcode == IRET ||
		     opcode == SYSRET))
			qemu_plugin_register_vcpu_insn_exec_cb(one, on_opcode,
							       0, opcode);
	}
}

int qemu_plugin_install(uint64_t id)
{
	qemu_plugin_register_vcpu_tb_trans_cb(id, on_translation);
	return 0;
}
