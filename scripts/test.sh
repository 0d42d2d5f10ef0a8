#!/usr/bin/env bash
# Runs all tests: the C ones under ASan and UBSan, those with threads under TSan too, then the Go ones with -race.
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

cmake -B build-test -DCORACLE_TESTS=ON -DCORACLE_WERROR=ON -DCMAKE_BUILD_TYPE=Debug -DCMAKE_C_FLAGS=-O1 \
  -DCORACLE_SANITIZE=address,undefined
cmake --build build-test --parallel "$cores"
ctest --test-dir build-test --parallel "$cores" --output-on-failure
cmake -B build-threads -DCORACLE_TESTS=ON -DCORACLE_WERROR=ON -DCMAKE_BUILD_TYPE=Debug -DCMAKE_C_FLAGS=-O1 -DCORACLE_SANITIZE=thread
threaded=(base_pool reliability_threads api_current)
cmake --build build-threads --parallel "$cores" --target "${threaded[@]}"
# Older ThreadSanitizers cannot start under the wider address randomisation of newer kernels.
launcher=(env)
! setarch -R true 2>/dev/null || launcher=(setarch -R)
for name in "${threaded[@]}"; do "${launcher[@]}" "build-threads/tests/$name"; done

go test -race -timeout 20m ./...
