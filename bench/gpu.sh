#!/usr/bin/env bash
# Builds Coracle and runs gpu.py with the given arguments. It needs CMake, NumPy and an OpenCL driver, and no network.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
cmake -S "$root" -B "$root/build" >/dev/null
cmake --build "$root/build" --target coracle --parallel "$(getconf _NPROCESSORS_ONLN)" >/dev/null

# Containers are often given NVIDIA's driver without the file that lists it for the ICD loader.
if [ -z "${OCL_ICD_VENDORS:-}" ] && command -v nvidia-smi >/dev/null && ! grep -qrs nvidia /etc/OpenCL/vendors; then
  export OCL_ICD_VENDORS=$root/build/opencl-vendors/
  mkdir -p "$OCL_ICD_VENDORS"
  echo libnvidia-opencl.so.1 >"$OCL_ICD_VENDORS/nvidia.icd"
fi
exec "${PYTHON:-python3}" -B "$root/bench/gpu.py" "$@"
