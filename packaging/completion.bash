# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2207
# Bash's completion for etop. Commands, flags and values come from its help.

_etop_offer() {
	COMPREPLY=($(compgen -W "$*" -- "$cur"))
	[[ ${COMPREPLY-} != *= ]] || compopt -o nospace
}

# The help of the command being typed, with one line for each flag.
_etop_help() {
	"${words[0]}" ${command:+"$command"} --help 2>/dev/null |
		sed '/^Commands:/q' | sed -zE 's/\n {20,}/ /g'
}

# Returns whether this is the value of a flag.
_etop_value() {
	local help

	[[ $prev =~ ^--?[a-zA-Z][a-z-]*$ ]] || return
	help=$(_etop_help | grep -oP -- "^  ($prev, --[a-z-]+|.{4}$prev)=\K.*")
	case $help in
	'') $split ;;
	*'; one of '*) _etop_offer "$(_etop_choices <<<"$help")" ;;
	FILE*) _filedir ;;
	DIRECTORY*) _filedir -d ;;
	PID*) _pids ;;
	USER*) COMPREPLY=($(compgen -u -- "$cur")) ;;
	*COLUMN*) _etop_offer "$("${words[0]}" ${command:+"$command"} --columns=help |
		cut -d' ' -f1)" ;;
	WHEN*) _etop_offer boot today unplugged yesterday ;;
	esac
}

# Reads a text that ends in "one of a, b or c", and prints the names.
_etop_choices() {
	tr -s '\n ' ' ' | sed -nE 's/.* one of //; T; s/,| or / /g; p'
}

_etop() {
	local cur prev words cword split command='' about i

	_init_completion -s || return
	for ((i = 1; i < COMP_CWORD; i++)); do
		if [ "${COMP_WORDS[i]}" = -- ]; then
			_command_offset $((i + 1))
			return
		fi
	done
	[[ $cword = 1 || ${words[1]} = -* ]] || command=${words[1]}
	_etop_value && return

	about=$(_etop_help | sed '/^$/q')
	if [[ $cur = -* ]]; then
		_etop_offer "$(_etop_help | grep -oP '^  (-., | {4})\K--[a-z-]+=?')"
	elif [ "$cword" = 1 ]; then
		_etop_offer "$("${words[0]}" --help | grep -oP '^etop \K[a-z]+')"
	elif [[ $about = *PARAMETER=* ]]; then
		_etop_offer "$(grep -oP '\b[a-z_]+=' <<<"$about")"
		_filedir ko
	elif [[ $about = *COMMAND...* ]]; then
		compopt -o default
		COMPREPLY=($(compgen -c -- "$cur"))
	else
		_etop_offer "$(_etop_choices <<<"$about")"
	fi
}

complete -F _etop etop
