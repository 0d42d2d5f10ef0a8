#!/usr/bin/env bash
# check_layers.sh OBJECT...: each folder of c/ includes and calls only those above it in docs/architecture.md, no two of
# the engine's files need each other, and Paddle's two C APIs include nothing of the engine.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
folders=$(sed -n 's/^| .c\/\([a-z]*\). |.*/\1/p' "$root/docs/architecture.md")
status=0

# check_includes FOLDER ALLOWED: the second is a regular expression of folders.
check_includes() {
  if grep -rn '^#include "[a-z]*/' "$root/$1" | grep -vE "#include \"($2)/"; then
    echo "$1 may include only from: $2" >&2
    status=1
  fi
}

above=include
for folder in $folders; do
  above+="|$folder"
  check_includes "c/$folder" "$above"
done
for folder in "$root"/c/*/; do
  [[ $(basename "$folder") =~ ^($above)$ ]] || { echo "docs/architecture.md does not list $folder" >&2; status=1; }
done
for api in common paddle_v1 paddle_v2; do
  check_includes "c/api/$api" "base|api/common|api/$api"
done

# A line "USER DEFINER" for each file that needs another, with paths from c/.
needs=$(nm -AgP "$@" | sed 's|^.*\.dir/[./]*c/||; s|\.o[a-z]*: | |' | awk '
  $3 == "U" { users[$2] = users[$2] " " $1; next }
  $3 ~ /[TDRBS]/ { definer[$2] = $1 }
  END { for (name in definer) { count = split(users[name], list); for (i = 1; i <= count; i++) print list[i], definer[name] } }' |
  sort -u)
[ -n "$needs" ] || { echo "the objects need nothing of each other: are they the engine's?" >&2; exit 1; }
tsort <<<"$needs" >/dev/null || status=1
awk -v order="${folders//$'\n'/ }" '
  BEGIN { count = split(order, list); for (i = 1; i <= count; i++) rank[list[i]] = i }
  { split($1, user, "/"); split($2, definer, "/") }
  !rank[user[1]] { print $1 " is in no listed folder"; found = 1 }
  rank[definer[1]] > rank[user[1]] { print $1 " reaches down to " $2; found = 1 }
  END { exit found }' <<<"$needs" >&2 || status=1
exit $status
