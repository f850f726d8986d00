// SPDX-License-Identifier: GPL-2.0-only
#include "index.h"
#include "sites.h"

static struct frame *function_named(struct profile *profile,
				    const struct binary *binary,
				    const char *name)
{
	struct frame *frame;
	char *written;

	if (binary_is_vdso(binary))
		return profile_frame(profile, FRAME_USER, "[vdso]", "");
	if (!name)
		return profile_unknown(profile, binary->name);
	written = demangled(name);
	frame = profile_frame(profile, FRAME_USER, written, binary->name);
	free(written);
	return frame;
}

static uint64_t linked_address(const struct binary *binary, uint64_t offset)
{
	return binary_is_vdso(binary) ?
		       offset :
		       symbols_address(&binary->symbols, offset);
}

static struct site *add_site(struct sites *sites, struct profile *profile,
			     struct binary *binary, uint64_t offset)
{
	const struct symbol *symbol = symbols_find(&binary->symbols, offset);
	struct frame *frame =
		function_named(profile, binary, symbol ? symbol->name : NULL);
	struct site key = {
		.offset = offset,
		.binary = binary,
		.rule = unwind_tables_find(&binary->tables,
					   linked_address(binary, offset)),
	};
	struct site *site =
		index_add(&binary->sites, &key, sizeof(key), index_by_number);

	if (!binary->lines.copy) {
		site->place = profile_place(profile,
					    (struct place){ .frame = frame });
		return site;
	}
	site->place = profile_own_place(profile, frame);
	site->next_with_lines = sites->with_lines;
	return sites->with_lines = site;
}

const struct site *sites_find(struct sites *sites, struct profile *profile,
			      const struct mapping *mapping, pid_t pid,
			      uint64_t address)
{
	struct binary *binary = mapping->binary;
	uint64_t offset = address - mapping->start + mapping->offset;
	const struct site **recent =
		&sites->recent[(offset ^ (uintptr_t)binary >> 4) %
			       RECENT_SITES];

	if (*recent && (*recent)->offset == offset &&
	    (*recent)->binary == binary)
		return *recent;
	*recent = index_find(&binary->sites, &offset, index_by_number);
	if (*recent)
		return *recent;
	binary_seek_lines(mapping, pid);
	return *recent = add_site(sites, profile, binary, offset);
}

static void find_lines(struct profile *profile, const struct site *site)
{
	struct binary *binary = site->binary;
	struct place *own = site->place;
	struct source_line lines[MOST_INLINED];
	int count = lines_find(&binary->lines,
			       linked_address(binary, site->offset), lines);

	own->lines = allocated(calloc(count + 1, sizeof(struct place *)));
	for (int i = 0; i < count; i++) {
		struct place place = { .frame = own->frame,
				       .file = lines[i].file,
				       .line = lines[i].line,
				       .inlined = i > 0 };

		if (place.inlined || own->frame->kind == FRAME_UNKNOWN)
			place.frame = function_named(profile, binary,
						     lines[i].function);
		own->lines[i] = profile_place(profile, place);
	}
}

void sites_finish(struct sites *sites, struct profile *profile)
{
	for (; sites->with_lines;
	     sites->with_lines = sites->with_lines->next_with_lines)
		if (sites->with_lines->place->on_path)
			find_lines(profile, sites->with_lines);
}
