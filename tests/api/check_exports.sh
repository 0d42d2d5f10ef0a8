#!/usr/bin/env bash
# check_exports.sh NAME LIBRARY: the library exports exactly the committed list, and a test names each entry.
set -euo pipefail
here=$(dirname "$0")
nm -D --defined-only "$2" | awk '$3 !~ /^_/ { print $3 }' | LC_ALL=C sort | diff "$here/exports/$1.txt" -
untested=$(grep -ohE '\b(PD|coracle)_\w+' "$here"/*_test.c | sort -u | grep -vxFf - "$here/exports/$1.txt" || true)
[ -z "$untested" ] || { echo "No test calls: $untested" >&2; exit 1; }
