#!/usr/bin/env bash
# Builds the command, installs PaddleOCR and RapidOCR in an environment of their own, and runs ocr.py with the given arguments.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
peer=${CORACLE_OCR_PEER:-${XDG_CACHE_HOME:-$HOME/.cache}/coracle-ocr-peer}
if [ ! -x "$peer/bin/rapidocr" ]; then
  python3 -m venv "$peer"
  "$peer/bin/pip" install -q paddlepaddle==3.2.2 paddleocr==3.7.0 paddlex==3.7.2 rapidocr==3.10.0 -r "$root/bench/requirements.txt"
fi
go build -C "$root" -o build/coracle ./go/cmd/coracle
exec "$peer/bin/python" -B "$root/bench/ocr.py" "$root/build/coracle" "$@"
