# SPDX-License-Identifier: GPL-2.0-only
# Turns the output of "etop --help" into Markdown, with each flag as a term.

function escaped(text) {
	sub(/^ +/, "", text)
	gsub(/[][*_|]/, "\\\\&", text)
	return text
}

/^Commands:/ || /^$/ { next }
/^(Usage: )?etop / { sub(/^Usage: /, ""); printf "\n**%s**\n\n", escaped($0); next }
match($0, /^  (-., |    )--[^ ]+/) {
	printf "\n`%s`\n", substr($0, index($0, "-"), RLENGTH + 1 - index($0, "-"))
	$0 = substr($0, RLENGTH + 1)
	lead = ": "
}
/./ { print lead escaped($0); lead = "" }
