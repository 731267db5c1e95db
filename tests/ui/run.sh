#!/bin/bash
# Lints and type-checks the workbench, then drives it in headless Chromium: run.sh PROGRAM
# It needs Node.js, npm, and chromium on the PATH or in $CHROMIUM.
set -eu
TRIVET=$(realpath "${1:-build/trivet}")
CHROMIUM=${CHROMIUM:-$(command -v chromium)}
export TRIVET CHROMIUM

cd "$(dirname "$0")"
[ node_modules/.package-lock.json -nt package-lock.json ] || npm ci --no-audit --no-fund
(cd ../.. && tests/ui/node_modules/.bin/eslint --config tests/ui/eslint.config.js http/ui tests/ui)
node_modules/.bin/tsc --project .
node --test --test-reporter=spec workbench.test.js
