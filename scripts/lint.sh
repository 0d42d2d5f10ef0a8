#!/usr/bin/env bash
# Runs the linters on all code, and checks that the generated files are current. Missing tools are installed first.
set -euo pipefail
cd "$(dirname "$0")/.."
. scripts/packages.sh

need "command -v clang-format-14" clang-format-14
need "command -v clang-tidy-14" clang-tidy-14
need "command -v shellcheck" shellcheck
need "python3 -c 'import ensurepip'" python3-venv
need "pkg-config --exists cmocka" "pkg-config libcmocka-dev"
need "test -f /usr/include/dlpack/dlpack.h" libdlpack-dev
install_needed
tools=${XDG_CACHE_HOME:-$HOME/.cache}/coracle-lint
[ -x "$tools/bin/mypy" ] || { python3 -m venv "$tools" && "$tools/bin/pip" install -q --no-compile mypy==2.5.0 numpy==2.4.6 ruff==0.17.8; }
[ -x "$tools/bin/staticcheck" ] || GOBIN=$tools/bin go install honnef.co/go/tools/cmd/staticcheck@v0.8.2

files() { git ls-files -z --cached --others --exclude-standard -- "$@" ':!go/internal/engine/*.c'; }

go build ./go/paddle & # cgo compiles the engine on one core, so it starts early
compiling=$!
files '*.c' '*.h' | xargs -0 clang-format-14 --dry-run --Werror
# The analyser's default budget of paths for each function would take a quarter of CI's time.
files '*.c' | xargs -0 -P "$cores" -I{} clang-tidy-14 --quiet {} -- -std=c11 -Wall -Wextra -Werror \
  -Xclang -analyzer-config -Xclang max-nodes=40000 \
  -D_GNU_SOURCE -DFIXTURES='""' -Ic -Ic/include -Itests 2>&1 | sed '/warnings\? generated/d'

unformatted=$(gofmt -l .)
[ -z "$unformatted" ] || { echo "gofmt would change: $unformatted" >&2; exit 1; }
wait "$compiling"
go vet ./...
"$tools/bin/staticcheck" ./...
generated() { cat go/internal/engine/*.c c/backends/opencl/sources.c; }
committed=$(generated)
(cd go/internal/engine && go run ../generate)
[ "$committed" = "$(generated)" ] || { echo "the generated C files were stale, and have been written anew" >&2; exit 1; }

"$tools/bin/ruff" check --quiet
"$tools/bin/ruff" format --check --quiet
"$tools/bin/mypy" --exclude bench/documents bench
for folder in bench/documents scripts examples; do "$tools/bin/mypy" "$folder"; done # whose modules share names
files '*.sh' .ci/run | xargs -0 shellcheck -x
