#!/bin/bash
# Each example query has an answer on the sample data.
set -euo pipefail
data=${TRIVET_SOURCE:-.}/data
for query in "$data"/queries/*.rq; do
    lines=$("$TRIVET" query "$data/company.ttl" --file "$query" | wc -l)
    [ "$lines" -ge 2 ] || { echo "$query has no answer"; exit 1; }
done
"$TRIVET" query "$data/company.ttl" --file "$data/queries/payments-by-department.rq" --format csv |
    sed -n 2p | grep '^Foundry,3,20960.5'
