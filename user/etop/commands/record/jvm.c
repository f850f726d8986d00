// SPDX-License-Identifier: GPL-2.0-only
#include <sys/uio.h>

#include "index.h"
#include "jvm.h"

#define MOST_ENTRIES 4096
#define LONGEST_NAME 512
#define METHOD_BELOW_FRAME_POINTER 24

/* As in HotSpot's vmStructs.hpp. Each table ends with an entry without a type. */
struct field_entry {
	uint64_t type, name, type_name;
	int32_t is_static;
	uint64_t offset, address;
};

struct type_entry {
	uint64_t type, superclass;
	int32_t is_oop, is_integer, is_unsigned;
	uint64_t size;
};

static const char *const fact_names[JVM_FACTS][2] = {
	[JVM_INTERPRETER] = { "AbstractInterpreter", "_code" },
	[JVM_STUBS_START] = { "StubQueue", "_stub_buffer" },
	[JVM_STUBS_SIZE] = { "StubQueue", "_buffer_limit" },
	[JVM_METHOD_CONSTANT_PART] = { "Method", "_constMethod" },
	[JVM_METHOD_POOL] = { "ConstMethod", "_constants" },
	[JVM_METHOD_NAME_INDEX] = { "ConstMethod", "_name_index" },
	[JVM_POOL_CLASS] = { "ConstantPool", "_pool_holder" },
	[JVM_CLASS_NAME] = { "Klass", "_name" },
	[JVM_SYMBOL_LENGTH] = { "Symbol", "_length" },
	[JVM_SYMBOL_TEXT] = { "Symbol", "_body" },
};

struct method {
	uint64_t address;
	struct place *place;
};

/* What cannot be read comes as zeroes. */
static void copy(const struct jvm *jvm, uint64_t address, void *to, size_t size)
{
	/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
	struct iovec own = { to, size }, theirs = { (void *)address, size };

	memset(to, 0, size);
	process_vm_readv(jvm->pid, &own, 1, &theirs, 1, 0);
}

static uint64_t peek(const struct jvm *jvm, uint64_t address, size_t size)
{
	uint64_t word = 0;

	copy(jvm, address, &word, size);
	return word;
}

static uint64_t follow(const struct jvm *jvm, uint64_t object,
		       enum jvm_fact field)
{
	return object ? peek(jvm, object + jvm->facts[field], sizeof(object)) :
			0;
}

struct word {
	char chars[32];
};

static struct word word_at(const struct jvm *jvm, uint64_t address)
{
	struct word word = { "" };

	copy(jvm, address, word.chars, sizeof(word.chars) - 1);
	return word;
}

static bool study_fields(struct jvm *jvm)
{
	uint64_t table = peek(jvm, jvm->fields, sizeof(table));
	struct field_entry entry;
	int found = 0;

	for (int i = 0; i < MOST_ENTRIES && found < JVM_FACTS; i++) {
		struct word type;

		copy(jvm, table + i * sizeof(entry), &entry, sizeof(entry));
		if (!entry.type)
			break;
		type = word_at(jvm, entry.type);
		for (int fact = 0; fact < JVM_FACTS; fact++)
			if (!strcmp(type.chars, fact_names[fact][0]) &&
			    !strcmp(word_at(jvm, entry.name).chars,
				    fact_names[fact][1])) {
				jvm->facts[fact] = entry.is_static ?
							   entry.address :
							   entry.offset;
				found++;
			}
	}
	return found == JVM_FACTS;
}

static bool study_types(struct jvm *jvm)
{
	uint64_t table = peek(jvm, jvm->types, sizeof(table));
	struct type_entry entry = { .type = 1 };

	for (int i = 0; i < MOST_ENTRIES && entry.type && !jvm->pool_size;
	     i++) {
		copy(jvm, table + i * sizeof(entry), &entry, sizeof(entry));
		if (!strcmp(word_at(jvm, entry.type).chars, "ConstantPool"))
			jvm->pool_size = entry.size;
	}
	return jvm->pool_size;
}

static bool interprets(struct jvm *jvm, uint64_t address)
{
	if (!jvm->studied && !(study_fields(jvm) && study_types(jvm)))
		jvm->facts[JVM_INTERPRETER] = 0;
	jvm->studied = true;

	/* Some generated code runs before the interpreter is there. */
	if (!jvm->interpreter_size && jvm->facts[JVM_INTERPRETER]) {
		uint64_t stubs =
			peek(jvm, jvm->facts[JVM_INTERPRETER], sizeof(stubs));

		jvm->interpreter_start = follow(jvm, stubs, JVM_STUBS_START);
		jvm->interpreter_size =
			(uint32_t)follow(jvm, stubs, JVM_STUBS_SIZE);
	}
	return address - jvm->interpreter_start < jvm->interpreter_size;
}

/* Returns the end of its text, or NULL if it is no name. */
static char *append_symbol(const struct jvm *jvm, uint64_t symbol, char *to)
{
	size_t length = peek(jvm, symbol + jvm->facts[JVM_SYMBOL_LENGTH],
			     sizeof(uint16_t));

	if (!to || !length || length >= LONGEST_NAME)
		return NULL;
	copy(jvm, symbol + jvm->facts[JVM_SYMBOL_TEXT], to, length);
	for (size_t i = 0; i < length; i++, to++)
		if ((unsigned char)*to <= ' ')
			return NULL;
		else if (*to == '/')
			*to = '.';
	return to;
}

/* As the perf map has it for compiled code, such as "java.lang.String.hashCode". */
static struct place *name_method(const struct jvm *jvm, uint64_t method,
				 struct profile *profile)
{
	uint64_t constant = follow(jvm, method, JVM_METHOD_CONSTANT_PART);
	uint64_t pool = follow(jvm, constant, JVM_METHOD_POOL);
	uint64_t index = (uint16_t)follow(jvm, constant, JVM_METHOD_NAME_INDEX);
	uint64_t class = follow(jvm, pool, JVM_POOL_CLASS);
	char name[2 * LONGEST_NAME + 1];
	char *end =
		append_symbol(jvm, follow(jvm, class, JVM_CLASS_NAME), name);

	if (!end)
		return NULL;
	*end++ = '.';
	end = append_symbol(jvm,
			    peek(jvm,
				 pool + jvm->pool_size + index * sizeof(pool),
				 sizeof(pool)),
			    end);
	if (!end)
		return NULL;
	*end = '\0';
	return profile_place(
		profile,
		(struct place){ .frame = profile_frame(profile, FRAME_USER,
						       name, JVM_OBJECT) });
}

struct place *jvm_interpreted(struct jvm *jvm, uint64_t address,
			      uint64_t frame_pointer,
			      const struct memory *stack,
			      struct profile *profile)
{
	struct method key = { 0 };
	const struct method *known;

	if (!interprets(jvm, address) ||
	    !memory_read(stack, frame_pointer - METHOD_BELOW_FRAME_POINTER,
			 sizeof(key.address), &key.address))
		return NULL;
	known = index_find(&jvm->methods, &key, index_by_number);
	if (known)
		return known->place;
	key.place = name_method(jvm, key.address, profile);
	if (key.place)
		index_add(&jvm->methods, &key, sizeof(key), index_by_number);
	return key.place;
}

void jvm_free(struct jvm *jvm)
{
	tdestroy(jvm->methods, free);
}
