#!/usr/bin/env bash
# Builds Coracle, installs its peers in an environment of their own, and runs compare.py with the given arguments.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
peers=${CORACLE_PEERS:-${XDG_CACHE_HOME:-$HOME/.cache}/coracle-peers}
if [ ! -x "$peers/bin/pnnx" ]; then
  python3 -m venv "$peers"
  "$peers/bin/pip" install -q -r "$root/bench/requirements.txt"
  # Their dependencies are PyTorch and a client for usage reports, and neither is needed.
  "$peers/bin/pip" install -q --no-deps MNN==3.6.1 ncnn==1.0.20261020 pnnx==20261020
fi
cmake -S "$root" -B "$root/build" >/dev/null
cmake --build "$root/build" --target coracle --parallel 4 >/dev/null
exec "$peers/bin/python" -B "$root/bench/compare.py" "$@"
