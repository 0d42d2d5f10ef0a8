#!/usr/bin/env bash
# Builds and runs Coracle in the ways that users install it. Needs Debian or Ubuntu on x86-64.
#
#     platforms.sh [PART...]
#
# The parts, all by default: install subdirectory rust vendor go_asan oldest_go musl arm64 windows macos
set -euo pipefail
cd "$(dirname "$0")/.."
. scripts/packages.sh

root=$PWD
work=$(mktemp -d)
trap 'chmod -R u+w "$work"; rm -rf "$work"' EXIT
module=github.com/coracle-engine/coracle
clients=$root/tests/platform
digits=$root/examples/digits/model
model=("$digits" 1 28)
[ -z "${CORACLE_CORPUS:-}" ] || model=("$CORACLE_CORPUS/models/PP-LCNet_x1_0_doc_ori" 3 224)

need "command -v cmake && command -v make && command -v pkg-config" "cmake make pkg-config"
install_needed
cmake -B build >/dev/null
cmake --build build --parallel "$cores" >/dev/null
first_score() { build/run_model "$1" 1 "$2" "$3" "$3" | awk '{ print $6 }'; }
digits_score=$(first_score "$digits" 1 28)
score=$(first_score "${model[@]}")

# expect TEXT COMMAND...: the command succeeds and prints the text.
expect() {
  local output
  output=$("${@:2}")
  [[ $output == *"$1"* ]] || { echo "${*:2} printed '$output', not '$1'" >&2; exit 1; }
}

cmake_client() {
  cmake -S "$clients/c" -B "$work/$1" "$2" >/dev/null
  cmake --build "$work/$1" --parallel "$cores" >/dev/null
  expect "$digits_score" "$work/$1/current" "$digits"
  expect "$digits_score" "$work/$1/legacy" "$digits"
}

