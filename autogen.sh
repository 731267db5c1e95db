#!/bin/sh
# Lists the project's files in sources.am, and makes the configure script. Run it again after
# adding or removing a file; nobody edits a list by hand.
set -eu
cd "$(dirname "$0")"

for tool in autoconf:autoconf automake:automake pkg-config:pkgconf; do
    command -v "${tool%:*}" >/dev/null ||
        { echo "${tool%:*} is missing. On Debian, run: apt-get install ${tool#*:}" >&2; exit 1; }
done

# files FIND_ARGUMENT...
files() {
    find "$@" -type f ! -path '*/node_modules/*' ! -path '*/__pycache__/*' ! -name '*.o' \
        ! -path '*/.deps/*' ! -name .dirstamp ! -name '*.log' ! -name '*.trs' ! -name '*~' \
        ! -path '*.egg-info/*' |
        LC_ALL=C sort
}

# list ASSIGNMENT: makes the lines of standard input its value.
list() {
    awk -v start="$1" 'BEGIN { printf "%s", start } { printf " \\\n\t%s", $0 } END { print "" }'
}

# programs LIST LINK_VARIABLE: a program for each source on standard input. A test is also linked
# with the C files of its folder that are no tests.
programs() {
    while read -r source; do
        name=$(echo "${source%.c}" | tr -c 'A-Za-z0-9\n' _)
        echo "$1 += ${source%.c}"
        helpers=
        case $source in
        */test_*) helpers=$(files "${source%/*}" -maxdepth 1 -name '*.c' ! -name 'test_*') ;;
        */fuzz_*) echo "${name}_LDFLAGS = \$(AM_LDFLAGS) -fsanitize=fuzzer" ;;
        esac
        echo "${name}_SOURCES = $source $(echo "$helpers" | tr '\n' ' ')"
        echo "${name}_LDADD = \$($2)"
        echo "${name}_DEPENDENCIES = \$(filter %.a,\$($2))"
    done
}

LIBRARY='base rdf store loaders indexes sparql reasoning shacl api'
# shellcheck disable=SC2086
{
    echo '# Made by autogen.sh.'
    files $LIBRARY -name '*.[ch]' ! -path 'api/extension/*' | list 'libcore_a_SOURCES ='
    files api -name '*.[ch]' -path 'api/extension/*' | list 'libextension_a_SOURCES ='
    files http -name '*.[ch]' | list 'libhttp_a_SOURCES ='
    files cli -name '*.[ch]' | list 'trivet_SOURCES ='
    files tests/support -name '*.[ch]' | list 'libsupport_a_SOURCES ='
    files http ! -name '*.[ch]' | list 'HTTP_ASSETS ='
    files reasoning -name '*.rq' | list 'RULE_FILES ='
    files tests -name 'test_*.c' | programs UNIT_TESTS TEST_LINK
    files tests -name 'fuzz_*.c' | programs FUZZERS TEST_LINK
    files . -path './bench/*.c' ! -path './bench/*/*' | sed 's|^\./||' | programs BENCHMARKS BENCH_LINK
    files tests \( -name 'test_*.sh' -o -name 'test_*.py' \) | list 'SCRIPT_TESTS ='
    files docs -name '*.*' | list 'DOCS ='
    files data packaging python tests -name '*.*' ! -name 'test_*.c' | list 'OTHER_FILES ='
    files debian -maxdepth 2 \( -name 'c[oh]*' -o -name rules -o -name format -o -name '*.install' \) \
        ! -path 'debian/*trivet*/*' | list 'OTHER_FILES +='
    files tests ! -name '*.*' ! -perm -u+x | list 'OTHER_FILES +='
    files . -path './bench/*.*' | sed 's|^\./||' | list 'OTHER_FILES +='
} >sources.am.new

if cmp -s sources.am.new sources.am; then rm sources.am.new; else mv sources.am.new sources.am; fi
autoreconf --install
