#!/usr/bin/env bash
# check_exports.sh NAME LIBRARY: the library exports exactly the functions of its lists in abi/, and a test names each.
set -euo pipefail
export LC_ALL=C
here=$(dirname "$0")
listed=$(sed -n 's/^FUNCTION(\([^,]*\),.*/\1/p' "$here/abi/$1"/*.inc | sort)
exported=$(nm -D --defined-only "$2" | awk '$3 !~ /^_/ { print $3 }' | sort)
diff <(echo "$listed") <(echo "$exported") ||
  { echo "A function marked < must come back. List one marked > with scripts/compatibility.sh --update" >&2; exit 1; }
named=$(grep -ohE '\b(PD|coracle)_\w+' "$here"/*_test.c | sort -u)
untested=$(comm -23 <(echo "$listed") <(echo "$named"))
[ -z "$untested" ] || { echo "No test calls: $untested" >&2; exit 1; }
