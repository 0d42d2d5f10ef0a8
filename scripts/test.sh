#!/usr/bin/env bash
# Runs all tests: the C ones on the libraries as they are shipped, in build/, and again under ASan and UBSan; those with
# threads under TSan too; then the Go ones with -race and cgocheck2.
# Real models are run too if CORACLE_CORPUS names a folder of them. Missing tools are installed first.
set -euo pipefail
cd "$(dirname "$0")/.."
. scripts/packages.sh

need "command -v cc" gcc ""
need "command -v cmake" cmake cmake
need "command -v make" make make
need "command -v pkg-config" pkg-config pkg-config
need "pkg-config --exists cmocka" libcmocka-dev cmocka
need "echo '#include <dlpack/dlpack.h>' | cc -E -" libdlpack-dev dlpack
need "ls /etc/OpenCL/vendors/*.icd || [ $(uname) = Darwin ]" pocl-opencl-icd
need "/sbin/ldconfig -p | grep libOpenCL.so.1 || [ $(uname) = Darwin ]" ocl-icd-libopencl1
install_needed
command -v go >/dev/null || { echo "Go 1.24 or later is needed: see https://go.dev/doc/install" >&2; exit 1; }

# configure FOLDER OPTION...
configure() {
  echo "-- $1 (at $SECONDS s)"
  cmake -B "$@" -DCORACLE_TESTS=ON -DCORACLE_WERROR=ON >/dev/null
}
ctest=(ctest --parallel "$cores" --output-on-failure --no-tests=error --test-dir)
debug=(-DCMAKE_BUILD_TYPE=Debug "-DCMAKE_C_FLAGS_DEBUG=-O1 -g1") # a report needs only the line numbers

GOEXPERIMENT=cgocheck2 go build -race ./go/paddle & # cgo compiles the engine on one core, so it starts early
compiling=$!

configure build -DCMAKE_BUILD_TYPE=Release -DCORACLE_SANITIZE=
cmake --build build --parallel "$cores"
"${ctest[@]}" build

configure build-test "${debug[@]}" -DCORACLE_SANITIZE=address,undefined
cmake --build build-test --parallel "$cores"
CORACLE_RANDOM_NETWORKS=${CORACLE_RANDOM_NETWORKS:-48} "${ctest[@]}" build-test # which is ten times slower

configure build-threads "${debug[@]}" -DCORACLE_SANITIZE=thread
threaded=(base_pool reliability_threads api_current)
cmake --build build-threads --parallel "$cores" --target "${threaded[@]}"
# Older ThreadSanitizers cannot start under the wider address randomisation of newer kernels.
launcher=(env)
! setarch -R true 2>/dev/null || launcher=(setarch -R)
for name in "${threaded[@]}"; do "${launcher[@]}" "build-threads/tests/$name"; done

echo "-- Go (at $SECONDS s)"
wait "$compiling"
# The programs that the tests build are built as a user's are, without the experiment.
GOEXPERIMENT=cgocheck2 go test -race -timeout 20m -exec 'env -u GOEXPERIMENT' ./...

# go test says nothing of the tests that skip.
[ -n "${CORACLE_CORPUS:-}" ] || echo "Skipped: real models, since CORACLE_CORPUS is not set"
[ -n "${CORACLE_TEST_HUB:-}" ] || echo "Skipped: a download from the hub, since CORACLE_TEST_HUB is not set"
[ -n "${CORACLE_PADDLE_HEADERS:-}" ] || echo "Skipped: the C++ plug-in, since CORACLE_PADDLE_HEADERS is not set"
