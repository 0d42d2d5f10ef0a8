#!/usr/bin/env bash
# check_abi.sh COMPILER [HEADERS]: the public headers still declare all that the lists in abi/ say, in the same way.
set -euo pipefail
here=$(dirname "$0")
headers=${2:-$here/../../c/include}
for list in "$here"/abi/*/*.inc; do
  "$1" -std=c11 -fsyntax-only -include "$headers/$(basename "$list" .inc).h" -include "$here/abi/assertions.h" -x c "$list"
done
