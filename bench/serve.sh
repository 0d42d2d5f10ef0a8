#!/usr/bin/env bash
# serve.sh MODEL [SECONDS]: loads `coracle serve`, and then a Python server around Paddle, which it installs.
# A server has core 0 and the clients core 1. The model takes one picture, as a text detector does.
set -euo pipefail
model=$(realpath "$1")
seconds=${2:-60}
port=${CORACLE_BENCH_PORT:-18080}
cd "$(dirname "$0")/.."
peer=${CORACLE_SERVING_PEER:-${XDG_CACHE_HOME:-$HOME/.cache}/coracle-serving-peer}
if [ ! -x "$peer/bin/paddle" ]; then
  python3 -m venv "$peer"
  "$peer/bin/pip" install -q paddlepaddle==3.2.2 kserve==0.21.0 setuptools
fi
go build -o build/ ./go/cmd/coracle ./bench/load

server=
trap '[ -z "$server" ] || kill "$server"' EXIT
start() {
  taskset -c 0 "$@" --model_name=m --model_dir="$model" --http_port="$port" >build/server.log 2>&1 &
  server=$!
  until curl -sf "http://127.0.0.1:$port/v2/models/m/ready" >/dev/null; do kill -0 "$server" && sleep 0.2 || exit 1; done
}
stop() {
  kill "$server"
  wait "$server" || true
  server=
}
memory() { awk '/^VmHWM|^VmRSS/ { printf "%s %d MiB  ", $1, $2 / 1024 }' "/proc/$server/status"; }
load() { echo "$1: $(taskset -c 1 build/load -model "$model" -url "http://127.0.0.1:$port/v2/models/m/infer" "${@:2}")  $(memory)"; }
in_process() { taskset -c 0 build/load -model "$model" -for "$((seconds / 4))s"; }

alone=$(in_process)
echo "In process: $alone"
start build/coracle serve
load "Coracle, warming up" -for "$((seconds / 6))s"
load "Coracle" -for "${seconds}s"
echo "In process: $(in_process)"
load "Coracle at ten times that rate" -clients 8 -for "$((seconds / 4))s" -rate "$(awk '{ print 10 * $1 }' <<<"$alone")"
load "Coracle afterwards, one client" -clients 1 -for "$((seconds / 12))s"
stop
start "$peer/bin/python" -B bench/paddle_server.py
load "Python and Paddle" -for "$((seconds / 2))s" -slack 0.1 # far less than two clients' answers differ by
stop
