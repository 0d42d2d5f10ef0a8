#!/usr/bin/env bash
# Holds Coracle to other projects: NumPy, Triton's and KServe's clients, KServe's SDK and Chromium, which it installs.
# With the argument "headers" it only fetches Paddle's C++ headers, and prints their folder for CORACLE_PADDLE_HEADERS.
# With "paddlex" it also checks the answers to PaddleX's requests by PaddleX's own schemas, which are a large download.
set -euo pipefail
cd "$(dirname "$0")/.."
. scripts/packages.sh

need "python3 -c 'import ensurepip'" python3-venv
need "command -v c++" g++
need "command -v chromium" chromium
install_needed >&2
tools=${XDG_CACHE_HOME:-$HOME/.cache}/coracle-interop
[ -x "$tools/bin/playwright" ] || {
  python3 -m venv "$tools"
  "$tools/bin/pip" install -q --no-compile 'tritonclient[http,grpc]==2.75.0' kserve==0.21.0 playwright==1.66.1 numpy==2.4.6 pyyaml
} >&2

if [ "${1:-}" = headers ]; then
  [ -d "$tools/wheel/paddle/include" ] || "$tools/bin/pip" install -q --no-deps --no-compile --target "$tools/wheel" paddlepaddle==3.2.2 >&2
  echo "$tools/wheel/paddle/include"
  exit
fi
cmake -B build >/dev/null
cmake --build build --target coracle --parallel "$cores" >/dev/null
go build -o build/coracle ./go/cmd/coracle
"$tools/bin/python" -B tests/interop/numpy_test.py build/libcoracle.so
"$tools/bin/python" -B tests/interop/serving_test.py build/coracle
"$tools/bin/python" -B tests/interop/page_test.py build/coracle build/page.png
for client in kserve triton; do "$tools/bin/python" -B tests/interop/clients_test.py build/coracle "$client"; done
if [ "${1:-}" = paddlex ]; then
  python3 -m venv "$tools-paddlex"
  "$tools-paddlex/bin/pip" install -q 'paddlex[serving]==3.7.2'
  PADDLE_PDX_DISABLE_MODEL_SOURCE_CHECK=True "$tools-paddlex/bin/python" -B tests/interop/clients_test.py build/coracle paddlex
fi
