#!/usr/bin/env bash
# compatibility.sh [--update]: compares the Go packages and the C headers with the release, which it takes from git's
# history. With --update it first adds new names, fields, flags and routes to the lists that the tests hold the code to.
# Missing tools are installed first.
set -euo pipefail
cd "$(dirname "$0")/.."
. scripts/packages.sh
release=0052873
module=github.com/coracle-engine/coracle

need "python3 -c 'import ensurepip'" python3-venv
install_needed
tools=${XDG_CACHE_HOME:-$HOME/.cache}/coracle-compatibility
"$tools/bin/python" -c 'import clang' 2>/dev/null || { python3 -m venv "$tools" && "$tools/bin/pip" install -q libclang==18.1.1; }
[ -x "$tools/bin/apidiff" ] || GOBIN=$tools/bin go install golang.org/x/exp/cmd/apidiff@v0.0.0-20261009195045-ca0d7ba23607

fail() {
  printf '%s\n' "$@" >&2
  exit 1
}
list_c_api() { "$tools/bin/python" -B scripts/list_c_api.py "$@"; }

if [ "${1:-}" = --update ]; then
  list_c_api
  go test ./go/internal/api ./go/cmd/coracle -run Listed -update
elif [ $# -gt 0 ]; then
  fail "usage: $0 [--update]"
fi
list_c_api --check

git cat-file -e "$release^{commit}" 2>/dev/null ||
  fail "The release, commit $release, is not in this copy's history, so nothing was compared with it." \
    "In a shallow clone, run: git fetch --unshallow"
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
copy=$work/release
mkdir "$copy"
git archive "$release" go.mod go.sum go c | tar -x -C "$copy"
rm "$copy"/go/internal/engine/*.c # types need no engine, which would take most of the time

# go_breaks FOLDER: prints what would break a program of the release. apidiff's own status does not tell.
go_breaks() { (cd "$1" && "$tools/bin/apidiff" -m -incompatible "$work/release.api" "$module" 2>&1 | sed '/^Ignoring internal/d'); }

list_c_api --check --headers "$copy/c/include" || fail "A line of the release has been taken out of tests/api/abi."
(cd "$copy" && "$tools/bin/apidiff" -m -w "$work/release.api" "$module")
breaks=$(go_breaks . || echo "apidiff failed")
[ -z "$breaks" ] || fail "The Go packages break programs written for $release:" "$breaks"

# ---- Both checks must be able to fail, so the copy is now broken on purpose. ----

# noticed REPORT PART...
noticed() {
  local part
  for part in "${@:2}"; do
    [[ $1 == *"$part"* ]] || fail "A break made on purpose went unnoticed. '$part' is not in:" "$1"
  done
}

sed -i 's/ErrOffline/ErrNoNetwork/; s/^func Pull(ctx context.Context, name string/&, _ ...int/' "$copy"/go/hub/*.go
sed -i 's/PrecisionFloat32 Precision = iota/& + 1/' "$copy/go/goapi/config.go"
noticed "$(go_breaks "$copy")" 'ErrOffline: removed' 'Pull: changed from' 'PrecisionHalf: value changed'

sed -i 's/bool pad; /bool pad, more; /' "$copy/c/include/coracle_ocr.h"
noticed "$(list_c_api --check --headers "$copy/c/include" 2>&1)" 'coracle_ocr_stage.more lies within'
sed -i 's/bool supported;/bool supported, more;/' "$copy/c/include/coracle.h"
noticed "$(list_c_api --check --headers "$copy/c/include" 2>&1)" 'cannot take the field more'
echo "ok: compatible with $release"
