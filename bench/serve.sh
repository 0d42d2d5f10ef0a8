#!/usr/bin/env bash
# serve.sh MODEL [ROUNDS]: loads `coracle serve`, and then a Python server around Paddle, which it installs.
# A server has core 0 and the clients core 1. The model takes one picture, as a text detector does.
set -euo pipefail
model=$(realpath "$1")
rounds=${2:-7}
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
load() { taskset -c 1 build/load -model "$model" -url "http://127.0.0.1:$port/v2/models/m/infer" "$@"; }
ratio() { awk -v a="${1%% *}" -v b="${2%% *}" 'BEGIN { printf "%.2f", a / b }'; }
spread() { printf '%s\n' "$@" | sort -n | awk '{ v[NR] = $1 } END { print "median", v[int((NR + 1) / 2)], "from", v[1], "to", v[NR] }'; }

# The machine's speed drifts, so the three take turns, and each ratio is of one round.
start build/coracle serve
load -for 5s >/dev/null
of_alone=() of_served=()
for _ in $(seq "$rounds"); do
  alone=$(taskset -c 0 build/load -model "$model" -for 5s)
  served=$(load -for 5s)
  flooded=$(load -clients 8 -for 8s -rate "$(awk '{ print 10 * $1 }' <<<"$served")")
  printf 'In process: %s\nCoracle: %s\nAt ten times that rate: %s\n' "$alone" "$served" "$flooded"
  of_alone+=("$(ratio "$served" "$alone")") of_served+=("$(ratio "$flooded" "$served")")
done
echo "Served over in process: $(spread "${of_alone[@]}")"
echo "Flooded over served: $(spread "${of_served[@]}")"
echo "Coracle, one client: $(load -clients 1 -for 5s)  $(memory)"
stop
start "$peer/bin/python" -B bench/paddle_server.py
echo "Python and Paddle: $(load -clients 4 -for 20s -slack 0.1)  $(memory)" # the slack is far less than two clients' answers differ by
stop
