// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>

#include <dwarf.h>

#include "unwind.h"
#include "base/util.h"

#define MOST_OPERANDS 8
#define BIT(number) (UINT64_C(1) << (number))

static const int restored[] = { PROFILE_RETURN, PROFILE_FP, PROFILE_BASE };

struct formula {
	Dwarf_Op *operations, few[3];
	size_t count;
};

struct rule {
	struct rule *next;
	Dwarf_Frame *frame; /* which the operations may point into */
	bool is_signal, is_first;
	struct formula frame_address, saved[ARRAY_SIZE(restored)];

	/*
	 * In nearly all, the frame is at an offset from a register, and what is saved
	 * is at offsets from there. Then these spare the formulas.
	 */
	bool is_plain;
	uint64_t base, base_offset, offsets[ARRAY_SIZE(restored)];
};

/* Tables */

/* libelf reads what it is asked for into memory, and then needs no file. */
void unwind_tables_read(struct unwind_tables *tables, int fd)
{
	elf_version(EV_CURRENT);
	tables->elf = elf_begin(fd, ELF_C_READ, NULL);
	if (gelf_getclass(tables->elf) == ELFCLASS64)
		tables->cfi = dwarf_getcfi_elf(tables->elf);
	elf_cntl(tables->elf, ELF_C_FDDONE);
}

void unwind_tables_of_vdso(struct unwind_tables *tables)
{
	/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
	Elf64_Ehdr *image = (Elf64_Ehdr *)getauxval(AT_SYSINFO_EHDR);

	if (!image)
		return;
	elf_version(EV_CURRENT);
	tables->elf = elf_memory((char *)image,
				 image->e_shoff + (size_t)image->e_shnum *
							  image->e_shentsize);
	tables->cfi = dwarf_getcfi_elf(tables->elf);
}

static bool simplify(struct rule *rule)
{
	const Dwarf_Op *frame = rule->frame_address.operations;

	if (rule->frame_address.count != 1 || frame->atom != DW_OP_bregx ||
	    frame->number >= PROFILE_REGISTERS)
		return false;
	rule->base = frame->number;
	rule->base_offset = frame->number2;
	for (size_t i = 0; i < ARRAY_SIZE(restored); i++) {
		const struct formula *saved = &rule->saved[i];

		if (!saved->count)
			continue;
		if (saved->count != 2 ||
		    saved->operations[0].atom != DW_OP_call_frame_cfa ||
		    saved->operations[1].atom != DW_OP_plus_uconst)
			return false;
		rule->offsets[i] = saved->operations[1].number;
	}
	return true;
}

const struct rule *unwind_tables_find(struct unwind_tables *tables,
				      uint64_t address)
{
	Dwarf_Frame *frame;
	struct rule *rule;

	if (!tables->cfi || dwarf_cfi_addrframe(tables->cfi, address, &frame))
		return NULL;
	rule = allocated(calloc(1, sizeof(*rule)));
	rule->next = tables->rules;
	rule->frame = frame;
	tables->rules = rule;

	dwarf_frame_info(frame, NULL, NULL, &rule->is_signal);
	if (dwarf_frame_cfa(frame, &rule->frame_address.operations,
			    &rule->frame_address.count))
		return NULL;
	for (size_t i = 0; i < ARRAY_SIZE(restored); i++) {
		struct formula *saved = &rule->saved[i];

		if (dwarf_frame_register(frame, restored[i], saved->few,
					 &saved->operations, &saved->count))
			return NULL;
	}
	/* That is how libdw says "undefined", rather than "unchanged". */
	rule->is_first = !rule->saved[0].count && rule->saved[0].operations;
	rule->is_plain = simplify(rule);
	return rule;
}

void unwind_tables_free(struct unwind_tables *tables)
{
	for (struct rule *rule; (rule = tables->rules); free(rule)) {
		tables->rules = rule->next;
		free(rule->frame);
	}
	dwarf_cfi_end(tables->cfi);
	elf_end(tables->elf);
}

/* DWARF's expressions, as far as unwind tables use them */

bool memory_read(const struct memory *memory, uint64_t address, size_t size,
		 uint64_t *word)
{
	uint64_t offset = address - memory->address;

	if (offset >= memory->size || memory->size - offset < size)
		return false;
	*word = 0;
	if (size == sizeof(*word))
		memcpy(word, memory->bytes + offset, sizeof(*word));
	else
		memcpy(word, memory->bytes + offset, sizeof(uint32_t));
	return true;
}

struct machine {
	const struct registers *registers;
	const struct memory *stack;
	uint64_t frame_address;
	uint64_t operands[MOST_OPERANDS];
	int count;
	bool is_value; /* rather than the address of one */
	enum unwound failure;
};

static bool push(struct machine *machine, uint64_t value)
{
	if (machine->count == MOST_OPERANDS)
		return false;
	machine->operands[machine->count++] = value;
	return true;
}

static bool push_register(struct machine *machine, uint64_t number,
			  uint64_t offset)
{
	return number < PROFILE_REGISTERS &&
	       machine->registers->known & BIT(number) &&
	       push(machine, machine->registers->values[number] + offset);
}

static bool load(struct machine *machine, uint64_t *address)
{
	const struct memory *stack = machine->stack;

	if (memory_read(stack, *address, sizeof(*address), address))
		return true;
	if (*address >= stack->address)
		machine->failure = UNWOUND_BEYOND;
	return false;
}

