#!/bin/bash
# A store written in format 1 still holds exactly what it was loaded from, and can be written to.
set -euo pipefail
fixture=${TRIVET_SOURCE:-.}/tests/store/format1
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

quads() { "$TRIVET" dump "$1" | sed 's/_:[a-z0-9]*/_:b/g' | LC_ALL=C sort; }
holds() { "$TRIVET" query "$work/old.db" "ASK { $1 }" --format json | grep -q true; }

install -m 644 "$fixture/store.db" "$work/old.db"
"$TRIVET" load "$work/new.db" "$fixture/source.trig"
"$TRIVET" check "$work/old.db"
quads "$work/old.db" >"$work/old.nq"
quads "$work/new.db" >"$work/new.nq"
diff "$work/old.nq" "$work/new.nq"
test "$(wc -l <"$work/old.nq")" = 1109
holds ':terms :text "colour"@EN-gb ; :number 12.50 GRAPH :empty {}'
cmp "$fixture/store.db" "$work/old.db"

"$TRIVET" update "$work/old.db" 'INSERT DATA { <urn:s> <urn:p> "grey"@en-gb }'
"$TRIVET" compact "$work/old.db"
"$TRIVET" backup "$work/old.db" "$work/copy.db"
"$TRIVET" check "$work/copy.db"
diff <(echo '<urn:s> <urn:p> "grey"@en-GB .') <(quads "$work/copy.db" | LC_ALL=C comm -3 - "$work/old.nq")
