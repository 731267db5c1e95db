#!/bin/sh
# From a fresh Debian 12 to a running endpoint.
#
#   ./quickstart.sh [FILE...]   loads the files and folders, or the sample, answers a query, and serves
#   ./quickstart.sh test        runs the tests
#
# Both install the packages that are missing and leave the program at build/trivet.
# PORT changes the server's port; CONFIGURE_FLAGS goes to the first run of configure.
set -eu
source=$(cd "$(dirname "$0")" && pwd)
build=$source/build

say() {
    printf '\n== %s\n' "$*" >&2
}

build_program() {
    say Building
    "$source/autogen.sh"
    mkdir -p "$build"
    # shellcheck disable=SC2086
    [ -f "$build/Makefile" ] || (cd "$build" && ../configure --quiet ${CONFIGURE_FLAGS-})
    make -C "$build" --no-print-directory -j"$(nproc)" "$@"
}

case ${1-} in
test)
    "$source/packaging/install-packages.sh" build test
    "$source/packaging/install-python-tools.sh"
    build_program check VERBOSE=1
    exit
    ;;
-h | --help)
    sed -n '2,/^set /s/^# \{0,1\}//p' "$0"
    exit
    ;;
esac

for file; do
    [ "$file" = - ] || [ -e "$file" ] || { echo "$file: no such file" >&2; exit 1; }
done
"$source/packaging/install-packages.sh" build
build_program trivet

query=$source/data/queries/predicates.rq
if [ $# -eq 0 ]; then
    set -- "$source/data/company.ttl"
    query=$source/data/queries/payments-by-department.rq
fi

store=$build/quickstart.db
rm -f "$store" "$store"-*
say Loading "$@" into "$store"
"$build/trivet" load "$store" "$@"
say Asking
cat "$query" >&2
echo >&2
"$build/trivet" query "$store" --file "$query" --format table
say Serving, until Ctrl-C
exec "$build/trivet" serve "$store" ${PORT:+--port "$PORT"}