part_install() {
  need "command -v g++" g++
  need "command -v clang-14" clang-14
  install_needed
  local prefix=$work/prefix flags
  cmake --install build --prefix "$prefix" >/dev/null
  export PKG_CONFIG_PATH=$prefix/lib/pkgconfig LD_LIBRARY_PATH=$prefix/lib
  # demo SOURCE LIBRARY ARGUMENT...
  demo() {
    read -ra flags <<<"$(pkg-config --cflags --libs "$2")"
    cc "$1" "${flags[@]}" -o "$work/demo"
    expect "$digits_score" "$work/demo" "${@:3}"
    read -ra flags <<<"$(pkg-config --static --cflags --libs "$2")"
    cc -static "$1" "${flags[@]}" -o "$work/demo"
    expect "$digits_score" "$work/demo" "${@:3}"
  }
  demo "$clients/c/current.c" paddle_inference_c "$digits"
  demo "$clients/c/legacy.c" paddle_fluid_c "$digits"
  demo examples/c/run_model.c coracle "$digits" 1 1 28 28
  unset LD_LIBRARY_PATH
  cmake_client found -DCMAKE_PREFIX_PATH="$prefix"

  for header in "$prefix"/include/*.h; do
    for compiler in gcc clang-14; do
      "$compiler" -x c -std=c11 -fsyntax-only -Wall -Wextra -Wpedantic -Werror -include "$header" - <<<"int used;"
      "$compiler" -x c++ -fsyntax-only -Wall -Wextra -Wpedantic -Werror -include "$header" - <<<"int used;"
    done
  done
  cpack --config build/CPackConfig.cmake -B "$work/packages" >/dev/null
  expect lib/libpaddle_inference_c.so.0 tar -tf "$work"/packages/*.tar.gz
  expect include/coracle.h dpkg-deb -c "$work"/packages/*.deb
}

part_subdirectory() { cmake_client inside -DCORACLE_SOURCE="$root"; }

part_rust() {
  need "command -v cargo" cargo
  install_needed
  cp -r "$clients/rust" "$work/rust"
  cargo build --quiet --manifest-path "$work/rust/Cargo.toml"
  expect "$score" env LD_LIBRARY_PATH="$root/build" "$work/rust/target/debug/client" "${model[@]}"
}

# Fetches the module through a git URL into a new, read-only module cache, then builds from there and from vendor/.
part_vendor() {
  mkdir "$work/origin" "$work/app"
  git ls-files -z --cached --others --exclude-standard | xargs -0 cp --parents -t "$work/origin"
  cd "$work/origin"
  git init -q
  git add .
  git -c user.name=test -c user.email=test@example.com commit -qm test
  git tag v0.1.0
  cd "$work/app"
  export GOMODCACHE=$work/modules GOPRIVATE=$module GIT_ALLOW_PROTOCOL=file
  export GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0=url.file://$work/origin.insteadOf GIT_CONFIG_VALUE_0=https://$module
  cp "$clients/go/main.go" .
  go mod init app
  go get "$module@v0.1.0"
  SECONDS=0
  GOCACHE=$work/empty-cache go build -o client
  local seconds=$SECONDS
  expect "$score $score" ./client "${model[@]}"
  echo 'package main; import "fmt"; func main() { fmt.Println() }' >"$work/bare.go"
  go build -o bare "$work/bare.go"
  echo "The first build took $seconds s, and Coracle added $((($(stat -c %s client) - $(stat -c %s bare)) / 1000)) kB"

  go mod vendor
  expect "$score $score" env GOMODCACHE="$work/no-modules" GOPROXY=off go run . "${model[@]}"
  expect needs_CGO_ENABLED_1 bash -c '! CGO_ENABLED=0 go build 2>&1'
}

# The tests that lend Go's memory to C.
part_go_asan() { go test -asan -run 'RandomOrder|OwnAddresses|RunBound' ./go/paddle; }

part_oldest_go() { expect "$score $score" env GOTOOLCHAIN=go1.24.0 go run "$clients/go" "${model[@]}"; }

part_musl() {
  need "command -v musl-gcc" musl-tools
  install_needed
  CC=musl-gcc go build -ldflags '-linkmode external -extldflags -static' -o "$work/empty/" ./examples/digits "$clients/go"
  expect "$score $score" "$work/empty/go" "${model[@]}"
  rm "$work/empty/go"
  local enter=(chroot)
  [ "$(id -u)" -eq 0 ] || enter=(sudo chroot)
  expect "Coracle reads: 2718281828" "${enter[@]}" "$work/empty" /digits
  CC=musl-gcc go build -tags netgo,osusergo,nodynamic -ldflags '-linkmode external -extldflags -static' -o "$work/empty/" ./go/cmd/coracle
  expect "cpu " "${enter[@]}" "$work/empty" /coracle devices
}

part_arm64() {
  need "command -v qemu-aarch64" qemu-user
  need "test -e /usr/aarch64-linux-gnu/include/stdio.h && command -v aarch64-linux-gnu-gcc" "gcc-aarch64-linux-gnu libc6-dev-arm64-cross"
  install_needed
  CGO_ENABLED=1 GOARCH=arm64 CC=aarch64-linux-gnu-gcc go build -o "$work/arm64" "$clients/go"
  expect "$score $score" qemu-aarch64 -L /usr/aarch64-linux-gnu "$work/arm64" "${model[@]}"
}

part_windows() {
  need "command -v x86_64-w64-mingw32-gcc" gcc-mingw-w64-x86-64
  need "command -v wine" "wine wine64"
  install_needed
  local compiler=x86_64-w64-mingw32-gcc
  cmake -B "$work/windows" -DCMAKE_SYSTEM_NAME=Windows -DCMAKE_C_COMPILER=$compiler -DCORACLE_WERROR=ON >/dev/null
  cmake --build "$work/windows" --parallel "$cores" >/dev/null
  CGO_ENABLED=1 GOOS=windows CC=$compiler go build -o "$work/client.exe" "$clients/go"
  cd "$work/windows"
  $compiler "$clients/c/current.c" -I"$root/c/include" -L. -lpaddle_inference_c -o current.exe
  cp -r "$digits" 模型
  # Wine would otherwise offer to download Mono and Gecko.
  export WINEPREFIX=$work/wine WINEDEBUG=-all WINEDLLOVERRIDES="mscoree,mshtml=" LC_ALL=C.UTF-8
  expect "$digits_score" wine current.exe
  expect "$score" wine run_model.exe "${model[0]}" 1 "${model[1]}" "${model[2]}" "${model[2]}"
  wineserver -w
}

part_macos() {
  need "python3 -c 'import ensurepip'" python3-venv
  install_needed
  python3 -m venv "$work/zig"
  "$work/zig/bin/pip" install -q ziglang==0.15.1
  ZIG_GLOBAL_CACHE_DIR=$work/zig-cache "$work/zig/bin/python" -m ziglang cc -target aarch64-macos -std=c11 -O2 -Wall -Wextra \
    -Werror -D_GNU_SOURCE -Ic -Ic/include go/internal/engine/*.c "$clients/c/current.c" -o "$work/macos"
}

[ $# -gt 0 ] || set -- install subdirectory rust vendor go_asan oldest_go musl arm64 windows macos
# Side by side, since cgo compiles the engine on one core.
running=()
for part; do
  (
    ("part_$part")
    echo "ok: $part (at $SECONDS s)"
  ) &
  running+=($!)
done
status=0
for process in "${running[@]}"; do wait "$process" || status=1; done
[ "$status" = 0 ]
