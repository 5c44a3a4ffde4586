#!/usr/bin/env bash
# Builds the targets of the file `targets` with clang and the sanitizers, and runs each in turn.
# usage: run.sh [TARGET...] [--seconds N]
set -euo pipefail
cd "$(dirname "$0")/../.."

readonly BUILD=build-fuzz HERE=tests/fuzz
# GLib's slice allocator would hide its blocks from the sanitizers.
export G_SLICE=always-malloc G_DEBUG=fatal-criticals UBSAN_OPTIONS=print_stacktrace=1
# Outside a test, a check of cmocka's would otherwise fail without a word.
export CMOCKA_TEST_ABORT=1

declare -A program runs
known=() chosen=() seconds=

refuse() {
	echo "dev: $*" >&2
	exit 2
}

read_targets() {
	local target name count
	while read -r target name count; do
		known+=("$target")
		program[$target]=$HERE/fuzz_$name
		runs[$target]=$count
	done < <(grep '^[a-z]' "$HERE/targets")
}

read_arguments() {
	while (($#)); do
		if [[ $1 == --seconds ]]; then
			seconds=${2-}
			[[ $seconds =~ ^[1-9][0-9]*$ ]] || refuse "--seconds takes a number, such as 600"
			shift
		elif [[ -n $1 && -n ${program[$1]-} ]]; then
			chosen+=("$1")
		else
			refuse "unknown fuzz target '$1'; choose from ${known[*]}"
		fi
		shift
	done
	((${#chosen[@]})) || chosen=("${known[@]}")
}

build() {
	local target programs=() compiler=clang
	for target in "${chosen[@]}"; do
		programs+=("${program[$target]}")
	done
	command -v ccache >/dev/null && compiler="ccache clang"
	[[ -f $BUILD/build.ninja ]] || CC=$compiler meson setup "$BUILD" -Doptimization=0 \
		-Dwerror=false -Ddebug=false -Db_sanitize=address,undefined -Db_lundef=false -Dtests=enabled \
		-Dc_args="-g1 -fsanitize=fuzzer-no-link -fno-sanitize-recover=all" >/dev/null
	ninja -C "$BUILD" "${programs[@]}"
}

# A timed run goes on from what earlier ones found; a seeded run starts from the seeds alone.
fuzz() {
	local folder=$BUILD/runs/$1 corpus length
	if [[ -n $seconds ]]; then
		corpus=$folder/corpus
		length=(-max_total_time="$seconds" -entropic_scale_per_exec_time=1)
	else
		corpus=$folder/seeded
		length=(-seed=1 -runs="${runs[$1]}" -reload=0)
		rm -rf "$corpus"
	fi
	mkdir -p "$corpus"
	if "$BUILD/${program[$1]}" "${length[@]}" -dict="$HERE/words/$1.dict" -max_len=4096 \
		-timeout=60 -print_funcs=0 -artifact_prefix="$folder/" "$corpus" "$HERE/seeds/$1" \
		&>"$folder/log"; then
		printf '%-12s %s\n' "$1" "$(grep '^#[0-9]*.DONE' "$folder/log")"
	else
		grep -v '^#[0-9]' "$folder/log" | tail -n 60
		echo "$1 failed; to repeat it, give the file named above to $BUILD/${program[$1]}"
		return 1
	fi
}

read_targets
read_arguments "$@"
build
status=0
for each in "${chosen[@]}"; do
	fuzz "$each" || status=1
done
exit "$status"
