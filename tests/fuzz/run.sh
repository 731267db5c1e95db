#!/bin/bash
# Runs one libFuzzer program: run.sh PROGRAM [LIBFUZZER_OPTION...]
# fuzz_NAME starts from the files in corpus/NAME and the tokens in NAME.dict, where those exist.
# What it finds is kept beside the program.
set -eu
program=$1
shift
name=${program##*/fuzz_}
here=$(dirname "$0")
mkdir -p "$program.corpus"
[ ! -f "$here/$name.dict" ] || set -- "$@" "-dict=$here/$name.dict"
set -- "$@" "$program.corpus"
[ ! -d "$here/corpus/$name" ] || set -- "$@" "$here/corpus/$name"

if "$program" -timeout=20 "-artifact_prefix=$program-" "$@" >"$program.log" 2>&1; then
    echo "fuzz_$name: $(tail -n 1 "$program.log")"
else
    tail -n 60 "$program.log"
    exit 1
fi
