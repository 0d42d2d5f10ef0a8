#!/usr/bin/env bash
# Includes point one way: each folder of c/ uses only those above it in docs/architecture.md, and Paddle's two C APIs
# use nothing of the engine.
set -euo pipefail
cd "$(dirname "$0")/.."
status=0

# check FOLDER ALLOWED: the second is a regular expression of folders.
check() {
  if grep -rn '^#include "[a-z_0-9]*/' "$1" | grep -vE "#include \"($2)/"; then
    echo "$1 may include only from: $2" >&2
    status=1
  fi
}

above=include
folders=$(sed -n 's/^| .c\/\([a-z]*\). |.*/\1/p' docs/architecture.md)
for folder in $folders; do
  above+="|$folder"
  check "c/$folder" "$above"
done
for folder in c/*/; do
  [[ $(basename "$folder") =~ ^($above)$ ]] || { echo "docs/architecture.md does not list $folder" >&2; status=1; }
done
for layer in common paddle_v1 paddle_v2; do
  check "c/api/$layer" "base|api/common|api/$layer"
done
exit $status