static bool combine(uint8_t operation, uint64_t *left, uint64_t right)
{
	switch (operation) {
	case DW_OP_plus:
		*left += right;
		return true;
	case DW_OP_minus:
		*left -= right;
		return true;
	case DW_OP_mul:
		*left *= right;
		return true;
	case DW_OP_and:
		*left &= right;
		return true;
	case DW_OP_shl:
		*left <<= right % 64;
		return true;
	case DW_OP_ge:
		*left = (int64_t)*left >= (int64_t)right;
		return true;
	default:
		return false;
	}
}

static bool operate(struct machine *machine, const Dwarf_Op *operation)
{
	uint64_t *top = machine->operands + machine->count - !!machine->count;

	switch (operation->atom) {
	case DW_OP_call_frame_cfa:
		return push(machine, machine->frame_address);
	case DW_OP_plus_uconst:
		*top += operation->number;
		return machine->count;
	case DW_OP_bregx:
		return push_register(machine, operation->number,
				     operation->number2);
	case DW_OP_breg0 ... DW_OP_breg31:
		return push_register(machine, operation->atom - DW_OP_breg0,
				     operation->number);
	case DW_OP_regx:
		machine->is_value = true;
		return push_register(machine, operation->number, 0);
	case DW_OP_stack_value:
		return machine->is_value = true;
	case DW_OP_lit0 ... DW_OP_lit31:
		return push(machine, operation->atom - DW_OP_lit0);
	case DW_OP_const1u ... DW_OP_consts:
		return push(machine, operation->number);
	case DW_OP_deref:
		return machine->count && load(machine, top);
	case DW_OP_drop:
		return machine->count-- > 0;
	default:
		return machine->count-- > 1 &&
		       combine(operation->atom, top - 1, *top);
	}
}

static bool evaluate(struct machine *machine, const struct formula *formula,
		     uint64_t *result)
{
	machine->count = 0;
	machine->is_value = false;
	for (size_t i = 0; i < formula->count; i++)
		if (!operate(machine, &formula->operations[i]))
			return false;
	if (machine->count)
		*result = machine->operands[machine->count - 1];
	return machine->count;
}

/* Steps */

static bool find_frame(struct machine *machine, const struct rule *rule)
{
	if (!rule->is_plain)
		return evaluate(machine, &rule->frame_address,
				&machine->frame_address);
	machine->frame_address =
		machine->registers->values[rule->base] + rule->base_offset;
	return machine->registers->known & BIT(rule->base);
}

static bool find_saved(struct machine *machine, const struct rule *rule,
		       size_t which, uint64_t *value)
{
	if (!rule->is_plain)
		return evaluate(machine, &rule->saved[which], value) &&
		       (machine->is_value || load(machine, value));
	*value = machine->frame_address + rule->offsets[which];
	return load(machine, value);
}

enum unwound unwind_by_rule(struct registers *registers,
			    const struct rule *rule, const struct memory *stack)
{
	uint64_t values[ARRAY_SIZE(restored)];
	uint64_t known = BIT(PROFILE_SP);
	struct machine machine;

	machine.registers = registers;
	machine.stack = stack;
	machine.frame_address = machine.operands[0] = 0;
	machine.failure = UNWOUND_LOST;
	if (rule->is_first)
		return UNWOUND_START;
	if (!find_frame(&machine, rule))
		return machine.failure;

	for (size_t i = 0; i < ARRAY_SIZE(restored); i++) {
		values[i] = registers->values[restored[i]];
		if (!rule->saved[i].count)
			known |= registers->known & BIT(restored[i]);
		else if (find_saved(&machine, rule, i, &values[i]))
			known |= BIT(restored[i]);
	}
	if (!(known & BIT(PROFILE_RETURN)))
		return machine.failure;
	for (size_t i = 0; i < ARRAY_SIZE(restored); i++)
		registers->values[restored[i]] = values[i];
	registers->values[PROFILE_SP] = machine.frame_address;
	registers->values[PROFILE_PC] = values[0] & PROFILE_ADDRESS_MASK;
	registers->known = (known & ~BIT(PROFILE_RETURN)) | BIT(PROFILE_PC);
	if (!registers->values[PROFILE_PC])
		return UNWOUND_START;
	return rule->is_signal ? UNWOUND_SIGNAL : UNWOUND_CALL;
}

enum unwound unwind_by_frame_pointer(struct registers *registers,
				     size_t word_size,
				     const struct memory *stack)
{
	uint64_t *values = registers->values, frame = values[PROFILE_FP];

	if (!(registers->known & BIT(PROFILE_FP)) || frame < values[PROFILE_SP])
		return UNWOUND_LOST;
	if (!memory_read(stack, frame + word_size, word_size,
			 &values[PROFILE_PC]) ||
	    !memory_read(stack, frame, word_size, &values[PROFILE_FP]))
		return UNWOUND_BEYOND;
	values[PROFILE_PC] &= PROFILE_ADDRESS_MASK;
	values[PROFILE_SP] = frame + 2 * word_size;
	registers->known = BIT(PROFILE_PC) | BIT(PROFILE_FP) | BIT(PROFILE_SP);
	return UNWOUND_CALL;
}
