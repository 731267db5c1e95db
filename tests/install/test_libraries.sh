#!/bin/bash
# The libraries export trivet.h and nothing else, and the manual's examples work with them.
set -euo pipefail
build=$(dirname "$(realpath "$TRIVET")")
source=$(realpath "${TRIVET_SOURCE:-.}")
[ -f "$build/libtrivet.a" ] || exit 77
# shellcheck source=tests/install/examples.sh
. "$source/tests/install/examples.sh"
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
cp "$source/docs/embedding.md" "$source/data/company.ttl" .

# Sanitizers add symbols of their own, whose names start with an underscore.
exported() {
    nm --defined-only --extern-only "$@" | awk 'NF == 3 && $3 !~ /^_/ { print $3 }' | sort
}
grep '^TRIVET_API' "$source/include/trivet.h" | grep -oE 'trivet_\w+\(' | tr -d '(' | sort >declared
exported --dynamic "$build/libtrivet.so" | diff declared -
exported "$build/libtrivet.a" | diff declared -
[ "$(exported --dynamic "$build/trivet.so")" = sqlite3_trivet_init ]

nm --dynamic --undefined-only "$build/libtrivet.so" >imported
if grep -wE 'stdout|stderr|printf|puts|perror|exit|_exit|signal|sigaction' imported; then
    echo "the library must not print, exit or handle signals" >&2
    exit 1
fi

cc -std=c11 -pedantic -Wall -Wextra -Werror -fsyntax-only "$source/include/trivet.h"
c++ -std=c++11 -pedantic -Wall -Wextra -Werror -fsyntax-only -x c++ "$source/include/trivet.h"

check_c_example -I"$source/include" -L"$build" -Wl,-rpath,"$build" -ltrivet
read -ra dependencies < <(sed -n 's/^Libs.private://p' "$build/trivet.pc")
check_c_example -I"$source/include" "$build/libtrivet.a" "${dependencies[@]}"
check_sql_examples "$build/trivet.so"
