#!/usr/bin/env bash
# Checks the OpenCL kernels without a GPU. Needs Debian or Ubuntu on x86-64.
#
#   opencl.sh simulate [CASE...]    Runs cases of backends_opencl_kernels under Oclgrind, in work-groups of at most 64.
#                                   A race, a stray access or a misuse of the API fails.
#   opencl.sh registers ENTRY...    Compiles entries of programs-v1 for GPUs of AMD, Intel and, if ptxas is installed,
#                                   NVIDIA, and prints each kernel's registers and spills. Intel's compiler tells only spills.
set -euo pipefail
cd "$(dirname "$0")/.."
. scripts/packages.sh
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT

simulate() {
  need "command -v oclgrind" oclgrind
  need "/sbin/ldconfig -p | grep libOpenCL.so.1" ocl-icd-libopencl1
  install_needed
  cmake -B build -DCORACLE_TESTS=ON >/dev/null
  cmake --build build --parallel "$cores" --target backends_opencl_kernels >/dev/null
  [ $# -gt 0 ] || set -- the_device_gives_paddles_answers long_rows_with_ties_are_ranked_and_reduced_as_on_the_cpu
  export OCL_ICD_VENDORS=/usr/lib/oclgrind/liboclgrind-rt-icd.so CORACLE_EXPECT_OPENCL=1
  export OCLGRIND_MAX_WGSIZE=64 OCLGRIND_DATA_RACES=1 OCLGRIND_CHECK_API=1
  for name in "$@"; do
    build/tests/backends_opencl_kernels "$name" 2>&1 | tee "$work/log" | grep -v 'warnings\? generated'
    if grep -q 'Oclgrind\|Kernel: ' "$work/log"; then exit 1; fi
  done
}

# compile_with_libclc LIBRARY OUTPUT OPTION...
compile_with_libclc() {
  clang-15 -x cl -cl-std=CL1.2 -cl-single-precision-constant -w -O3 -S -nogpulib "${@:3}" \
    -Xclang -mlink-builtin-bitcode -Xclang "/usr/lib/clc/$1.bc" -o "$2" "$work/program.cl"
}

report_amd() {
  compile_with_libclc gfx906-amdgcn-mesa-mesa3d "$work/program.s" -target amdgcn-mesa-mesa3d -mcpu=gfx906
  awk '/^[a-z_0-9]+: +; @/ { name = $3 } /^; NumVgprs/ { registers = $3 } /^; ScratchSize/ { spilt = $3 }
    /^; Occupancy/ { print substr(name, 2), "on AMD:", registers, "registers,", spilt, "bytes spilt,", $3, "waves of 10" }' \
    "$work/program.s"
}

report_intel() {
  ocloc compile -file "$work/program.cl" -device tgllp -options -cl-single-precision-constant -out_dir "$work/intel" |
    awk '/spilled around/ { print $3, "on Intel:", $5, "with", $NF, "registers spilt" }' | sort -u
}

report_nvidia() {
  command -v ptxas >/dev/null || return 0
  compile_with_libclc nvptx64--nvidiacl "$work/program.ptx" -target nvptx64--nvidiacl -march=sm_80
  ptxas -arch=sm_80 -v -o /dev/null "$work/program.ptx" 2>&1 | awk -F "[ ']+" '/Compiling entry/ { name = $7 }
    /stack frame/ { spilt = $2 } /Used/ { print name, "on NVIDIA:", $5, "registers,", spilt, "bytes spilt" }'
}

registers() {
  need "command -v clang-15 && test -d /usr/lib/clc" "clang-15 libclc-15"
  need "command -v ocloc" intel-opencl-icd
  install_needed
  for entry in "$@"; do
    head -z -n 1 "$entry" | tr -d '\0' | tail -n +4 >"$work/program.cl" # the source ends the key
    { report_amd && report_intel && report_nvidia; } | sort
  done
}

case ${1:-} in
simulate | registers) "$@" ;;
*) sed -n '2,7s/^# \?//p' "$0" >&2 && exit 2 ;;
esac
