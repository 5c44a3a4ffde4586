#!/usr/bin/env bash
# Runs the linters, or the linters and every test, for `./dev`, which installs what they need.
# usage: run.sh lint|test
set -euo pipefail
cd "$(dirname "$0")/.."

# The analyzer's default budget for each function would double the time of `./dev test`.
readonly TIDY_FLAGS=(-Wno-unknown-warning-option -Xclang -analyzer-config -Xclang max-nodes=25000)

# Enough for stack traces, in much less time.
readonly QUICK_BUILD=(-Doptimization=1 -Ddebug=false -Dc_args=-g1)

readonly SOURCES=(control dataplane examples pcap tests topo vm)
# Debian's packages serve Debian's interpreter, whatever else is on the PATH.
readonly PYTHON=/usr/bin/python3

heading() {
	printf '\n== %s\n' "$*"
}

configure() {
	[[ -f $1/build.ninja ]] || meson setup "$@"
}

configure_sanitized() {
	configure build-san -Db_sanitize=address,undefined -Dtests=enabled "${QUICK_BUILD[@]}"
}

# Prints, for `xargs -0`, the source files that match the arguments of find.
sources() {
	find "${SOURCES[@]}" -type f "$@" -print0 | sort --zero-terminated
}

lint_c_format() {
	sources -name '*.[ch]' | xargs -0 clang-format --dry-run --Werror
}

lint_includes() {
	sources -name '*.[ch]' | xargs -0 "$PYTHON" tests/tools/check_includes.py
}

lint_c() {
	configure_sanitized && ninja -C build-san build.ninja || return
	sources -name '*.c' | xargs -0 -n 4 -P "$(nproc)" clang-tidy -p build-san --quiet \
		"${TIDY_FLAGS[@]/#/--extra-arg=}" 2>&1 | sed '/ warnings\? generated\.$/d'
}

lint_python_format() {
	"$PYTHON" -m black --quiet --check --diff "${SOURCES[@]}"
}

lint_python() {
	"$PYTHON" -m flake8 "${SOURCES[@]}"
}

lint_python_types() {
	sources -name '*.py' -not -path 'tests/system/*' | xargs -0 "$PYTHON" -m mypy
}

# Debian's eslint finds its modules only under Debian's node, unless it is told where they are.
lint_page() {
	NODE_PATH=/usr/share/nodejs eslint --format unix control/web/page
}

lint_page_types() {
	tsc --project control/web
}

lint_shell() {
	sources -name '*.sh' | xargs -0 shellcheck dev .ci/run
}

unit_tests() {
	configure_sanitized && ninja -C build-san || return
	UBSAN_OPTIONS=halt_on_error=1:print_stacktrace=1 meson test -C build-san --print-errorlogs
}

fuzz_tests() {
	tests/fuzz/run.sh
}

system_tests() {
	configure build && ninja -C build product &&
		"$PYTHON" -m pytest --numprocesses="$(($(nproc) > 4 ? 4 : $(nproc)))" --dist=loadfile \
			--junitxml=build/system-tests.xml
}

# A step that fails does not stop the others, so that one run shows all that is wrong.
failed_steps=()
run_steps() {
	local step
	for step; do
		heading "${step//_/ }"
		"$step" || failed_steps+=("$step")
	done
}

lint() {
	run_steps lint_c_format lint_includes lint_c lint_python_format lint_python \
		lint_python_types lint_page lint_page_types lint_shell
}

report_failed_steps() {
	((${#failed_steps[@]} == 0)) || { heading "Failed: ${failed_steps[*]}" && false; }
}

test_all() {
	local results=(build-san/meson-logs/testlog.json build/system-tests.xml) status=0
	rm -f "${results[@]}"
	lint
	run_steps unit_tests fuzz_tests system_tests
	report_failed_steps || status=1
	"$PYTHON" tests/tools/tally.py "${results[@]}" "${failed_steps[@]}"
	return "$status"
}

case ${1-} in
lint) lint && report_failed_steps ;;
test) test_all ;;
*) echo "usage: $0 lint|test" >&2 && exit 2 ;;
esac
