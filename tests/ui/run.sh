#!/bin/bash
# Lints and type-checks the workbench, then drives it in headless browsers: run.sh PROGRAM [TEST_FILE]
# It needs Node.js and npm, and Chromium and Firefox on the PATH or in $CHROMIUM and $FIREFOX.
set -eu
TRIVET=$(realpath "${1:-build/trivet}")
export TRIVET

cd "$(dirname "$0")"
[ node_modules/.package-lock.json -nt package-lock.json ] || npm ci --no-audit --no-fund
(cd ../.. && tests/ui/node_modules/.bin/eslint --config tests/ui/eslint.config.js http/ui tests/ui bench/workbench)
node_modules/.bin/tsc --project .
node --test-reporter=spec "$(basename "${2:-all.js}")"
