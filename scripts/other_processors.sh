#!/usr/bin/env bash
# Checks the kernels that this machine would not choose: arm64, and x86-64 without AVX2, under qemu; AVX-512 through
# SIMDe. Each runs tests of its kernels and a trained model. Needs Debian or Ubuntu on x86-64.
set -euo pipefail
cd "$(dirname "$0")/.."
. scripts/packages.sh

need "command -v qemu-aarch64" qemu-user
need "test -e /usr/aarch64-linux-gnu/include/stdio.h && command -v aarch64-linux-gnu-gcc" "gcc-aarch64-linux-gnu libc6-dev-arm64-cross"
need "test -d /usr/include/simde" libsimde-dev
install_needed

# cmocka for arm64 is unpacked beside the build, so that the system needs no foreign packages.
arm_root=$PWD/build-arm64/root
if [ ! -e "$arm_root/usr/include/cmocka.h" ]; then
  mkdir -p "$arm_root/lists/partial" "$arm_root/cache"
  apt=(apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64 -o APT::Sandbox::User="$(id -un)"
    -o Dir::State::Lists="$arm_root/lists" -o Dir::State::Status=/dev/null -o Dir::Cache="$arm_root/cache")
  "${apt[@]}" update
  (cd "$arm_root" && "${apt[@]}" download libcmocka0 libcmocka-dev && for deb in ./*.deb; do dpkg-deb -x "$deb" .; done)
fi

programs=(kernels_loops kernels_maths kernels_integer_gemm passes_int8 ops_conformance backends_fused_conv)
# build FOLDER TARGET...
build() { cmake --build "$1" --parallel "$cores" --target "${@:2}" >/dev/null; }
options=(-DCORACLE_TESTS=ON -DCORACLE_WERROR=ON -DCMAKE_BUILD_TYPE=Release)
cmake -B build "${options[@]}" >/dev/null
build build run_model "${programs[@]}"
PKG_CONFIG_SYSROOT_DIR=$arm_root PKG_CONFIG_LIBDIR=$arm_root/usr/lib/aarch64-linux-gnu/pkgconfig \
  cmake -B build-arm64 "${options[@]}" -DCMAKE_SYSTEM_NAME=Linux -DCMAKE_SYSTEM_PROCESSOR=aarch64 \
  -DCMAKE_C_COMPILER=aarch64-linux-gnu-gcc >/dev/null
build build-arm64 run_model "${programs[@]}"
tests/api/check_abi.sh aarch64-linux-gnu-gcc

model=(examples/digits/model 1 1 28 28)
[ -z "${CORACLE_CORPUS:-}" ] || model=("$CORACLE_CORPUS/models/PP-LCNet_x1_0_doc_ori" 1 3 224 224)
native=$(build/run_model "${model[@]}")

# check BUILD SUFFIX EMULATOR...
check() {
  for program in "${programs[@]}"; do
    output=$("${@:3}" "$1/tests/$program$2" 2>&1) || { echo "$output" >&2; exit 1; }
  done
  answer=$("${@:3}" "$1/run_model$2" "${model[@]}")
  [ "$answer" = "$native" ] || { printf 'The answers differ:\n%s\n%s\n' "$answer" "$native" >&2; exit 1; }
  echo "ok: ${*:3}"
}
export CORACLE_RANDOM_NETWORKS=12
CORACLE_EXPECT_ISA=neon check build-arm64 "" qemu-aarch64 -L /usr/aarch64-linux-gnu &
checks=($!)
if grep -qw avx512f /proc/cpuinfo && [ -z "${CORACLE_TEST_SIMDE:-}" ]; then
  echo "skipped: SIMDe, since this processor runs AVX-512 itself (CORACLE_TEST_SIMDE=1 runs it)"
else
  build build run_model_avx512 "${programs[@]/%/_avx512}"
  CORACLE_RANDOM_NETWORKS=24 check build _avx512 env CORACLE_ISA=avx512 &
  checks+=($!)
fi
# Every x86-64 processor runs the SSE2 kernels in all tests. These show that nothing newer is chosen or slips in.
programs=(kernels_loops kernels_maths ops_conformance)
for cpu in Nehalem IvyBridge,-x2apic,-tsc-deadline; do
  CORACLE_EXPECT_ISA=sse2 check build "" qemu-x86_64 -cpu "$cpu" &
  checks+=($!)
done
status=0
for check in "${checks[@]}"; do wait "$check" || status=1; done
exit $status
