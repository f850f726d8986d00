# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2207
# Bash's completion for etop. Commands and flags come from its own help.

_etop_offer() {
	COMPREPLY=($(compgen -W "$*" -- "$cur"))
	[[ ${COMPREPLY-} != *= ]] || compopt -o nospace
}

_etop_help() {
	"${words[0]}" "$@" --help 2>/dev/null
}

# Returns whether this is the value of a flag.
_etop_value() {
	case $command:$prev in
	:--view)
		_etop_offer processes threads tree programs users services \
			cgroups cores scope
		;;
	:--columns | :--sort | :-o)
		_etop_offer "$("${words[0]}" --columns=help | cut -d' ' -f1)"
		;;
	:--user | :-u) COMPREPLY=($(compgen -u -- "$cur")) ;;
	*:--pid | *:-p) _pids ;;
	provide:--meter) _etop_offer watts joules total ;;
	provide:--decimal) _etop_offer point comma ;;
	export:--*-logs) _filedir -d ;;
	load:--policy | record:--output | record:-o) _filedir ;;
	stat:--json | stat:--csv | stat:--svg | stat:--baseline) _filedir ;;
	*) $split ;;
	esac
}

_etop() {
	local cur prev words cword split command='' i

	_init_completion -s || return
	for ((i = 1; i < COMP_CWORD; i++)); do
		if [ "${COMP_WORDS[i]}" = -- ]; then
			_command_offset $((i + 1))
			return
		fi
	done
	[[ $cword = 1 || ${words[1]} = -* ]] || command=${words[1]}
	_etop_value && return

	if [[ $cur = -* ]]; then
		_etop_offer "$(_etop_help ${command:+"$command"} |
			sed '/^Commands:/q' | grep -oP -- '--[a-z][a-z-]*=?')"
	elif [ "$cword" = 1 ]; then
		_etop_offer "$(_etop_help | grep -oP '^  etop \K[a-z]+')"
	elif [ "$command" = provide ]; then
		_etop_offer powercap hwmon igpu battery nvml
	elif [ "$command" = load ]; then
		_etop_offer hz= gid= learn= pause= floor_cpu_mw= floor_dram_mw= \
			external=
		_filedir ko
	elif [[ $command = stat || $command = record ]]; then
		compopt -o default
		COMPREPLY=($(compgen -c -- "$cur"))
	fi
}

complete -F _etop etop
