#!/bin/bash
# Uses an installed Trivet as a newcomer would, with nothing from the source tree but the sample.
#
#   use_installed.sh PREFIX
set -euo pipefail
prefix=$(realpath "$1")
here=$(dirname "$(realpath "$0")")
# shellcheck source=tests/install/examples.sh
. "$here/examples.sh"
scratch=$(mktemp -d)
server=
trap '[ -z "$server" ] || kill "$server"; wait; rm -rf "$scratch"' EXIT
cd "$scratch"
cp "$prefix/share/doc/trivet/docs/embedding.md" "$here/../../data/company.ttl" .
trivet=$prefix/bin/trivet

count='SELECT (COUNT(*) AS ?n) { ?s a :Employee }'
"$trivet" load sample.db company.ttl
[ "$("$trivet" query sample.db "$count" | tail -n 1)" = 11 ]

mkfifo messages
"$trivet" serve sample.db --port 0 --quiet 2>messages &
server=$!
exec 3<messages
url=$(timeout 30 grep -m 1 -o 'http://127.0.0.1:[0-9]*/sparql' <&3)
curl -fsS --noproxy '*' "$url" --data-urlencode 'query=ASK { ?s ?p "Ada Quill" }' | grep -q true
curl -fsS --noproxy '*' "${url%sparql}" -o page.html
grep -qi '<html' page.html

description=$(find "$prefix"/lib* -maxdepth 3 -name trivet.pc)
libdir=$(dirname "$(dirname "$description")")
describe() {
    pkg-config --define-variable=prefix="$prefix" "$description" "$@"
}
read -ra flags < <(describe --cflags --libs)
LD_LIBRARY_PATH=$libdir check_c_example "${flags[@]}"
check_sql_examples "$(describe --variable=sqlite_extension)"
ls "$prefix"/share/man/man1/trivet.1* "$prefix/share/bash-completion/completions/trivet" >/dev/null
echo "the installation in $prefix works"
