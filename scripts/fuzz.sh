#!/usr/bin/env bash
# fuzz.sh [SECONDS [TARGET...]]: fuzzes each target for that long (200 by default), under ASan and UBSan.
# It goes on from the inputs that earlier runs left in build-fuzz/. An input that fails is written to tests/fuzz/found/,
# where the tests replay it. Missing tools are installed first.
set -euo pipefail
cd "$(dirname "$0")/.."
. scripts/packages.sh
seconds=${1:-200}
targets=("${@:2}")
[ ${#targets[@]} -gt 0 ] || targets=(json protobuf weights npy cache run requests messages documents pictures yaml)

need "command -v clang-14" clang-14
need "ls /usr/lib/llvm-14/lib/clang/*/lib/linux/libclang_rt.fuzzer-*" libclang-rt-14-dev
need "command -v cmake" "cmake make"
need "pkg-config --exists cmocka" "pkg-config libcmocka-dev"
install_needed
cmake -B build-fuzz -DCMAKE_C_COMPILER=clang-14 -DCORACLE_TESTS=ON -DCMAKE_BUILD_TYPE=Debug -DCMAKE_C_FLAGS=-O1 \
  -DCORACLE_SANITIZE=fuzzer-no-link,address,undefined
cmake --build build-fuzz --parallel "$cores" --target fuzzer
python3 scripts/fuzz_seeds.py build-fuzz/inputs

for target in "${targets[@]}"; do
  case $target in # Go keeps the inputs of these itself
  requests) package=server ;;
  messages) package=server/grpcserver ;;
  documents) package=document ;;
  pictures) package=pages ;;
  yaml) package=vision ;;
  *) package= ;;
  esac
  if [ -n "$package" ]; then
    # By default Go shrinks each new input for a minute, which leaves little time for fuzzing.
    go test "./go/$package" -run '^$' -fuzz "(?i)$target" -fuzztime "${seconds}s" -fuzzminimizetime 20x
    continue
  fi
  FUZZ_TARGET=$target build-fuzz/tests/fuzzer "build-fuzz/inputs/$target" -max_total_time="$seconds" -max_len=40000 \
    -entropic=0 -mutate_depth=3 -timeout=20 -malloc_limit_mb=1024 -verbosity=0 -print_final_stats=1 \
    -artifact_prefix="tests/fuzz/found/$target-"
done
