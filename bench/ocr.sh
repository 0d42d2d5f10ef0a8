#!/usr/bin/env bash
# Builds the command, installs PaddleOCR in an environment of its own, and runs ocr.py with the given arguments.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
peer=${CORACLE_OCR_PEER:-${XDG_CACHE_HOME:-$HOME/.cache}/coracle-ocr-peer}
if [ ! -x "$peer/bin/paddleocr" ]; then
  python3 -m venv "$peer"
  "$peer/bin/pip" install -q paddlepaddle==3.2.2 paddleocr==3.7.0 paddlex==3.7.2
fi
go build -C "$root" -o build/coracle ./go/cmd/coracle
exec "$peer/bin/python" -B "$root/bench/ocr.py" "$root/build/coracle" "$@"
