#!/bin/bash
# Bash completion and the man page, which both read the program's help.
set -euo pipefail
packaging=${TRIVET_SOURCE:-.}/packaging
# shellcheck source=packaging/bash-completion/trivet
. "$packaging/bash-completion/trivet"

# completes WANTED WORD...
completes() {
    COMP_WORDS=("$TRIVET" "${@:2}")
    COMP_CWORD=$(($# - 1))
    _trivet "$TRIVET" "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
    [ "${COMPREPLY[*]}" = "$1" ] || { echo "${*:2}: got '${COMPREPLY[*]}', not '$1'"; exit 1; }
}
completes query qu
completes load help lo
completes --union-default-graph query store.db --uni
completes 'auto relational native' query --mode ''
completes '--shapes --shapes-graph' validate --sha
completes 'table turtle trig' validate --format t
completes nested-loop query --join n
completes '' query --file ''

page=$(sh "$packaging/make-man-page.sh" "$TRIVET")
grep -q '^\.SS "serve: ' <<<"$page"
grep -qxF '.B \-\-port N' <<<"$page"
