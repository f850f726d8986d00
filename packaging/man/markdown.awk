# SPDX-License-Identifier: GPL-2.0-only
# Makes pages of docs/ fit for a man page: no pictures or links, headings in
# capitals, and tables as lists, which read well at any width.

# A link's text may have begun on the line before.
function unlinked(text) {
	gsub(/\]\([^)]*\)/, "\001", text)
	while (match(text, /\[[^]["`]*(`[^`]*`[^]["`]*)*(\001|$)/))
		text = substr(text, 1, RSTART - 1) substr(text, RSTART + 1)
	gsub(/\001/, "", text)
	return text
}

function print_row(cells, count,    i, text) {
	for (i = 3; i < count; i++) {
		if (cells[i] == "")
			continue
		text = text (text ? ". " : "") (count > 4 ? "*" heads[i] ":* " : "")
		text = text cells[i]
	}
	printf "%s\n: %s\n\n", cells[2], text
}

/^```/ { in_code = !in_code; print; next }
in_code { print; next }
FNR == 1 { print "\n# " (NR == 1 ? "DESCRIPTION" : toupper(substr($0, 3))); next }
/^## / { gsub(/`/, ""); print toupper(substr($0, 2)); next }
/^### / { print substr($0, 2); next }
/^!\[/ || /^\|-/ { next }

{ $0 = unlinked($0) }
/^\|/ {
	gsub(/\\\|/, "\002")
	count = split($0, cells, / *\| */)
	for (i = 1; i <= count; i++)
		gsub(/\002/, "|", cells[i])
	if (in_table++)
		print_row(cells, count)
	else
		for (i = 1; i <= count; i++)
			heads[i] = cells[i]
	next
}
{ in_table = 0; print }
